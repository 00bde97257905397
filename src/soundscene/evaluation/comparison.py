"""Put several methods through the same queries and folds, and keep their scores and costs."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from soundscene.datasets.dataset import Dataset
from soundscene.datasets.sampling import sample_clips
from soundscene.evaluation.classification import accuracy_gain, cross_predict, summarise_accuracy
from soundscene.evaluation.cost import feature_cost, timed
from soundscene.evaluation.retrieval import (
    METRICS,
    compare_retrieval,
    retrieval_conditions,
    retrieval_scores,
    summarise_retrieval,
)
from soundscene.features.base import Feature


class Comparison:
    """Scores methods for retrieval and classification on one dataset.

    A method's cost is the processor time of the call that scores it and of its `feature`, in
    seconds for each hour of audio. Without a `feature` it has none.

    Args:
        data: What `load_dataset` returns.
        split_by: The unit that folds keep on one side; see `Dataset.folds`.
        max_items: Past this many clips, retrieval works on a seeded sample of recordings.
        seed: Seeds that sample.
        n_jobs: Cores to use; -1 is all.

    Attributes:
        items: The clips that retrieval uses. Its index gives their positions in the dataset.
        condition: The strictest retrieval condition that the dataset supports.

    Example:
        >>> race = Comparison(soundscene.load_dataset("synthetic", max_clips=24))
        >>> level = race.items[["level_db"]].to_numpy()
        >>> _ = race.retrieve("level", lambda: abs(level - level.T))
        >>> race.classify("level", soundscene.LinearSVM(), level - level.mean())
        >>> race.scores().metric.unique().tolist()
        ['precision_at_5', 'map', 'bounded_map', 'accuracy']
    """

    def __init__(
        self,
        data: Dataset,
        *,
        split_by: str | None = None,
        max_items: int | None = None,
        seed: int = 0,
        n_jobs: int = -1,
    ) -> None:
        self.data, self.n_jobs = data, n_jobs
        self.folds, self.splits = data.folds(split_by), data.splits(split_by)
        self.groups = data.groups
        numbered = data.clips.assign(_position=data.clips.index)
        sample = sample_clips(numbered, max_items, seed=seed, whole_recordings=True)
        self.items = data.clips.loc[sample["_position"].to_numpy()]
        self._conditions = retrieval_conditions(self.items)
        self.condition = list(self._conditions)[-1]
        self._feature_cost = cache(partial(feature_cost, data.clips))
        self.queries: dict[tuple[str, str], pd.DataFrame] = {}
        self.predictions: dict[str, pd.Series] = {}
        self.cost: dict[tuple[str, str], float] = {}

    def describe(self) -> str:
        """A sentence or two on the queries and folds, for a results page."""
        unit = {"other_locations": "location", "other_recordings": "recording"}.get(self.condition)
        text = f"A query never retrieves {f'its own {unit}' if unit else 'itself'}."
        if len(self.items) < len(self.data.clips):
            text += f" Retrieval works on a seeded sample of {len(self.items):,} clips."
        return text

    def retrieve(
        self, method: str, distances: Callable[[], np.ndarray], feature: Feature | None = None
    ) -> np.ndarray:
        """Score, and return, the matrix that `distances()` gives for `items`."""
        matrix, seconds = timed(distances)
        self.cost["precision_at_5", method] = self._cost(seconds, self.items, feature)
        units = self.groups[self.items.index]
        for condition, groups in self._conditions.items():
            self.queries[method, condition] = retrieval_scores(
                matrix, self.items.label, groups=groups, resample=units
            )
        return matrix

    def classify(
        self, method: str, model: Any, X: Any, feature: Feature | None = None, **options: Any
    ) -> None:
        """Cross-validate a scikit-learn classifier; `options` go to `cross_predict`."""
        labels = self.data.clips.label
        run = partial(cross_predict, model, X, labels, self.splits, n_jobs=self.n_jobs, **options)
        self.predict(method, run, feature)

    def predict(
        self,
        method: str,
        predictions: Callable[[], ArrayLike],
        feature: Feature | None = None,
        *,
        mixes: tuple[float, ...] = (0.0,),
    ) -> None:
        """Score the label that `predictions()` gives each clip; `None` if it is never tested."""
        labels, seconds = timed(predictions)
        self.predictions[method] = pd.Series(labels)
        self.cost["accuracy", method] = self._cost(seconds, self.data.clips, feature, mixes)

    def scores(self) -> pd.DataFrame:
        """The rows of `scores.csv`."""
        retrieval = [
            summarise_retrieval(queries, method=method, condition=condition)
            for (method, condition), queries in self.queries.items()
        ]
        accuracy = [
            summarise_accuracy(
                self.data.clips.label, labels, self.folds, self.groups, method=method
            )
            for method, labels in self.predictions.items()
        ]
        return pd.concat([*retrieval, pd.DataFrame(accuracy)], ignore_index=True)

    def summary(
        self, retrieval: Mapping[str, str], classification: Mapping[str, str], margin: float
    ) -> pd.DataFrame:
        """A row for each task and method: score, `cost`, and paired gain on its `reference`.

        `retrieval` and `classification` map methods to their references. Retrieval is given by
        its precision at 5 under the strictest condition.
        """
        scores, rows = self.scores(), []
        references = {"precision_at_5": retrieval, "accuracy": classification}
        headline = scores.metric.isin(references) & scores.condition.isin(
            [self.condition, "default"]
        )
        for row in scores[headline].to_dict("records"):
            metric, method = row["metric"], row["method"]
            row |= {"cost": self.cost[metric, method], "reference": references[metric].get(method)}
            if row["reference"]:
                gain = self._gain(metric, method, row["reference"], margin)
                row |= {"difference": gain["difference"], "difference_low": gain["low"]}
                row |= {"difference_high": gain["high"], "p": gain["p"], "verdict": gain["verdict"]}
            rows.append(row)
        return pd.DataFrame(rows)

    def per_clip(self) -> pd.DataFrame:
        """The rows of `per_clip.csv`: each method's scores as a query, and its predicted label."""
        columns = {
            f"{method}.{condition}.{column}": queries[column].round(6).set_axis(self.items.index)
            for (method, condition), queries in self.queries.items()
            for column in METRICS
        }
        columns |= {f"{method}.prediction": labels for method, labels in self.predictions.items()}
        return pd.concat(
            [self.data.clip_table().assign(fold=self.folds), pd.DataFrame(columns)], axis=1
        )

    def _cost(
        self,
        seconds: float,
        clips: pd.DataFrame,
        feature: Feature | None,
        mixes: tuple[float, ...] = (0.0,),
    ) -> float:
        extraction = np.nan if feature is None else self._feature_cost(feature, mixes)
        return extraction + seconds * 3600 / clips.seconds.sum()

    def _gain(self, metric: str, method: str, reference: str, margin: float) -> Any:
        if metric == "accuracy":
            a, b = self.predictions[method], self.predictions[reference]
            labels = self.data.clips.label
            return accuracy_gain(labels, a, b, self.folds, self.groups, margin=margin)._asdict()
        a, b = (self.queries[name, self.condition] for name in (method, reference))
        return compare_retrieval(a, b, margin=margin).set_index("metric").loc[metric]
