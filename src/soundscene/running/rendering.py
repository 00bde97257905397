"""Rendering the book as HTML, with freshly run chapters laid over the committed ones."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

import nbformat

from soundscene.resources import BOOK, ROOT
from soundscene.running.chapters import chapter_defaults, chapter_names

NOT_RUN = """```{warning}
This chapter was not part of this run, or it failed. The page shows the book's own example, on the
synthetic scenes.
```"""


class RenderError(RuntimeError):
    """Sphinx warned or failed."""


def render(executed: Mapping[str, Path], target: Path) -> Path:
    """Write the book into `target`, deleting nothing there, and return its first page.

    `executed` maps a chapter's name to the notebook that takes its place.
    """
    with tempfile.TemporaryDirectory(prefix="soundscene-") as folder:
        stage = Path(folder)
        shutil.copytree(BOOK, stage / "book", copy_function=shutil.copyfile)
        for name in ("_config.yml", "_toc.yml"):
            shutil.copyfile(ROOT / name, stage / name)
        for chapter in chapter_names():
            page = stage / "book" / f"{chapter}.ipynb"
            if chapter in executed:
                shutil.copyfile(executed[chapter], page)
            elif "dataset" in chapter_defaults(chapter):
                notebook = nbformat.read(page, 4)
                title, _, opening = notebook.cells[0].source.partition("\n\n")
                notebook.cells[0].source = f"{title}\n\n{NOT_RUN}\n\n{opening}"
                nbformat.write(notebook, page)
        command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
        options = ["-W", "-n", "--keep-going", "--all", "-q"]
        built = subprocess.run([*command, folder, *options], capture_output=True, text=True)
        html = stage / "_build" / "html"
        # jupyter-book can exit with 0 after a failure.
        if built.returncode or not (html / "index.html").is_file():
            raise RenderError(built.stderr.strip() or built.stdout.strip())
        shutil.copytree(html, target, dirs_exist_ok=True)
    return target / "index.html"
