import numpy as np
import pytest
from scipy.signal import chirp, fftconvolve

from soundscene import MIXES, SAMPLE_RATE, Scattering, mix
from soundscene.features import joint as joint_module
from soundscene.features.joint import JointScattering
from soundscene.features.wavelets import Morlet, lowpass

JOINT = JointScattering()


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape).astype(np.float32)


def distance(a, b):
    return np.linalg.norm(a - b) / np.linalg.norm(a)


@pytest.mark.parametrize(("wavelet", "blind"), [("gammatone", 0.1), ("morlet", 0.001)])
def test_joint_scattering_tells_rising_from_falling_where_time_scattering_cannot(wavelet, blind):
    t = np.arange(2**16) / SAMPLE_RATE
    rising = np.pad(chirp(t, 200, t[-1], 12800, "logarithmic") * np.hanning(len(t)), 2**17)
    falling = rising[::-1]

    def totals(feature):
        second = (feature.paths.order == 2).to_numpy()
        return [feature(signal).sum(axis=0) * second for signal in (rising, falling)]

    joint = JointScattering(wavelet=wavelet)
    up, down = totals(joint)
    assert distance(*totals(Scattering(wavelet=wavelet))) < blind
    assert distance(up, down) > 0.7
    direction = joint.paths.direction.to_numpy()
    assert up[direction == 1].sum() > 3 * up[direction == -1].sum()
    assert down[direction == -1].sum() > 3 * down[direction == 1].sum()


def test_the_first_order_is_that_of_time_scattering():
    signal = noise(3 * SAMPLE_RATE)
    first = Scattering(order=1)(signal)
    np.testing.assert_allclose(JOINT(signal)[4:-4, :44], first[4:-4], rtol=0.02)


@pytest.mark.parametrize("column", [50, 130, 270, 440])
def test_a_path_equals_a_direct_two_dimensional_convolution(column):
    signal = noise(4 * SAMPLE_RATE)
    path = JOINT.paths.iloc[column]
    x1 = JOINT.scalogram([signal[None]], [0], step=128)[0]
    along = 2 * np.pi * path.rate_hz * 128 / SAMPLE_RATE
    across = 2 * np.pi * path.scale / 4
    # Bands are listed downwards, so a rising pattern moves towards lower indices.
    kernel = np.outer(
        along * JOINT.wavelets[1].waveform(along * np.arange(-3000, 3001)),
        across * Morlet(1).waveform(path.direction * across * np.arange(-43, 44)),
    )
    x2 = np.abs(fftconvolve(x1, kernel, mode="same"))
    in_time = lowpass(128 * (np.arange(len(x1)) + 0.5) - 10.5 * JOINT.hop, JOINT.T)
    in_frequency = lowpass(np.log2(JOINT.frequencies / path.frequency_hz), 2.5)
    expected = in_time @ x2 @ in_frequency / in_time.sum() / in_frequency.sum()
    assert JOINT(signal)[10, column] == pytest.approx(expected, rel=0.02)


def test_segments_and_cuts_leave_no_seam(monkeypatch):
    joint, audio = JointScattering(T=2**13), noise(1, 600 * 2**11 + 77)
    whole = joint.compute([audio], [0])
    assert whole.shape == (1, 600, len(joint.paths))
    assert np.array_equal(whole, joint.compute(np.array_split(audio, 37, axis=1), [0]))
    monkeypatch.setattr(joint_module, "SEGMENT", 1000)
    np.testing.assert_allclose(whole, joint.compute([audio], [0]), rtol=0.03)


def test_mixes_equal_the_transform_of_each_mix():
    audio = noise(2, SAMPLE_RATE)
    expected = [JOINT(mix(audio, alpha)) for alpha in MIXES]
    np.testing.assert_allclose(JOINT.compute([audio], MIXES), expected, rtol=1e-3)


@pytest.mark.parametrize("length", [0, 100, 8191, 8192, 30000])
def test_silence_of_any_length_gives_zeros(length):
    joint = JointScattering(fmin=300, fmax=3000)
    frames = joint.compute([np.zeros((1, length), np.float32)], [0])
    assert frames.shape == (1, length // joint.hop, len(joint.paths))
    assert frames.dtype == np.float32
    assert not frames.any()
