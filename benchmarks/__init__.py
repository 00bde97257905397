"""Time the package against its peers and at full size: `python -m benchmarks --help`."""

import os

os.environ["TQDM_DISABLE"] = "1"  # tqdm reads this when it is imported
