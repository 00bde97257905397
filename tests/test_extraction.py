import shutil
from dataclasses import dataclass

import numpy as np
import pytest
import soundfile
from threadpoolctl import threadpool_info

from soundscene import MFCC, MIXES, InputError, extract, load_audio, load_dataset, mfcc, mix
from soundscene.features import cache
from soundscene.features.silence import CELL, SilenceTracker
from soundscene.parallel import map_jobs


@pytest.fixture
def folder(tmp_path, write_scenes, monkeypatch):
    monkeypatch.setenv("SOUNDSCENE_CACHE", str(tmp_path / "cache"))
    return write_scenes(tmp_path / "scenes", ["a", "b"], clips=2, seconds=1)


@pytest.fixture
def computed(monkeypatch):
    calls, compute = [], MFCC.compute
    monkeypatch.setattr(MFCC, "compute", lambda *args: calls.append(1) or compute(*args))
    return calls


def features(folder, feature=mfcc, **options):
    return extract(load_dataset(folder).clips, feature, **options)


def noise(*shape):
    return np.random.default_rng(1).normal(0, 0.1, shape)


def test_extraction_equals_the_transform_for_any_job_count(folder):
    expected = [mfcc(mix(load_audio(path))) for path in load_dataset(folder).clips.path]
    for n_jobs in (2, 1):
        np.testing.assert_allclose(features(folder, n_jobs=n_jobs), expected, atol=1e-4)


def test_the_cache_follows_content_settings_and_code(folder, tmp_path, computed, monkeypatch):
    first = features(folder)
    np.testing.assert_array_equal(features(shutil.copytree(folder, tmp_path / "copy")), first)
    assert len(computed) == 4
    soundfile.write(folder / "0-0.wav", noise(44100), 44100)
    assert not np.array_equal(features(folder)[0], first[0])
    assert len(computed) == 5
    features(folder, MFCC(fmax=4000))
    assert len(computed) == 9
    monkeypatch.setattr(cache, "code_version", lambda: "later")
    features(folder)
    assert len(computed) == 13


def test_damaged_entries_are_recomputed(folder, tmp_path, computed):
    first = features(folder)
    emptied, cut, flipped, _ = (tmp_path / "cache").rglob("*.npz")
    emptied.write_bytes(b"")
    cut.write_bytes(cut.read_bytes()[:500])
    content = bytearray(flipped.read_bytes())
    content[1000] ^= 1
    flipped.write_bytes(content)
    np.testing.assert_array_equal(features(folder), first)
    assert len(computed) == 7


def test_users_code_is_never_served_from_the_cache(folder):
    @dataclass(frozen=True)
    class Scaled(MFCC):
        def compute(self, blocks, mixes):
            return gain * super().compute(blocks, mixes)

    def level(signal):
        return gain * signal.std()

    for feature in (Scaled(), level):
        gain = 1
        once = features(folder, feature)
        gain = 2
        np.testing.assert_allclose(features(folder, feature), 2 * np.array(once))


def test_a_function_that_returns_nan_is_named(folder):
    with pytest.raises(InputError, match=r"finite numbers for .*\.wav"):
        features(folder, lambda signal: np.array([np.nan]))


def test_silence_is_dropped_or_marked(folder):
    soundfile.write(folder / "0-0.wav", np.r_[noise(22050), np.zeros(44100)], 44100)
    marked = features(folder, keep_silence=True)[0]
    silent = np.isnan(marked).all(axis=1)
    assert silent.mean() == pytest.approx(2 / 3, abs=0.05)
    np.testing.assert_array_equal(features(folder)[0], marked[~silent])


def test_mono_clips_have_one_mix_and_a_dead_ear_trains_no_silence(folder):
    soundfile.write(folder / "0-0.wav", noise(44100, 2) * [1, 0], 44100)
    stereo, mono, *_ = features(folder, mixes=MIXES)
    assert (len(stereo), len(mono)) == (5, 1)
    np.testing.assert_array_equal(stereo[0], stereo[2])
    assert not np.array_equal(stereo[4], stereo[2])


@pytest.mark.parametrize("seed", range(5))
def test_silent_frames_match_a_direct_look_however_audio_is_cut(seed):
    rng = np.random.default_rng(seed)
    signal = (rng.random(20_000) < 0.002).astype(np.float32)
    hop, width = 2 * CELL, 6 * CELL
    tracker = SilenceTracker([0.0])
    list(tracker.watch(np.split(signal[None], np.sort(rng.integers(0, 20_000, 9)), axis=1)))
    expected = [not signal[index * hop : index * hop + width].any() for index in range(156)]
    assert tracker.silent(156, hop, (0, width))[0].tolist() == expected


def test_the_frame_cap_is_seeded_and_ignores_clip_order(folder):
    clips = load_dataset(folder).clips
    capped = extract(clips, mfcc, max_frames=7)
    assert np.shape(capped) == (4, 7, 20)
    np.testing.assert_array_equal(extract(clips[::-1], mfcc, max_frames=7)[::-1], capped)
    assert not np.array_equal(extract(clips, mfcc, max_frames=7, seed=1), capped)


def test_features_that_cannot_fit_are_refused_after_one_clip(folder, computed):
    with pytest.raises(InputError, match="max_clips"):
        features(folder, then=lambda frames: np.broadcast_to(0.0, (10**7, 10**7)))
    assert len(computed) == 1


def test_jobs_keep_their_order_and_use_one_blas_thread():
    def job(number):
        return number, {
            pool["num_threads"] for pool in threadpool_info() if "blas" in pool["user_api"]
        }

    assert map_jobs(job, range(4), n_jobs=2) == [(number, {1}) for number in range(4)]
