import numpy as np
import pytest
from scipy.signal import lfilter

from soundscene import MFCC, BaselineMFCC, InputError, load_audio, mfcc, mix


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(0, 0.1, shape).astype(np.float32)


def by_the_formulas(signal):
    """The Auditory Toolbox's definition, one frame at a time, in float64."""
    corners = [133.3333 + 66.66666666 * i for i in range(13)]
    corners += [corners[-1] * 1.0711703**i for i in range(1, 30)]
    hertz = np.arange(2048) / 2048 * 44100
    bank = []
    for low, centre, high in zip(corners, corners[1:], corners[2:], strict=False):
        slopes = np.minimum((hertz - low) / (centre - low), (high - hertz) / (high - centre))
        bank.append(np.maximum(slopes, 0) * 2 / (high - low))
    dct = np.cos(np.outer(np.arange(20), 2 * np.arange(40) + 1) * np.pi / 80) / np.sqrt(20)
    dct[0] /= np.sqrt(2)
    window = 0.54 - 0.46 * np.cos(2 * np.pi * np.arange(2048) / 2047)
    x = lfilter([1, -0.97], 1, signal)
    frames = [x[start : start + 2048] for start in range(0, len(x) - 2047, 1024)]
    return np.array([dct @ np.log10(bank @ abs(np.fft.fft(window * frame))) for frame in frames])


def test_follows_the_toolbox_formulas():
    signal = noise(80_000)
    assert mfcc(signal).dtype == np.float32
    np.testing.assert_allclose(mfcc(signal), by_the_formulas(signal), atol=1e-4)


def test_follows_the_toolbox_formulas_on_a_real_scene(shared_data):
    signal = mix(load_audio(sorted((shared_data / "tau2019_binaural").rglob("*.wav"))[0]))
    np.testing.assert_allclose(mfcc(signal), by_the_formulas(signal), atol=1e-3)


@pytest.mark.full  # librosa compiles for a long time on first import
def test_baseline_agrees_with_librosa():
    import librosa
    from scipy.fft import dct

    signal = noise(30_000) * np.linspace(0.1, 1, 30_000, dtype=np.float32)
    padded = np.pad(signal, (2048 - 1764) // 2)  # librosa centres the window in the FFT frame
    frames = np.lib.stride_tricks.sliding_window_view(padded, 2048)[::882]
    window = librosa.util.pad_center(librosa.filters.get_window("hamming", 1764), size=2048)
    bands = abs(np.fft.rfft(frames * window)) ** 2 @ (
        librosa.filters.mel(sr=44100, n_fft=2048, n_mels=40).T
    )
    cepstra = dct(10 * np.log10(bands), norm="ortho")[:, :20]
    slopes = librosa.feature.delta(cepstra, width=9, axis=0, mode="nearest")
    expected = np.hstack([cepstra, slopes, librosa.feature.delta(slopes, axis=0, mode="nearest")])
    np.testing.assert_allclose(BaselineMFCC()(signal), expected, atol=2e-3)


def test_gain_moves_only_the_first_coefficient():
    signal = noise(10_000)
    change = mfcc(10 * signal) - mfcc(signal)
    np.testing.assert_allclose(change - np.sqrt(40) * np.eye(20)[0], 0, atol=1e-4)


def test_normalising_equals_scaling_to_a_peak_of_one():
    signal = noise(10_000)
    expected = mfcc(signal / abs(signal).max())
    np.testing.assert_allclose(MFCC(normalise=True)(signal), expected, atol=1e-4)


@pytest.mark.parametrize("feature", [MFCC(normalise=True), BaselineMFCC()])
@pytest.mark.parametrize("seed", range(3))
def test_blocks_and_mixes_give_the_frames_of_the_whole_signal(feature, seed):
    audio = noise(2, 20_000, seed=seed)
    cuts = np.sort([0, 1, *np.random.default_rng(seed).integers(0, 20_000, 12)])
    streamed = feature.compute(np.split(audio, cuts, axis=1), (-1, 0, 0.5))
    whole = [feature(mix(audio, alpha)) for alpha in (-1, 0, 0.5)]
    np.testing.assert_allclose(streamed, whole, atol=1e-3)


@pytest.mark.parametrize("kind", [MFCC, BaselineMFCC])
def test_sound_outside_the_band_is_not_heard(kind):
    signal, t = noise(20_000), np.arange(20_000) / 44100
    tones = 0.05 * (np.sin(2 * np.pi * 300 * t) + np.sin(2 * np.pi * 6000 * t))

    def change(feature):
        return abs(feature(signal + tones) - feature(signal)).mean()

    assert change(kind(fmin=1000, fmax=4000)) < 0.05 * change(kind())


@pytest.mark.parametrize(
    ("options", "band"),
    [
        ({}, (133.3, 6853.8)),
        ({"fmax": 11025}, (133.3, 6853.8)),
        ({"fmax": 4000}, (133.3, 4000)),
        ({"fmin": 8000}, (8000, 22050)),
        ({"full_band": True, "fmax": 11025}, (0, 11025)),
    ],
)
def test_band(options, band):
    np.testing.assert_allclose(MFCC(**options).edges[[0, -1]], band, atol=0.1)


@pytest.mark.parametrize("feature", [MFCC(normalise=True), BaselineMFCC()])
def test_silence_is_finite_and_a_short_signal_is_refused(feature):
    assert np.isfinite(feature(np.zeros(2048))).all()
    with pytest.raises(InputError, match="too few"):
        feature(noise(1000))


def test_an_empty_band_is_refused():
    with pytest.raises(InputError, match="fmin"):
        MFCC(fmin=5000, fmax=4000)(noise(4096))
