"""The record: a few tables of measurements, and `methods.csv`, which says how each was made."""

import inspect
import os
import platform
import re
from collections.abc import Callable
from datetime import UTC, datetime
from importlib.metadata import distributions
from pathlib import Path

import pandas as pd
import psutil
from filelock import FileLock

from soundscene import write_csv
from soundscene.reporting.spreadsheets import read_csv

LIBRARIES = ["soundscene", "numpy", "scipy", "numba", "scikit-learn", "librosa", "kymatio", "torch"]


def save(folder: Path, table: str, benchmark: Callable, rows: pd.DataFrame, scale: float) -> None:
    """Replace one benchmark's rows for one dataset, and leave the others as they are.

    The benchmark's docstring is the statement of its method.
    """
    versions = [
        f"{found.name} {found.version}" for name in LIBRARIES for found in distributions(name=name)
    ]
    method = {
        "method": " ".join(str(inspect.getdoc(benchmark)).split()),
        "scale": scale,
        "date": datetime.now(UTC).date().isoformat(),
        "hardware": _hardware(),
        "software": ", ".join([f"Python {platform.python_version()}", *versions]),
    }
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        _replace(folder / f"{table}.csv", benchmark.__name__, rows)
        _replace(folder / "methods.csv", benchmark.__name__, pd.DataFrame([method]))


def _replace(path: Path, name: str, rows: pd.DataFrame) -> None:
    rows = rows.map(lambda value: float(f"{value:.4g}") if isinstance(value, float) else value)
    rows.insert(0, "benchmark", name)
    if path.exists():
        old = read_csv(path, [])
        keys = [key for key in ("benchmark", "dataset") if key in rows]
        rows = pd.concat([old[(old[keys] != rows[keys].iloc[0]).any(axis=1)], rows])
    write_csv(rows, path)


def _hardware() -> str:
    listing = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else None
    return (
        f"{named[1] if named else platform.processor()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 1e9:.0f} GB, {platform.system()} {platform.machine()}"
    )
