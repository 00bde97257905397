"""What chapters display: glued text, tables and audio players."""

import base64
import io
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from IPython.display import display
lazy import soundfile

from soundscene.audio import SAMPLE_RATE

# The MIME prefix by which MyST-NB finds a hidden glued value. Importing its own `glue` would
# load Sphinx into every chapter.
GLUE_PREFIX = "application/papermill.record/"
_FIGURES = re.compile(r"\([-+\d.]+ to [-+\d.]+\)|\d ± \d|< \d")


@dataclass(frozen=True, repr=False)
class Shown:
    """Something to display, as HTML and as text."""

    html: str
    text: str

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return self.text


def glue(**values: str) -> None:
    """Make each formatted string available to the page's prose, as {glue:text}`name`."""
    for name, value in values.items():
        if not isinstance(value, str):
            raise TypeError(f"Glue {name} as a formatted string: floats vary in their last digits.")
        display(
            {f"{GLUE_PREFIX}text/plain": repr(str(value))},
            raw=True,
            metadata={"scrapbook": {"name": name, "mime_prefix": GLUE_PREFIX}},
        )


def table(frame: pd.DataFrame | pd.Series, *, digits: int = 1, index: bool | None = None) -> Shown:
    """Show every row and column of `frame`, with its text escaped and its floats rounded.

    The index is shown unless it is unnamed and of integers.
    """
    frame = pd.DataFrame(frame)
    if frame.empty:
        return Shown("<p><em>Nothing to show.</em></p>", "Nothing to show.")
    if index is None:
        index = any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index)

    def text(value: object) -> str:
        if pd.isna(value) is True:
            return "–"
        return f"{value:z.{digits}f}" if isinstance(value, float | np.floating) else str(value)

    cells = frame.astype(object).map(text)
    if index and all(cells.index.names):  # named levels need no header row of their own
        cells, index = cells.reset_index(), False
    with pd.option_context("display.max_colwidth", None):
        html = cells.map(unbroken).to_html(index=index, border=0, justify="left")
        plain = cells.to_string(index=index)
    return Shown(f'<div class="soundscene-table mathjax_ignore">{html}</div>', plain)


def unbroken(value: object) -> str:
    """Keep an interval, a bound, or a mean with its spread on one line."""
    return _FIGURES.sub(lambda match: match[0].replace(" ", "\N{NO-BREAK SPACE}"), str(value))


def player(signal: np.ndarray, *, normalise: bool = True) -> Shown:
    """Return an MP3 player for a mono or `(2, samples)` signal at 44.1 kHz."""
    audio = np.atleast_2d(signal).T
    if normalise:
        audio = 0.7 * audio / max(np.abs(audio).max(), 1e-9)
    encoded = io.BytesIO()
    soundfile.write(
        encoded, audio, SAMPLE_RATE, format="MP3", compression_level=0.85, bitrate_mode="CONSTANT"
    )
    source = f"data:audio/mpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"
    return Shown(
        f'<audio controls preload="metadata" src="{source}"></audio>',
        f"Audio, {len(audio) / SAMPLE_RATE:.1f} s",
    )
