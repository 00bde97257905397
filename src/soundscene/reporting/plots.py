"""The book's one plotting style."""

from typing import Any

import matplotlib.pyplot as plt
from cycler import cycler
from matplotlib.figure import Figure

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555"]
MARKERS = ["o", "s", "^", "D", "v", "P", "X"]

STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "figure.constrained_layout.use": True,
    "figure.dpi": 100,
    "figure.facecolor": "white",
    "figure.figsize": (7.2, 3.4),
    "font.size": 10,
    "image.aspect": "auto",
    "image.cmap": "magma",
    "legend.fontsize": 9,
    "legend.frameon": False,
}


def subplots(*args: Any, **kwargs: Any) -> tuple[Figure, Any]:
    """`matplotlib.pyplot.subplots`, in the book's style."""
    plt.get_backend()  # a notebook's back end sets its own style when it loads, so load it first
    plt.rcParams.update(STYLE)
    return plt.subplots(*args, **kwargs)


def as_text(text: Any) -> Any:
    """Escape a user's string, or each of several, so that Matplotlib draws it as it was typed."""
    if isinstance(text, str) or not hasattr(text, "__iter__"):
        escaped = str(text).replace("$", r"\$")
        # A legend drops labels that start with an underscore.
        return f" {escaped}" if escaped.startswith("_") else escaped
    return [as_text(item) for item in text]
