"""A Sphinx extension that fills Markdown pages from the records and the notebooks.

A page writes `{{ name }}` for each substitution that `_fill` defines.
"""

from collections import defaultdict
from pathlib import Path
from typing import Any

from soundscene.reporting.findings import draw_headlines
from soundscene.reporting.speed import sections
from soundscene.running.chapters import chapter_defaults, chapter_names, parameters_cell
from soundscene.scorecard.page import main_claims


def setup(app: Any) -> dict[str, bool]:
    app.connect("config-inited", _fill)
    return {"parallel_read_safe": True}


def _fill(app: Any, config: Any) -> None:
    pictures = Path(app.srcdir) / "_build"
    pictures.mkdir(exist_ok=True)
    draw_headlines(pictures / "findings.png")
    config.myst_substitutions = {
        "parameter_tables": parameter_tables(),
        "main_claims": main_claims(),
        **sections(),
    }


def parameter_tables() -> str:
    """Markdown tables of the parameters that all experiments share, then of each chapter's own."""
    rows: dict[str, list[str]] = defaultdict(list)
    for chapter in chapter_names():
        lines = parameters_cell(chapter).splitlines()
        for name, default in chapter_defaults(chapter).items():
            [line] = [line for line in lines if line.startswith(f"{name} = ")]
            meaning = line.partition("  # ")[2].replace("|", r"\|")
            rows[chapter].append(f"| `{name}` | `{default!r}` | {meaning} |")
    experiments = [rows[chapter] for chapter in rows if "dataset" in chapter_defaults(chapter)]
    shared = [row for row in experiments[0] if all(row in others for others in experiments)]
    sections = {"Every chapter that takes a dataset": shared}
    for chapter in rows:
        own = [
            row for row in rows[chapter] if row not in shared or rows[chapter] not in experiments
        ]
        if own:
            sections[f"[`{chapter}`]({chapter}.ipynb)"] = own
    header = "| Parameter | Default | Meaning |\n|---|---|---|\n"
    return "\n\n".join(
        f":::{{rubric}} {title}\n:::\n\n{header}" + "\n".join(own)
        for title, own in sections.items()
    )
