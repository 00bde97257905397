"""CSV files in which text stays text when a spreadsheet opens them."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from soundscene.files import whole_file

# A spreadsheet runs a cell that starts like this as a formula, unless an apostrophe leads it.
# Text that starts with an apostrophe gets a second one, so that reading can undo the guard.
_FORMULA = re.compile(r"\s*[=+\-@]|['\t\r]")


def write_csv(frame: pd.DataFrame, path: str | Path, *, index: bool = False) -> None:
    """Write `frame` as UTF-8 CSV, with an apostrophe before text that could run as a formula.

    Example:
        >>> write_csv(pd.DataFrame({"label": ["=1+1", "park"]}), "labels.csv")
        >>> Path("labels.csv").read_text().split()
        ['label', "'=1+1", 'park']
    """
    frame = frame.reset_index() if index else frame.copy()
    for position, kind in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            frame.isetitem(position, frame.iloc[:, position].astype(object).map(_guard))
    with whole_file(Path(path)) as partial:
        frame.rename(columns=_guard).to_csv(partial, index=False, lineterminator="\n")


def read_csv(path: Path, text_columns: Iterable[str]) -> pd.DataFrame:
    """Undo `write_csv`. In `text_columns`, values such as `NA` and `01` stay as they were typed."""
    kinds = {_guard(name): str for name in text_columns}
    frame = pd.read_csv(path, dtype=kinds, keep_default_na=False, na_values=[""])
    for name in frame.columns.intersection(list(kinds)):
        frame[name] = frame[name].str.removeprefix("'")
    return frame.rename(columns=lambda name: name.removeprefix("'"))


def _guard(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
