"""The recommended retrieval method. It uses neither labels nor the names of recordings."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from soundscene.datasets.dataset import Dataset
from soundscene.datasets.loading import clips_band
from soundscene.errors import InputError
from soundscene.features.extraction import extract
from soundscene.features.scattering import Scattering, log_scattering
from soundscene.memory import require_memory
from soundscene.models.views import Summaries, spread, three_views, unit, whitener

WEIGHTS = (4.0, 2.0, 1.0)  # of texture, events and fluctuation
SHRINKAGE = 0.2
NEIGHBOURS = 5  # counting the clip itself
ROWS = 512  # of a similarity matrix held at a time


def recommended_distances(
    clips: Dataset | pd.DataFrame,
    *,
    fmin: float | None = None,
    fmax: float | None = None,
    n_jobs: int = -1,
) -> np.ndarray:
    """Return the `(n, n)` cosine distances of the recommended retrieval method.

    The method adapts to the collection, so a distance depends a little on the other clips.

    Args:
        clips: A dataset, or rows of its `.clips`.
        fmin: The lowest frequency to analyse, in hertz.
        fmax: The highest. It never exceeds the band that the clips share.
        n_jobs: Cores to use; -1 is all.

    Example:
        >>> data = soundscene.load_dataset("synthetic")
        >>> recommended_distances(data.clips.head(8)).shape
        (8, 8)
    """
    clips, scattering = clips_and_scattering(clips, fmin, fmax)
    require_memory(4 * len(clips) ** 2, f"the distances between {len(clips):,} clips")
    summaries = Summaries.of(extract(clips, scattering, then=log_scattering, n_jobs=n_jobs))
    vectors = blend_with_neighbours(embed(summaries, scattering.paths)).astype(np.float32)
    distances = np.empty((len(vectors), len(vectors)), np.float32)
    for start in range(0, len(vectors), ROWS):
        rows = slice(start, start + ROWS)
        block = np.maximum(1 - vectors[rows] @ vectors[start:].T, 0)
        square = np.triu(block[:, :ROWS], 1)
        block[:, :ROWS] = square + square.T  # exactly symmetric, with a zero diagonal
        distances[rows, start:], distances[start:, rows] = block, block.T
    return distances


def clips_and_scattering(
    clips: Dataset | pd.DataFrame, fmin: float | None, fmax: float | None
) -> tuple[pd.DataFrame, Scattering]:
    """Return the clips' table, and the paper's transform on the band that they share."""
    if isinstance(clips, Dataset):
        fmin = clips.band["fmin"] if fmin is None else fmin
        fmax = clips.band["fmax"] if fmax is None else fmax
    rows = clip_rows(clips)
    band = clips_band(rows, fmin, fmax)
    return rows, Scattering(fmin=band["fmin"], fmax=band["fmax"])


def clip_rows(clips: Dataset | pd.DataFrame) -> pd.DataFrame:
    """Return the table of clips, whether a dataset or some of its rows were given."""
    rows = clips.clips if isinstance(clips, Dataset) else clips
    if not isinstance(rows, pd.DataFrame) or "digest" not in rows or rows.empty:
        raise InputError("There are no clips. Give `load_dataset(...)`, or rows of its `.clips`.")
    return rows


def embed(
    collection: Summaries,
    paths: pd.DataFrame,
    statistics: np.ndarray | None = None,
    *,
    weights: Sequence[float] = WEIGHTS,
) -> np.ndarray:
    """Return unit vectors whose dot product is the weighted mean of the three views' cosines.

    Texture is whitened by the collection's within-clip covariance, and the other views are
    standardised over it. Give the `statistics` of other clips to place them in the same space.
    """
    known = three_views(collection.statistics, paths)
    centres, scales = known.mean(axis=1, keepdims=True), [spread(view) for view in known]
    views = known if statistics is None else three_views(statistics, paths)
    views -= centres
    views[0] = views[0] @ whitener([collection.covariance], SHRINKAGE)
    views[1] /= scales[1]
    views[2] /= scales[2]
    shares = np.sqrt(np.divide(weights, sum(weights)))
    return np.hstack([share * unit(view) for share, view in zip(shares, views, strict=True)])


def blend_with_neighbours(vectors: np.ndarray, count: int = NEIGHBOURS) -> np.ndarray:
    """Replace each unit vector by a mean of its nearest, itself first, weighted `count`, …, 1."""
    count = min(count, max(len(vectors) // 4, 1))
    nearest, _ = most_similar(vectors, vectors, count)
    blended = np.zeros_like(vectors)
    for rank, positions in enumerate(nearest.T):
        blended += (count - rank) * vectors[positions]
    return unit(blended)


def most_similar(
    queries: np.ndarray, vectors: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions and dot products of each query's `count` nearest, the nearest first."""
    positions, products = [], []
    for start in range(0, len(queries), ROWS):
        block = queries[start : start + ROWS] @ vectors.T
        rows = np.arange(len(block))[:, None]
        best = np.argpartition(block, -count, axis=1)[:, -count:]
        best = best[rows, np.argsort(-block[rows, best], axis=1)]
        positions.append(best)
        products.append(block[rows, best])
    return np.concatenate(positions), np.concatenate(products)
