"""Score a distance by how well each clip retrieves others of its class.

Conventions:

- A query ranks every clip but itself and those of its own group. R of these are its classmates.
- `precision_at_5` is the share of classmates among the first min(5, R).
- `average_precision` is the mean, over classmates, of the precision at each one's rank.
  `bounded_average_precision` gives no credit for a classmate ranked after R.
- A query with R = 0 has no score: its row is NaN, and summaries leave it out.
- Tied clips are scored by the exact expectation over all their orders. File order therefore counts
  for nothing, and constant distances score chance.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from soundscene.errors import InputError
from soundscene.evaluation.significance import as_codes, mean_interval, paired_difference
from soundscene.parallel import map_jobs

# A query's score, and the name of its mean over queries.
METRICS = {
    "precision_at_5": "precision_at_5",
    "average_precision": "map",
    "bounded_average_precision": "bounded_map",
}
_BLOCK = 256  # queries whose distances are held at a time


def retrieval_scores(
    distances: ArrayLike,
    labels: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    count_self: bool = False,
) -> pd.DataFrame:
    """Return one row of scores, as fractions, for each query.

    Args:
        distances: `(n, n)`; row `i` holds the distances from query `i`.
        labels: Each clip's class.
        groups: Each clip's recording or location. A query never retrieves its own group.
        count_self: Let the query retrieve itself first, and fix the rank at 5. This inflates
            scores, and serves only to compare them with tables computed that way.

    Example:
        >>> x = np.array([0, 1, 3, 7])
        >>> retrieval_scores(abs(x - x[:, None]), list("aabb")).precision_at_5.tolist()
        [1.0, 1.0, 0.0, 1.0]
    """
    matrix = _finite_matrix(distances, "distances")
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"The distances have shape {matrix.shape}, but must be square. "
            "For one feature vector a clip, use vector_retrieval_scores."
        )
    return _score(matrix.__getitem__, len(matrix), labels, groups, count_self, n_jobs=1)


def vector_retrieval_scores(
    vectors: ArrayLike,
    labels: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    count_self: bool = False,
    n_jobs: int = -1,
) -> pd.DataFrame:
    """`retrieval_scores` for the Euclidean distances of `(n, d)` vectors, never all held at once.

    For the cosine distance, scale each vector to unit length.

    Example:
        >>> vector_retrieval_scores([[0], [1], [3], [7]], list("aabb")).precision_at_5.tolist()
        [1.0, 1.0, 0.0, 1.0]
    """
    # Equal vectors share a column, so that rounding cannot break their tie.
    points, position = np.unique(_finite_matrix(vectors, "vectors"), axis=0, return_inverse=True)
    points = points - np.median(points, axis=0).astype(float)
    half_norms = 0.5 * (points**2).sum(axis=1)

    def rows(queries: slice) -> np.ndarray:
        # Half the squared distance, less a term that is the same along a row.
        return (half_norms - points[position[queries]] @ points.T).take(position, axis=1)

    large = len(position) > 20 * _BLOCK  # below this, threads only queue for the interpreter
    return _score(rows, len(position), labels, groups, count_self, n_jobs if large else 1)


def chance_scores(
    labels: ArrayLike, *, groups: ArrayLike | None = None, count_self: bool = False
) -> pd.DataFrame:
    """Return each query's exact expected scores under a random ranking.

    Example:
        >>> round(100 * float(chance_scores(np.arange(100) // 10).precision_at_5.mean()), 1)
        9.1
    """
    n = np.size(labels)
    zeros = np.broadcast_to(np.float32(0), (n, n))
    return _score(zeros.__getitem__, n, labels, groups, count_self, n_jobs=1)


def retrieval_conditions(clips: pd.DataFrame) -> dict[str, Any]:
    """Map each condition that `clips` can support to its `groups`, from laxest to strictest.

    `other_recordings` is there even if every clip is its own recording. `other_locations` needs
    locations; a clip without one stands in a location of its recording's own. A condition under
    which no query has a classmate is left out.
    """
    conditions = {"all": np.arange(len(clips)), "other_recordings": clips.recording.to_numpy()}
    if clips.location.notna().any():
        places = clips.location.astype(object).fillna("recording " + clips.recording.astype(str))
        conditions["other_locations"] = places.to_numpy()
    conditions = {
        name: groups
        for name, groups in conditions.items()
        if pd.Series(groups).groupby(clips.label.to_numpy()).nunique().max() > 1
    }
    if not conditions:
        raise InputError(
            "No class has two clips, so there is nothing to retrieve. "
            "Add recordings, or cut them into units with `segment_seconds`."
        )
    return conditions


def summarise_retrieval(per_query: pd.DataFrame, groups: ArrayLike, **names: Any) -> pd.DataFrame:
    """Return a row of `scores.csv` for each metric, in percent, led by the columns in `names`.

    `std` is the spread over queries, `n` their number, and the interval resamples `groups`.
    """
    rows = []
    for column, metric in METRICS.items():
        values = 100 * per_query[column]
        mean, low, high = mean_interval(values, groups, limits=(0, 100), mutual=True)
        summary = {"mean": mean, "std": values.std(ddof=0), "low": low, "high": high}
        rows.append({**names, "metric": metric, **summary, "n": values.count()})
    return pd.DataFrame(rows)


def compare_retrieval(
    a: pd.DataFrame, b: pd.DataFrame, groups: ArrayLike, *, margin: float, **names: Any
) -> pd.DataFrame:
    """Return the `paired_difference` of two tables of queries for each metric, in points."""
    rows = []
    for column, metric in METRICS.items():
        test = paired_difference(
            100 * a[column], 100 * b[column], groups, margin=margin, mutual=True
        )
        rows.append({**names, "metric": metric, **test._asdict(), "margin": margin})
    return pd.DataFrame(rows)


def _finite_matrix(values: ArrayLike, what: str) -> np.ndarray:
    matrix = np.asarray(values)
    if matrix.ndim != 2 or not matrix.size or matrix.dtype.kind not in "biuf":
        raise InputError(f"The {what} have shape {matrix.shape}. Give a row of numbers a clip.")
    if not np.isfinite([matrix.min(), matrix.max()]).all():
        row = np.argmin(np.isfinite(matrix).all(axis=1))
        raise InputError(f"Row {row} of the {what} holds NaN or infinity. Mend or drop that clip.")
    return matrix


def _score(
    rows: Callable[[slice], Iterable[np.ndarray]],
    n: int,
    labels: ArrayLike,
    groups: ArrayLike | None,
    count_self: bool,
    n_jobs: int,
) -> pd.DataFrame:
    classes = as_codes(labels, n, "labels")
    units = np.arange(n) if groups is None else as_codes(groups, n, "groups")
    harmonic = np.concatenate([[0], np.cumsum(1 / np.arange(1, n + 1))])
    scores = np.full((n, len(METRICS)), np.nan)

    def score_block(start: int) -> None:
        for query, row in enumerate(rows(slice(start, start + _BLOCK)), start):
            eligible = units != units[query]
            if count_self:
                row = row.astype(float)
                row[query], eligible[query] = -np.inf, True
            classmates = row[eligible & (classes == classes[query])]
            if len(classmates):
                rank = 5 if count_self else min(5, len(classmates))
                scores[query] = _score_query(row[eligible], classmates, rank, harmonic)

    map_jobs(score_block, range(0, n, _BLOCK), n_jobs=n_jobs, description="Ranking")
    index = labels.index if isinstance(labels, pd.Series) else None
    return pd.DataFrame(scores, columns=list(METRICS), index=index)


def _score_query(
    candidates: np.ndarray, classmates: np.ndarray, rank: int, harmonic: np.ndarray
) -> tuple[float, float, float]:
    """Score one query from its distances to all candidates, and to the classmates among them."""
    candidates.sort()
    classmates.sort()
    # A classmate comes after `before` clips, `hits` of them classmates, in a tie of `tied` clips.
    before = candidates.searchsorted(classmates)
    tied = candidates.searchsorted(classmates, "right") - before
    hits = classmates.searchsorted(classmates)
    share = (classmates.searchsorted(classmates, "right") - hits - 1) / np.maximum(tied - 1, 1)
    # In place j of its tie, its expected precision is (hits + 1 + (j - 1) share) / (before + j).
    # Every place is equally likely, and the sum over those within a cut-off has a closed form.
    cutoffs = np.array([[rank], [len(candidates)], [len(classmates)]])
    places = np.minimum(np.maximum(cutoffs - before, 0), tied)
    reciprocals = harmonic[before + places[1:]] - harmonic[before]
    precisions = share * places[1:] + (hits + 1 - share * (before + 1)) * reciprocals
    whole, bounded = (precisions / tied).sum(axis=1) / len(classmates)
    return (places[0] / tied).sum() / rank, min(whole, 1), min(bounded, 1)
