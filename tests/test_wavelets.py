import numpy as np
import pytest

from soundscene.features.wavelets import Gammatone, Morlet, halfband_taps, lowpass, wavelet_taps

MOTHERS = [kind(Q) for kind in (Gammatone, Morlet) for Q in (1, 4, 12)]
every_mother = pytest.mark.parametrize("wavelet", MOTHERS, ids=repr)


def response(taps, frequencies):
    return np.exp(-2j * np.pi * np.outer(frequencies, taps.lags)) @ taps.weights


@pytest.mark.parametrize(("Q", "b", "measured"), [(4, 0.1818, 4.28), (1, 0.5401, 1.45)])
def test_the_gammatone_has_the_authors_decay_and_its_quality_factor(Q, b, measured):
    omega = np.linspace(0, 3, 60001)
    gain = np.abs(Gammatone(Q).spectrum(omega))
    assert Gammatone(Q).b == pytest.approx(b, abs=5e-5)
    assert 1 / np.ptp(omega[gain > 0.5]) == pytest.approx(measured, abs=0.01)


@every_mother
def test_the_spectrum_is_the_fourier_transform_of_the_waveform(wavelet):
    t, step = np.linspace(*wavelet.support(1e-9), 20001, retstep=True)
    omega = np.linspace(-1, 3, 41)
    transform = np.exp(-1j * np.outer(omega, t)) @ wavelet.waveform(t) * step
    np.testing.assert_allclose(transform, wavelet.spectrum(omega), atol=1e-5)


@every_mother
def test_zero_mean_unit_gain_near_analyticity_and_alignment(wavelet):
    omega = np.linspace(-4, 4, 16001)
    gain = np.abs(wavelet.spectrum(omega))
    t = np.linspace(-20, 20, 4001)
    assert abs(wavelet.spectrum(0)) < 1e-15
    assert gain.max() == pytest.approx(1, abs=1e-4)
    assert (gain[omega < 0] ** 2).sum() < 1e-3 * (gain**2).sum()
    assert abs(t[np.abs(wavelet.waveform(t)).argmax()]) < 0.03


def test_neighbouring_morlets_cross_at_half_power():
    ratio = 2 ** (-1 / 4)
    crossing = 2 * ratio / (1 + ratio)
    np.testing.assert_allclose(Morlet(4).spectrum([crossing, crossing / ratio]) ** 2, 0.5)


def test_the_lowpass_has_unit_area_and_the_stated_width():
    t = np.arange(-2000, 2001)
    assert lowpass(t, 1000).sum() == pytest.approx(1)
    assert np.sqrt(lowpass(t, 1000) @ t**2) == pytest.approx(200)


@every_mother
@pytest.mark.parametrize("frequency", [0.005, 0.06, 1 / 6])
def test_taps_follow_the_spectrum_and_reject_a_constant(wavelet, frequency):
    taps = wavelet_taps(wavelet, frequency)
    grid = np.linspace(-frequency, 2.5 * frequency, 301)
    np.testing.assert_allclose(response(taps, grid), wavelet.spectrum(grid / frequency), atol=0.01)
    assert abs(taps.weights.sum()) < 1e-6


def test_the_halfband_filter_keeps_low_frequencies_and_stops_their_aliases():
    taps, low = halfband_taps(23, 8.0), np.linspace(0, 0.19, 100)
    np.testing.assert_allclose(response(taps, low), 1, atol=2e-4)
    np.testing.assert_allclose(response(taps, 0.5 - low), 0, atol=2e-4)
