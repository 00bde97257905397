"""The committed notebooks, and the docstring examples that make the API page."""

import doctest
import re

import nbformat
import numpy as np
import pandas as pd
import pytest

import soundscene
from soundscene.resources import BOOK, ROOT
from soundscene.running.chapters import chapter_names, notebook_path


def test_every_notebook_is_in_the_contents():
    assert {path.stem for path in BOOK.glob("*.ipynb")} == set(chapter_names())


@pytest.mark.parametrize("chapter", chapter_names())
def test_a_notebook_is_small_wholly_run_and_clean(chapter):
    path = notebook_path(chapter)
    assert path.stat().st_size < 1_000_000
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    for cell in cells:
        assert "nbval" not in (cell.source + str(cell.metadata)).lower()
        for output in cell.outputs:
            assert output.output_type != "error"
            assert output.get("name") != "stderr"
            assert not re.search(r"/(home|root|tmp|Users)/\w+/", str(output.get("text", "")))
            if "image/png" in output.get("data", {}):
                assert cell.metadata.mystnb.figure.caption
                assert cell.metadata.mystnb.image.alt


@pytest.mark.parametrize("name", soundscene.__all__)
def test_a_public_name_is_documented_with_working_examples(name, tmp_path, monkeypatch):
    assert f"soundscene.{name}\n" in (BOOK / "api.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    public = getattr(soundscene, name)
    names = {"soundscene": soundscene, "np": np, "pd": pd, name: public}
    for example in doctest.DocTestFinder().find(public, name, extraglobs=names):
        assert doctest.DocTestRunner().run(example).failed == 0


@pytest.mark.full
def test_nbval_notices_a_changed_score(command, tmp_path):
    notebook = nbformat.read(notebook_path("retrieval"), 4)
    [cell] = [cell for cell in notebook.cells if cell.source.count("Experiment(")]
    cell.source += """
import soundscene.evaluation.retrieval as module
honest = module.retrieval_scores
def retrieval_scores(*args, **options):
    scores = honest(*args, **options)
    return scores.assign(precision_at_5=0.99 * scores.precision_at_5)
"""
    nbformat.write(notebook, tmp_path / "changed.ipynb")
    options = ["--nbval-current-env", "--nbval-sanitize-with", ROOT / "tests" / "nbval.cfg"]
    ran = command("pytest", "--nbval", *options, "changed.ipynb", cwd=tmp_path)
    assert ran.returncode == 1
    assert "Cell outputs differ" in ran.stdout
    assert "Cell execution caused an exception" not in ran.stdout
