"""Timelines of long recordings, as figures and as files."""

import io

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from soundscene.labelling.timeline import audacity_track
from soundscene.reporting.plots import COLOURS, as_text, subplots


def plot_timelines(timeline: pd.DataFrame) -> Figure:
    """Draw a panel for each `file`, with a row for each label and a bar for each scene.

    A bar is filled to the height of its vote share.
    """
    files = list(timeline.groupby("file", sort=False))
    heights = [scenes.label.nunique() + 1 for _, scenes in files]
    size = (7.2, 0.8 * len(files) + 0.3 * sum(heights))
    figure, grid = subplots(len(files), figsize=size, height_ratios=heights, squeeze=False)
    for ax, (file, scenes) in zip(grid[:, 0], files, strict=True):
        unit, seconds = ("min", 60) if scenes.end.max() > 300 else ("s", 1)
        rows, labels = pd.factorize(scenes.label)
        starts, widths = scenes.start / seconds, (scenes.end - scenes.start) / seconds
        place = {"x": starts, "width": widths, "bottom": rows + 0.4, "align": "edge"}
        ax.bar(height=-0.8, color="#CFE3F0", **place)
        ax.bar(height=-0.8 * scenes.vote_share, color=COLOURS[0], **place)
        ax.set_yticks(range(len(labels)), as_text(labels))
        ax.set(title=as_text(file), xlabel=f"Time ({unit})", ylim=(len(labels) - 0.4, -0.6))
        ax.set_xlim(0, scenes.end.max() / seconds)
    return figure


def timeline_files(timeline: pd.DataFrame) -> dict[str, str | bytes]:
    """Return an Audacity label track and a picture for each `file`, by the name to save it as."""
    files: dict[str, str | bytes] = {}
    for file, scenes in timeline.groupby("file", sort=False):
        figure, picture = plot_timelines(scenes), io.BytesIO()
        figure.savefig(picture, format="png")
        plt.close(figure)
        files[f"timelines/{file}.txt"] = audacity_track(scenes)
        files[f"timelines/{file}.png"] = picture.getvalue()
    return files
