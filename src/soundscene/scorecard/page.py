"""The scorecard as a table: a row for each claim, with what each dataset says about it."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

import pandas as pd

from soundscene.reporting.notebook import Shown
from soundscene.scorecard.evidence import KINDS, Claim, Demonstration


def judge(claims: Sequence[Claim | Demonstration], runs: str | Path | None = None) -> pd.DataFrame:
    """Return a row for each finding on each claim, from the records and the folder `runs`."""
    return pd.DataFrame(
        {"claim": claim.title, "published": claim.published, "chapter": claim.chapter}
        | finding._asdict()
        for claim in claims
        for finding in claim.findings(runs)
    )


def strongest_evidence(findings: pd.DataFrame) -> pd.Series:
    """Count the claims by the best kind of evidence that each has."""
    best = findings.evidence.map(KINDS.index).groupby(findings.claim).min()
    return best.map(KINDS.__getitem__).value_counts().reindex(KINDS, fill_value=0)


def show(findings: pd.DataFrame) -> Shown:
    """Lay out the findings under their claims, each of which links to its chapter."""
    html = ['<table class="scorecard mathjax_ignore"><tr><th>Evidence<th>Measured<th>Verdict']
    text = []
    for (claim, published, chapter), rows in findings.groupby(
        ["claim", "published", "chapter"], sort=False
    ):
        link = f'<a href="{chapter}.html">{escape(claim)}</a>'
        html.append(f'<tbody><tr><th colspan="3">{link}<br><small>{escape(published)}</small>')
        text.append(f"{claim}. {published}")
        for row in rows.itertuples():
            html.append(f"<tr><td><em>{row.evidence}</em><br>{escape(row.data)}")
            if row.command:
                html.append(f'<td colspan="2"><code>{escape(row.command)}</code>')
            else:
                html.append(f"<td>{escape(row.measured)}<td><strong>{row.verdict}</strong>")
            cells = [row.evidence, row.data, row.measured, row.verdict, row.command]
            text.append("  " + " | ".join(filter(None, cells)))
        html.append("</tbody>")
    return Shown("".join([*html, "</table>"]), "\n".join(text))
