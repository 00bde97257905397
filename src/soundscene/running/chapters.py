"""The book's executable chapters, as its table of contents lists them."""

from functools import cache
from pathlib import Path
from typing import Any

import nbformat
import yaml

from soundscene.resources import BOOK, ROOT
from soundscene.running.parameters import assignments


@cache
def chapter_names() -> tuple[str, ...]:
    """The notebooks' names, in reading order."""
    contents = yaml.safe_load((ROOT / "_toc.yml").read_bytes())
    pages = [Path(page["file"]).name for part in contents["parts"] for page in part["chapters"]]
    return tuple(page for page in pages if notebook_path(page).is_file())


def notebook_path(chapter: str) -> Path:
    return BOOK / f"{chapter}.ipynb"


@cache
def parameters_cell(chapter: str) -> str:
    """The source of a chapter's `parameters` cell; empty if it has none."""
    cells = nbformat.read(notebook_path(chapter), 4).cells
    return "\n".join(cell.source for cell in cells if "parameters" in cell.metadata.get("tags", []))


def chapter_defaults(chapter: str) -> dict[str, Any]:
    """A chapter's parameters and their default values."""
    return assignments(parameters_cell(chapter))
