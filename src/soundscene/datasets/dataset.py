"""A checked dataset: its clips, what to say about it, and how to split it."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from soundscene.audio import SAMPLE_RATE, clip_key
from soundscene.datasets.checks import FINDINGS, some
from soundscene.datasets.folds import independent_groups, make_folds, straddling
from soundscene.errors import InputError

BY_RECORDING = (
    "set `split_by` to 'recording' (in Python, `splits(by='recording')`), knowing that the score "
    "may then reward recognising the site"
)


@dataclass(frozen=True, eq=False)
class Dataset:
    """What `load_dataset` returns.

    Attributes:
        name: The manifest's name for it, or that of its folder or clip list.
        clips: A row for each clip: `path`, `start` and `end` in seconds, `label`, `recording`,
            `location` (missing where unknown) and `fold` (where it is tested; missing if it only
            trains). Then `file`, a relative path; the clip list's other columns; and what the
            check found, such as `seconds`, `n_channels`, `sample_rate` and `level_db`.
        band: `fmin` and `fmax` in hertz, `None` where unrestricted: `MFCC(**data.band)`.
        skipped: The `file` and `problem` of whatever was left out.
        info: The manifest's entry; empty for your own recordings.
    """

    name: str
    clips: pd.DataFrame = field(repr=False)
    band: dict[str, float | None]
    skipped: pd.DataFrame = field(repr=False)
    info: dict[str, Any] = field(repr=False)
    given_folds: bool = field(repr=False)
    seed: int = field(repr=False)
    notes: list[str] = field(repr=False)

    @property
    def fingerprint(self) -> str:
        """A digest of the audio, labels, grouping, folds and band."""
        keys = [clip_key(clip) for clip in self.clips.to_dict("records")]
        table = self.clips[["label", "recording", "location", "fold"]].assign(key=keys)
        text = table.to_csv(index=False, lineterminator="\n") + repr(self.band)
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    @property
    def groups(self) -> pd.Series:
        """The independent unit of each clip, which is its location or else its recording."""
        return independent_groups(self.clips)

    def clip_table(self) -> pd.DataFrame:
        """The clips as they may be published: `file` for `path`, and no internal columns."""
        table = self.clips.drop(columns=[*FINDINGS, "shared_rate"])
        return table.assign(path=table.file)

    def describe(self) -> str:
        """A few sentences for a results page: counts, band, sampling and files left out."""
        clips = self.clips
        places = clips.location.nunique()
        text = (
            f"{len(clips):,} clips in {clips.label.nunique():,} classes, from "
            f"{clips.recording.nunique():,} recordings"
        )
        text += (
            f" at {places:,} location{'s' * (places > 1)}." if places else " (no locations given)."
        )
        low, high = self.band["fmin"] or 0, self.band["fmax"] or SAMPLE_RATE / 2
        band = f"The band analysed is {low:,.0f} to {high:,.0f} Hz"
        if clips.shared_rate.any():
            band += ", within what the files' different sampling rates share"
        notes = [text, f"{band}.", *self.notes]
        if places and (unknown := clips.location.isna().sum()):
            notes.append(f"Clips without a location: {unknown:,}.")
        if len(self.skipped):
            notes.append(f"Left out: {some(self.skipped.file.unique(), 3)}.")
        return " ".join(notes)

    def folds(self, by: str | None = None) -> pd.Series:
        """Each clip's test fold, once the folds are known not to leak.

        By default these are `clips.fold`. With `by="location"` or `by="recording"`, only that
        unit must stay on one side, and given folds that split it are replaced by new ones.
        """
        if by not in (None, "location", "recording"):
            raise InputError(f"`split_by` is {by!r}. Make it 'location' or 'recording'.")
        clips = self.clips
        if by == "location" and clips.location.isna().all():
            raise InputError(f"{self.name} has no locations. Set `split_by` to 'recording'.")
        official = self.given_folds and "files" in self.info and by is None
        groups = clips.recording if by == "recording" else self.groups
        if by != "recording" and not official:
            self._require_locations(groups)
        if self.given_folds:
            if official or not straddling(clips.fold, groups):
                return self._trainable(clips.fold)
            if by is None:
                raise InputError(self._leak(groups))
        folds = make_folds(clips.label, groups, seed=self.seed)
        return pd.Series(folds, clips.index, dtype="Int64", name="fold")

    def splits(self, by: str | None = None) -> list[tuple[np.ndarray, np.ndarray]]:
        """The `(train, test)` positions of each of `folds(by)`, as scikit-learn's `cv` takes."""
        folds = self.folds(by).to_numpy(float, na_value=np.nan)
        tested = np.unique(folds[~np.isnan(folds)])
        return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in tested]

    def _require_locations(self, groups: pd.Series) -> None:
        clips = self.clips
        if clips.location.isna().all():
            return
        if clips.location.isna().any():
            raise InputError(
                f"In {self.name}, some files have a location, but there is no location for "
                f"{some(clips.file[clips.location.isna()].unique())}. Give every file one, or "
                f"{BY_RECORDING}."
            )
        spread = groups.groupby(clips.label).nunique()
        if spread.min() < 2:
            raise InputError(
                f"In {self.name}, there is only one location for {some(spread.index[spread < 2])}, "
                "so a classifier could learn the site in place of the class. Add recordings from "
                f"another location, remove the class, or {BY_RECORDING}."
            )

    def _leak(self, groups: pd.Series) -> str:
        clips = self.clips
        if split := straddling(clips.fold, clips.recording):
            files = clips.file[clips.recording == split[0]].unique()
            unit = "location" if clips.location.notna().any() else "recording"
            return (
                f"The folds of {self.name} put the same recording on both sides: {some(split)} "
                f"(the first is {some(files, 3)}; identical audio counts as one recording). "
                f"Correct the `fold` column, remove it, or set `split_by` to '{unit}' for new "
                "folds."
            )
        return (
            f"The folds of {self.name} put the same location on both sides: "
            f"{some(straddling(clips.fold, groups))}. Correct the `fold` column; set `split_by` "
            f"to 'location' for new folds; or, to keep yours, {BY_RECORDING}."
        )

    def _trainable(self, folds: pd.Series) -> pd.Series:
        sides = folds.fillna(-1).groupby(self.clips.label).agg(["min", "max"])
        untrained = sides.index[(sides["min"] == sides["max"]) & (sides["min"] >= 0)]
        if len(untrained):
            raise InputError(
                f"In {self.name}, every clip of {some(untrained)} is in one fold, which leaves "
                "none to train on. Spread them over folds, or remove the `fold` column."
            )
        if folds.isna().all():
            raise InputError(
                f"No clip of {self.name} is in a test fold. Fill in or remove the `fold` column."
            )
        return folds
