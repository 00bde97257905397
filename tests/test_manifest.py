"""Every published layout, downloaded from a loopback server with short generated audio."""

import copy
import hashlib
import io
import shutil
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import soundfile
from recordings import noise, write, write_all

from soundscene import InputError, load_dataset
from soundscene.audio import load_clip
from soundscene.datasets import download
from soundscene.datasets.audit import audit
from soundscene.datasets.loading import dataset_name
from soundscene.datasets.sources import manifest
from soundscene.resources import BOOK

PUBLISHED = copy.deepcopy(manifest())
SCENES = "bus busystreet office openairmarket park quietstreet restaurant supermarket tube"
DCASE2013 = [f"{s}{n:02}.wav" for s in [*SCENES.split(), "tubestation"] for n in range(1, 11)]


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A loopback server, at which every URL of the manifest then points."""
    state = SimpleNamespace(files={}, requests=[], failures={}, data=tmp_path / "data")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path[1:]
            state.requests.append(name)
            if name not in state.files:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(state.files[name])))
            self.end_headers()
            state.failures[name] = state.failures.get(name, 0) - 1
            self.wfile.write(state.files[name][: 10 if state.failures[name] >= 0 else None])

        def log_message(self, *_):
            pass

    http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
    for name, entry in PUBLISHED.items():
        local = {"url": f"http://127.0.0.1:{http.server_port}/"} if "url" in entry else {}
        monkeypatch.setitem(manifest(), name, copy.deepcopy(entry) | local)
    monkeypatch.setenv("SOUNDSCENE_DATA", str(state.data))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
    yield state
    http.shutdown()
    http.server_close()


def sound(name, seconds=0.2, rate=4000):
    file = io.BytesIO()
    soundfile.write(file, noise(name, seconds, rate)[0], rate, format=name[-3:])
    return file.getvalue()


def publish(server, name, audio, other=None, loose=b""):
    """Serve a dataset under its real archive names, with the audio dealt among them."""
    entry = manifest()[name]
    parts = [f["name"] for f in entry["files"] if ".audio." in f["name"]]
    parts = parts or [entry["files"][0]["name"]]
    contents = {file["name"]: {"README": b"about"} for file in entry["files"]}
    for number, file in enumerate(audio):
        contents[parts[number % len(parts)]][file] = sound(f"{name}/{file}")
    contents[next((n for n in contents if ".meta." in n), parts[0])] |= other or {}
    for file in entry["files"]:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for member, content in contents[file["name"]].items():
                archive.writestr(f"{entry['folder']}/{member}", content)
        body = packed.getvalue() if file["name"].endswith(".zip") else loose
        server.files[file["name"]] = body
        facts = {"bytes": len(body), "md5": hashlib.md5(body).hexdigest()}
        file.update({key: facts[key] for key in facts.keys() & file.keys()})


def as_list(table, header=False):
    return table.to_csv(sep="\t", header=header, index=False, lineterminator="\r\n")


def publish_folds(server, name, table):
    lists = {}
    for fold in range(1, 5):
        for part, rows in [("train", table.fold != fold), ("evaluate", table.fold == fold)]:
            lists[f"evaluation_setup/fold{fold}_{part}.txt"] = as_list(table[rows].iloc[:, :2])
    publish(server, name, table.file, lists)


def small_tut2016(server):
    rows = [
        (f"audio/a{n:03}_0_30.wav", ["cafe/restaurant", "bus"][n % 2], n // 2 + 1) for n in range(8)
    ]
    manifest()["tut2016"]["counts"] = {"files": 8, "clips": 8, "classes": 2, "tested": 8}
    publish_folds(server, "tut2016", pd.DataFrame(rows, columns=["file", "label", "fold"]))


def test_every_entry_is_complete():
    bibliography = (BOOK / "references.bib").read_text()
    for name, entry in PUBLISHED.items():
        assert {"title", "citation", "licence", "layout", "folds", "traps"} <= entry.keys()
        assert name == "synthetic" or f"{{{entry['cite']}," in bibliography
        assert name == "synthetic" or ("files" in entry) != ("supply" in entry)


def test_archives_are_those_that_the_publishers_list(shared_data):
    listed = pd.read_csv(shared_data / "archives.tsv", sep="\t", keep_default_na=False)
    listed = listed[~listed.dataset.str.contains("2017_Evaluation")]
    ours = {
        (entry["url"] + file["name"], file["bytes"], file.get("md5", ""))
        for name, entry in PUBLISHED.items()
        for file in entry.get("files", []) * (name != "esc10")
    }
    assert ours == set(zip(listed.url, listed.bytes, listed.md5, strict=True))


def test_qmul(server, capsys):
    publish(server, "qmul", DCASE2013)
    data = load_dataset("qmul")
    assert "Licence: CC BY 2.0 UK" in "".join(capsys.readouterr().err.splitlines()[:2])
    assert set(data.clips.label.value_counts()) == {10}
    assert {"bus", "busystreet", "tube", "tubestation"} < set(data.clips.label)
    assert len(data.splits()) == 4
    assert "checksum" not in data.describe()
    for copy_of_it in ("qmul", server.data / "qmul", server.data / "qmul/scenes_stereo"):
        again = load_dataset(copy_of_it)
        assert (again.name, again.fingerprint) == ("qmul", data.fingerprint)
    assert server.requests == ["scenes_stereo.zip"]
    assert not list(server.data.rglob("*.zip"))
    (server.data / "qmul/scenes_stereo/bus01.wav").unlink()
    with pytest.raises(InputError, match="99 files in place of 100"):
        load_dataset("qmul", skip_bad=True)


@pytest.mark.parametrize("readable", [True, False])
def test_dcase2013_private(server, readable):
    rows = [f"fold{n % 5 + 1},x{n}.wav,7,{file}" for n, file in enumerate(DCASE2013)]
    key = "\r\n".join(["fold,name,id,original", *rows[: None if readable else 50]])
    publish(server, "dcase2013_private", DCASE2013, loose=key.encode())
    data = load_dataset("dcase2013_private")
    assert len(data.splits()) == (5 if readable else 4)
    assert ("no official folds" in data.describe()) != readable
    assert "No checksum is published" in data.describe()
    assert not readable or list(data.clips.fold[:6]) == [1, 2, 3, 4, 5, 1]


def test_esc10(server, shared_data):
    files = [path.relative_to(shared_data / "esc10") for path in shared_data.glob("esc10/*/*.ogg")]
    publish(server, "esc10", map(str, files))
    data = load_dataset("esc10")
    assert [len(test) for _, test in data.splits()] == [80] * 5
    takes = data.clips[data.clips.file.str.contains("2-122104")]
    assert takes[["label", "recording", "fold"]].values.tolist() == [["Dog bark", "122104", 2]] * 2
    # A part of it is the user's own dataset, whose takes still stay together.
    part = (server.data / "esc10" / PUBLISHED["esc10"]["folder"]).rename(server.data / "mine")
    assert dataset_name(part) == "esc10"
    shutil.rmtree(part / "002 - Rain")
    mine = load_dataset(part)
    assert (mine.name, mine.info, list(mine.clips.recording).count("122104")) == ("mine", {}, 2)


def test_tut2016_and_its_evaluation_set(server, shared_data):
    table = pd.read_csv(
        shared_data / "tut2016/folds.tsv", sep="\t", header=0, names=["file", "label", "fold"]
    )
    publish_folds(server, "tut2016", table)
    labels = np.repeat(table.label.unique(), 26)
    rows = [(f"audio/{n + 1}.wav", labels[n], f"audio/c{n // 13}_{n}_30.wav") for n in range(390)]
    lists = {"evaluation_setup/evaluate.txt": as_list(pd.DataFrame(rows))}
    publish(server, "tut2016_eval", [row[0] for row in rows], lists)

    both = load_dataset("tut2016_eval")
    [(train, test)] = both.splits()
    assert (len(train), len(test), both.clips.recording[test].nunique()) == (1170, 390, 30)
    data = load_dataset("tut2016")
    assert dict(zip(data.clips.file, data.clips.fold, strict=True)) == dict(
        table[["file", "fold"]].values
    )
    assert (data.clips.recording.nunique(), data.clips.label.nunique()) == (177, 15)


def test_tut2016_is_cropped_as_in_the_paper(server):
    small_tut2016(server)
    paths = load_dataset("tut2016").clips.path
    audio = noise(0, 30 + 1 / 44100)
    write(write_all(server.data, paths) / paths[0], audio)
    clips = load_dataset("tut2016").clips
    np.testing.assert_array_equal(load_clip(clips.iloc[0]), audio[:, 6140 : 6140 + 5 * 2**18])


@pytest.mark.full
def test_tut2017(server, shared_data):
    table = pd.read_csv(shared_data / "tut2017/meta.txt", sep="\t", names=["file", "label", "id"])
    table["fold"] = pd.factorize(table.id)[0] % 4 + 1
    publish_folds(server, "tut2017", table)
    clips = load_dataset("tut2017").clips
    columns = ["file", "label", "recording", "fold"]
    assert sorted(clips[columns].values.tolist()) == sorted(table.values.tolist())


@pytest.mark.parametrize(
    ("name", "step"),
    [("tau2019", 20), ("tau2020", 50), pytest.param("tau2020", 1, marks=pytest.mark.full)],
)
def test_tau(server, shared_data, name, step):
    """The 2019 set is stood in for by the 2020 clips of its device, `a`."""
    meta = pd.read_csv(shared_data / "tau2020/meta.csv", sep="\t").set_index("filename")
    meta = (meta[meta.source_label == "a"] if name == "tau2019" else meta)[::step]
    lists, sizes = {}, []
    for file in ("evaluation_setup/fold1_train.csv", "evaluation_setup/fold1_evaluate.csv"):
        table = pd.read_csv(shared_data / "tau2020" / file, sep="\t")
        table = table[table.filename.isin(meta.index)]
        lists[file] = as_list(table, header=True)
        sizes.append(len(table))
    if step > 1:
        manifest()[name]["counts"] = {"clips": sum(sizes)}
    publish(server, name, meta.index, lists)
    data = load_dataset(name)
    [(train, test)] = data.splits()
    assert [len(train), len(test)] == (sizes if step > 1 else [13962, 2968])
    assert list(data.clips.location) == list(meta.identifier[data.clips.file])
    assert data.clips.recording.nunique() == data.clips.file.str.rsplit("-", n=1).str[0].nunique()


def test_official_folds_are_used_even_if_they_overlap_and_the_audit_says_so(server):
    small_tut2016(server)
    clips = load_dataset("tut2016").clips
    shutil.copy(clips.path[0], clips.path[1])
    data = load_dataset("tut2016")
    assert len(data.splits()) == 4
    assert "on both sides of a split: 'a001'" in audit(data).set_index("check").finding["folds"]


@pytest.mark.parametrize("lost", ["fold3_evaluate.txt", "fold4_train.txt"])
def test_a_copy_with_a_missing_fold_is_refused(server, lost):
    small_tut2016(server)
    load_dataset("tut2016")
    next(server.data.rglob(lost)).unlink()
    with pytest.raises(InputError, match=r"lists in .* are incomplete"):
        load_dataset("tut2016")


def test_a_download_retries_and_keeps_finished_archives(server):
    small_tut2016(server)
    first, *_, last = server.files
    server.failures = {first: 2, last: 99}
    with pytest.raises(InputError, match=f"{last} could not be downloaded: the connection failed"):
        load_dataset("tut2016")
    assert server.requests.count(first) == 3
    assert not list(server.data.rglob("*.wav"))
    server.failures, server.requests = {}, []
    assert len(load_dataset("tut2016").clips) == 8
    assert server.requests == [last]


def test_an_archive_that_is_wrong_or_absent_is_never_unpacked(server):
    with pytest.raises(InputError, match="HTTP 404"):
        load_dataset("qmul")
    publish(server, "qmul", DCASE2013)
    server.files["scenes_stereo.zip"] = server.files["scenes_stereo.zip"].replace(b"bout", b"bent")
    with pytest.raises(InputError, match="does not match its published size or checksum"):
        load_dataset("qmul")
    server.files[PUBLISHED["esc10"]["files"][0]["name"]] = b"<html>Sign in</html>"
    with pytest.raises(InputError, match="not a whole ZIP"):
        load_dataset("esc10")
    assert not list(server.data.rglob("*.zip"))


def test_an_archive_placed_by_hand_is_used_and_kept_and_unpacks_only_inside(server, tmp_path):
    publish(server, "qmul", DCASE2013, {"../../../../escaped.txt": b"out"})
    archive = server.data / "qmul/scenes_stereo.zip"
    archive.parent.mkdir(parents=True)
    archive.write_bytes(server.files[archive.name])
    assert len(load_dataset("qmul").clips) == 100
    assert archive.exists()
    assert not server.requests
    [escaped] = tmp_path.rglob("escaped.txt")
    assert escaped.is_relative_to(archive.parent)


def test_free_space_is_checked_first(server, monkeypatch):
    monkeypatch.setattr(download.shutil, "disk_usage", lambda _: SimpleNamespace(free=5e9))
    with pytest.raises(InputError, match=r"needs 20\.1 GB.*5\.0 GB free.*SOUNDSCENE_DATA"):
        load_dataset("tut2016")
    assert not server.requests


@pytest.mark.parametrize(
    ("name", "origin"),
    [("aucodefr07", "urbanDb"), ("guastavino", "Catherine"), ("tardieu", "Julien")],
)
def test_a_set_that_the_user_supplies_says_where_it_comes_from_and_goes(server, name, origin):
    with pytest.raises(InputError, match=f"{origin}.*Put them in {server.data / name}"):
        load_dataset(name)


def test_aucodefr07_is_cut_into_three_minute_units(server):
    folder = write_all(server.data / "aucodefr07", ["park/p/1.wav"])
    write(folder / "street/s/1.wav", noise(0, 400, 1000), 1000)
    data = load_dataset("aucodefr07")
    assert list(data.clips.end) == [0.3, 180, 360]
    assert "2 files in place of 16" in data.describe()
    assert len(load_dataset("aucodefr07", segment_seconds=3600).clips) == 2
