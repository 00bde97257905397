"""Tell what a `dataset` value names: an entry of the manifest, a copy of one, or a user's data."""

import os
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from soundscene.datasets.folders import as_text
from soundscene.errors import InputError
from soundscene.resources import MANIFEST, data_folder

LIST_NAMES = ("clips.csv", "clips.tsv", "clips.xlsx")


@dataclass(frozen=True)
class Source:
    """A dataset's name, its folder or clip list, and its manifest entry if it has one."""

    name: str
    path: Path
    info: dict[str, Any]


@cache
def manifest() -> dict[str, dict[str, Any]]:
    """The entries of `data_manifest.yml`, by name."""
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return yaml.load(MANIFEST.read_text(encoding="utf-8"), loader) or {}


def dataset_name(source: str | os.PathLike[str]) -> str:
    """The name under which a dataset's results are filed. Reads no audio, and downloads nothing."""
    return resolve(source).name


def resolve(source: str | os.PathLike[str]) -> Source:
    """Find a dataset. A manifest name wins over a folder so called: write `./name` for that."""
    if isinstance(source, str) and source in manifest():
        return Source(source, data_folder() / source, manifest()[source])
    path = Path(os.path.abspath(Path(source).expanduser()))  # noqa: PTH100  (links keep their name)
    if not str(source).strip() or not os.path.exists(path):  # noqa: PTH110  (never raises)
        nearest = get_close_matches(str(source).lower(), manifest(), n=1)
        raise InputError(
            f"The dataset {str(source)!r} is not a folder, a clip list or a known name. "
            + (f"Did you mean {nearest[0]!r}? " if nearest else "")
            + f"Give a path that exists, or one of: {', '.join(manifest())}."
        )
    if not path.is_dir():
        name = path.parent.name if path.name.lower() in LIST_NAMES else path.stem
        return Source(as_text(name), path, {})
    lists = sorted(file for file in path.glob("*") if file.name.lower() in LIST_NAMES)
    if len(lists) > 1:
        raise InputError(f"{path} holds {lists[0].name} and {lists[1].name}. Give the path of one.")
    if lists:
        return Source(as_text(path.name), lists[0], {})
    for name, entry in manifest().items():
        if "marker" in entry and home(path, entry["marker"]):
            return Source(name, path, entry)
    return Source(as_text(path.name), path, {})


def home(folder: Path, marker: str) -> Path | None:
    """The folder, or the one just inside it, that holds the file `marker`."""
    found = next(folder.glob(marker), None) or next(folder.glob(f"*/{marker}"), None)
    return found.parents[marker.count("/")] if found else None
