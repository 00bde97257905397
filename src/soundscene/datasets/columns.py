"""Which row of a clip list is its header, and what each column means."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from soundscene.datasets.checks import FINDINGS, some
from soundscene.datasets.sheets import Rows
from soundscene.errors import InputError

# Each column's usual headers, less case, spaces and punctuation.
_SECONDS = "(time)?(s|sec|secs|seconds)?"
HEADERS = {
    "path": "(audio|sound|wav|clip|relative)?(file|path|filename|filepath)|fname|audio|wav",
    "label": "(scene|class)?label|(class|scene|category|habitat)(name|type)?",
    "location": "(location|site|place|station)(id|name|code)?|identifier",
    "recording": "recording(id|name)?|(src|source)file",
    "fold": "(test|cv)?fold|split",
    "start": f"(start|begin|onset){_SECONDS}",
    "end": f"(end|stop|offset){_SECONDS}",
}
LENGTH = f"(duration|length){_SECONDS}"
OTHER_UNITS = "(start|begin|onset)(time)?(ms|msec|milliseconds|min|mins|minutes|samples?|frames?)"
RESERVED = {*HEADERS, *FINDINGS, "file", "problem", "shared_rate"}
PLACES = "site|loca|place|plot|station|point|transect|spot|venue|lieu|standort|sitio"
HEADER_ROWS = 50  # how far down a header may be


def is_none(option: str | None) -> bool:
    """Whether an option is the word "none", which is not the same as leaving it unset."""
    return option is not None and option.strip().lower() == "none"


def find_header(path: Path, readings: Iterable[Rows], label_column: str | None) -> pd.DataFrame:
    """The table under the row that names a path column, indexed by the rows' numbers."""
    found = []
    for rows in readings:
        scores = [_header_score(row, label_column) for row in rows[:HEADER_ROWS]]
        if any(scores):
            found.append((max(scores), scores.index(max(scores)), rows))
    if not found:
        raise InputError(
            f"{path} has no header that names a column of audio files and a column of classes. "
            "Make its first row `path,label`, with one clip on each row below."
        )
    best = max(score for score, _, _ in found)
    found = [reading for reading in found if reading[0] == best]
    if len(found) > 1:
        raise InputError(f"{path} has a clip list on several sheets. Gather them on one.")
    _, top, rows = found[0]
    header = rows[top]
    body = {n: row for n, row in enumerate(rows[top + 1 :], top + 2) if any(row) and row != header}
    if not body:
        raise InputError(f"{path} lists no clips. Add a row for each, below the header.")
    if long := [n for n, row in body.items() if any(row[len(header) :])]:
        raise InputError(
            f"Row {long[0]} of {path} has more cells than the header. Name every column, and put "
            "quotation marks round a value that holds the separator."
        )
    cells = [(row + [""] * len(header))[: len(header)] for row in body.values()]
    names = [name or f"column {number}" for number, name in enumerate(header, 1)]
    table = pd.DataFrame(cells, index=list(body), columns=names, dtype=object)
    table = table.loc[:, (table != "").any().to_numpy() | [_role(n) == "label" for n in names]]
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()]
        raise InputError(f"{path} has two columns called {some(twice)}. Rename one.")
    return table


def assign_columns(
    path: Path, table: pd.DataFrame, label_column: str | None, location_column: str | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split a table into the columns that we use, under our names, and the rest."""
    chosen: dict[str, str] = {}
    for role, name in [("label", label_column), ("location", location_column)]:
        if name is not None and not (role == "location" and is_none(name)):
            matches = [column for column in table if _plain(column) == _plain(name)]
            if not matches:
                raise InputError(
                    f"{path} has no column {name!r}. Set `{role}_column` to one of "
                    f"{some(table, 30)}."
                )
            chosen[role] = name if name in matches else matches[0]
    for role in HEADERS:
        if role in chosen or (role == "location" and is_none(location_column)):
            continue
        matches = [name for name in table if _role(name) == role and name not in chosen.values()]
        exact = [name for name in matches if _plain(name) == role]
        groupings = {tuple(pd.factorize(table[name])[0]) for name in matches}
        if exact and (role != "location" or len(groupings) == 1):  # no site is dropped silently
            matches = exact
        if len(matches) > 1:
            remedy = f"Set `{role}_column`" if role in ("label", "location") else "Rename one"
            raise InputError(f"In {path}, {some(matches)} could each be the {role}. {remedy}.")
        if matches:
            chosen[role] = matches[0]
    if "path" not in chosen and "recording" in chosen:
        chosen["path"] = chosen.pop("recording")
    for role, remedy in [("path", "Fill in `path`"), ("label", "Name it with `label_column`")]:
        if role not in chosen:
            raise InputError(f"{path} has no {role} column among {some(table, 30)}. {remedy}.")
    _settle_times(path, table, chosen)
    extras = table.drop(columns=list(set(chosen.values())))
    extras = extras.rename(columns=lambda name: f"listed_{name}" if name in RESERVED else name)
    return pd.DataFrame({role: table[name] for role, name in chosen.items()}), extras


def refuse_hidden_site(path: Path, clips: pd.DataFrame, extras: pd.DataFrame) -> None:
    """Stop if an unused column gathers recordings within classes, as their sites would."""
    units = clips.get("recording", clips.path)
    for name, values in extras.items():
        rows = pd.DataFrame({"value": values, "label": clips.label, "unit": units})
        rows = rows[rows.value != ""].drop_duplicates()
        cells = rows.groupby(["value", "label"]).size()
        gathers = cells[cells > 1].sum() >= units.nunique() / 2
        divides = len(cells) > rows.label.nunique()
        nested = (rows.groupby("value").label.transform("nunique") == 1).mean() > 0.5
        named = rows.value.nunique() > 1 and re.search(PLACES, _plain(str(name)))
        if gathers and (named or (divides and nested)):
            raise InputError(
                f"In {path}, the column {name!r} groups the files within classes. Is it where "
                f"they were recorded? If so, set `location_column` to {name!r}, so that no "
                "location is both trained and tested on. If not, set `location_column` to 'none'."
            )


def _plain(header: str) -> str:
    return re.sub(r"[\W_]+", "", header.casefold())


def _role(header: str) -> str | None:
    plain = _plain(header)
    return next((role for role, names in HEADERS.items() if re.fullmatch(names, plain)), None)


def _header_score(row: list[str], label_column: str | None) -> int:
    """How many of our columns a row names; 0 unless it has two cells, one of them the path."""
    roles = {_role(cell) for cell in row} - {None}
    if label_column and _plain(label_column) in map(_plain, row):
        roles.add("label")
    return len(roles) if roles & {"path", "recording"} and sum(map(bool, row)) > 1 else 0


def _settle_times(path: Path, table: pd.DataFrame, chosen: dict[str, str]) -> None:
    """Tell positions within a file from times of day, and stop if a column could be either."""
    start, end = chosen.get("start", ""), chosen.get("end", "")
    lengths = [name for name in table if re.fullmatch(LENGTH, _plain(name))]
    unclear = [name for name in table if re.fullmatch(OTHER_UNITS, _plain(name))]
    if _plain(start).endswith("time"):
        if table[start].str.contains(r"[:h]|^0\d{3}").any() if end or lengths else True:
            del chosen["start"]
            unclear += [start, end] if end else []
    elif end and not start and _plain(end).startswith("offset"):
        unclear.append(end)
    if unclear:
        raise InputError(
            f"In {path}, it is unclear what {some(unclear)} measure. For positions in a file, give "
            "seconds under `start` and `end`. For times of day, begin the header with `clock`."
        )
    if "start" in chosen and not end and lengths:
        chosen["duration"] = lengths[0]
