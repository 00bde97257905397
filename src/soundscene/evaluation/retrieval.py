"""Score a distance by how well each clip retrieves others of its class.

Conventions:

- A query ranks every clip but itself and those of its own group. R of these are its classmates.
- `precision_at_5` is the share of classmates among the first min(5, R).
- `average_precision` is the mean, over classmates, of the precision at each one's rank.
  `bounded_average_precision` gives no credit for a classmate ranked after R.
- A query with R = 0 has no score: its row is NaN, and summaries leave it out.
- Tied clips are scored by the exact expectation over all their orders. File order therefore counts
  for nothing, and constant distances score chance.

A recording sways the mean both as a query and as the neighbour of other queries. Intervals
therefore leave it out in both roles and score the rest again. Past 40 groups, they are dealt into
40 blocks, class by class, and a block is left out at a time.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from soundscene.errors import InputError
from soundscene.evaluation.ranking import score_ranking
from soundscene.evaluation.significance import as_codes, jackknife_difference, jackknife_interval
from soundscene.parallel import map_jobs

# A query's score, and the name of its mean over queries.
METRICS = {
    "precision_at_5": "precision_at_5",
    "average_precision": "map",
    "bounded_average_precision": "bounded_map",
}
MAX_BLOCKS = 40
_QUERIES = 256  # queries whose distances are held at a time


def retrieval_scores(
    distances: ArrayLike,
    labels: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    resample: ArrayLike | None = None,
    count_self: bool = False,
) -> pd.DataFrame:
    """Return one row of scores, as fractions, for each query.

    Args:
        distances: `(n, n)`; row `i` holds the distances from query `i`.
        labels: Each clip's class.
        groups: Each clip's recording or location. A query never retrieves its own group.
        resample: Each clip's independent unit, such as a dataset's `.groups`. Adds the columns
            that intervals need: the clip's `block`, and each mean score without that block.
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
    return _score(matrix.__getitem__, len(matrix), labels, groups, resample, count_self, n_jobs=1)


def vector_retrieval_scores(
    vectors: ArrayLike,
    labels: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    resample: ArrayLike | None = None,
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

    large = len(position) > 8 * _QUERIES  # below this, threads only queue for the interpreter
    return _score(rows, len(position), labels, groups, resample, count_self, n_jobs if large else 1)


def chance_scores(
    labels: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    resample: ArrayLike | None = None,
    count_self: bool = False,
) -> pd.DataFrame:
    """Return each query's exact expected scores under a random ranking.

    Example:
        >>> round(100 * float(chance_scores(np.arange(100) // 10).precision_at_5.mean()), 1)
        9.1
    """
    n = np.size(labels)
    zeros = np.broadcast_to(np.float32(0), (n, n))
    return _score(zeros.__getitem__, n, labels, groups, resample, count_self, n_jobs=1)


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


def summarise_retrieval(per_query: pd.DataFrame, **names: Any) -> pd.DataFrame:
    """Return a row of `scores.csv` for each metric, in percent, led by the columns in `names`.

    `per_query` must have been scored with `resample`. `std` is the spread over queries, and `n`
    their number.
    """
    rows = []
    for column, metric in METRICS.items():
        values = 100 * per_query[column]
        left_out = _left_out(per_query, column)
        mean, low, high = jackknife_interval(values.mean(), left_out, limits=(0, 100))
        summary = {"mean": mean, "std": values.std(ddof=0), "low": low, "high": high}
        rows.append({**names, "metric": metric, **summary, "n": values.count()})
    return pd.DataFrame(rows)


def compare_retrieval(
    a: pd.DataFrame, b: pd.DataFrame, *, margin: float, **names: Any
) -> pd.DataFrame:
    """Return a minus b for each metric, in points, with the verdict of `paired_difference`.

    Both must score the same recordings, whole or cut, with the same `resample`.
    """
    rows = []
    for column, metric in METRICS.items():
        first, second = _left_out(a, column), _left_out(b, column)
        if len(first) != len(second) or (
            len(a) == len(b) and (a.block.array != b.block.array).any()
        ):
            raise InputError("The two tables differ in their queries. Score the same clips alike.")
        difference = 100 * (a[column].mean() - b[column].mean())
        test = jackknife_difference(difference, first - second, margin=margin)
        rows.append({**names, "metric": metric, **test._asdict(), "margin": margin})
    return pd.DataFrame(rows)


def _left_out(per_query: pd.DataFrame, column: str) -> np.ndarray:
    if "block" not in per_query:
        raise InputError("Intervals need independent units. Score with `resample=data.groups`.")
    first = np.unique(per_query.block, return_index=True)[1]
    return 100 * per_query[f"{column}_without_block"].to_numpy()[first]


def _finite_matrix(values: ArrayLike, what: str) -> np.ndarray:
    matrix = np.asarray(values)
    if matrix.ndim != 2 or not matrix.size or matrix.dtype.kind not in "biuf":
        raise InputError(f"The {what} have shape {matrix.shape}. Give a row of numbers a clip.")
    if not np.isfinite([matrix.min(), matrix.max()]).all():
        row = np.argmin(np.isfinite(matrix).all(axis=1))
        raise InputError(f"Row {row} of the {what} holds NaN or infinity. Mend or drop that clip.")
    return matrix


def _score(
    rows: Callable[[slice], np.ndarray],
    n: int,
    labels: ArrayLike,
    groups: ArrayLike | None,
    resample: ArrayLike | None,
    count_self: bool,
    n_jobs: int,
) -> pd.DataFrame:
    classes = as_codes(labels, n, "labels")
    barred = np.arange(n) if groups is None else as_codes(groups, n, "groups")
    blocks = np.zeros(n, int) if resample is None else _deal(resample, classes)
    harmonic = np.concatenate([[0], np.cumsum(1 / np.arange(1, n + 1))])
    scores = np.zeros((n, blocks.max() + 2, len(METRICS)))

    def score_queries(start: int) -> None:
        for query, distances in enumerate(rows(slice(start, start + _QUERIES)), start):
            row, eligible = distances.astype(float), barred != barred[query]
            if count_self:
                row[query], eligible[query] = -np.inf, True
            relevant = eligible & (classes == classes[query])
            score_ranking(
                row, row.argsort(), eligible, relevant, blocks, count_self, harmonic, scores[query]
            )

    map_jobs(score_queries, range(0, n, _QUERIES), n_jobs=n_jobs, description="Ranking")
    columns = dict(zip(METRICS, scores[:, -1].T, strict=True))
    if resample is not None:
        scores[np.arange(n), blocks] = np.nan  # a block's own queries leave with it
        without = np.ma.masked_invalid(scores).mean(axis=0).filled(np.nan)[blocks]
        columns["block"] = blocks
        columns |= {f"{name}_without_block": without[:, i] for i, name in enumerate(METRICS)}
    return pd.DataFrame(columns, index=labels.index if isinstance(labels, pd.Series) else None)


def _deal(resample: ArrayLike, classes: np.ndarray) -> np.ndarray:
    """Return each clip's block. Units are dealt in the order of their first class, then name."""
    units = as_codes(resample, len(classes), "units to resample")
    first_class = np.full(units.max() + 1, len(classes))
    np.minimum.at(first_class, units, classes)
    return first_class.argsort(kind="stable").argsort()[units] % MAX_BLOCKS
