"""Cross-validate a clip classifier, and score it as DCASE and the scattering paper do.

Accuracies are in percent. A class's accuracy is its mean over the folds that test it, and the
overall accuracy is the mean over classes, so a large class counts no more than a small one.
A spread is the population standard deviation over folds. Clips never tested are left out.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import clone
from tqdm import tqdm

from soundscene.errors import InputError
from soundscene.evaluation.significance import Difference, mean_interval, paired_difference
from soundscene.parallel import map_jobs

Splits = Sequence[tuple[np.ndarray, np.ndarray]]
Features = Sequence[np.ndarray] | np.ndarray

SIDE_BY_SIDE_BYTES = 2**30  # the most that folds fitted at once may hold in copies


def cross_predict(
    model: Any,
    features: Features,
    labels: ArrayLike,
    splits: Splits,
    *,
    groups: ArrayLike | None = None,
    n_jobs: int = -1,
) -> pd.Series:
    """Return each clip's label as predicted by a model that never saw it; NA if never tested.

    Args:
        model: A scikit-learn classifier or pipeline.
        features: Its input, with one entry a clip: a list of arrays, or a matrix.
        labels: The true class of each clip.
        splits: `(train, test)` positions for each fold, as from `Dataset.splits`.
        groups: Each clip's location or recording, for a model whose `fit` takes `groups`.
        n_jobs: Cores to use. The result does not depend on it.

    Example:
        >>> X, splits = np.array([[-2.0], [2.0], [-1.0], [1.0]]), [([0, 1], [2, 3])]
        >>> cross_predict(soundscene.LinearSVM(), X, list("abab"), splits).tolist()
        [<NA>, <NA>, 'a', 'b']
    """
    models = cross_fit(model, features, labels, splits, groups=groups, n_jobs=n_jobs)
    predictions = predict_folds(models, features, splits, n_jobs=n_jobs)
    return predictions.set_axis(pd.Series(labels).index)


def cross_fit(
    model: Any,
    features: Features,
    labels: ArrayLike,
    splits: Splits,
    *,
    groups: ArrayLike | None = None,
    n_jobs: int = -1,
) -> list[Any]:
    """Return a copy of `model` fitted to each fold's training clips; see `cross_predict`.

    Small folds run side by side. Large ones run in turn, with the cores handed to the model,
    so that one copy of the training data exists at a time.
    """
    labels = np.asarray(labels)
    if len(features) != len(labels):
        raise InputError(
            f"There are features for {len(features)} clips but {len(labels)} labels. "
            "Extract the features from the same clips."
        )
    for train, test in splits:
        if len(shared := np.intersect1d(train, test)):
            raise InputError(
                f"Clip {shared[0]} is both trained on and tested. Use the dataset's splits()."
            )
    cores = effective_n_jobs(n_jobs)
    size = sum(np.asarray(clip).nbytes for clip in features)
    side_by_side = len(splits) >= cores and size * cores <= SIDE_BY_SIDE_BYTES
    jobs = [name for name in model.get_params() if name.rpartition("__")[2] == "n_jobs"]
    model = clone(model).set_params(**dict.fromkeys(jobs, 1 if side_by_side else n_jobs))

    def fit(train: np.ndarray) -> Any:
        extra = {} if groups is None else {"groups": np.asarray(groups)[train]}
        return clone(model).fit(_take(features, train), labels[train], **extra)

    trains = [train for train, _ in splits]
    if side_by_side:
        return map_jobs(fit, trains, n_jobs=n_jobs, description="Folds")
    return [fit(train) for train in tqdm(trains, "Folds", delay=2, leave=False)]


def predict_folds(
    models: Sequence[Any], features: Features, splits: Splits, *, n_jobs: int = -1
) -> pd.Series:
    """Label each fold's test clips with its model from `cross_fit`; NA for clips never tested."""
    tested = np.concatenate([test for _, test in splits])
    if len(np.unique(tested)) < len(tested):
        raise InputError("A clip is tested in two folds. Use the dataset's splits().")

    def predict(fold: int) -> np.ndarray:
        return models[fold].predict(_take(features, splits[fold][1]))

    predictions = np.full(len(features), None, dtype=object)
    predictions[tested] = np.concatenate(map_jobs(predict, range(len(splits)), n_jobs=n_jobs))
    return pd.Series(predictions).convert_dtypes()


def _take(features: Features, positions: np.ndarray) -> Any:
    if isinstance(features, np.ndarray | pd.DataFrame):
        return features.take(positions, axis=0)
    return [features[position] for position in positions]


def outcomes(labels: ArrayLike, predictions: ArrayLike, **columns: ArrayLike) -> pd.DataFrame:
    """Return the tested clips' `label`, `prediction`, `score` (0 or 100) and other `columns`."""
    given = {"label": labels, "prediction": predictions, **columns}
    frame = pd.DataFrame({name: np.asarray(column, dtype=object) for name, column in given.items()})
    frame = frame[frame.prediction.notna()].infer_objects()
    if frame.empty:
        raise InputError("No clip was tested. Give some clips a fold.")
    return frame.assign(score=100.0 * (frame.label.to_numpy() == frame.prediction.to_numpy()))


def class_accuracy(labels: ArrayLike, predictions: ArrayLike, folds: ArrayLike) -> pd.DataFrame:
    """Return accuracy in percent, one row a class and one column a fold; NaN where untested.

    >>> class_accuracy(list("aabb"), list("abbb"), [1, 1, 1, 1])[1].tolist()
    [50.0, 100.0]
    """
    tested = outcomes(labels, predictions, fold=folds)
    return tested.pivot_table(values="score", index="label", columns="fold")


def accuracy_table(by_fold: pd.DataFrame) -> pd.DataFrame:
    """Turn `class_accuracy` into the paper's Table 1: `mean` and `std`, the average last."""
    rows = pd.DataFrame({"mean": by_fold.mean(axis=1), "std": by_fold.std(axis=1, ddof=0)})
    average = {"mean": rows["mean"].mean(), "std": by_fold.mean().std(ddof=0)}
    return pd.concat([rows, pd.DataFrame(average, index=["Average"])])


def confusion(labels: ArrayLike, predictions: ArrayLike) -> pd.DataFrame:
    """Return the percentage of each true class (rows) given each label (columns)."""
    tested = outcomes(labels, predictions)
    classes = sorted({*tested.label, *tested.prediction})
    shares = pd.crosstab(tested.label, tested.prediction, normalize="index")
    return 100 * shares.reindex(index=classes, columns=classes, fill_value=0.0)


def summarise_accuracy(
    labels: ArrayLike,
    predictions: ArrayLike,
    folds: ArrayLike,
    groups: ArrayLike,
    *,
    method: str,
    condition: str = "default",
) -> dict[str, Any]:
    """Return a row of `scores.csv`: the accuracy, its spread, and a 95 % interval over `groups`."""
    average = accuracy_table(class_accuracy(labels, predictions, folds)).iloc[-1]
    tested = outcomes(labels, predictions, fold=folds, group=groups)
    _, low, high = mean_interval(
        _fold_balanced(tested), tested.group, classes=tested.label, limits=(0, 100)
    )
    return {
        "method": method,
        "condition": condition,
        "metric": "accuracy",
        "mean": average["mean"],
        "std": average["std"],
        "low": low,
        "high": high,
        "n": len(tested),
    }


def accuracy_gain(
    labels: ArrayLike,
    predictions: ArrayLike,
    reference: ArrayLike,
    folds: ArrayLike,
    groups: ArrayLike,
    *,
    margin: float,
) -> Difference:
    """Return the points by which `predictions` beat `reference`, paired over `groups`.

    The two are `equivalent` if the interval lies within ± `margin` points.
    """
    a, b = (outcomes(labels, given, fold=folds, group=groups) for given in (predictions, reference))
    if not a.index.equals(b.index):
        raise InputError("The two methods were tested on different clips. Use the same splits.")
    return paired_difference(
        _fold_balanced(a), _fold_balanced(b), a.group, classes=a.label, margin=margin
    )


def _fold_balanced(tested: pd.DataFrame) -> pd.Series:
    """Shift each class's scores so that their mean is its mean over folds, as in Table 1."""
    over_folds = tested.groupby(["label", "fold"]).score.mean().groupby("label").mean()
    pooled = tested.groupby("label").score.transform("mean")
    return tested.score - pooled + over_folds[tested.label].to_numpy()
