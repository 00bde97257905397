"""Cutting clips into units, cropping them, and taking a sample of them."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from soundscene.audio import naming, parse_channels
from soundscene.datasets.checks import MIN_SECONDS
from soundscene.datasets.survey import survey
from soundscene.errors import InputError


def segment(clips: pd.DataFrame, seconds: float) -> pd.DataFrame:
    """Cut each clip into units of `seconds`.

    Units keep their clip's label, recording, location and fold. A clip shorter than a unit stays
    whole, and what remains at the end of a longer one is kept if it is nine tenths of a unit.
    Units of digital silence are left out.
    """
    if not MIN_SECONDS <= seconds < np.inf:
        raise InputError(f"`segment_seconds` is {seconds}. Make it at least {MIN_SECONDS}.")
    rows: list[int] = []
    units: list[dict[str, Any]] = []
    path = None
    for row, clip in enumerate(clips.to_dict("records")):
        if clip["path"] != path:
            with naming(path := clip["path"]):
                found = survey(path)
        kept = [number - 1 for number in parse_channels(clip["kept_channels"])]
        for start, end in _cuts(clip["start"], clip["end"], seconds):
            unit = found.measure(start, end, kept)
            if unit["silent"] < 1:
                rows.append(row)
                units.append(unit | {"start": start, "end": end, "seconds": round(end - start, 9)})
    return clips.iloc[rows].reset_index(drop=True).assign(**pd.DataFrame(units))


def _cuts(start: float, end: float, seconds: float) -> list[tuple[float, float]]:
    whole, rest = divmod(end - start + 1e-9, seconds)
    count = max(1, int(whole) + (rest >= max(0.9 * seconds, MIN_SECONDS)))
    edges = [min(round(start + index * seconds, 9), end) for index in range(count + 1)]
    return list(pairwise(edges))


def crop(clips: pd.DataFrame, seconds: float) -> pd.DataFrame:
    """Keep the central `seconds` of each clip, from a whole sample."""
    kept, rate = clips.seconds.clip(upper=seconds), clips.sample_rate
    start = clips.start + ((clips.seconds - kept) * rate).round() // 2 / rate
    return clips.assign(start=start, end=start + kept, seconds=kept)


def sample_clips(
    clips: pd.DataFrame, max_clips: int | None, *, seed: int = 0, whole_recordings: bool = False
) -> pd.DataFrame:
    """Return a seeded sample of at most `max_clips`, with classes in proportion.

    Within a class the sample is spread over folds, locations and recordings, so that it can still
    be split. With `whole_recordings` it takes all of a recording's clips or none, except that
    each class keeps clips from two recordings even if they must be thinned to fit.
    """
    if max_clips is None or len(clips) <= max_clips:
        return clips.reset_index(drop=True)
    n_classes = clips.label.nunique()
    if max_clips < 2 * n_classes:
        raise InputError(
            f"`max_clips` is {max_clips}, too few for two clips of each of {n_classes} classes. "
            f"Make it at least {2 * n_classes}."
        )
    clips = clips.reset_index(drop=True)
    shuffled = clips.sample(frac=1, random_state=np.random.default_rng(seed))
    units = shuffled.drop_duplicates(["label", "recording"]) if whole_recordings else shuffled
    # Take turns among a class's folds, within those among its locations, then its recordings.
    for keys in (["fold", "location", "recording"], ["fold", "location"], ["fold"]):
        turn = units.groupby(["label", *keys], dropna=False).cumcount()
        units = units.loc[turn.sort_values(kind="stable").index]
    turn = units.groupby("label").cumcount()
    share = (turn + 0.5) / units.groupby("label").label.transform("size")
    units = units.loc[share.where(turn >= 2, -1).sort_values(kind="stable").index]
    if not whole_recordings:
        return clips.loc[sorted(units.index[:max_clips])].reset_index(drop=True)
    members = clips.groupby(["label", "recording"]).indices
    taken: list[int] = []
    for index, *key in units[["label", "recording"]].itertuples():
        if turn[index] < 2 or len(taken) + len(members[tuple(key)]) <= max_clips:
            taken.extend(members[tuple(key)])
    return sample_clips(clips.loc[sorted(taken)], max_clips, seed=seed)
