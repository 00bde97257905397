"""Executing one chapter with papermill."""

import logging
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager

from soundscene.errors import InputError
from soundscene.files import whole_file
from soundscene.running.chapters import notebook_path


class ChapterError(RuntimeError):
    """A chapter stopped for a reason that is not the user's input."""


class _OwnKernel(AsyncKernelManager):
    """Starts the running interpreter, whatever other kernel is installed as `python3`."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **kwargs)


def execute(chapter: str, parameters: Mapping[str, Any], target: Path) -> None:
    """Run a chapter in the current directory and save it, finished or not, as `target`."""
    logging.getLogger("papermill").setLevel(logging.ERROR)
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        notebook = papermill.execute_notebook(
            notebook_path(chapter),
            target,
            dict(parameters),
            kernel_name="python3",
            kernel_manager_class=_OwnKernel,
            extra_arguments=["--HistoryManager.enabled=False", "--log-level=ERROR"],
            progress_bar=False,
            request_save_on_cell_execute=False,
            log_output=True,
            stderr_file=sys.stderr,
        )
    except papermill.PapermillExecutionError as error:
        if error.ename == "InputError":
            raise InputError(error.evalue) from None
        raise ChapterError(f"{error.ename}: {error.evalue} (traceback in {target})") from None
    except RuntimeError as error:  # the kernel died, or never started
        raise ChapterError(f"{error}. If memory ran out, set `max_clips`.") from None
    with whole_file(target) as partial:
        nbformat.write(tidied(notebook), partial)


def tidied(notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """Drop progress bars and whatever else changes from run to run; fold the parameters."""
    notebook.metadata = {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python", "pygments_lexer": "ipython3"},
    }
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        tags = cell.metadata.get("tags", [])
        shown = cell.metadata.get("mystnb", {})
        if "parameters" in tags:
            tags = list(dict.fromkeys([*tags, "hide-input"]))
            shown = {"code_prompt_show": "Show the parameters", "code_prompt_hide": "Hide them"}
        cell.metadata = {key: value for key, value in [("tags", tags), ("mystnb", shown)] if value}
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if not _is_progress(output)]
    return notebook


def _is_progress(output: nbformat.NotebookNode) -> bool:
    return output.get("name") == "stderr" and "Warning" not in output.text
