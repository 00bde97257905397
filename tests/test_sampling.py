import numpy as np
import pandas as pd
import pytest
from recordings import noise, write

from soundscene import InputError, load_dataset
from soundscene.audio import load_clip
from soundscene.datasets.sampling import sample_clips


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "a/long.wav", noise(0, 4.5) * (np.arange(198450) // 44100 != 1))
    write(tmp_path / "a/nearly.wav", noise(1, 1.95))
    write(tmp_path / "b/short.wav", noise(2, 0.5))
    write(tmp_path / "b/exact.flac", noise(3, 2))
    return tmp_path


def test_units_remember_their_recording_and_skip_silence(folder):
    data = load_dataset(folder, segment_seconds=1)
    clips = data.clips
    assert list(clips.start) == [0, 2, 3, 0, 1, 0, 1, 0]
    assert list(clips.seconds) == [1, 1, 1, 1, 0.95, 1, 1, 0.5]
    assert (clips.recording == clips.file).all()
    assert (clips.groupby("recording").fold.nunique() == 1).all()
    np.testing.assert_array_equal(load_clip(clips.iloc[2]), noise(0, 4.5)[:, 132300:176400])
    assert "units of 1 s" in data.describe()
    with pytest.raises(InputError, match=r"at least 0\.2"):
        load_dataset(folder, segment_seconds=0.01)


@pytest.fixture
def many():
    number = np.arange(1000)
    label = np.searchsorted([600, 960], number, side="right")
    return pd.DataFrame(
        {"n": number, "label": label, "recording": number // 5, "location": number // 10}
    ).assign(fold=number // 10 % 4)


def test_a_sample_is_stratified_seeded_and_spread(many):
    sample = sample_clips(many, 100)
    assert list(sample.groupby("label").size()) == [60, 36, 4]
    assert sample.location.is_unique
    assert pd.crosstab(sample.fold, sample.label).all(axis=None)
    assert sample.equals(sample_clips(many, 100))
    assert not sample.equals(sample_clips(many, 100, seed=1))
    assert list(sample_clips(many, 6).groupby("label").size()) == [2, 2, 2]
    with pytest.raises(InputError, match="at least 6"):
        sample_clips(many, 5)


def test_a_sample_of_whole_recordings(many):
    sample = sample_clips(many, 103, whole_recordings=True)
    assert list(sample.groupby("recording").size()) == [5] * 20
    thinned = sample_clips(many, 12, whole_recordings=True)
    assert (len(thinned), list(thinned.groupby("label").recording.nunique())) == (12, [2, 2, 2])


def test_a_sampled_dataset_says_so(folder):
    data = load_dataset(folder, segment_seconds=1, max_clips=4)
    assert data.clips.recording.nunique() == len(data.clips) == 4
    assert "sample of 8 clips" in data.describe()
    assert data.fingerprint != load_dataset(folder, segment_seconds=1).fingerprint
