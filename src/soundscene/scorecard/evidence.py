"""What a run is evidence for.

The kind of evidence is decided here and nowhere else, from `run.json`. A run counts as a paper's
own data only if the manifest's dataset was used whole, with the chapter's default settings.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from soundscene.datasets.sources import manifest
from soundscene.datasets.synthetic import SCENES
from soundscene.reporting.results import find_runs, read_run, read_table
from soundscene.running.chapters import chapter_defaults

SAME, OTHER, SYNTHETIC = "same data", "other real data", "synthetic only"
NOT_RUN, NO_DATA = "not run: data not available", "no data needed"
KINDS = [SAME, OTHER, SYNTHETIC, NOT_RUN, NO_DATA]

HARMLESS = {"dataset", "seed", "n_jobs"}  # parameters that leave an experiment what it was
# A simulation shows a mechanism, and neither supports nor contradicts a paper.
SIMULATED = {"supported": "seen", "partly": "partly seen", "contradicted": "not seen"}


class NotMeasured(LookupError):
    """A run holds nothing that bears on a claim."""


@dataclass(frozen=True)
class Run:
    """One chapter's result files for one dataset."""

    folder: Path

    @cached_property
    def description(self) -> dict[str, Any]:
        return read_run(self.folder)

    @property
    def dataset(self) -> str:
        return self.description["dataset"]

    @property
    def changes(self) -> list[str]:
        """The parameters that differ from the chapter's defaults."""
        defaults = chapter_defaults(self.description["chapter"])
        return [
            f"{name} = {value}"
            for name, value in self.description["parameters"].items()
            if name not in HARMLESS and value != defaults.get(name, value)
        ]

    @property
    def label(self) -> str:
        return f"{self.dataset} ({', '.join(self.changes)})" if self.changes else self.dataset

    def kind(self, papers_data: tuple[str, ...]) -> str:
        """The kind of evidence that this is, for a claim that was made on `papers_data`."""
        recordings = self.table("per_clip").get("recording", pd.Series([""])).astype(str)
        copied = recordings.str.fullmatch(rf"({'|'.join(SCENES)})-\d[a-z]").all()
        if self.dataset == "synthetic" or copied:
            return SYNTHETIC
        whole = self.description["from_manifest"] and not self.changes
        return SAME if whole and self.dataset in papers_data else OTHER

    def table(self, name: str, **where: object) -> pd.DataFrame:
        """The rows of a table that have these values; there is at least one."""
        if name not in self.description["text"]:
            raise NotMeasured(name)
        rows = read_table(self.folder, name)
        for column, value in where.items():
            rows = rows[rows[column] == value]
        if rows.empty:
            raise NotMeasured(name, where)
        return rows


class Finding(NamedTuple):
    """What one dataset says about one claim, or the command that would make it say something."""

    evidence: str
    data: str
    measured: str
    verdict: str = ""
    command: str = ""


@dataclass(frozen=True)
class Claim:
    """A statement of a paper, and how to judge it from a run of `chapter`.

    Attributes:
        judge: Returns what a run measured and the verdict, or raises `NotMeasured`.
        data: The datasets on which the paper made the claim.
        figure: Whether it is a figure for those datasets, which no other can confirm.
        simulated: Whether the measurement is a simulation, even when made from real sounds.
    """

    title: str
    published: str
    chapter: str
    judge: Callable[[Run], tuple[str, str]]
    data: tuple[str, ...]
    figure: bool = False
    simulated: bool = False

    def findings(self, runs: str | Path | None = None) -> list[Finding]:
        """Judge the recorded runs, and those under `runs`, which replace their namesakes."""
        folders = find_runs(self.chapter) + ([] if runs is None else find_runs(self.chapter, runs))
        found = list({(f.evidence, f.data): f for f in self._judged(folders)}.values())
        real = [finding for finding in found if finding.evidence != SYNTHETIC]
        if real:
            return sorted(real, key=lambda finding: (KINDS.index(finding.evidence), finding.data))
        return found if self.simulated and found else [*found, self._missing()]

    def _judged(self, folders: list[Path]) -> Iterator[Finding]:
        for run in map(Run, folders):
            evidence = SYNTHETIC if self.simulated else run.kind(self.data)
            if self.figure and evidence != SAME:
                continue
            try:
                measured, verdict = self.judge(run)
            except NotMeasured:
                continue
            if evidence == SYNTHETIC:
                verdict = SIMULATED.get(verdict, verdict)
            yield Finding(evidence, run.label, measured, verdict)

    def _missing(self) -> Finding:
        name = self.data[0]
        if manifest()[name]["licence"] == "Never published":
            return Finding(NOT_RUN, name, "These recordings were never published.")
        command = (
            f"soundscene run {self.chapter} --dataset {name} && "
            "soundscene run scorecard -p runs _build/runs"
        )
        return Finding(NOT_RUN, name, "", command=command)


@dataclass(frozen=True)
class Demonstration:
    """A statement about a method itself, checked as the scorecard runs and on no recording."""

    title: str
    published: str
    chapter: str
    check: Callable[[], tuple[str, str]]
    evidence: str = SYNTHETIC

    def findings(self, runs: str | Path | None = None) -> list[Finding]:
        measured, verdict = self.check()
        if self.evidence == SYNTHETIC:
            return [Finding(SYNTHETIC, "generated sound", measured, SIMULATED[verdict])]
        return [Finding(self.evidence, "", measured, verdict)]
