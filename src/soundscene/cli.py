"""The `soundscene` command."""

import argparse
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from soundscene.errors import InputError
from soundscene.resources import BOOK
lazy from soundscene.running import batch


def main(arguments: Sequence[str] | None = None) -> int:
    """Return 0 if all went well, 1 if a step failed, 2 if the request was refused."""
    parser = _parser()
    options, rest = parser.parse_known_args(arguments)
    if options.command is _run and any(word.startswith("-") for word in rest):
        parser.error(f"unrecognised arguments: {' '.join(rest)}")
    try:
        return options.command(options, rest)
    except (InputError, OSError) as error:
        print(f"soundscene: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nInterrupted. Finished features are cached for the next run.", file=sys.stderr)
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="soundscene", description="Run the soundscene book.")
    parser.add_argument("--version", action="version", version=version("soundscene"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser("run", help="execute chapters and render the book")
    run.set_defaults(command=_run)
    run.add_argument("chapters", nargs="*", metavar="CHAPTER", help="default: all")
    run.add_argument(
        "--dataset",
        action="append",
        default=[],
        help="a manifest name, a folder or a clip list; may be repeated (default: synthetic)",
    )
    run.add_argument(
        "-p",
        dest="parameters",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter in the chapters that have it; may be repeated",
    )
    run.add_argument("--out", type=Path, default="_build/runs", help="default: %(default)s")
    run.add_argument("--no-html", action="store_true", help="write the results, but no book")

    lab = commands.add_parser("lab", help="open a copy of the notebooks in JupyterLab")
    lab.set_defaults(command=_lab)
    lab.add_argument("--out", type=Path, default="notebooks", help="default: %(default)s")
    return parser


def _run(options: argparse.Namespace, more_chapters: list[str]) -> int:
    out = options.out.expanduser()
    plan = batch.plan(options.chapters + more_chapters, options.dataset, dict(options.parameters))
    outcomes = batch.run(plan, out, html=not options.no_html)
    failed = [outcome for outcome in outcomes if outcome.error is not None]
    print(f"\n{len(outcomes) - len(failed)} of {len(outcomes)} steps finished.")
    for outcome in failed:
        reason = str(outcome.error).partition("\n")[0]
        print(f"FAILED {outcome.dataset}: {outcome.step}: {reason}", file=sys.stderr)
    print(f"Scores: {out / 'scores.csv'}")
    for outcome in outcomes:
        if outcome.step == "book" and outcome.error is None:
            print(f"Book: {(out / outcome.dataset / 'html' / 'index.html').absolute()}")
    return 1 if failed else 0


def _lab(options: argparse.Namespace, for_jupyter: list[str]) -> int:
    if not find_spec("jupyterlab"):
        raise InputError("JupyterLab is not installed. Install soundscene's `lab` extra.")
    out = options.out.expanduser().absolute()
    out.mkdir(parents=True, exist_ok=True)
    for notebook in BOOK.glob("*.ipynb"):
        if not (out / notebook.name).exists():  # a reader's edits are kept
            shutil.copyfile(notebook, out / notebook.name)
    return subprocess.call([sys.executable, "-m", "jupyterlab", str(out), *for_jupyter])
