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
    mutual: bool = False,
) -> Interval:
    """Return the mean of one score a clip, with an interval that resamples `groups`.

    Args:
        values: One score a clip.
        groups: Each clip's recording or location.
        classes: Each clip's class, to average within classes first and then over them.
        limits: The least and greatest possible score, to which the interval is cut.
        mutual: Whether clips are scored against each other, as in retrieval. Two groups that are
            each other's neighbours count one piece of luck twice, so the variance is doubled.

    Example:
        >>> round(mean_interval([1, 1, 0, 1, 0, 0], list("aabbcc")).mean, 2)
        0.5
    """
    mean, error, n_groups = _jackknife(values, groups, classes, mutual)
    reach = stdtrit(n_groups - 1, 0.975) * error
    low, high = np.clip([mean - reach, mean + reach], *limits)
    return Interval(mean, float(low), float(high))


def paired_difference(
    a: ArrayLike,
    b: ArrayLike,
    groups: ArrayLike,
    *,
    margin: float,
    classes: ArrayLike | None = None,
    mutual: bool = False,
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
    mean, error, n_groups = _jackknife(differences, groups, classes, mutual)
    reach = float(stdtrit(n_groups - 1, 0.975) * error)
    low, high = mean - reach, mean + reach
    p = 2 * stdtr(n_groups - 1, -abs(mean) / error) if error else float(mean == 0)
    p = float(np.maximum(p, 0.5 ** (n_groups - 1)))  # the odds that all groups agree by luck
    if n_groups < MIN_GROUPS:
        verdict = "undecided"
    elif -margin < low and high < margin:
        verdict = "equivalent"
    else:
        verdict = "better" if low > 0 else "worse" if high < 0 else "undecided"
    return Difference(mean, low, high, p, verdict)


def as_codes(names: ArrayLike, n: int, what: str) -> np.ndarray:
    """Number the distinct `names` from 0, after checking that each of `n` clips has one."""
    codes, _ = pd.factorize(np.asarray(names, dtype=object).ravel())
    if len(codes) != n or (codes < 0).any():
        raise InputError(
            f"There are {n} clips but {(codes >= 0).sum()} {what}. Give one for each clip."
        )
    return codes


def _jackknife(
    values: ArrayLike, groups: ArrayLike, classes: ArrayLike | None, mutual: bool
) -> tuple[float, float, int]:
    """Return the mean, its standard error and the number of groups."""
    scores = np.asarray(values, dtype=float)
    known = ~np.isnan(scores)
    if not known.any():
        return np.nan, np.nan, 0
    n = len(scores)
    rows = pd.factorize(as_codes(groups, n, "groups")[known])[0]
    columns = np.zeros(n, int) if classes is None else as_codes(classes, n, "classes")
    columns = pd.factorize(columns[known])[0]
    sums, counts = np.zeros((2, rows.max() + 1, columns.max() + 1))
    np.add.at(sums, (rows, columns), scores[known])
    np.add.at(counts, (rows, columns), 1)
    mean, n_groups = float((sums.sum(axis=0) / counts.sum(axis=0)).mean()), len(sums)
    if n_groups < 2:
        return mean, np.nan, n_groups
    rest = counts.sum(axis=0) - counts
    class_means = np.where(rest > 0, (sums.sum(axis=0) - sums) / np.maximum(rest, 1), np.nan)
    variance = (n_groups - 1) * np.nanmean(class_means, axis=1).var()
    return mean, float(np.sqrt(variance * (2 if mutual else 1))), n_groups
