"""The rules that turn result tables into verdicts, shared by the claims of both papers."""

from collections.abc import Iterable

import pandas as pd

from soundscene.reporting.classification import in_words, with_interval
from soundscene.scorecard.evidence import Run

Judgement = tuple[str, str]  # what was measured, and the verdict


def stated(rows: pd.DataFrame) -> str:
    """The first row's score or difference, with its interval."""
    return with_interval(rows, "difference" if "difference" in rows else "mean").iloc[0]


def reproduces(rows: pd.DataFrame, published: Iterable[float]) -> str:
    """Whether each published figure lies within the 95 % interval of its row."""
    inside = (rows.low <= list(published)) & (rows.high >= list(published))
    return "reproduced" if inside.all() else "partly" if inside.any() else "not reproduced"


def expecting(expected: str, differences: pd.DataFrame) -> str:
    """Judge a claim that each paired difference is `better`, `worse` or `equivalent`.

    One decided difference of another kind contradicts it.
    """
    found = set(differences.verdict)
    if found == {expected}:
        return "supported"
    return "contradicted" if found - {expected, "undecided"} else "undecided"


def widest(differences: pd.DataFrame) -> str:
    """The largest of several changes, by name."""
    row = differences.loc[[differences.difference.abs().idxmax()]]
    return f"largest change: {stated(row)}, for {in_words(row.condition.iloc[0])}"


def suggestion(method: str, metric: str, run: Run) -> Judgement:
    """Judge whether a method of the chapter `beyond` improves on the one that it builds on."""
    rows = run.table("summary", method=method, metric=metric)
    rows = rows.assign(low=rows.difference_low, high=rows.difference_high)
    return f"gain on plain scattering: {stated(rows)}", expecting("better", rows)
