"""Read a workbook, or delimited text as a spreadsheet saves it, into rows of text."""

import csv
import io
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

lazy from charset_normalizer import from_path
lazy from python_calamine import CalamineError, CalamineWorkbook

from soundscene.errors import InputError

WORKBOOKS = (".xlsx", ".xlsm", ".xls")
MAX_BYTES = 200_000_000

Rows = list[list[str]]


def readings(path: Path) -> Iterator[Rows]:
    """Yield each table that a file could be: one a sheet of a workbook, or one a delimiter."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over 200 MB, too large for a clip list. Check the path.")
        if path.suffix.lower() in WORKBOOKS:
            with CalamineWorkbook.from_path(path) as book:
                for name in book.sheet_names:
                    yield _rows(book.get_sheet_by_name(name, load_merged_cells=True))
        else:
            text = _decode(path)
            for delimiter in ",;\t|":
                lines = io.StringIO(text, newline=None)
                table = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
                yield [[_text(cell) for cell in row] for row in table]
    except (OSError, CalamineError, csv.Error) as error:
        raise InputError(f"{path} cannot be read ({error}). Save it as CSV or XLSX.") from None


def _rows(sheet: Any) -> Rows:
    """A sheet's cells. A label or site merged down several rows belongs to each of them."""
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [[_text(getattr(cell, "value", cell)) for cell in row] for row in cells]
    for (top, column), (bottom, _) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows


def _decode(path: Path) -> str:
    match = from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if match is None:
        raise InputError(f"{path} is not a clip list. Give a folder, or a CSV or XLSX file.")
    return str(match)


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return unicodedata.normalize("NFC", str(cell)).strip()
