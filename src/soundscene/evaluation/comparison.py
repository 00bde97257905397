"""Put several methods through the same queries and folds, and keep their scores and costs."""

from collections.abc import Callable, Mapping, Sequence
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


class Comparison:
    """Scores methods for retrieval and classification on one dataset.

    A method's cost is the processor time of the call that scores it, plus its `extra_cost`, in
    seconds for each hour of audio.

    Attributes:
        items: The clips that retrieval uses: all, or a seeded sample of `max_items`. Its index
            gives their positions in the dataset.
        condition: The strictest retrieval condition that the dataset supports.
        feature_cost: `feature_cost(feature, mixes=(0.0,))`, measured once on this dataset.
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
        self.folds, self.splits, self.groups = (
            data.folds(split_by),
            data.splits(split_by),
            data.groups,
        )
        numbered = data.clips.assign(_position=data.clips.index)
        sample = sample_clips(numbered, max_items, seed=seed, whole_recordings=True)
        self.items = data.clips.loc[sample["_position"].to_numpy()]
        self._conditions = retrieval_conditions(self.items)
        self.condition = list(self._conditions)[-1]
        self.feature_cost = cache(partial(feature_cost, data.clips))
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

    def of_items(self, features: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Pick the features of `items` from those of all clips."""
        return [features[position] for position in self.items.index]

    def retrieve(
        self, method: str, distances: Callable[[], np.ndarray], extra_cost: float = np.nan
    ) -> np.ndarray:
        """Score, and return, the matrix that `distances()` gives for `items`."""
        matrix, seconds = timed(distances)
        self.cost["precision_at_5", method] = extra_cost + seconds * 3600 / self.items.seconds.sum()
        units = self.groups[self.items.index]
        for condition, groups in self._conditions.items():
            self.queries[method, condition] = retrieval_scores(
                matrix, self.items.label, groups=groups, resample=units
            )
        return matrix

    def classify(
        self, method: str, model: Any, X: Any, extra_cost: float = np.nan, **options: Any
    ) -> None:
        """Cross-validate a scikit-learn classifier on all clips; `options` go to `cross_predict`."""
        labels = self.data.clips.label
        run = partial(cross_predict, model, X, labels, self.splits, n_jobs=self.n_jobs, **options)
        self.predict(method, run, extra_cost)

    def predict(
        self, method: str, predictions: Callable[[], ArrayLike], extra_cost: float = np.nan
    ) -> None:
        """Score the label that `predictions()` gives each clip; `None` if it is never tested."""
        labels, seconds = timed(predictions)
        self.predictions[method] = pd.Series(labels)
        self.cost["accuracy", method] = extra_cost + seconds * 3600 / self.data.clips.seconds.sum()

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
            f"{method}.{condition}.{column}": queries[column].set_axis(self.items.index)
            for (method, condition), queries in self.queries.items()
            for column in METRICS
        }
        columns |= {f"{method}.prediction": labels for method, labels in self.predictions.items()}
        return pd.concat(
            [self.data.clip_table().assign(fold=self.folds), pd.DataFrame(columns)], axis=1
        )

    def _gain(self, metric: str, method: str, reference: str, margin: float) -> Any:
        if metric == "accuracy":
            a, b = self.predictions[method], self.predictions[reference]
            labels = self.data.clips.label
            return accuracy_gain(labels, a, b, self.folds, self.groups, margin=margin)._asdict()
        a, b = (self.queries[name, self.condition] for name in (method, reference))
        return compare_retrieval(a, b, margin=margin).set_index("metric").loc[metric]
