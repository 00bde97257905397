import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy.signal import coherence

from soundscene.datasets import synthetic, synthetic_sources
from soundscene.datasets.synthetic import SCENES, render_scene


def test_clips_nest_in_recordings_in_locations_in_folds(tmp_path, monkeypatch):
    monkeypatch.setattr(synthetic, "CLIP_SECONDS", 0.2)
    synthetic.write_synthetic(tmp_path)
    clips = pd.read_csv(tmp_path / "clips.csv")
    assert (pd.crosstab(clips.label, clips.fold) == 4).all(axis=None)
    assert set(clips.groupby("recording").location.nunique()) == {1}
    assert set(clips.groupby("location").fold.nunique()) == {1}
    audio = np.stack([soundfile.read(tmp_path / path)[0] for path in clips.path])
    assert audio.shape == (96, 8820, 2)
    assert len(np.unique(audio.std(axis=1))) == 2 * 96  # no clip or ear repeats another


@pytest.mark.parametrize("label", SCENES)
def test_scenes_are_seeded_audible_and_unclipped(label):
    audio = render_scene(label, 0, 0, seconds=1)
    np.testing.assert_array_equal(audio, render_scene(label, 0, 0, seconds=1))
    assert 1e-3 < audio.std() < abs(audio).max() < 1


def test_every_class_shares_sources_with_every_other():
    sounds = [{source.sound for source in scene.sources} for scene in SCENES.values()]
    assert all(one & other for one in sounds for other in sounds)


def test_visits_to_one_location_are_more_alike_than_locations():
    def octave_levels(audio):
        power = abs(np.fft.rfft(audio[0])) ** 2
        return np.log(np.add.reduceat(power, 64 * 2 ** np.arange(8)))

    levels = np.array(
        [[octave_levels(render_scene("tram", *at, seconds=1)) for at in [(i, 0), (i, 1)]]
         for i in range(8)]
    )  # fmt: skip
    assert levels.var(axis=1, ddof=1).mean() < levels.var(axis=0, ddof=1).mean()


def test_diffuse_noise_is_coherent_at_long_wavelengths_only():
    left, right = synthetic_sources.diffuse(np.random.default_rng(0), 2**17, 20, 20000)
    hertz, measured = coherence(left, right, 44100, nperseg=1024)
    expected = np.sinc(2 * hertz * 0.175 / 343) ** 2
    np.testing.assert_allclose(measured[2:], expected[2:], atol=0.1)
