"""Clip lists: a table with a row for each clip, and at least its path and label."""

import os
import re
from functools import cache
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd

from soundscene.datasets.columns import assign_columns, find_header, is_none, refuse_hidden_site
from soundscene.datasets.folders import as_typed
from soundscene.datasets.sheets import readings

BLANK = ["", "na", "n/a"]
FAILED_FORMULA = r"#(?:N/A|DIV/0!|NAME\?|(?:NULL|NUM|REF|VALUE|SPILL|CALC)!)"


def read_clip_list(
    path: Path, label_column: str | None, location_column: str | None
) -> pd.DataFrame:
    """List the clips of a CSV file or workbook. Its other columns are carried along, as text."""
    table = find_header(path, readings(path), label_column)
    clips, extras = assign_columns(path, table, label_column, location_column)
    if "location" not in clips and not is_none(location_column):
        refuse_hidden_site(path, clips, extras)
    problem = pd.Series("", clips.index)
    for edge in ["start", "duration" if "duration" in clips else "end"]:
        typed = clips.get(edge, pd.Series("", clips.index))
        clips[edge] = typed.map(_seconds).astype(float)
        bad = clips[edge].isna() & ~typed.str.lower().isin(BLANK)
        problem[bad] = [
            f"has {text!r} as its {edge}, in row {row}. Give seconds, such as 90 or 90.5."
            for row, text in typed[bad].items()
        ]
    if "duration" in clips:
        clips["end"] = clips.start.fillna(0) + clips.pop("duration")
    for rows, text in [
        (
            clips.end <= clips.start.fillna(0),
            "does not end after it starts, in row {}. Correct it.",
        ),
        (clips.label == "", "has no label, in row {}. Give it one, or remove the row."),
        (clips.path == "", "has no path. Fill in row {}, or remove it."),
    ]:
        problem[rows] = [text.format(row) for row in clips.index[rows]]
    for name in clips.columns.intersection(["label", "location", "recording", "fold"]):
        failed = clips[name][clips[name].str.fullmatch(FAILED_FORMULA)]
        problem[failed.index] = [
            f"has the spreadsheet error {text} as its {name}, in row {row}. Mend the formula."
            for row, text in failed.items()
        ]
    clips["path"], clips["file"] = _locate(path, clips.path)
    if "fold" in clips:
        clips["fold"] = _folds(clips.fold)
    for name in {"recording", "location"} & set(clips):
        clips[name] = clips[name].mask(clips[name] == "")
    return clips.assign(problem=problem).join(extras)


def _seconds(text: str) -> float:
    """Read `90`, `90.5`, `90,5`, `1:30` or `0:01:30`. `1,500` could be either of two numbers."""
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        return np.nan
    match = re.fullmatch(
        r"(?:(?:(\d+):)?(\d+):)?\+?((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d\d?)?)\s*s?",
        text.lower().replace(",", "."),
    )
    if not match:
        return np.nan
    hours, minutes, seconds = (float(part or 0) for part in match.groups())
    return 3600 * hours + 60 * minutes + seconds


def _folds(typed: pd.Series) -> pd.Series:
    """Keep the numbers of `1` or `fold 1`, and number other names, such as `A` or `test`."""
    names = typed.str.lower()
    training = "train|val|dev" if names.str.startswith("test").any() else "train"
    names = names.mask(names.isin([*BLANK, "-1"]) | names.str.match(training))
    numbers = names.str.extract(r"^(?:fold[ _-]?)?(\d{1,9})(?:[.,]0+)?$", expand=False)
    if numbers.count() == names.count():
        return pd.to_numeric(numbers).astype("Int64")
    return names.rank(method="dense").astype("Int64")


def _locate(source: Path, typed: pd.Series) -> tuple[list[str], list[str]]:
    """Each clip's absolute path, and a relative name for it that reports can show."""

    @cache
    def entries(folder: Path) -> dict[str, Path]:
        return {as_typed(path.name).casefold(): path for path in sorted(folder.glob("*"))}

    @cache
    def on_disk(path: Path) -> Path:
        """Match a path as Windows and macOS do: in any letter case, with accents in any form."""
        if os.path.lexists(path) or path.parent == path:
            return path
        try:
            return entries(on_disk(path.parent)).get(path.name.casefold(), path)
        except OSError, ValueError:
            return path

    names = [text.strip('"').replace("\\", "/") for text in typed]
    paths = [
        os.path.normpath(on_disk(source.parent / os.path.expanduser(name)))  # noqa: PTH111
        for name in names
    ]
    outside = any(name.startswith(("/", "~")) for name in names)
    root = os.path.commonpath([source.parent, *paths]) if outside else source.parent
    if outside and root != str(source.parent):
        root = os.path.commonpath([Path(path).parent for path in paths])
    files = [
        name if PureWindowsPath(name).drive else as_typed(os.path.relpath(path, root))
        for name, path in zip(names, paths, strict=True)
    ]
    return paths, [
        file.replace(os.sep, "/") if name else source.name
        for name, file in zip(names, files, strict=True)
    ]
