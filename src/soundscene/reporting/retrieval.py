"""Tables and figures that report on retrieval."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
lazy from scipy.stats import rankdata

from soundscene.evaluation.retrieval import METRICS, summarise_retrieval
from soundscene.reporting.classification import with_interval, with_spread
from soundscene.reporting.plots import COLOURS, MARKERS, as_text, subplots

# Tables of queries, by method and condition.
Queries = Mapping[tuple[str, str], pd.DataFrame]

METHODS = {"chance": "Chance", "average": "Average", "bag_of_frames": "Bag of frames"}
METRIC_NAMES = {"precision_at_5": "p@5", "map": "MAP", "bounded_map": "bounded MAP"}


def summarise_queries(queries: Queries) -> pd.DataFrame:
    """Return the rows of `scores.csv` for every method and condition."""
    parts = [summarise_retrieval(q, method=m, condition=c) for (m, c), q in queries.items()]
    return pd.concat(parts, ignore_index=True)


def per_clip_table(clips: pd.DataFrame, queries: Queries) -> pd.DataFrame:
    """Return `clips` with a column of fractions named `method.condition.score` for each score."""
    columns = {
        f"{method}.{condition}.{score}": scores[score].round(6).to_numpy()
        for (method, condition), scores in queries.items()
        for score in METRICS
    }
    return pd.concat([clips, pd.DataFrame(columns, index=clips.index)], axis=1)


def score_table(
    scores: pd.DataFrame, rows: Sequence[str], *, intervals: bool = False
) -> pd.DataFrame:
    """Lay scores out with a column for each method, as mean ± spread or with their intervals."""
    if scores.empty:
        return scores
    cells = with_interval(scores) if intervals else with_spread(scores)
    named = _in_words(scores.assign(cell=cells))
    wide = named.pivot_table("cell", list(rows), "method", aggfunc="first", sort=False)
    return wide.rename_axis(columns=None).reset_index().rename(columns=_heading)


def difference_table(differences: pd.DataFrame, rows: Sequence[str]) -> pd.DataFrame:
    """Lay out the rows of `compare_retrieval`: interval, p-value and verdict."""
    if differences.empty:
        return differences
    shown = _in_words(differences)[list(rows)].assign(
        difference=with_interval(differences, "difference"),
        p=["–" if np.isnan(p) else "< 0.01" if p < 0.01 else f"{p:.2f}" for p in differences.p],
        verdict=differences.verdict,
    )
    return shown.reset_index(drop=True).rename(columns=str.capitalize).rename(columns={"P": "p"})


def plot_distances(matrices: Mapping[str, np.ndarray], labels: pd.Series) -> None:
    """Draw each method's distances as ranks along a row, with the clips sorted by class."""
    order = np.argsort(labels.to_numpy(), kind="stable")
    classes, starts, sizes = np.unique(labels.to_numpy()[order], True, return_counts=True)
    ticks, size = starts + sizes / 2 - 0.5, min(9, 150 / len(classes))
    figure, axes = subplots(1, len(matrices), figsize=(7.6, 3.9), sharey=True)
    for ax, (method, matrix) in zip(axes, matrices.items(), strict=True):
        ranks = 100 * rankdata(matrix[np.ix_(order, order)], axis=1) / len(order)
        image = ax.imshow(ranks, vmin=0, vmax=100, cmap="magma_r", aspect="equal")
        ax.set(title=METHODS[method], xlabel="Candidate")
        ax.set_xticks(ticks, as_text(classes), rotation=90, size=size)
    axes[0].set_yticks(ticks, as_text(classes), size=size)
    axes[0].set_ylabel("Query")
    figure.colorbar(image, ax=axes, label="Rank (% of the clips)", shrink=0.7)


def plot_scores(scores: pd.DataFrame, row: str, xlabel: str) -> None:
    """Draw each `method`'s `mean`, with `low` and `high` if given, for each value of `row`."""
    names, methods = list(scores[row].unique()), scores.groupby("method", sort=False)
    _, ax = subplots(figsize=(7.2, 1.3 + 0.36 * len(names)))
    for i, (method, part) in enumerate(methods):
        heights = part[row].map(names.index) + 0.6 * ((i + 0.5) / len(methods) - 0.5)
        if "low" in part:
            ax.hlines(heights, part.low, part.high, color=COLOURS[i])
        name = METHODS.get(method, method)
        ax.plot(part["mean"], heights, MARKERS[i], color=COLOURS[i], label=name, clip_on=False)
    ax.set_yticks(range(len(names)), as_text(names))
    ax.set(xlabel=xlabel, xlim=(0, 100), ylim=(len(names) - 0.5, -0.5))
    ax.grid(axis="x", color="0.9")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)


def _heading(name: str) -> str:
    return name.capitalize().replace("svm", "SVM")


def _in_words(frame: pd.DataFrame) -> pd.DataFrame:
    """Replace the names that result files use by those that pages use."""
    words = METHODS | METRIC_NAMES
    columns = frame.columns.intersection(["method", "against", "condition", "metric"])
    return frame.assign(
        **{c: [words.get(name, name.replace("_", " ")) for name in frame[c]] for c in columns}
    )
