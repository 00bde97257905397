"""Three views of a clip, each a statistic of its log-scattering frames.

- Texture: the mean of the logarithm, which the lasting background rules.
- Events: the logarithm of the mean, which the loudest frames rule, renormalised.
- Fluctuation: the logarithm of the standard deviation over time.

Saved models hold these statistics, so a change to them needs a new model format.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

VIEWS = ("texture", "events", "fluctuation")
LEAST_SPREAD = 0.05  # added to a standard deviation, so that a steady sound has a logarithm


@dataclass(frozen=True)
class Summaries:
    """What is kept of some clips: `(clips, 3, paths)` statistics, and how frames vary in a clip."""

    statistics: np.ndarray
    covariance: np.ndarray

    @classmethod
    def of(cls, clips: Sequence[np.ndarray]) -> Self:
        """Summarise `(frames, paths)` arrays of log-scattering."""
        return cls(clip_statistics(clips), within_covariance(clips))

    def narrowed(self, keep: np.ndarray) -> Self:
        """The same summaries, on the paths where `keep` is true."""
        return type(self)(self.statistics[..., keep], self.covariance[np.ix_(keep, keep)])


def clip_statistics(clips: Sequence[np.ndarray]) -> np.ndarray:
    """Return `(clips, 3, paths)`: the mean log, the log mean and the log spread of each path."""
    statistics = np.empty((len(clips), len(VIEWS), clips[0].shape[1]), np.float32)
    for row, frames in zip(statistics, clips, strict=True):
        row[0] = frames.mean(axis=0, dtype=float)
        centred = frames - row[0]
        row[1] = row[0] + np.log(np.exp(centred).mean(axis=0, dtype=float))
        row[2] = np.log(np.sqrt(np.square(centred).mean(axis=0, dtype=float)) + LEAST_SPREAD)
    return statistics


def within_covariance(clips: Sequence[np.ndarray], most: int = 2**15) -> np.ndarray:
    """Return the covariance of frames about their own clip's mean.

    Every clip counts alike, and about `most` frames are used in all.
    """
    quota = max(most // len(clips), 2)
    total = np.zeros((clips[0].shape[1],) * 2)
    for start in range(0, len(clips), 64):
        rows = []
        for frames in clips[start : start + 64]:
            sample = frames[evenly(len(frames), quota)] - frames.mean(axis=0, dtype=float)
            rows.append(sample / np.sqrt(len(sample)))
        stacked = np.concatenate(rows)
        total += stacked.T @ stacked
    return total / len(clips)


def evenly(count: int, most: int) -> np.ndarray:
    """Return the positions of at most `most` items, spread evenly over `count`."""
    kept = min(count, most)
    return (2 * np.arange(kept) + 1) * count // (2 * kept)


def renormalise(logs: np.ndarray, paths: pd.DataFrame) -> np.ndarray:
    """Divide each second-order path by its parent, and the first order by its overall level.

    `logs` is `(..., paths)`, so the divisions are subtractions. The result is deaf to gain.
    """
    first = np.flatnonzero(paths.order == 1)
    frequencies = paths.frequency_hz.to_numpy()
    parents = first[pd.Index(frequencies[first]).get_indexer(frequencies)]
    divided = logs - logs[..., parents]
    divided[..., first] = logs[..., first] - logs[..., first].mean(axis=-1, keepdims=True)
    return divided


def three_views(statistics: np.ndarray, paths: pd.DataFrame) -> np.ndarray:
    """Turn `clip_statistics` into float64 `(3, clips, paths)`, in the order of `VIEWS`."""
    views = np.array(statistics.transpose(1, 0, 2), dtype=float, order="C")
    views[1] = renormalise(views[1], paths)
    return views


def whitener(covariances: Sequence[np.ndarray], shrinkage: float) -> np.ndarray:
    """Return the matrix that whitens row vectors by the mean of `covariances`.

    Each is first scaled to a mean variance of 1, and their mean is shrunk toward the identity.
    """
    scaled = [matrix / max(matrix.diagonal().mean(), 1e-12) for matrix in covariances]
    shrunk = (1 - shrinkage) * np.mean(scaled, axis=0) + shrinkage * np.eye(len(scaled[0]))
    return np.linalg.inv(np.linalg.cholesky(shrunk)).T


def spread(vectors: np.ndarray) -> np.ndarray:
    """Return each column's standard deviation, kept clear of rounding error."""
    return np.maximum(vectors.std(axis=0), 1e-3)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale each vector along the last axis to length 1. A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
