"""Clocks and a memory gauge, for calls in this process and for commands."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from soundscene import SAMPLE_RATE, load_dataset, mix
from soundscene.audio import load_clip
from soundscene.datasets.dataset import Dataset
from soundscene.resources import BOOK, ROOT

Rows = Iterator[dict[str, Any]]

PATIENCE = 2.0  # seconds for which a short call is repeated
POLL = 0.05  # seconds between readings of a command's memory


class BenchmarkError(RuntimeError):
    """A command failed, or two sides of a comparison did not compute the same thing."""


@dataclass(frozen=True)
class Setting:
    """What a benchmark is given: real audio, a factor for its sizes and an empty folder."""

    source: str
    scale: float
    folder: Path

    @cached_property
    def data(self) -> Dataset:
        return load_dataset(self.source)

    def size(self, full: int, least: int = 1) -> int:
        return max(round(full * self.scale), least)

    def signal(self, seconds: float) -> np.ndarray:
        """Real mono audio: clips drawn at random, end to end, without their digital silence."""
        clips, rng = self.data.clips, np.random.default_rng(0)
        pieces: list[np.ndarray] = []
        while sum(map(len, pieces)) < seconds * SAMPLE_RATE:
            pieces.append(np.trim_zeros(mix(load_clip(clips.iloc[rng.integers(len(clips))]))))
        return np.concatenate(pieces)[: round(seconds * SAMPLE_RATE)]


class Usage(NamedTuple):
    """Wall time, and the most memory that a command and its children held at once."""

    seconds: float
    peak_gb: float


def best_time[Result](call: Callable[[], Result]) -> tuple[float, Result]:
    """Return the least processor time that `call` takes on one thread, and its result.

    A call that takes longer than `PATIENCE` is made once, so compile its code beforehand.
    """
    times: list[float] = []
    with threadpool_limits(1):
        while not times or (sum(times) < PATIENCE and len(times) < 20):
            started = time.process_time()
            result = call()
            times.append(time.process_time() - started)
    return min(times), result


def run_python(
    arguments: Sequence[object], *, cores: int, environment: Mapping[str, object] | None = None
) -> Usage:
    """Measure a new interpreter from start to exit, on `cores` cores."""
    limits = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT"]
    # papermill starts whichever `python` comes first on the path.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    variables = {**os.environ, **dict.fromkeys(limits, cores), "PATH": path, **(environment or {})}
    peak = 0
    with tempfile.TemporaryFile("w+") as log:
        started = time.monotonic()
        with _confined_to(cores):
            process = psutil.Popen(
                [sys.executable, *map(str, arguments)],
                cwd=ROOT,
                env={name: str(value) for name, value in variables.items()},
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        while process.poll() is None:
            with suppress(psutil.Error):  # a process may end between two of these calls
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(psutil.TimeoutExpired):
                process.wait(POLL)
        seconds = time.monotonic() - started
        if process.returncode:
            log.seek(0)
            raise BenchmarkError(
                f"A command ended with status {process.returncode}:\n{log.read()[-2000:]}"
            )
    return Usage(seconds, peak / 1e9)


def run_chapter(chapter: str, dataset: object, folder: Path, *, cores: int) -> Usage:
    """Measure a chapter under papermill. Its results and its feature cache go into `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    command = ["-m", "papermill", BOOK / f"{chapter}.ipynb", folder / f"{chapter}.ipynb"]
    command += ["-r", "dataset", dataset, "-r", "output_dir", folder / chapter]
    return run_python(command, cores=cores, environment={"SOUNDSCENE_CACHE": folder / "cache"})


def warm_up(folder: Path, *chapters: str) -> None:
    """Run chapters on the synthetic scenes, so that compilation is not timed with them later."""
    for chapter in chapters:
        run_chapter(chapter, "synthetic", folder / "warm-up", cores=2)


@contextmanager
def _confined_to(cores: int) -> Iterator[None]:
    """Pin the processes started here to `cores` cores. macOS has only the thread limits."""
    if not hasattr(process := psutil.Process(), "cpu_affinity"):
        yield
        return
    allowed = process.cpu_affinity()
    if len(allowed) < cores:
        raise BenchmarkError(f"This needs {cores} cores, and has {len(allowed)}.")
    process.cpu_affinity(allowed[:cores])
    try:
        yield
    finally:
        process.cpu_affinity(allowed)
