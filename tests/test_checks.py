import os

import numpy as np
import pytest
from recordings import noise, write, write_all

from soundscene import InputError, load_dataset
from soundscene.datasets import survey

CAUSES = {
    "a/empty.wav": "is empty",
    "a/header.wav": "is empty",
    "a/link.wav": "is missing",
    "a/nan.wav": "non-finite",
    "a/quad.wav": "4 channels",
    "b/short.wav": "too short",
    "b/silent.flac": "is silent",
    "b/text.mp3": "cannot be decoded",
}


@pytest.fixture
def flawed(tmp_path):
    write_all(tmp_path, ["a/good.wav", "b/good.wav"])
    (tmp_path / "a/empty.wav").touch()
    write(tmp_path / "a/header.wav", np.zeros(0))
    (tmp_path / "a/link.wav").symlink_to("nowhere.wav")
    write(tmp_path / "a/nan.wav", np.append(noise(0), np.inf), subtype="FLOAT")
    write(tmp_path / "a/quad.wav", noise(0, channels=4))
    write(tmp_path / "b/short.wav", noise(0, 0.05))
    write(tmp_path / "b/silent.flac", np.zeros(44100))
    (tmp_path / "b/text.mp3").write_text("a note " * 500)
    return tmp_path


def test_every_problem_is_listed_at_once(flawed):
    with pytest.raises(InputError, match="skip_bad") as error:
        load_dataset(flawed)
    lines = str(error.value).splitlines()[1:-1]
    for line, (file, cause) in zip(lines, CAUSES.items(), strict=True):
        assert file in line
        assert cause in line


def test_skip_bad_goes_on_and_records_which(flawed):
    data = load_dataset(flawed, skip_bad=True)
    assert list(data.clips.file) == ["a/good.wav", "b/good.wav"]
    assert list(data.skipped.file) == list(CAUSES)
    assert "'a/empty.wav'" in data.describe()
    (flawed / "b/good.wav").unlink()
    with pytest.raises(InputError, match="single class"):
        load_dataset(flawed, skip_bad=True)


def test_level_clipping_and_silence_are_measured(tmp_path):
    wave = np.tile([0.1, -0.1], 22050)
    write(tmp_path / "a/steady.wav", wave, subtype="FLOAT")
    write(tmp_path / "b/mixed.wav", np.concatenate([wave, 10 * wave, 0 * wave, 0 * wave]))
    steady, mixed = load_dataset(tmp_path).clips.itertuples()
    assert steady.level_db == pytest.approx(-20, abs=0.01)
    assert mixed.level_db == pytest.approx(10 * np.log10(1.01 / 4), abs=0.01)
    assert (steady.clipped, steady.silent, mixed.clipped, mixed.silent) == (0, 0, 0.25, 0.5)


def test_findings_are_remembered_until_the_file_or_the_store_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("SOUNDSCENE_CACHE", str(tmp_path / "cache"))
    scans, scan = [], survey._scan
    monkeypatch.setattr(survey, "_scan", lambda path: scans.append(path) or scan(path))

    def look(audio=None):
        path = tmp_path / "a.wav"
        if audio is not None:  # replaced by a file of the same size and date
            write(tmp_path / "new.wav", audio).replace(path)
            os.utime(path, (1e9, 1e9))
        found = survey.survey(str(path))
        return found.digests, found.cells.tolist()

    first = look(noise(0))
    assert (look(), len(scans)) == (first, 1)
    [store] = (tmp_path / "cache/surveys").glob("*/*")
    store.write_bytes(store.read_bytes()[:-9] + bytes(9))
    assert (look(), len(scans)) == (first, 2)
    assert look(noise(1)) != first
