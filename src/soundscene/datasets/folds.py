"""Which clips belong together, and folds that keep them together."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from soundscene.datasets.checks import some
from soundscene.errors import InputError


def join_groups(names: pd.Series, *links: pd.Series) -> pd.Series:
    """Merge the groups `names` wherever their clips share a value of one of `links`.

    A merged group takes the first of its names. A missing value links nothing.
    """
    codes, distinct = pd.factorize(names, sort=True)
    lowest, before = pd.Series(codes, names.index), None
    while before is None or not lowest.equals(before):
        before = lowest
        for link in (*links, names):
            lowest = lowest.groupby(link).transform("min").fillna(lowest).astype(int)
    return pd.Series(distinct[lowest.to_numpy()], names.index)


def independent_groups(clips: pd.DataFrame) -> pd.Series:
    """Each clip's location where known, or else its recording; a shared recording joins two."""
    return join_groups(clips.location.fillna(clips.recording), clips.recording).rename("group")


def make_folds(
    labels: ArrayLike, groups: ArrayLike, *, n_folds: int = 4, seed: int = 0
) -> np.ndarray:
    """Return each clip's test fold, from 1: stratified, with every class in each, groups whole.

    There are fewer than `n_folds` if a class has fewer groups.

    Example:
        >>> folds = make_folds(list("aaabbb"), list("ppqrss"))
        >>> int(folds.max()), bool(folds[0] == folds[1])
        (2, True)
    """
    label_codes, classes = pd.factorize(np.asarray(labels), sort=True)
    group_codes, names = pd.factorize(np.asarray(groups), sort=True)
    counts = np.zeros((len(names), len(classes)))
    np.add.at(counts, (group_codes, label_codes), 1)
    spread = (counts > 0).sum(axis=0)
    if spread.min() < 2:
        raise InputError(
            f"All the clips of {some(classes[spread < 2])} come from one recording or location, "
            "so none is left to train on when it is tested. Add another, or remove the class."
        )
    rng = np.random.default_rng(seed)
    for count in range(min(n_folds, int(spread.min())), 1, -1):
        for attempt in range(20):
            folds = _deal(counts / counts.sum(axis=0), count, rng, by_size=attempt < 5)
            if folds is not None:
                return folds[group_codes] + 1
    raise InputError(
        "No two folds can each hold every class while keeping locations and recordings whole. "
        "Add recordings of the rarer classes from other places, or give your own `fold` column."
    )


def _deal(
    shares: np.ndarray, n_folds: int, rng: np.random.Generator, by_size: bool
) -> np.ndarray | None:
    """Give each group to the fold that most lacks its classes; None if a fold misses a class."""
    order = rng.permutation(len(shares))
    if by_size:
        order = order[np.argsort(-shares[order].max(axis=1).round(9), kind="stable")]
    held = np.zeros((n_folds, shares.shape[1]))
    folds = np.empty(len(shares), dtype=int)
    for group in order:
        share = shares[group]
        lacks = ((held == 0) * share).sum(axis=1).round(9)
        overlap = (held * share).sum(axis=1).round(12)
        folds[group] = np.lexsort((held.sum(axis=1).round(9), overlap, -lacks))[0]
        held[folds[group]] += share
    return folds if held.all() else None


def straddling(folds: pd.Series, groups: pd.Series) -> list[str]:
    """The groups that are on both sides of some split."""
    sides = folds.fillna(-1).groupby(groups).nunique()
    return list(sides.index[sides > 1])
