"""A batch: several chapters on several datasets, one table of scores and a book for each."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

import soundscene
from soundscene.datasets.loading import dataset_name
from soundscene.errors import InputError
from soundscene.files import keep_aside
from soundscene.reporting.results import SCORE_COLUMNS, read_table, retire_run
from soundscene.running.chapters import chapter_defaults, chapter_names
from soundscene.running.execution import ChapterError, execute
from soundscene.running.parameters import DATASET_OPTIONS, checked, require_known
from soundscene.running.rendering import RenderError, render


@dataclass(frozen=True)
class Plan:
    """What to run: each dataset's source by its name, and each chapter's parameters."""

    datasets: dict[str, str]
    chapters: dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Outcome:
    """How one step ended. A step is the check of a dataset, a chapter, or the rendering."""

    dataset: str
    step: str
    error: str | None


def plan(chapters: Sequence[str], sources: Sequence[str], given: Mapping[str, str]) -> Plan:
    """Check a request, and raise `InputError` for anything unknown before work starts."""
    chosen = list(dict.fromkeys(Path(chapter).stem for chapter in chapters))
    for chapter in chosen:
        require_known(chapter, chapter_names(), "chapter")
        if sources and "dataset" not in chapter_defaults(chapter):
            raise InputError(f"The chapter {chapter} takes no dataset. Run it without --dataset.")
    defaults = {
        chapter: chapter_defaults(chapter)
        for chapter in chosen or chapter_names()
        if not sources or "dataset" in chapter_defaults(chapter)
    }
    options = {"dataset": "--dataset", "output_dir": "--out"}
    known = sorted({*names for names in defaults.values()} - set(options))
    for name in given:
        if name in options:
            raise InputError(f"Give `{name}` as {options[name]}, not with -p.")
        require_known(name, known, "parameter of the chapters to run")
    datasets: dict[str, str] = {}
    for source in sources or ["synthetic"]:
        name = dataset_name(source)
        if twin := next((other for other in datasets if other.lower() == name.lower()), None):
            raise InputError(
                f"{datasets[twin]} and {source} would both be written to {name}. "
                "Rename one, or run them apart with different --out folders."
            )
        datasets[name] = source
    return Plan(
        datasets,
        {
            chapter: {name: checked(name, given[name], own[name]) for name in given if name in own}
            for chapter, own in defaults.items()
        },
    )


def run(request: Plan, out: Path, *, html: bool = True) -> list[Outcome]:
    """Carry out a plan, whatever fails on the way, and write `out/scores.csv`."""
    out.mkdir(parents=True, exist_ok=True)
    lock = FileLock(out / ".lock")
    try:
        lock.acquire(blocking=False)
    except TimeoutError:
        print(f"Waiting for another run that is writing to {out}", flush=True)
        lock.acquire()
    try:
        _clear_combined(out / "scores.csv")
        folders = [out / name / page for name in request.datasets for page in request.chapters]
        for folder in folders:
            retire_run(folder)
        outcomes = [
            outcome
            for name in request.datasets
            for outcome in _run_dataset(request, name, out / name, html)
        ]
        scores = [read_table(folder) for folder in folders if (folder / "run.json").is_file()]
        scores = [frame for frame in scores if len(frame)] or [pd.DataFrame(columns=SCORE_COLUMNS)]
        soundscene.write_csv(pd.concat(scores), out / "scores.csv")
        return outcomes
    finally:
        lock.release()


def _clear_combined(path: Path) -> None:
    """Remove the last batch's table, so that a killed run cannot leave it to look new."""
    if path.is_file() and path.read_bytes().startswith(",".join(SCORE_COLUMNS).encode() + b"\n"):
        path.replace(path.with_name("scores.previous.csv"))
    keep_aside(path)


def _run_dataset(request: Plan, name: str, folder: Path, html: bool) -> list[Outcome]:
    source = request.datasets[name]
    outcomes = []
    takers = [page for page in request.chapters if "dataset" in chapter_defaults(page)]
    if takers:
        given = request.chapters[takers[0]]
        options = {key: given[key] for key in DATASET_OPTIONS if key in given}
        outcomes.append(_step(name, "check", partial(soundscene.load_dataset, source, **options)))
        if outcomes[0].error:
            return outcomes
    executed = {}
    for chapter, given in request.chapters.items():
        ours = {"dataset": source, "output_dir": str(folder / chapter)}
        parameters = given | {key: ours[key] for key in ours if key in chapter_defaults(chapter)}
        target = folder / chapter / f"{chapter}.ipynb"
        outcomes.append(_step(name, chapter, partial(execute, chapter, parameters, target)))
        if not outcomes[-1].error:
            executed[chapter] = target
            print(f"  results in {target.parent}", flush=True)
    if html:
        outcomes.append(_step(name, "book", partial(render, executed, folder / "html")))
    return outcomes


def _step(dataset: str, step: str, work: Callable[[], object]) -> Outcome:
    print(f"{dataset}: {step}", flush=True)
    started = time.monotonic()
    try:
        work()
    except (InputError, ChapterError, RenderError, OSError) as error:
        print(f"  failed: {error}", flush=True)
        return Outcome(dataset, step, str(error))
    print(f"  done in {time.monotonic() - started:.0f} s", flush=True)
    return Outcome(dataset, step, None)
