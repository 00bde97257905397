"""The batch promises, through the real commands."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import pandas as pd
import psutil
import pytest

from soundscene.resources import BOOK
from soundscene.running.chapters import chapter_defaults, chapter_names

QUICK = ["retrieval", "--no-html", "-p", "n_components", "3"]


@pytest.fixture(scope="module")
def scenes(tmp_path_factory, write_scenes):
    return write_scenes(tmp_path_factory.mktemp("scenes") / "2016_01")


@pytest.fixture(scope="module")
def expected(command, scenes, tmp_path_factory):
    out = tmp_path_factory.mktemp("expected")
    ran = command("soundscene", "run", *QUICK, "--dataset", scenes, "--out", out)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return (out / "scores.csv").read_text()


def entries(cache):
    return {path: path.stat().st_mtime_ns for path in cache.rglob("*.npz")}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["retreival"], "Did you mean 'retrieval'"),
        (["retrieval", "-p", "n_componets", "3"], "Did you mean 'n_components'"),
        (["retrieval", "-p", "seed", "one"], "whole number"),
        (["classification", "-p", "split_by", "recordng"], "Did you mean 'recording'"),
        (["--dataset", "ecs10"], "esc10"),
        (["--dataset", "synthetic", "--dataset", "synthetic"], "both"),
        (["wavelets", "--dataset", "synthetic"], "takes no dataset"),
    ],
)
def test_a_bad_request_is_refused_before_any_work(command, tmp_path, arguments, message):
    ran = command("soundscene", "run", *arguments, cwd=tmp_path)
    assert ran.returncode == 2
    assert message in ran.stderr
    assert "Traceback" not in ran.stderr
    assert not any(tmp_path.iterdir())


def test_plain_papermill_rejects_a_misspelt_parameter(command, tmp_path):
    arguments = [BOOK / "retrieval.ipynb", "out.ipynb", "-r", "datset", "x"]
    ran = command("papermill", *arguments, cwd=tmp_path)
    assert ran.returncode
    assert "Did you mean 'dataset'" in ran.stderr


def test_plain_papermill_gives_the_commands_scores(command, scenes, expected, tmp_path):
    arguments = ["-r", "dataset", scenes.name, "-r", "output_dir", tmp_path, "-p", "n_jobs", 1]
    arguments += ["-p", "n_components", 3]
    notebooks = [BOOK / "retrieval.ipynb", tmp_path / "out.ipynb"]
    ran = command("papermill", *notebooks, *arguments, cwd=scenes.parent)
    assert ran.returncode == 0, ran.stderr
    assert (tmp_path / "scores.csv").read_text() == expected
    for name in json.loads((tmp_path / "run.json").read_text())["files"] + ["run.json"]:
        assert str(scenes.parent) not in (tmp_path / name).read_text()


def test_failures_stop_nothing_else_and_pass_off_nothing_old(command, write_scenes, tmp_path):
    good, leaky, broken = (write_scenes(tmp_path / name) for name in ("good", "leaky", "broken"))
    out = tmp_path / "out"
    (out / "leaky" / "classification").mkdir(parents=True)
    mine = [out / "scores.csv", out / "leaky" / "classification" / "notes.txt"]
    for path in mine:
        path.write_text("mine")
    stale = {"format_version": 1, "files": ["scores.csv"]}
    (mine[1].parent / "run.json").write_text(json.dumps(stale))
    (mine[1].parent / "scores.csv").write_text("old")
    (broken / "0-0.wav").write_text("not audio")
    clips = pd.read_csv(leaky / "clips.csv")
    clips.assign(recording=clips.index // 2, fold=clips.index % 2 + 1).to_csv(
        leaky / "clips.csv", index=False
    )

    datasets = [word for path in (broken, leaky, good) for word in ("--dataset", path)]
    ran = command("soundscene", "run", "classification", *QUICK, *datasets, "--out", out)

    assert ran.returncode == 1
    assert "0-0.wav" in ran.stdout
    assert "FAILED broken: check" in ran.stderr
    assert "FAILED leaky: classification" in ran.stderr
    assert "Traceback" not in ran.stdout + ran.stderr
    methods = pd.read_csv(out / "scores.csv").groupby("dataset").method.agg(set)
    assert methods["good"] - methods["leaky"] == {"mfcc_gmm", "scattering_svm"}
    assert not (mine[1].parent / "scores.csv").exists()
    assert (mine[1].parent / "previous" / "scores.csv").read_text() == "old"
    assert (out / "scores.kept-1.csv").read_text() == mine[1].read_text() == "mine"


@pytest.mark.full
def test_a_killed_run_resumes_with_the_same_scores(command, scenes, expected, tmp_path):
    env = {"SOUNDSCENE_CACHE": str(tmp_path / "cache")}
    arguments = ["run", *QUICK, "--dataset", scenes, "--out", tmp_path / "out"]
    program = Path(sys.executable).with_name("soundscene")
    with subprocess.Popen([program, *arguments], env=os.environ | env) as first:
        while len(entries(tmp_path / "cache")) < 3 and first.poll() is None:
            time.sleep(0.005)
        for child in psutil.Process(first.pid).children(recursive=True):
            child.kill()
        first.send_signal(signal.SIGKILL)
    assert not list((tmp_path / "out").rglob("scores.csv"))
    finished = entries(tmp_path / "cache")
    finished.popitem()[0].write_bytes(b"damaged")

    assert command("soundscene", *arguments, env=env).returncode == 0
    assert (tmp_path / "out" / "scores.csv").read_text() == expected
    assert finished.items() <= entries(tmp_path / "cache").items()


@pytest.mark.full
def test_a_full_disk_leaves_no_result_and_a_rerun_recovers(command, scenes, expected, tmp_path):
    import resource

    def refuse_large_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    env = {"SOUNDSCENE_CACHE": str(tmp_path / "cache")}
    arguments = ["run", *QUICK, "--dataset", scenes, "--out", tmp_path / "out"]
    ran = command("soundscene", *arguments, env=env, preexec_fn=refuse_large_files)
    assert ran.returncode
    assert "scores.csv" not in {path.name for path in (tmp_path / "out").glob("*/*/*")}
    assert command("soundscene", *arguments, env=env).returncode == 0
    assert (tmp_path / "out" / "scores.csv").read_text() == expected


@pytest.mark.full
def test_runs_at_once_share_a_cache_and_a_folder(command, scenes, expected, tmp_path):
    def run(name):
        arguments = ["run", *QUICK, "--dataset", scenes, "--out", tmp_path / name]
        return command("soundscene", *arguments, env={"SOUNDSCENE_CACHE": str(tmp_path / "cache")})

    with ThreadPoolExecutor(3) as pool:
        assert [ran.returncode for ran in pool.map(run, "aab")] == [0, 0, 0]
    assert {(tmp_path / name / "scores.csv").read_text() for name in "ab"} == {expected}


@pytest.mark.full
def test_progress_reaches_the_terminal_but_not_the_book(
    command, write_scenes, tmp_path, monkeypatch
):
    monkeypatch.delenv("TQDM_DISABLE")
    many = write_scenes(tmp_path / "many", clips=80, seconds=10)
    ran = command(
        "soundscene",
        "run",
        "retrieval",
        "--no-html",
        "--dataset",
        many,
        "-p",
        "n_jobs",
        1,
        "--out",
        tmp_path,
    )
    assert "%|" in ran.stderr
    assert "%|" not in (tmp_path / "many" / "retrieval" / "retrieval.ipynb").read_text()


@pytest.mark.full
def test_a_dask_cluster_gives_the_same_scores(command, scenes, expected, tmp_path):
    from distributed import LocalCluster

    workers = {"env": {"SOUNDSCENE_CACHE": str(tmp_path / "workers")}, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None, **workers) as cluster:
        arguments = ["--dataset", scenes, "-p", "scheduler", cluster.scheduler_address]
        ran = command("soundscene", "run", *QUICK, *arguments, "--out", tmp_path)
    assert ran.returncode == 0, ran.stdout
    assert (tmp_path / "scores.csv").read_text() == expected
    assert len(entries(tmp_path / "workers")) >= 23


@pytest.mark.full
def test_awkward_labels_stay_text_in_every_chapter(command, write_scenes, tmp_path):
    labels = ["<b>bold", r"$\x$", "=1+1", "café/bar"]
    folder = write_scenes(tmp_path / "<i>$y$", labels, seconds=3)
    ran = command("soundscene", "run", "--dataset", folder, "--out", tmp_path / "out")
    assert ran.returncode == 0, ran.stdout + ran.stderr
    [book] = (tmp_path / "out").glob("*/html/book")
    for chapter in chapter_names():
        page = (book / f"{chapter}.html").read_text()
        assert "<b>bold" not in page
        assert "<i>$y$" not in page
        if "dataset" in chapter_defaults(chapter):
            assert "&lt;i&gt;$y$" in page
            notebook = nbformat.read(book.parents[1] / chapter / f"{chapter}.ipynb", 4)
            outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
            assert not [output.text for output in outputs if output.get("name") == "stderr"]
    assert "&lt;b&gt;bold" in (book / "classification.html").read_text()
    for path in (tmp_path / "out").rglob("*.csv"):
        cells = pd.read_csv(path, header=None, dtype=str).stack().dropna()
        assert not cells.str.startswith("=").any(), path


@pytest.mark.full
def test_lab_starts_on_copies_and_keeps_edits(command, tmp_path):
    pytest.importorskip("jupyterlab")
    (tmp_path / "mfcc.ipynb").write_text("edited")
    ran = command("soundscene", "lab", "--out", tmp_path, "--show-config")
    assert ran.returncode == 0, ran.stderr
    assert (tmp_path / "mfcc.ipynb").read_text() == "edited"
    assert {path.stem for path in tmp_path.glob("*.ipynb")} == set(chapter_names())
