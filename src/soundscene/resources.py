"""Where things are: the book and manifest that ship with the package, and the user's folders."""

import os
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).resolve().parent

# A wheel bundles the book inside the package; a checkout holds it at its top.
ROOT = _PACKAGE / "_bundle" if (_PACKAGE / "_bundle").is_dir() else _PACKAGE.parents[1]
BOOK = ROOT / "book"
MANIFEST = ROOT / "data_manifest.yml"


def data_folder() -> Path:
    """Where manifest datasets live, one folder each: `SOUNDSCENE_DATA`."""
    return _user_folder("SOUNDSCENE_DATA", "data")


def cache_folder() -> Path:
    """Where computed features are kept: `SOUNDSCENE_CACHE`."""
    return _user_folder("SOUNDSCENE_CACHE", "features")


def _user_folder(variable: str, name: str) -> Path:
    default = user_cache_path("soundscene") / name
    return Path(os.environ.get(variable) or default).expanduser().absolute()
