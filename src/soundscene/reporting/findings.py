"""The headline figures, from the recorded runs, for the introduction and the README."""

from pathlib import Path

import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from soundscene.reporting.plots import COLOURS, MARKERS, STYLE
from soundscene.reporting.results import load_results

DATASETS = {"tut600": "TUT-600", "esc10": "ESC-10"}
# For each task: its metric and condition, then the chapter, method and name of each row.
TASKS = {
    "Precision at 5": (
        "precision_at_5",
        "other_recordings",
        [
            ("retrieval", "average", "average of MFCCs"),
            ("retrieval", "bag_of_frames", "bag of frames"),
            ("beyond", "recommended", "recommended"),
        ],
    ),
    "Accuracy": (
        "accuracy",
        "default",
        [
            ("classification", "mfcc_gmm", "DCASE baseline"),
            ("classification", "scattering_svm", "scattering and SVM"),
            ("beyond", "recommended", "recommended"),
        ],
    ),
}


def headlines() -> pd.DataFrame:
    """One row for each task, method and dataset: `mean`, `low` and `high`."""
    rows = []
    for task, (metric, condition, methods) in TASKS.items():
        for chapter, method, name in methods:
            scores = load_results(chapter).set_index(["dataset", "method", "condition", "metric"])
            for dataset, title in DATASETS.items():
                found = scores.loc[dataset, method, condition, metric][["mean", "low", "high"]]
                rows.append({"task": task, "method": name, "dataset": title, **found})
    return pd.DataFrame(rows)


def headline_table() -> str:
    """The headlines as a Markdown table."""
    lines = [f"| Measure | Method | {' | '.join(DATASETS.values())} |", "|---|---|---|---|"]
    for (task, method), rows in headlines().groupby(["task", "method"], sort=False):
        cells = [f"{row.mean:.1f} ({row.low:.0f} to {row.high:.0f})" for row in rows.itertuples()]
        lines.append(f"| {task} | {method} | {' | '.join(cells)} |")
    return "\n".join(lines)


def draw_headlines(path: Path) -> None:
    """Save the headlines as a picture: one panel for each task."""
    with rc_context(STYLE):
        figure = Figure(figsize=(7.6, 2.6))
        for axes, (task, rows) in zip(
            figure.subplots(1, 2), headlines().groupby("task", sort=False), strict=True
        ):
            for index, (dataset, part) in enumerate(rows.groupby("dataset", sort=False)):
                heights = [row + 0.3 * index - 0.15 for row in range(len(part))]
                axes.hlines(heights, part.low, part.high, color=COLOURS[index])
                axes.plot(part["mean"], heights, MARKERS[index], label=dataset)
                for height, row in zip(heights, part.itertuples(), strict=True):
                    axes.text(row.high + 1.5, height, f"{row.mean:.0f}", va="center", size=9)
            axes.set_yticks(range(len(part)), part.method)
            axes.set(xlabel=f"{task} (%)", xlim=(20, 104), ylim=(len(part) - 0.5, -0.5))
        figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
        figure.savefig(path, dpi=130, metadata={"Software": None})
