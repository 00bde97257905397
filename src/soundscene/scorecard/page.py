"""The scorecard as a table: a row for each claim, with what each dataset says about it."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

import pandas as pd

from soundscene.reporting.findings import DATASETS
from soundscene.reporting.notebook import Shown, unbroken
from soundscene.scorecard import lagrange2015, lostanlen2016
from soundscene.scorecard.evidence import KINDS, Claim, Demonstration

MAIN_CLAIMS = [
    "Cutting recordings inflates the score",
    "The bag of frames is no better than the average",
    "Several Gaussians add nothing to one",
    "Scattering beats the baseline",
    "The second order helps",
]


def judge(claims: Sequence[Claim | Demonstration], runs: str | Path | None = None) -> pd.DataFrame:
    """Return a row for each finding on each claim, from the records and the folder `runs`."""
    return pd.DataFrame(
        {"claim": claim.title, "published": claim.published, "chapter": claim.chapter}
        | finding._asdict()
        for claim in claims
        for finding in claim.findings(runs)
    )


def main_claims() -> str:
    """A Markdown table of the verdicts on the papers' main claims."""
    claims = {claim.title: claim for claim in [*lagrange2015.CLAIMS, *lostanlen2016.CLAIMS]}
    lines = [f"| The papers say | {' | '.join(DATASETS.values())} |", "|---|---|---|"]
    for claim in map(claims.__getitem__, MAIN_CLAIMS):
        verdicts = {finding.data: finding.verdict for finding in claim.findings()}
        cells = " | ".join(verdicts[dataset] for dataset in DATASETS)
        lines.append(f"| [{claim.title}]({claim.chapter}.ipynb) | {cells} |")
    return "\n".join(lines)


def strongest_evidence(findings: pd.DataFrame) -> pd.Series:
    """Count the claims by the best kind of evidence that each has."""
    best = findings.evidence.map(KINDS.index).groupby(findings.claim).min()
    return best.map(KINDS.__getitem__).value_counts().reindex(KINDS, fill_value=0)


def show(findings: pd.DataFrame) -> Shown:
    """Lay out the findings under their claims, each of which links to its chapter."""
    html = ['<div class="soundscene-table mathjax_ignore"><table class="scorecard">']
    html.append("<tr><th>Evidence<th>Measured<th>Verdict")
    text = []
    for (claim, published, chapter), rows in findings.groupby(
        ["claim", "published", "chapter"], sort=False
    ):
        link = f'<a href="{chapter}.html">{escape(claim)}</a>'
        html.append(
            f'<tbody><tr><th colspan="3">{link}<br><small>The paper: {escape(published)}</small>'
        )
        text.append(f"{claim}. {published}")
        for row in rows.itertuples():
            html.append(f"<tr><td><em>{row.evidence}</em><br>{escape(row.data)}")
            if row.command:
                html.append(f'<td colspan="2"><code>{escape(row.command)}</code>')
            else:
                html.append(
                    f"<td>{escape(unbroken(row.measured))}<td><strong>{row.verdict}</strong>"
                )
            cells = [row.evidence, row.data, row.measured, row.verdict, row.command]
            text.append("  " + " | ".join(filter(None, cells)))
        html.append("</tbody>")
    return Shown("".join([*html, "</table></div>"]), "\n".join(text))
