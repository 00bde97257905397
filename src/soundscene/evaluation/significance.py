"""Intervals and paired tests for scores that come in dependent groups.

Clips of one recording or location succeed and fail together, so the group is what is resampled.
The method is the jackknife: the mean is recomputed with each group left out in turn, the scatter
of those means gives a standard error, and Student's t with one degree of freedom fewer than there
are groups gives a 95 % interval. With a dozen groups it holds its level better than a percentile
bootstrap, and it needs no random numbers.

Results are in the units of the values. Missing values are left out.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from soundscene.errors import InputError

MIN_GROUPS = 6  # with fewer, even a win in every group happens by luck more than 5 % of the time


class Interval(NamedTuple):
    """A mean and its 95 % interval, whose ends are NaN if there is only one group."""

    mean: float
    low: float
    high: float


class Difference(NamedTuple):
    """A paired difference, its 95 % interval, a two-sided p-value and a verdict."""

    difference: float
    low: float
    high: float
    p: float
    verdict: str


def mean_interval(
    values: ArrayLike,
    groups: ArrayLike,
    *,
    classes: ArrayLike | None = None,
    limits: tuple[float, float] = (-np.inf, np.inf),
) -> Interval:
    """Return the mean of one score a clip, with an interval that resamples `groups`.

    Retrieval scores also depend on the clips retrieved: use `summarise_retrieval` for them.

    Args:
        values: One score a clip.
        groups: Each clip's recording or location.
        classes: Each clip's class, to average within classes first and then over them.
        limits: The least and greatest possible score, to which the interval is cut.

    Example:
        >>> round(mean_interval([1, 1, 0, 1, 0, 0], list("aabbcc")).mean, 2)
        0.5
    """
    return jackknife_interval(*_means(values, groups, classes), limits=limits)


def paired_difference(
    a: ArrayLike,
    b: ArrayLike,
    groups: ArrayLike,
    *,
    margin: float,
    classes: ArrayLike | None = None,
) -> Difference:
    """Compare method `a` with method `b` on the same clips; options are as in `mean_interval`.

    The verdict is `equivalent` if the interval lies within ± `margin`; failing that, `better` or
    `worse` if it lies above or below zero; and otherwise, or with under six groups, `undecided`.

    Example:
        >>> paired_difference([5, 7, 6, 8, 7, 9], [1, 2, 1, 2, 3, 3], range(6), margin=1).verdict
        'better'
    """
    if np.shape(a) != np.shape(b):
        raise InputError("The two methods have different numbers of scores. Score the same clips.")
    differences = np.asarray(a, dtype=float) - np.asarray(b, dtype=float)
    return jackknife_difference(*_means(differences, groups, classes), margin=margin)


def jackknife_interval(
    estimate: float, left_out: np.ndarray, *, limits: tuple[float, float] = (-np.inf, np.inf)
) -> Interval:
    """Return the interval of an estimate, from its values with each group left out in turn."""
    reach = stdtrit(len(left_out) - 1, 0.975) * _standard_error(left_out)
    low, high = np.clip([estimate - reach, estimate + reach], *limits)
    return Interval(float(estimate), float(low), float(high))


def jackknife_difference(estimate: float, left_out: np.ndarray, *, margin: float) -> Difference:
    """Test a difference, from its values with each group left out in turn."""
    mean, low, high = jackknife_interval(estimate, left_out)
    error, freedom = _standard_error(left_out), len(left_out) - 1
    p = 2 * stdtr(freedom, -abs(mean) / error) if error else float(mean == 0)
    p = float(np.maximum(p, 0.5**freedom))  # the odds that all groups agree by luck
    if len(left_out) < MIN_GROUPS:
        verdict = "undecided"
    elif -margin < low and high < margin:
        verdict = "equivalent"
    else:
        verdict = "better" if low > 0 else "worse" if high < 0 else "undecided"
    return Difference(mean, low, high, p, verdict)


def as_codes(names: ArrayLike, n: int, what: str) -> np.ndarray:
    """Number the distinct `names` in order, after checking that each of `n` clips has one."""
    codes, _ = pd.factorize(np.asarray(names, dtype=object).ravel(), sort=True)
    if len(codes) != n or (codes < 0).any():
        raise InputError(
            f"There are {n} clips but {(codes >= 0).sum()} {what}. Give one for each clip."
        )
    return codes


def _standard_error(left_out: np.ndarray) -> float:
    return np.sqrt((len(left_out) - 1) * np.var(left_out)) if len(left_out) > 1 else np.nan


def _means(
    values: ArrayLike, groups: ArrayLike, classes: ArrayLike | None
) -> tuple[float, np.ndarray]:
    """Return the mean, and the means with each group left out."""
    scores = np.asarray(values, dtype=float)
    known = ~np.isnan(scores)
    if not known.any():
        return np.nan, np.empty(0)
    n = len(scores)
    rows = pd.factorize(as_codes(groups, n, "groups")[known])[0]
    columns = np.zeros(n, int) if classes is None else as_codes(classes, n, "classes")
    columns = pd.factorize(columns[known])[0]
    sums, counts = np.zeros((2, rows.max() + 1, columns.max() + 1))
    np.add.at(sums, (rows, columns), scores[known])
    np.add.at(counts, (rows, columns), 1)
    mean = (sums.sum(axis=0) / counts.sum(axis=0)).mean()
    if len(sums) < 2:
        return mean, np.empty(0)
    rest = counts.sum(axis=0) - counts
    class_means = np.where(rest > 0, (sums.sum(axis=0) - sums) / np.maximum(rest, 1), np.nan)
    return mean, np.nanmean(class_means, axis=1)
