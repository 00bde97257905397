"""Tables, figures and files that report on a classifier."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from soundscene.audio import SAMPLE_RATE
from soundscene.reporting.plots import COLOURS, MARKERS, as_text, subplots

METHODS = {"chance": "Chance", "mfcc_gmm": "Baseline", "scattering_svm": "Scattering"}


def with_spread(rows: pd.DataFrame) -> pd.Series:
    """Format `mean` and `std` as the paper does."""
    return pd.Series([f"{m:.1f} ± {s:.1f}" for m, s in rows[["mean", "std"]].values], rows.index)


def with_interval(rows: pd.DataFrame, column: str = "mean") -> pd.Series:
    """Format `column` with its `low` and `high`; a `difference` carries its sign."""
    form = "+z.1f" if column == "difference" else ".1f"
    texts = [
        f"{value:{form}}" + ("" if pd.isna(low) else f" ({low:{form}} to {high:{form}})")
        for value, low, high in rows[[column, "low", "high"]].values
    ]
    return pd.Series(texts, rows.index, dtype=object)


def dcase_submission(clips: pd.DataFrame, predictions: pd.Series) -> str:
    """Return a line of `file<tab>label` for each tested clip, as the DCASE challenge asks.

    Where a file holds several clips, their start and end in seconds stand between the two.
    """
    columns = ["file", "start", "end"] if clips.file.duplicated().any() else ["file"]
    lines = clips[columns].assign(label=predictions).dropna(subset="label")
    return lines.to_csv(sep="\t", header=False, index=False, lineterminator="\n")


def plot_confusions(matrices: Mapping[str, pd.DataFrame]) -> None:
    """Draw titled confusion matrices side by side."""
    classes = next(iter(matrices.values())).index
    ticks, size = range(len(classes)), min(9, 150 / len(classes))
    figure, axes = subplots(1, len(matrices), figsize=(7.6, 4.4), sharey=True, squeeze=False)
    for ax, (title, matrix) in zip(axes[0], matrices.items(), strict=True):
        image = ax.imshow(matrix, vmin=0, vmax=100, cmap="Blues", aspect="equal")
        ax.set(title=title, xlabel="Predicted class")
        ax.set_xticks(ticks, as_text(classes), rotation=90, size=size)
        for (row, column), share in np.ndenumerate(matrix):
            if share >= 5 and len(classes) <= 20:
                colour = "white" if share > 55 else "black"
                style: dict[str, Any] = {"ha": "center", "va": "center", "size": size * 0.75}
                ax.text(column, row, f"{share:.0f}", color=colour, **style)
    axes[0, 0].set_yticks(ticks, as_text(classes), size=size)
    axes[0, 0].set_ylabel("True class")
    figure.colorbar(image, ax=axes, label="Share of the class's clips (%)", shrink=0.7)


def change_table(changes: pd.DataFrame, *, against: bool = False) -> pd.DataFrame:
    """Lay out each variant's `accuracy`, its paired `difference` and the verdict."""
    if changes.empty:
        return changes
    columns = {"Dataset": changes.dataset} if "dataset" in changes else {}
    columns |= {"Variant": changes.condition.map(in_words), "Accuracy": changes.accuracy}
    if against:
        columns["Against"] = changes.against.map(in_words)
    columns |= {"Change": with_interval(changes, "difference"), "Verdict": changes.verdict}
    return pd.DataFrame(columns)


def in_words(condition: str) -> str:
    """Spell out a `condition` of a result file."""
    name, _, value = condition.partition("_")
    if name == "T":
        return f"T = {1000 * int(value) / SAMPLE_RATE:,.0f} ms"
    if name == "C":
        return f"C = {value}"
    if name == "simulated":
        return value.replace("_", ", ", 1).replace("_", " ")
    spelt = {
        "morlet": "Morlet",
        "authors_code": "authors' code",
        "first_order": "first order alone",
    }
    return spelt.get(condition, condition.replace("_", " "))


def plot_differences(differences: pd.DataFrame, margin: float) -> None:
    """Draw each `dataset`'s `difference`, `low` and `high`, one row for each `condition`."""
    order = list(differences.condition.unique())
    _, ax = subplots(figsize=(7.2, 1.2 + 0.3 * len(order)))
    ax.axvspan(-margin, margin, color="0.92")
    ax.axvline(0, color="0.4", linewidth=0.8)
    datasets = differences.groupby("dataset", sort=False)
    for index, (name, part) in enumerate(datasets):
        rows = part.set_index("condition").reindex(order)
        heights = np.arange(len(order)) + 0.6 * ((index + 0.5) / len(datasets) - 0.5)
        colour, marker = COLOURS[index % len(COLOURS)], MARKERS[index % len(MARKERS)]
        ax.hlines(heights, rows.low, rows.high, color=colour)
        ax.plot(rows.difference, heights, marker, color=colour, markersize=5, label=as_text(name))
    ax.set_yticks(range(len(order)), as_text(map(in_words, order)))
    ax.set(xlabel="Change in accuracy (points)", ylim=(max(len(order), 1) - 0.5, -0.5))
    if len(datasets):
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4)
