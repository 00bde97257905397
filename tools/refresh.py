"""Renew the outputs of the committed notebooks: `python tools/refresh.py [CHAPTER ...]`."""

import shutil
import sys
import tempfile
from pathlib import Path

from soundscene.running.chapters import chapter_names, notebook_path
from soundscene.running.execution import execute


def refresh(chapter: str) -> None:
    executed = Path(tempfile.mkdtemp(prefix="soundscene-")) / f"{chapter}.ipynb"
    execute(chapter, {}, executed)  # a failed notebook stays there, for its traceback
    shutil.copyfile(executed, notebook_path(chapter))
    shutil.rmtree(executed.parent)


if __name__ == "__main__":
    for name in sys.argv[1:] or chapter_names():
        print(name, flush=True)
        refresh(name)
