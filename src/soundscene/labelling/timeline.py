"""When the scene changes in a long recording."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

STEPS = 5  # the steps in which a window slides by its own length
CHANGE_COST = 1.0  # what a change of label must gain, in one step's votes
COLUMNS = ["start", "end", "label", "vote_share"]


def find_scenes(classifier: Any, frames: np.ndarray, window: int, hop: float) -> pd.DataFrame:
    """Return the `start`, `end`, `label` and `vote_share` of each stretch of one scene.

    `frames` lie `hop` seconds apart, with rows of NaN for digital silence, which gets no label.
    Each step takes the votes of the `window` frames around it.
    """
    sounding = ~np.isnan(frames[:, 0])
    steps = np.arange(len(frames)) // max(window // STEPS, 1)
    heard, step_of_frame = np.unique(steps[sounding], return_inverse=True)
    centres = ((heard + 0.5) * max(window // STEPS, 1)).astype(int)
    starts = np.clip(centres - window // 2, 0, max(len(frames) - window, 0))
    shares = np.concatenate(
        [
            classifier.predict_proba(
                [frames[i : i + window][sounding[i : i + window]] for i in part]
            )
            for part in np.array_split(starts, 1 + len(starts) // 256)
        ]
    )
    codes = np.full(len(frames), -1)
    codes[sounding] = steadiest_path(shares, CHANGE_COST)[step_of_frame]
    votes = np.zeros(len(frames))
    votes[sounding] = shares[step_of_frame, codes[sounding]]
    edges = np.flatnonzero(np.diff(codes, prepend=-2, append=-2))
    scenes = [
        (first * hop, last * hop, classifier.classes_[codes[first]], votes[first:last].mean())
        for first, last in pairwise(edges)
        if codes[first] >= 0
    ]
    return pd.DataFrame(scenes, columns=COLUMNS)


def steadiest_path(shares: np.ndarray, cost: float) -> np.ndarray:
    """Return the class at each step that gathers most votes, less `cost` for every change.

    >>> steadiest_path(np.array([[0.9, 0.1], [0.4, 0.6], [0.9, 0.1]]), cost=0.5).tolist()
    [0, 0, 0]
    """
    totals = np.array(shares, dtype=float)
    for before, now in pairwise(totals):
        now += np.maximum(before, before.max() - cost)
    path = totals.argmax(axis=1)
    for step in reversed(range(len(path) - 1)):
        if totals[step, path[step + 1]] >= totals[step].max() - cost:
            path[step] = path[step + 1]
    return path


def audacity_track(scenes: pd.DataFrame) -> str:
    """Return one file's scenes as a label track, for Audacity's File > Import > Labels."""
    # A tab or a line break in a label would start another field or another label.
    return "".join(
        f"{start:.6f}\t{end:.6f}\t{' '.join(str(label).split())}\n"
        for start, end, label in zip(scenes.start, scenes.end, scenes.label, strict=True)
    )
