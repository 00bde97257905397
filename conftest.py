"""Settings for the tests and for nbval's kernels alike."""

import os

# Progress bars depend on timing, so they cannot be part of checked output.
os.environ["TQDM_DISABLE"] = "1"
