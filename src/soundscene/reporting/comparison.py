"""Tables and figures for the rows of `Comparison.summary`, live or recorded."""

import pandas as pd
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from soundscene.reporting.classification import with_interval
from soundscene.reporting.plots import COLOURS, MARKERS, as_text, subplots

MEASURES = {"precision_at_5": "Precision at 5 (%)", "accuracy": "Accuracy (%)"}
TASKS = {"precision_at_5": "retrieval", "accuracy": "classification"}
NAMES = {
    "average": "Average MFCC",
    "bag_of_frames": "Bag of frames",
    "mfcc_gmm": "DCASE baseline",
    "scattering_svm": "Scattering and SVM",
    "mean_scattering": "Mean scattering",
    "shrinkage_lda": "Shrinkage LDA",
    "joint_scattering": "Joint scattering",
    "background": "Background alone",
    "salient": "Salient frames alone",
    "background_and_salient": "Background and salient",
    "centroids": "Closest centroids",
    "renormalised": "Renormalised",
    "whitened": "Whitened",
    "kernel_svm": "Kernel SVM",
    "three_views": "Three views",
    "fusion": "Fusion with baseline",
    "recommended": "Recommended",
    "my_feature": "Power spectrum",
}


def summary_table(
    summary: pd.DataFrame, metric: str, methods: list[str] | None = None
) -> pd.DataFrame:
    """Each method's score and paired gain, with 95 % intervals; by `dataset`, if there is one."""
    if summary.empty:
        return summary
    rows = summary[(summary.metric == metric) & summary.method.isin(methods or summary.method)]
    paired = rows.assign(low=rows.difference_low, high=rows.difference_high).dropna(
        subset="verdict"
    )
    shown = pd.DataFrame(
        {
            "Method": rows.method.replace(NAMES),
            MEASURES[metric]: with_interval(rows),
            "Against": paired.reference.replace(NAMES),
            "Gain (points)": with_interval(paired, "difference"),
            "Verdict": paired.verdict,
        }
    )
    keys = [rows.dataset.rename("Dataset")] if "dataset" in rows else []
    return shown.set_index([*keys, "Method"])


def gains(summary: pd.DataFrame, *methods: str) -> pd.DataFrame:
    """The verdict on each of `methods` and its gain in points, with a column for each `dataset`."""
    if summary.empty:
        return summary
    rows = summary[summary.method.isin(methods)].dropna(subset="verdict")
    cells = pd.DataFrame(
        {
            "Task": rows.metric.map(TASKS),
            "Method": rows.method.replace(NAMES),
            "Against": rows.reference.replace(NAMES),
            "dataset": rows.dataset,
            "cell": [f"{row.verdict} ({row.difference:+z.1f})" for row in rows.itertuples()],
        }
    )
    wide = cells.pivot_table("cell", ["Task", "Method", "Against"], "dataset", "first", sort=False)
    return wide.rename_axis(columns=None)


def plot_cost(summary: pd.DataFrame) -> None:
    """Draw score against cost: a column for each task, and a row for each `dataset`."""
    summary = summary.dropna(subset="cost")
    datasets = summary.groupby("dataset", sort=False)
    methods = list(summary.method.unique())
    size = (7.4, 0.9 + 2.4 * len(datasets))
    figure, grid = subplots(len(datasets), 2, figsize=size, sharex=True, squeeze=False)
    handles = {}
    for axes, (dataset, rows) in zip(grid, datasets, strict=True):
        for ax, (metric, measure) in zip(axes, MEASURES.items(), strict=True):
            for row in rows[rows.metric == metric].itertuples():
                index, best = methods.index(row.method), row.method == "recommended"
                colour = "black" if best else COLOURS[index % len(COLOURS)]
                ax.vlines(row.cost, row.low, row.high, color=colour, linewidth=0.8)
                [handles[NAMES.get(row.method, row.method)]] = ax.plot(
                    row.cost,
                    row.mean,
                    "*" if best else MARKERS[index % len(MARKERS)],
                    color=colour,
                    markerfacecolor="white" if index >= len(MARKERS) and not best else colour,
                    markersize=13 if best else 7,
                )
            ax.set(xscale="log", ylabel=measure, title=as_text(dataset))
            ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            ax.xaxis.set(
                major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter()
            )
    for ax in grid[-1]:
        ax.set_xlabel("Processor seconds an hour of audio")
    figure.legend(handles.values(), handles.keys(), loc="outside upper center", ncols=4)
