import pandas as pd
import pytest

from soundscene.resources import ROOT


@pytest.mark.full
def test_the_benchmarks_that_need_no_extra_run_and_keep_each_others_rows(command, tmp_path):
    for names in (["svm", "divergences", "steps"], ["divergences"]):
        options = ["--dataset", "synthetic", "--scale", 0.02, "--out", tmp_path]
        ran = command("python", "-m", "benchmarks", *names, *options, cwd=ROOT)
        assert ran.returncode == 0, ran.stderr
    pairs = pd.read_csv(tmp_path / "pairs.csv")
    assert pairs.benchmark.tolist() == ["svm", "svm", "divergences", "divergences"]
    assert set(pd.read_csv(tmp_path / "methods.csv").benchmark) == {"svm", "divergences", "steps"}
