import io
import json
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

import soundscene as ss
from soundscene.labelling.timeline import audacity_track, steadiest_path

STORED = Path(__file__).parent / "stored"
LABELS = ["=1+1", "01", "café/bar"]
METHODS = ["recommended", "scattering_svm"]


def tone(index, seconds, rate=44100, seed=0):
    """A sound of the class `LABELS[index]` of `write_scenes`, from the middle of its range."""
    time = np.arange(int(seconds * rate)) / rate
    noise = np.random.default_rng(seed).normal(0, 0.03 * (rate / 44100) ** 0.5, len(time))
    return 0.1 * np.sin(2 * np.pi * 200 * 1.5**index * time) + noise


@pytest.fixture(scope="module")
def scenes(tmp_path_factory, write_scenes):
    return write_scenes(tmp_path_factory.mktemp("labelled") / "scenes", LABELS, clips=12, seconds=3)


@pytest.fixture(scope="module")
def model(scenes):
    return ss.SceneModel().fit(scenes)


@pytest.fixture
def new(tmp_path):
    (tmp_path / "new").mkdir()
    for index in range(3):
        soundfile.write(tmp_path / "new" / f"{index}.wav", tone(index, 3), 44100)
    return tmp_path / "new"


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_labels_as_it_did(scenes, new, tmp_path, method):
    trained = ss.SceneModel(method).fit(scenes)
    trained.save(tmp_path / "model.npz")
    before, after = trained.analyse(new), ss.SceneModel.load(tmp_path / "model.npz").analyse(new)
    assert before.labels.label.tolist() == LABELS
    pd.testing.assert_frame_equal(before.labels, after.labels)
    pd.testing.assert_frame_equal(before.similar, after.similar, check_dtype=False)


@pytest.mark.parametrize("method", METHODS)
def test_models_in_format_1_open_whole(new, method):
    expected = json.loads((STORED / "models-1" / "expected.json").read_bytes())[method]
    found = ss.SceneModel.load(STORED / "models-1" / f"{method}.npz").analyse(new, n_similar=1)
    assert found.labels.label.tolist() == LABELS
    assert found.labels.vote_share.tolist() == pytest.approx(expected["vote_share"], abs=0.02)
    assert found.similar.clip_file.tolist() == expected["clip_file"]


def test_a_timeline_finds_the_changes_and_skips_silence(model, tmp_path):
    audio = np.concatenate([tone(0, 12), tone(2, 12), np.zeros(6 * 44100), tone(1, 12)])
    soundfile.write(tmp_path / "walk.wav", audio, 44100)
    timeline = model.analyse(tmp_path / "walk.wav").timeline
    assert timeline.label.tolist() == [LABELS[0], LABELS[2], LABELS[1]]
    np.testing.assert_allclose(timeline[["start", "end"]], [[0, 12], [12, 24], [30, 42]], atol=1.5)


@pytest.mark.parametrize("seed", range(5))
def test_the_steadiest_path_is_the_best_of_all_paths(seed):
    shares = np.random.default_rng(seed).dirichlet([0.5] * 3, 6)

    def worth(path):
        return shares[range(6), path].sum() - 0.4 * sum(a != b for a, b in pairwise(path))

    best = max(map(worth, product(range(3), repeat=6)))
    assert worth(steadiest_path(shares, 0.4)) == pytest.approx(best)


def test_a_label_cannot_break_an_audacity_track():
    scenes = pd.DataFrame({"start": [0], "end": [1.5], "label": ["a\tb\nc"]})
    assert audacity_track(scenes) == "0.000000\t1.500000\ta b c\n"


def test_other_sampling_rates_get_the_same_labels_or_a_remedy(model, scenes, tmp_path):
    for rate in (8000, 48000):
        for index in (0, 2):
            soundfile.write(tmp_path / f"{rate}-{index}.wav", tone(index, 3, rate), rate)
    assert model.predict(tmp_path).tolist() == [LABELS[0], LABELS[2]] * 2
    with pytest.raises(ss.InputError, match=r"8000-0\.wav.*`fmax`"):
        ss.SceneModel("scattering_svm").fit(scenes).label(tmp_path)


def test_foreign_damaged_and_newer_files_are_refused(model, tmp_path):
    path = tmp_path / "model.npz"
    model.save(path)
    whole = path.read_bytes()
    arrays = dict(np.load(io.BytesIO(whole)))
    header = json.loads(arrays["header"].tobytes()) | {"format_version": 99}
    np.savez(path, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    with pytest.raises(ss.InputError, match="Upgrade"):
        ss.SceneModel.load(path)
    np.savez(path, header=np.array([{}], dtype=object))
    for content in (path.read_bytes(), whole[: len(whole) // 2], b""):
        path.write_bytes(content)
        with pytest.raises(ss.InputError, match="damaged"):
            ss.SceneModel.load(path)


def test_the_command_trains_then_reuses_its_model(command, scenes, new, tmp_path):
    soundfile.write(new / "walk.wav", np.concatenate([tone(0, 9), tone(2, 12)]), 44100)
    (new / "broken.wav").write_text("not audio")
    run = ["run", "label_recordings", "--no-html", "--dataset", scenes, "--out", tmp_path]
    run += ["-p", "recordings", new, "-p", "skip_bad", "true"]
    folder = tmp_path / "scenes" / "label_recordings"
    for more in ([], ["-p", "model", folder / "model.npz"]):
        ran = command("soundscene", *run, *more)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        labels = ss.load_results("label_recordings", table="labels", runs=tmp_path)
        assert labels.label.tolist() == [*LABELS, LABELS[2]]
        track = (folder / "timelines" / "walk.wav.txt").read_text(encoding="utf-8")
        assert [line.split("\t")[2] for line in track.splitlines()] == [LABELS[0], LABELS[2]]
        assert pd.read_csv(folder / "skipped.csv").file.tolist() == ["broken.wav"]
        assert [path.name for path in folder.glob("*.npz")] == ["model.npz"]


@pytest.mark.full
@pytest.mark.parametrize("name", ["esc10", "tut600"])
@pytest.mark.parametrize("method", METHODS)
def test_a_reloaded_model_labels_a_fold_as_cross_validation_did(
    command, shared_data, tmp_path, name, method
):
    source = shared_data / name if name == "esc10" else shared_data.parents[1] / name
    if not source.is_dir():
        pytest.skip("TUT-600 is not beside this checkout, in ../tut600")
    clips = ss.load_dataset(source).clips
    ss.SceneModel(method).fit(clips[clips.fold != 4]).save(tmp_path / "model.npz")
    (tmp_path / "new").mkdir()
    for path in map(Path, clips.path[clips.fold == 4]):
        (tmp_path / "new" / path.name).symlink_to(path)
    script = "import soundscene as s; s.SceneModel.load('model.npz').label('new').to_csv('out.csv')"
    command("python", "-c", script, cwd=tmp_path, check=True)

    found = pd.read_csv(tmp_path / "out.csv").set_index("file").label
    recorded = ss.load_results("beyond", table="per_clip").query("dataset == @name and fold == 4")
    files = [Path(file).name for file in recorded.file]
    assert found[files].tolist() == recorded[f"{method}.prediction"].tolist()
