"""Result files: writing a run, and reading runs and published tables.

A folder holds a finished run if, and only if, it holds `run.json`, which is written last and lists
the run's other files.
"""

import json
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from soundscene.errors import InputError
from soundscene.files import keep_aside, whole_file
from soundscene.reporting.spreadsheets import read_csv, write_csv
from soundscene.resources import BOOK

FORMAT_VERSION = 1
SCORE_COLUMNS = ["dataset", "method", "condition", "metric", "mean", "std", "low", "high", "n"]


def write_run(
    folder: Path,
    description: Mapping[str, Any],
    tables: Mapping[str, pd.DataFrame],
    files: Mapping[str, str | bytes],
) -> None:
    """Write each table as `NAME.csv`, `files` as they are, and `description` into `run.json`.

    No file takes its name until all are written, so a full disk leaves no part of a run.
    """
    folder.mkdir(parents=True, exist_ok=True)
    names = [*(f"{name}.csv" for name in tables), *files]
    text_columns = {name: _text_columns(frame) for name, frame in tables.items()}
    run = {"format_version": FORMAT_VERSION, **description, "files": names, "text": text_columns}
    with FileLock(folder / ".lock"), ExitStack() as pending:
        retire_run(folder)
        # The stack unwinds in reverse, so `run.json` is the last to appear.
        for name, content in {"run.json": json.dumps(run, indent=1) + "\n", **files}.items():
            partial = pending.enter_context(whole_file(folder / name))
            partial.write_bytes(content.encode() if isinstance(content, str) else content)
        for name, frame in tables.items():
            write_csv(frame, pending.enter_context(whole_file(folder / f"{name}.csv")))
        for name in [*names, "run.json"]:
            keep_aside(folder / name)


def retire_run(folder: Path) -> None:
    """Move the run in `folder` to `previous/`, where it is neither lost nor taken for a new one."""
    try:
        names = read_run(folder)["files"]
    except InputError:
        return
    for name in ["run.json", *names]:
        if (folder / name).is_file() and ".." not in Path(name).parts:
            (folder / "previous" / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).replace(folder / "previous" / name)


def read_run(folder: Path) -> dict[str, Any]:
    """Return the contents of `folder/run.json`."""
    path = folder / "run.json"
    try:
        run = json.loads(path.read_bytes())
        version = int(run["format_version"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is missing or damaged. Run its chapter again.") from error
    if version > FORMAT_VERSION:
        raise InputError(f"{path} is in format {version}. Upgrade soundscene to read it.")
    return run


def read_table(folder: Path, table: str = "scores") -> pd.DataFrame:
    """Return one table of the finished run in `folder`."""
    text_columns = read_run(folder)["text"][table]
    try:
        return read_csv(folder / f"{table}.csv", text_columns)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{folder / table}.csv is missing or damaged. Run its chapter again."
        ) from error


def find_runs(chapter: str, runs: str | Path | None = None) -> list[Path]:
    """Return each finished `runs/<dataset>/<chapter>`; by default, the book's recorded runs."""
    root = BOOK / "results" if runs is None else Path(runs).expanduser()
    if runs is not None and not root.is_dir():
        raise InputError(f"There is no folder {root}. Name the `--out` folder of `soundscene run`.")
    return sorted(path.parent for path in root.glob(f"*/{chapter}/run.json"))


def load_results(
    chapter: str, *, table: str = "scores", runs: str | Path | None = None
) -> pd.DataFrame:
    """Return one table of a chapter for every dataset it was run on, with a `dataset` column.

    Args:
        chapter: The chapter's name.
        table: The file's name, without `.csv`.
        runs: The `--out` folder of `soundscene run`. By default, the book's recorded runs.

    Example:
        >>> sorted(set(load_results("retrieval").dataset))
        ['esc10', 'tut600']
    """
    frames = [
        read_table(folder, table).assign(dataset=run["dataset"])
        for folder in find_runs(chapter, runs)
        if table in (run := read_run(folder))["text"]
    ]
    if not frames:
        return pd.DataFrame(columns=SCORE_COLUMNS if table == "scores" else ["dataset"])
    results = pd.concat(frames, ignore_index=True)
    return results[["dataset", *results.columns.drop("dataset")]]


def load_published(name: str) -> pd.DataFrame:
    """Return a table from the literature; its `source` column says where each row is from.

    Example:
        >>> "source" in load_published("lostanlen2016_table1")
        True
    """
    known = {path.stem: path for path in (BOOK / "published").glob("*.csv")}
    if name not in known:
        raise InputError(f"No published table is named {name!r}. Use one of {sorted(known)}.")
    return pd.read_csv(known[name])


def _text_columns(frame: pd.DataFrame) -> list[str]:
    return [
        str(name)
        for name, column in frame.items()
        if any(isinstance(value, str) for value in column)
    ]
