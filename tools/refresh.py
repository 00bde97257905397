"""Renew the notebooks' outputs and the README's figures: `python tools/refresh.py [CHAPTER …]`."""

import re
import shutil
import sys
import tempfile
from pathlib import Path

from soundscene.reporting.findings import draw_headlines, headline_table
from soundscene.reporting.speed import headline_speeds
from soundscene.resources import BOOK, ROOT
from soundscene.running.chapters import chapter_names, notebook_path
from soundscene.running.execution import execute


def refresh(chapter: str) -> None:
    executed = Path(tempfile.mkdtemp(prefix="soundscene-")) / f"{chapter}.ipynb"
    execute(chapter, {}, executed)  # a failed notebook stays there, for its traceback
    shutil.copyfile(executed, notebook_path(chapter))
    shutil.rmtree(executed.parent)


def refresh_readme() -> None:
    draw_headlines(BOOK / "_static" / "findings.png")
    readme = ROOT / "README.md"
    figures = f"<!-- figures -->\n{headline_table()}\n\n{headline_speeds()}\n<!-- /figures -->"
    text = readme.read_text(encoding="utf-8")
    readme.write_text(re.sub(r"(?s)<!-- figures.*/figures -->", figures, text), encoding="utf-8")


if __name__ == "__main__":
    for name in sys.argv[1:] or chapter_names():
        print(name, flush=True)
        refresh(name)
    if not sys.argv[1:]:
        refresh_readme()
