"""The package works away from the checkout."""

import subprocess
import sys

import pytest

from soundscene.resources import ROOT


@pytest.mark.full
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_builds_the_book(command, tmp_path, origin):
    source = f"git+{ROOT.as_uri()}"
    if origin == "wheel":
        command("pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT, check=True)
        [source] = tmp_path.glob("*.whl")
    scripts = tmp_path / "env" / "bin"
    subprocess.run([sys.executable, "-m", "venv", scripts.parent], check=True)
    pins = ["-c", ROOT / "requirements.txt"]
    subprocess.run([scripts / "pip", "install", "-q", "--no-compile", *pins, source], check=True)

    subprocess.run([scripts / "soundscene", "run", "retrieval"], cwd=tmp_path, check=True)

    pages = tmp_path / "_build" / "runs" / "synthetic" / "html" / "book"
    assert "tut600" in (pages / "retrieval.html").read_text().lower().replace("-", "")
    assert "not part of this run" in (pages / "classification.html").read_text()
    assert "not part of this run" not in (pages / "retrieval.html").read_text()
