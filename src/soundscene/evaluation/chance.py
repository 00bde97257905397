"""Could a cross-validated accuracy be luck?"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from soundscene.evaluation.classification import outcomes


def chance_test(
    labels: ArrayLike,
    predictions: ArrayLike,
    folds: ArrayLike,
    groups: ArrayLike,
    *,
    n_permutations: int = 9999,
    seed: int = 0,
) -> float:
    """Return the one-sided p-value of the mean class accuracy, under labels dealt out at random.

    Whole `groups` (locations or recordings) exchange their labels, since the clips of one group
    succeed or fail together. A group that holds several classes moves as one unit for each.

    The predictions stay fixed. With several folds that understates the spread of chance results:
    two groups that are alike each train the model that tests the other, so one coincidence counts
    twice. The variance of the permuted accuracies is then doubled, which covers it.
    """
    tested = outcomes(labels, predictions, fold=folds, group=groups)
    counts = pd.crosstab([tested.group, tested.label], tested.prediction)
    sizes = counts.sum(axis=1).to_numpy()
    truth, classes = pd.factorize(counts.index.get_level_values("label"))
    votes = counts.reindex(columns=classes, fill_value=0).to_numpy()
    units = np.arange(len(truth))

    def accuracy(dealt: np.ndarray) -> float:
        return (np.bincount(dealt, votes[units, dealt]) / np.bincount(dealt, sizes)).mean()

    rng = np.random.default_rng(seed)
    null = np.array([accuracy(rng.permutation(truth)) for _ in range(n_permutations)])
    if tested.fold.nunique() > 1:
        null = null.mean() + np.sqrt(2) * (null - null.mean())
    return float((1 + np.sum(null >= accuracy(truth) - 1e-12)) / (1 + n_permutations))
