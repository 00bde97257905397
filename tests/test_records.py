"""The recorded runs still follow from the code."""

import pytest

from soundscene import load_results

CHAPTERS = ["retrieval", "classification"]


@pytest.mark.full
def test_esc10_reruns_within_a_point_of_its_records(command, shared_data, tmp_path):
    arguments = ["--dataset", shared_data / "esc10", "--out", tmp_path, "--no-html"]
    ran = command("soundscene", "run", *CHAPTERS, *arguments)
    assert ran.returncode == 0, ran.stdout
    for chapter in CHAPTERS:
        recorded, rerun = (
            load_results(chapter, runs=runs)
            .query("dataset == 'esc10'")
            .set_index(["method", "condition", "metric"])["mean"]
            for runs in (None, tmp_path)
        )
        assert rerun.to_dict() == pytest.approx(recorded.to_dict(), abs=1)
    assert rerun["scattering_svm", "default", "accuracy"] >= 77
