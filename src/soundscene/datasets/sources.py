"""Tell what a `dataset` value names: an entry of the manifest, a copy of one, or a user's data."""

import os
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from soundscene.datasets.folders import PASSED_OVER, as_typed, find_audio
from soundscene.errors import InputError
from soundscene.resources import MANIFEST, data_folder

LIST_NAMES = ("clips.csv", "clips.tsv", "clips.xlsx")

Entry = dict[str, Any]


@dataclass(frozen=True)
class Source:
    """A dataset's name, its folder or clip list, and its manifest entry if it has one."""

    name: str
    path: Path
    info: Entry


@cache
def manifest() -> dict[str, Entry]:
    """The entries of `data_manifest.yml`, by name."""
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return yaml.load(MANIFEST.read_text(encoding="utf-8"), loader)


def size_of(entry: Entry) -> int:
    """An entry's size in bytes, as downloaded; 0 if it is not known."""
    return entry.get("size") or sum(file.get("bytes", 0) for file in entry.get("files", []))


def dataset_name(source: str | os.PathLike[str]) -> str:
    """The name under which a dataset's results are filed. Reads no audio, and downloads nothing."""
    return resolve(source).name


def resolve(source: str | os.PathLike[str]) -> Source:
    """Find a dataset. A manifest name wins over a folder so called: write `./name` for that."""
    if isinstance(source, str) and source in manifest():
        return Source(source, data_folder() / source, manifest()[source])
    # Unlike `Path`'s methods, these keep a link's own name and accept any text.
    path = Path(os.path.abspath(os.path.expanduser(source)))  # noqa: PTH100, PTH111
    if not str(source).strip() or not os.path.exists(path):  # noqa: PTH110
        nearest = get_close_matches(str(source).lower(), manifest(), n=1)
        raise InputError(
            f"The dataset {str(source)!r} is not a folder, a clip list or a known name. "
            + (f"Did you mean {nearest[0]!r}? " if nearest else "")
            + f"Give a path that exists, or one of: {', '.join(manifest())}."
        )
    if not path.is_dir():
        name = path.parent.name if path.name.lower() in LIST_NAMES else path.stem
        return Source(as_typed(name), path, {})
    if copied := _copy_of(path):
        return Source(copied, path, manifest()[copied])
    return Source(as_typed(path.name), path, {})


def find_list(folder: Path) -> Path | None:
    """The clip list that a folder holds, if any."""
    lists = sorted(path for path in folder.glob("*") if path.name.lower() in LIST_NAMES)
    if len(lists) > 1:
        raise InputError(f"{folder} holds {lists[0].name} and {lists[1].name}. Keep or name one.")
    return lists[0] if lists else None


def find_home(folder: Path, entry: Entry) -> Path | None:
    """Where in `folder` a published dataset starts: there, or in the folder that it unpacks to."""
    inside = [path for path in folder.glob("*/") if not path.name.startswith(PASSED_OVER)]
    for home in [folder, folder / entry["folder"], *(inside if len(inside) == 1 else [])]:
        if all(next(home.glob(marker), None) for marker in entry["markers"]):
            return home
    return None


def _copy_of(folder: Path) -> str | None:
    """The published dataset with this folder's layout, and with its name or else its size."""
    alike = []
    for name, entry in manifest().items():
        if "supply" in entry and folder.name == name:
            return name
        if "markers" in entry and (home := find_home(folder, entry)) and not find_list(folder):
            if {name, entry["folder"]} & {folder.name, home.name}:
                return name
            if len(find_audio(home)) == entry["counts"]["files"]:
                alike.append(name)
    if len(alike) > 1:
        raise InputError(f"{folder} could be {' or '.join(alike)}. Give the folder that name.")
    return alike[0] if alike else None
