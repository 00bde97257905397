import unicodedata

import numpy as np
import pytest
from recordings import noise, write, write_all

from soundscene import MFCC, InputError, extract, load_dataset
from soundscene.audio import load_clip
from soundscene.datasets.loading import dataset_name, list_recordings


def test_classes_are_subfolders_and_clutter_is_passed_over(tmp_path):
    apart = unicodedata.normalize("NFD", "forêt")
    write_all(tmp_path, [f"{apart}/a b.WAV", f"{apart}/c.flac", "01/d.Aiff", "01/e.m4a"])
    write_all(tmp_path, ["01/.hidden.wav", ".trash/f.wav", "__MACOSX/01/d.wav"])
    for clutter in ["01/._d.Aiff", "01/notes.txt", "README.md", "01/Thumbs.db"]:
        (tmp_path / clutter).write_text("not audio")
    (tmp_path / "01/loop").symlink_to(tmp_path)
    data = load_dataset(tmp_path)
    assert list(data.clips.file) == ["01/d.Aiff", "01/e.m4a", "forêt/a b.WAV", "forêt/c.flac"]
    assert list(data.clips.label) == ["01", "01", "forêt", "forêt"]
    assert data.clips.location.isna().all()
    assert data.name == dataset_name(f"{tmp_path}/") == tmp_path.name
    assert str(tmp_path) not in data.clip_table().to_csv() + data.describe()


def test_the_second_level_is_the_site_and_a_recording_is_its_whole_path(tmp_path):
    sites = ["wood/w1", "wood/w2", "marsh/m1", "marsh/m2/may"]
    write_all(tmp_path, [f"{site}/{name}.wav" for site in sites for name in ("001", "002")])
    data = load_dataset(tmp_path)
    assert list(data.clips.location[::2]) == ["m1", "m2", "w1", "w2"]
    assert data.clips.recording.nunique() == 8
    assert (data.clips.groupby("location").fold.nunique() == 1).all()
    assert load_dataset(tmp_path, location_column="none").clips.location.isna().all()


def test_identical_audio_is_one_recording_and_twin_channels_are_mono(tmp_path):
    write_all(tmp_path, ["a/2.wav", "b/1.wav", "b/2.wav"])
    write(tmp_path / "a/1.wav", noise(0))
    write(tmp_path / "a/copy.flac", np.repeat(noise(0), 2, axis=0))
    clips = load_dataset(tmp_path).clips.set_index("file")
    assert clips.recording["a/copy.flac"] == clips.recording["a/1.wav"]
    assert clips.recording.nunique() == 4
    assert set(clips.n_channels) == {1}


@pytest.mark.parametrize("rates", [(16000, 48000), (44100, 48000), (8000, 22050)])
def test_the_sampling_rate_cannot_be_heard(tmp_path, rates):
    """One sound saved at two rates: the audio, not just its features, comes out alike."""
    from scipy.signal import resample_poly

    sound = noise(0, 1, 96000)[0]
    for rate in rates:
        write(tmp_path / f"{rate}/a.wav", resample_poly(sound, rate, 96000), rate, "FLOAT")
    data = load_dataset(tmp_path)
    assert 0.8 * rates[0] / 2 < data.band["fmax"] < rates[0] / 2
    assert f"{data.band['fmax']:,.0f} Hz" in data.describe()
    low, high = (load_clip(clip)[0, 1000:43000] for clip in data.clips.to_dict("records"))
    assert np.linalg.norm(low - high) < 0.02 * np.linalg.norm(high)
    means = extract(data.clips, MFCC(**data.band), then=lambda frames: frames.mean(axis=0))
    np.testing.assert_allclose(*means, atol=0.01)


def test_the_band_asked_for_stays_within_the_files(tmp_path):
    for label in "ab":
        write(tmp_path / f"{label}/x.wav", rate=16000)
    assert load_dataset(tmp_path, fmax=12000).band == {"fmin": None, "fmax": 8000}
    assert load_dataset(tmp_path, fmin=100, fmax=4000).band == {"fmin": 100, "fmax": 4000}
    with pytest.raises(InputError, match="No band is left"):
        load_dataset(tmp_path, fmin=9000)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ([], "no recordings in subfolders"),
        (["a.wav", "b.wav"], "no recordings in subfolders"),
        (["a/1.wav", "b/1.wav", "loose.wav"], "loose.wav has no class"),
        (["audio/1.wav", "audio/2.wav"], "single class, 'audio'"),
        (["train/a/1.wav", "test/a/1.wav"], "training and a test set"),
    ],
)
def test_other_layouts_are_explained(tmp_path, names, message):
    with pytest.raises(InputError, match=message):
        load_dataset(write_all(tmp_path, names))


def test_an_unknown_name_gets_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'tut2016'"):
        dataset_name("TUT_2016")


def test_unlabelled_recordings_are_listed_and_checked(tmp_path):
    write_all(tmp_path, ["b.wav", "day/a.flac"])
    (tmp_path / "broken.wav").write_text("no")
    with pytest.raises(InputError, match=r"broken\.wav cannot be decoded"):
        list_recordings(tmp_path)
    clips, skipped = list_recordings(tmp_path, skip_bad=True)
    assert (list(clips.file), list(skipped.file)) == (["b.wav", "day/a.flac"], ["broken.wav"])
    assert load_clip(list_recordings(tmp_path / "b.wav")[0].iloc[0]).shape == (1, 13230)
    with pytest.raises(InputError, match=r"none\.wav is missing"):
        list_recordings(tmp_path / "none.wav")
