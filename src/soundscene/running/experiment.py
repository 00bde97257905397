"""What an experiment chapter does at its start and at its end."""

import platform
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

import soundscene
from soundscene.errors import InputError
from soundscene.parallel import use_scheduler
from soundscene.reporting.results import SCORE_COLUMNS, retire_run, write_run
from soundscene.running.parameters import DATASET_OPTIONS, assignments, checked, require_known

LIBRARIES = ["soundscene", "numpy", "scipy", "numba", "scikit-learn", "pandas", "librosa", "av"]
INJECTED = "# Parameters\n"  # how papermill starts the cell that it injects


class Experiment:
    """One run of a chapter: checks its parameters, loads its dataset and writes its results.

    `namespace` is the notebook's `globals()`. Its input history holds the `parameters` cell and
    the cell that papermill injected, so a misspelt name is caught in any copy of a chapter. nbval
    keeps no history, so values are always read from the namespace itself.
    """

    def __init__(self, chapter: str, namespace: dict[str, Any]) -> None:
        self.chapter = chapter
        self.data: Any = None
        self._started = time.monotonic()
        defaults: dict[str, Any] = {}
        for cell in namespace["In"]:
            if cell.startswith(INJECTED) and defaults:
                for line in cell.splitlines()[1:]:
                    require_known(line.split(" = ")[0], defaults, f"parameter of {chapter}")
            elif not defaults or "dataset" in assignments(cell):
                defaults |= assignments(cell)
        self.parameters = {
            name: checked(name, namespace[name], default) for name, default in defaults.items()
        }
        namespace.update(self.parameters)
        self._namespace = namespace
        use_scheduler(namespace.get("scheduler"))
        output_dir = namespace.get("output_dir")
        self.folder = Path(output_dir).expanduser() if output_dir else None
        if self.folder:
            _prepare(self.folder)

    def load_dataset(self) -> Any:
        """Load `dataset` with the chapter's dataset options."""
        options = {name: self._namespace[name] for name in DATASET_OPTIONS}
        self.data = soundscene.load_dataset(self._namespace["dataset"], **options)
        return self.data

    def finish(
        self,
        scores: pd.DataFrame | None,
        per_clip: pd.DataFrame,
        *,
        files: Mapping[str, str | bytes] | None = None,
        name: str | None = None,
        **tables: pd.DataFrame,
    ) -> None:
        """Write the result files, if there is an `output_dir`.

        `name` stands for the dataset's name in a chapter that loaded none.
        """
        if self.folder is None:
            return
        name = name or (self.data.name if self.data else self.chapter)
        scores = pd.DataFrame(scores).assign(dataset=name).reindex(columns=SCORE_COLUMNS)
        tables = {"scores": scores, "per_clip": per_clip, **tables}
        if self.data and len(self.data.skipped):
            tables["skipped"] = pd.concat([self.data.skipped, tables.get("skipped")])
        description = {
            "chapter": self.chapter,
            "dataset": name,
            "from_manifest": bool(self.data and self.data.info),
            "fingerprint": self.data.fingerprint if self.data else None,
            "about": self.data.describe() if self.data else None,
            "parameters": {
                key: _without_folders(value)
                for key, value in self.parameters.items()
                if key not in ("output_dir", "scheduler")
            },
            "versions": {"python": platform.python_version()} | {n: version(n) for n in LIBRARIES},
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            "seconds": round(time.monotonic() - self._started, 1),
        }
        tables = {key: _tidy(frame) for key, frame in tables.items()}
        write_run(self.folder, description, tables, files or {})


def _prepare(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        retire_run(folder)
    except OSError as error:
        raise InputError(
            f"Results cannot be written to {folder} ({error.strerror}). Choose another folder."
        ) from error


def _without_folders(value: Any) -> Any:
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value


def _tidy(frame: pd.DataFrame) -> pd.DataFrame:
    """Turn a named index into columns, and drop digits that mean nothing."""
    named = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(named) if named else frame.copy()
    for column in frame.select_dtypes("floating"):
        frame[column] = [float(f"{value:.10g}") for value in frame[column].astype(float)]
    return frame
