"""List a dataset's clips, whichever way it lies on disk. The manifest describes the layouts."""

import re
from pathlib import Path

import pandas as pd

from soundscene.datasets.checks import some
from soundscene.datasets.cliplists import read_clip_list
from soundscene.datasets.columns import is_none
from soundscene.datasets.download import download, generate
from soundscene.datasets.folders import find_audio, read_class_folders
from soundscene.datasets.sources import Entry, Source, find_home, find_list, manifest, resolve
from soundscene.errors import InputError


def list_clips(
    source: Source, label_column: str | None, location_column: str | None
) -> tuple[pd.DataFrame, list[str]]:
    """Return a dataset's clips, unchecked, and sentences that its results pages should carry."""
    layout = source.info.get("layout", "user")
    path = generate(source.path) if layout == "generated" else source.path
    if "supply" in source.info and not any(path.glob("*")):
        raise InputError(
            f"{source.name} is not on this machine, and cannot be downloaded for you. "
            f"{source.info['supply']}. Put them in {path}, as class/site/file.wav, or with a "
            "clips.csv that gives each one's path, label and location."
        )
    notes: list[str]
    own = layout in ("user", "generated")
    if own and (sheet := find_list(path) if path.is_dir() else path):
        clips, notes = read_clip_list(sheet, label_column, location_column), []
    elif label_column is not None or not (location_column is None or is_none(location_column)):
        raise InputError(
            f"{source.name} is not read from a clip list, so it has no columns to choose. "
            "Leave `label_column` and `location_column` unset, or give your clip list's path."
        )
    else:
        clips, notes = (_read_folders(path), []) if own else _read_published(source)
        if is_none(location_column):
            clips["location"] = None
    if own and (difference := _miscount(clips, source.info)):
        notes.append(f"This copy differs from the published set: it has {difference}.")
    return clips, notes


def _read_folders(folder: Path) -> pd.DataFrame:
    """Class folders. Files picked out of a published set keep the recordings in their names."""
    clips = read_class_folders(folder)
    for entry in manifest().values():
        if entry["layout"] == "names" and clips.file.map(re.compile(entry["pattern"]).search).all():
            return clips.assign(recording=clips.file.str.extract(entry["pattern"]).get("recording"))
    return clips


def _read_published(source: Source) -> tuple[pd.DataFrame, list[str]]:
    entry, notes = source.info, []
    home = find_home(source.path, entry) or download(source)
    clips = {"names": _read_names, "dcase": _read_dcase}[entry["layout"]](home, entry)
    if difference := _miscount(clips, entry):
        raise InputError(
            f"The copy of {source.name} in {home} has {difference}. Restore it, or move it away "
            f"and name {source.name!r} to download it. To use a part of it, rename its folder."
        )
    if not all("md5" in file for file in entry["files"]):
        notes.append("No checksum is published for it, so its files were counted.")
    if "fold_key" in entry:
        folds = clips.file.map(_read_fold_key(home, entry["fold_key"]))
        if folds.notna().all():
            clips["fold"] = folds
        else:
            notes.append(f"{entry['fold_key']} gave no official folds, so new ones were made.")
    if "trains_on" in entry:
        other = resolve(entry["trains_on"])
        if beside := find_home(home.parent, other.info):
            other = Source(other.name, beside, other.info)
        training, _ = _read_published(other)
        training = training.assign(fold=None, file=f"{other.name}/" + training.file)
        clips = pd.concat([training.astype({"fold": "Int64"}), clips], ignore_index=True)
    return clips, notes


def _read_names(home: Path, entry: Entry) -> pd.DataFrame:
    clips = find_audio(home)
    clips = clips.join(clips.file.str.extract(entry["pattern"])).dropna(subset="label")
    return clips.astype({"fold": int}) if "fold" in clips else clips


def _read_fold_key(home: Path, name: str) -> dict[str, int]:
    keys = [folder / name for folder in (home, home.parent) if (folder / name).is_file()]
    text = keys[0].read_text(errors="replace") if keys else ""
    rows = re.findall(r"^[^,\d\n]*(\d).*[,/\" ](\w+\.wav)\W*$", text, re.MULTILINE)
    return {file: int(fold) for fold, file in rows}


def _read_dcase(home: Path, entry: Entry) -> pd.DataFrame:
    """Join the official lists. A clip's fold is the list that tests it."""
    tests = [_read_list(path) for path in sorted(home.glob(entry["test_lists"]))]
    paths = sorted(home.glob(entry["train_lists"])) if "train_lists" in entry else []
    trains = [_read_list(path) for path in paths]
    tested = [test.assign(fold=fold) for fold, test in enumerate(tests, 1)]
    clips = pd.concat([*tested, *trains], ignore_index=True).drop_duplicates("file")
    # Each split trains on every clip that it does not test, and the lists must agree with that.
    wrong = [
        path.name
        for fold, (path, train) in enumerate(zip(paths, trains, strict=False), 1)
        if set(train.file) != set(clips.file[clips.fold != fold])
    ]
    if wrong or ("train_lists" in entry and len(trains) != len(tests)):
        raise InputError(
            f"The training and test lists in {home} are incomplete, or do not complement each "
            f"other ({some(wrong) or 'one is missing'}). Restore them from the metadata archive."
        )
    clips = clips.join(clips.pop("original").str.extract(entry["pattern"]))
    return clips.assign(path=[str(home / file) for file in clips.file]).astype({"fold": "Int64"})


def _read_list(path: Path) -> pd.DataFrame:
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    rows = [line.split() for line in lines if ".wav" in line]
    if not rows or min(map(len, rows)) < 2:
        raise InputError(f"{path} lacks files or labels. Restore it from the metadata archive.")
    cells = [(*row[:2], row[-1] if row[-1].endswith(".wav") else row[0]) for row in rows]
    return pd.DataFrame(cells, columns=["file", "label", "original"])


def _miscount(clips: pd.DataFrame, entry: Entry) -> str:
    """How a listing departs from the manifest's counts, if it does."""
    found = {"clips": len(clips), "classes": clips.label.nunique()}
    if "fold" in clips:
        found["tested"] = clips.fold.count()
    if entry.get("layout") != "dcase":  # whose lists may leave files out
        found["files"] = clips.file.nunique()
        del found["clips"]
    return " and ".join(
        f"{found[what]:,} {what.replace('tested', 'test clips')} in place of {expected:,}"
        for what, expected in entry.get("counts", {}).items()
        if found.get(what, expected) != expected
    )
