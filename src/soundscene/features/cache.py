"""The feature cache: one checksummed file for each clip, feature and set of mixes."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from soundscene.files import whole_file
from soundscene.resources import cache_folder

Arrays = tuple[np.ndarray, ...]
UPSTREAM = ["audio.py", "lanes.py", "spatial.py"]  # other modules that shape a feature


def cached(key: str, compute: Callable[[], Arrays]) -> Arrays:
    """Return the arrays stored under `key`, computing and storing them if absent or damaged."""
    name = hashlib.sha256(key.encode()).hexdigest()[:32]
    path = cache_folder() / code_version() / name[:2] / f"{name}.npz"
    # Damage shows as a failed CRC, or as almost any other error of the zip and array readers.
    with suppress(Exception), path.open("rb") as file, np.load(file) as stored:
        return tuple(stored[f"arr_{index}"] for index in range(int(stored["count"])))
    arrays = compute()
    # A full or read-only disk costs the saving, not the run.
    with suppress(OSError), whole_file(path) as partial, partial.open("wb") as target:
        np.savez(target, *arrays, count=len(arrays))
    return arrays


@cache
def code_version() -> str:
    """A digest of the source that turns audio into features."""
    features = Path(__file__).parent
    sources = [*sorted(features.glob("*.py")), *(features.parent / name for name in UPSTREAM)]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
