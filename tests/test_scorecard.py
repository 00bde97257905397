import json
import shutil

import pandas as pd
import pytest

from soundscene import load_published, write_csv
from soundscene.reporting.findings import headline_table
from soundscene.reporting.results import read_table
from soundscene.reporting.speed import headline_speeds
from soundscene.resources import BOOK, ROOT
from soundscene.scorecard import lagrange2015, lostanlen2016
from soundscene.scorecard.evidence import NOT_RUN, OTHER, SAME, SYNTHETIC
from soundscene.scorecard.page import judge, show
from soundscene.scorecard.verdicts import expecting

CLAIMS = {claim.title: claim for claim in [*lagrange2015.CLAIMS, *lostanlen2016.CLAIMS]}


def pose(runs, chapter, name, *, from_manifest=True, **parameters):
    """Copy a recorded run, as if it had been made on the dataset `name`."""
    folder = shutil.copytree(BOOK / "results" / "tut600" / chapter, runs / name / chapter)
    run = json.loads((folder / "run.json").read_bytes())
    run |= {"dataset": name, "from_manifest": from_manifest}
    run["parameters"] |= parameters
    (folder / "run.json").write_text(json.dumps(run))
    return folder


@pytest.mark.parametrize(
    ("title", "chapter", "name"),
    [
        ("Table 1: QMUL", "datasets", "qmul"),
        ("Table 2: QMUL", "retrieval", "qmul"),
        ("Table 2: AucoDefr07", "retrieval", "aucodefr07"),
        ("Whole recordings score far less on AucoDefr07", "leakage", "aucodefr07"),
        ("Table 1: the averages", "classification", "tut2016"),
        ("Table 1: the classes", "classification", "tut2016"),
    ],
)
def test_a_row_gives_its_command_and_fills_itself(tmp_path, title, chapter, name):
    [missing] = CLAIMS[title].findings()
    assert missing.evidence == NOT_RUN
    assert f"soundscene run {chapter} --dataset {name}" in missing.command
    pose(tmp_path, chapter, name)
    [filled] = CLAIMS[title].findings(tmp_path)
    assert (filled.evidence, filled.data) == (SAME, name)
    assert filled.verdict in ("reproduced", "partly", "not reproduced")


@pytest.mark.parametrize(("shift", "verdict"), [(0, "reproduced"), (9, "not reproduced")])
def test_a_verdict_follows_the_scores(tmp_path, shift, verdict):
    folder = pose(tmp_path, "classification", "tut2016")
    published = load_published("lostanlen2016_table1").query("label == 'average'")
    scores = read_table(folder)
    mean = scores.method.map(published.set_index("method")["mean"]) + shift
    write_csv(scores.assign(mean=mean, low=mean - 3, high=mean + 3), folder / "scores.csv")
    assert CLAIMS["Table 1: the averages"].findings(tmp_path)[0].verdict == verdict


@pytest.mark.parametrize("changes", [{"from_manifest": False}, {"max_clips": 100}])
def test_a_namesake_or_a_sample_never_passes_for_the_papers_data(tmp_path, changes):
    pose(tmp_path, "classification", "tut2016", **changes)
    assert [f.evidence for f in CLAIMS["Table 1: the averages"].findings(tmp_path)] == [NOT_RUN]
    found = CLAIMS["Scattering beats the baseline"].findings(tmp_path)
    assert [finding.evidence for finding in found] == [OTHER] * 3


def test_simulations_and_synthetic_runs_support_nothing(tmp_path):
    pose(tmp_path, "classification", "synthetic")
    found = judge(list(CLAIMS.values()), tmp_path)
    assert set(found.verdict[found.evidence == SYNTHETIC]) <= {
        *("seen", "partly seen", "not seen", "undecided")
    }
    assert "synthetic" not in set(found.data[found.evidence.isin([SAME, OTHER])])


def test_a_datasets_name_stays_text(tmp_path):
    pose(tmp_path, "classification", "<b>x")
    assert "&lt;b&gt;x" in show(judge([CLAIMS["Scattering beats the baseline"]], tmp_path)).html


@pytest.mark.parametrize(
    ("found", "verdict"),
    [
        (["equivalent", "equivalent"], "supported"),
        (["equivalent", "undecided"], "undecided"),
        (["undecided", "worse"], "contradicted"),
    ],
)
def test_an_undecided_test_is_no_support(found, verdict):
    assert expecting("equivalent", pd.DataFrame({"verdict": found})) == verdict


def test_the_readme_shows_the_records():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert headline_table() in readme
    assert headline_speeds() in readme
