"""From a name, a folder or a clip list to a checked dataset."""

import os
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from soundscene.audio import SAMPLE_RATE, Channels
from soundscene.datasets.checks import check_clips, some, stop_for
from soundscene.datasets.dataset import Dataset
from soundscene.datasets.folders import as_typed, find_audio
from soundscene.datasets.folds import join_groups
from soundscene.datasets.layouts import list_clips
from soundscene.datasets.sampling import crop, sample_clips, segment
from soundscene.datasets.sources import dataset_name, resolve
from soundscene.errors import InputError

__all__ = ["clips_band", "dataset_name", "list_recordings", "load_dataset"]

COLUMNS = ["path", "start", "end", "label", "recording", "location", "fold", "file"]
PASSBAND = 0.9  # the share of a sampling rate's band that anti-aliasing filters leave untouched


def load_dataset(
    source: str | os.PathLike[str],
    *,
    channels: Channels = None,
    label_column: str | None = None,
    location_column: str | None = None,
    segment_seconds: float | None = None,
    max_clips: int | None = None,
    fmin: float | None = None,
    fmax: float | None = None,
    skip_bad: bool = False,
    seed: int = 0,
    n_jobs: int = -1,
) -> Dataset:
    """List and check a dataset's clips, downloading it first if need be.

    Args:
        source: A name in the manifest; a folder laid out as `class/file` or `class/site/file`;
            a clip list, as CSV or XLSX; or a folder that holds `clips.csv`.
        channels: The one or two channels to keep, counted from 1, such as `"1,2"`.
        label_column: The clip list's column of classes, if its header is not a usual one.
        location_column: Its column of locations, or `"none"` to say that there are none.
        segment_seconds: Cut recordings into units of this length.
        max_clips: Keep a seeded, stratified sample of this size.
        fmin: The lowest frequency to analyse, in hertz.
        fmax: The highest. It never exceeds the band that all the files share.
        skip_bad: Go on without unusable files, and list them in `.skipped`.
        seed: Seeds the sample, and the folds if the dataset has none.
        n_jobs: Cores to check the audio with; -1 is all.

    Example:
        >>> data = load_dataset("synthetic")
        >>> list(data.clips.columns[:7])
        ['path', 'start', 'end', 'label', 'recording', 'location', 'fold']
    """
    _band(fmin, fmax, None)
    found = resolve(source)
    listed, notes = list_clips(found, label_column, location_column)
    given_folds = "fold" in listed
    clips, skipped = check_clips(_in_order(listed), channels=channels, n_jobs=n_jobs)
    stop_for(found.name, skipped, _faults(listed, clips, skip_bad), skip_bad=skip_bad)
    clips = _name_recordings(clips.astype({"fold": "Int64"}))
    # A rate below the lowest file's, so that every file meets the same anti-aliasing filter.
    shared_rate = round(PASSBAND * min(clips.sample_rate.min(), SAMPLE_RATE))
    clips["shared_rate"] = shared_rate if clips.sample_rate.nunique() > 1 else 0
    band = clips_band(clips, fmin, fmax)
    if seconds := found.info.get("crop_seconds"):
        clips = crop(clips, seconds)
        notes.append(f"Each clip is cropped to its central {seconds:.2f} s.")
    if segment_seconds is None:
        segment_seconds = found.info.get("segment_seconds")
    if segment_seconds is not None:
        clips = segment(clips, segment_seconds)
        notes.append(
            f"Recordings are cut into units of {segment_seconds:g} s, less any that are silent "
            "and any remainder under nine tenths of a unit."
        )
    if max_clips is not None and len(clips) > max_clips:
        notes.append(f"These are a seeded, stratified sample of {len(clips):,} clips.")
        clips = sample_clips(clips, max_clips, seed=seed)
    data = Dataset(found.name, clips, band, skipped, found.info, given_folds, seed, notes)
    if not given_folds:
        with suppress(InputError):  # retrieval needs no folds, and `splits` will say what is wrong
            clips["fold"] = data.folds()
    return data


def clips_band(
    clips: pd.DataFrame, fmin: float | None = None, fmax: float | None = None
) -> dict[str, float | None]:
    """The `fmin` and `fmax` asked for, within the band that all of `clips` hold."""
    shared_rate = clips.shared_rate.max()
    top = round(PASSBAND * shared_rate / 2) if shared_rate else clips.sample_rate.min() / 2
    return _band(fmin, fmax, top)


def list_recordings(
    source: str | os.PathLike[str],
    *,
    channels: Channels = None,
    skip_bad: bool = False,
    n_jobs: int = -1,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Check an unlabelled file, or every recording under a folder.

    Returns clips that `extract` takes, and the `file` and `problem` of any that were skipped.
    """
    path = Path(source).expanduser().absolute()
    single = pd.DataFrame({"path": [str(path)], "file": [as_typed(path.name)]})
    listed = find_audio(path) if path.is_dir() else single
    clips, skipped = check_clips(_in_order(listed), channels=channels, n_jobs=n_jobs)
    faults = ["It holds no usable recording. Give an audio file, or a folder of them."]
    stop_for(str(source), skipped, faults * clips.empty, skip_bad=skip_bad or clips.empty)
    return clips.assign(recording=clips.file, shared_rate=0), skipped


def _in_order(listed: pd.DataFrame) -> pd.DataFrame:
    """Give a listing every column, an order of its own, and each clip once."""
    listed = listed.reindex(columns=list(dict.fromkeys([*COLUMNS, *listed, "problem"])))
    listed = listed.astype({"problem": object}).fillna({"problem": ""})
    listed = listed.drop_duplicates().sort_values(["label", "file", "start", "end", "path"])
    cuts = listed[["path", "start", "end"]].fillna({"start": 0})
    listed.loc[cuts.duplicated(keep=False) & (listed.problem == ""), "problem"] = (
        "is listed more than once, in rows that differ. Keep one, or give each its `start` and "
        "`end` in seconds."
    )
    return listed


def _faults(listed: pd.DataFrame, clips: pd.DataFrame, skip_bad: bool) -> list[str]:
    """What is wrong with a dataset as a whole."""
    faults = []
    classes = sorted(set((clips if skip_bad else listed).label) - {""})
    if clips.empty:
        faults.append("No clip is usable. Paths in a clip list start from the list's own folder.")
    elif len(classes) < 2:
        faults.append(
            f"It has a single class, {some(classes)}. Give at least two: a subfolder for each, "
            "or a clip list with their labels."
        )
    for column in {"label", "location"} & set(listed):
        names = pd.Series(sorted(listed[column].dropna().unique()), dtype=object)
        alike = names.map(lambda name: " ".join(name.casefold().split())).duplicated(keep=False)
        if alike.any():
            faults.append(
                f"The {column}s {some(names[alike], 10)} differ only in case or spacing. "
                "Spell them alike if they are the same, and rename them if not."
            )
    return sorted(faults)


def _name_recordings(clips: pd.DataFrame) -> pd.DataFrame:
    """A recording is the one listed, or else the file; identical audio makes two into one."""
    clips = clips.astype({"recording": object, "location": object})
    names = clips.recording.fillna(clips.file)
    # Recorders number their files alike at every site.
    reused = clips.location.groupby(names).transform("nunique") > 1
    reused &= clips.location.groupby(clips.file).transform("nunique") == 1
    names[reused] = clips.location[reused] + "/" + names[reused]
    copied = clips.digest.where(clips.file.groupby(clips.digest).transform("nunique") > 1)
    clips["recording"] = join_groups(names, copied)
    known = clips.location.groupby(clips.recording).transform("first")
    clips["location"] = clips.location.where(clips.location.notna(), known)
    return clips


def _band(fmin: float | None, fmax: float | None, top: float | None) -> dict[str, float | None]:
    limits = [float(limit) for limit in (fmax, top) if limit is not None]
    low, high = float(fmin or 0), np.min([*limits, SAMPLE_RATE / 2]).item()
    if not 0 <= low < high:
        raise InputError(
            f"No band is left between `fmin`, {low:g} Hz, and {high:g} Hz, where `fmax` or the "
            "files' sampling rate ends it. Give 0 ≤ fmin < fmax, in hertz."
        )
    return {"fmin": low or None, "fmax": high if high < SAMPLE_RATE / 2 else None}
