import csv
import json
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from soundscene import InputError, load_results
from soundscene.reporting.notebook import table
from soundscene.reporting.plots import as_text, subplots
from soundscene.reporting.results import read_run, read_table, write_run

AWKWARD = ["<b>", "$x$", r"$\x$", "=1+1", " =1", "-2", "@a", "'q", "café/bar", "NA", "01", "a,\nb"]


def write(folder, value=1.0):
    frame = pd.DataFrame({"label": AWKWARD, "=score": -value})
    write_run(folder, {"dataset": "01"}, {"scores": frame}, {"note.txt": "é"})
    return frame


def test_text_survives_a_round_trip_and_cannot_run_in_a_spreadsheet(tmp_path):
    frame = write(tmp_path)
    pd.testing.assert_frame_equal(read_table(tmp_path), frame)
    with (tmp_path / "scores.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert not any(text.strip()[0] in "=+-@" for text in header + [row[0] for row in rows])
    assert {row[1] for row in rows} == {"-1.0"}


def test_a_new_run_keeps_the_last_one_and_the_users_files(tmp_path):
    (tmp_path / "scores.csv").write_text("mine")
    write(tmp_path, 1.0)
    write(tmp_path, 2.0)
    assert (tmp_path / "scores.kept-1.csv").read_text() == "mine"
    assert set(read_table(tmp_path)["=score"]) == {-2.0}
    assert set(read_table(tmp_path / "previous")["=score"]) == {-1.0}


def test_only_finished_runs_are_loaded(tmp_path):
    write(tmp_path / "whole" / "retrieval")
    write(tmp_path / "cut" / "retrieval")
    (tmp_path / "cut" / "retrieval" / "run.json").unlink()
    assert load_results("retrieval", runs=tmp_path).dataset.tolist() == ["01"] * len(AWKWARD)


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="Upgrade"):
        read_run(tmp_path)


def test_results_in_format_1_open_whole():
    runs = Path(__file__).parent / "stored" / "runs-1"
    scores = load_results("retrieval", runs=runs)
    clips = load_results("retrieval", table="per_clip", runs=runs)
    assert set(clips.label) == {"=1+1", "01", "café/bar"}
    assert len(clips.file.unique()) == 12
    assert {"chance", "average", "bag_of_frames"} <= set(scores.method)
    assert scores["mean"].between(0, 100).all()


def test_tables_are_whole_and_escaped():
    shown = table(
        pd.DataFrame({"label": ["<b>" * 40] * 200, "score": np.r_[-0.01, [np.nan] * 199]})
    )
    assert shown.html.count("&lt;b&gt;") == 8000
    assert shown.text.count("<b>") == 8000
    assert "-0.0" not in shown.text
    assert "nan" not in shown.text


def test_labels_are_not_read_as_mathematics():
    plt.switch_backend("agg")
    figure, axes = subplots()
    axes.plot(np.eye(len(AWKWARD) + 1), label=as_text([*AWKWARD, "_a"]))
    assert len(axes.legend().get_texts()) == len(AWKWARD) + 1
    figure.canvas.draw()  # unescaped, $\x$ fails here
    plt.close(figure)
