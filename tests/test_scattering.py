import os
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from soundscene import MIXES, SAMPLE_RATE, InputError, Scattering, load_audio, log_scattering, mix
from soundscene.features.scattering_plain import plain_scattering

PAPER = Scattering()


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, dtype=np.float32)


def assert_within_bounds(scattering, signal, expected=None, ends=4):
    """1 % at the median and 10 % at the 99th percentile, under 10 kHz and within 80 dB."""
    expected = plain_scattering(signal, scattering) if expected is None else expected
    inner = slice(ends, len(expected) - ends)
    counted = (expected > 1e-4 * expected.max()) & (scattering.paths.frequency_hz < 1e4).to_numpy()
    error = np.abs(scattering(signal) / expected - 1)[inner][counted[inner]]
    assert error.size > 50
    assert np.median(error) < 0.01
    assert np.percentile(error, 99) < 0.1


def test_the_papers_paths_and_frames():
    paths = PAPER.paths
    second = paths[paths.order == 2]
    assert list(paths) == ["order", "frequency_hz", "rate_hz"]
    assert paths.order.tolist() == [1] * 44 + [2] * 328
    assert paths.frequency_hz[0] == pytest.approx(SAMPLE_RATE / (1 + 2**0.25))
    assert (second.rate_hz < second.frequency_hz / 4).all()
    assert (second.rate_hz.min(), second.rate_hz.max()) == pytest.approx((0.897, 1837.5), rel=1e-3)
    assert PAPER(noise(5 * 2**18)).shape == (160, 372)
    assert len(Scattering(rate_limit=32).paths) > 500


def test_a_modulated_tone_gives_its_closed_form():
    band, paths = PAPER.frequencies[12], PAPER.paths
    rate = PAPER.rates(band)[5]
    t = np.arange(6 * SAMPLE_RATE) / SAMPLE_RATE
    frame = PAPER((1 + 0.5 * np.cos(2 * np.pi * rate * t)) * np.cos(2 * np.pi * band * t))[16]
    gain1, gain2 = (abs(wavelet.spectrum(1)) for wavelet in PAPER.wavelets)
    strongest = 44 + frame[44:].argmax()
    assert frame[:44].argmax() == 12
    assert frame[12] == pytest.approx(gain1 / 2, rel=0.005)
    assert tuple(paths.iloc[strongest]) == (2, band, rate)
    assert frame[strongest] == pytest.approx(gain1 * gain2 / 8, rel=0.01)


@pytest.mark.parametrize("wavelet", ["gammatone", "morlet"])
def test_a_click_peaks_in_its_own_frame_on_every_path(wavelet):
    scattering = Scattering(wavelet=wavelet)
    signal = np.zeros(2**18)
    signal[round(scattering.times(32)[12] * SAMPLE_RATE)] = 1
    peaks = scattering(signal).argmax(axis=0)
    assert (peaks[:44] == 12).all()
    assert (np.abs(peaks - 12) <= 1).all()


@pytest.mark.parametrize(
    "name",
    [
        "esc10/004 - Baby cry/2-151079-A.ogg",
        *(
            pytest.param(name, marks=pytest.mark.full)
            for name in (
                "esc10/001 - Dog bark/1-59513-A.ogg",
                "esc10/005 - Clock tick/2-131943-A.ogg",
                "esc10/007 - Helicopter/2-188822-C.ogg",
                "tau2019_binaural/airport-london-205-6202-a.wav",
            )
        ),
    ],
)
def test_the_fast_path_matches_the_plain_one_on_real_clips(shared_data, name):
    assert_within_bounds(PAPER, mix(load_audio(shared_data / name))[: 4 * SAMPLE_RATE])


@pytest.mark.parametrize(
    "settings",
    [
        {"T": 2**12},
        {"T": 2**12, "wavelet": "morlet"},
        {"T": 2**12, "wavelet": "morlet", "rate_limit": 32},
        {"T": 2**12, "order": 1, "Q": (24, 1)},
        {"T": 2**12, "Q": (8, 2), "fmin": 500, "fmax": 4000},
        {"T": 2**12, "Q": (2, 4), "rate_limit": 0.25},
        {"T": 2**10, "Q": (1, 1)},
    ],
    ids=str,
)
def test_other_settings_match_the_plain_transform_up_to_the_ends(settings):
    assert_within_bounds(Scattering(**settings), noise(20000), ends=0)


def test_morlet_scattering_matches_kymatio():
    """kymatio's filters and cascade, centred on our frequencies and scaled to our gain."""
    from kymatio.scattering1d.backend.numpy_backend import backend
    from kymatio.scattering1d.core.scattering1d import scattering1d
    from kymatio.scattering1d.filter_bank import compute_sigma_psi, gauss_1d, morlet_1d

    ours, size = Scattering(T=2**12, wavelet="morlet"), 2**16
    signal = np.cumsum(noise(2**15)) * np.hanning(2**15) / 30 + noise(2**15)

    def bank(frequencies, Q, j):
        for xi in frequencies / SAMPLE_RATE:
            spectrum = morlet_1d(size, xi, compute_sigma_psi(xi, Q))
            yield {"levels": [spectrum / spectrum.max()], "j": j}

    rates = ours.rates(ours.frequencies[0])
    phi = {"levels": [gauss_1d(size, 1 / (2 * np.pi * 0.2 * ours.T))], "j": 0}
    found = scattering1d(
        np.pad(signal, 2**14)[None, None],
        backend,
        psi1=list(bank(ours.frequencies, 4, 0)),
        psi2=list(bank(rates, 1, 1)),
        phi=phi,
        ind_start={0: 2**14 + ours.hop // 2},
        ind_end={0: 2**14 + len(signal)},
    )
    theirs = {path["n"]: path["coef"].ravel()[:: ours.hop] for path in found}
    keys = [(n1,) for n1 in range(len(ours.frequencies))]
    for n1, band in enumerate(ours.frequencies):
        keys += [(n1, n2) for n2, rate in enumerate(rates) if rate in ours.rates(band)]
    assert_within_bounds(ours, signal, np.transpose([theirs[key] for key in keys]), ends=0)


@pytest.mark.parametrize("seed", range(12))
def test_coefficients_are_identical_however_the_signal_is_cut(seed):
    rng = np.random.default_rng(seed)
    scattering = Scattering(
        T=2 ** rng.integers(10, 18),
        Q=(rng.integers(1, 9), rng.integers(1, 3)),
        wavelet=["gammatone", "morlet"][seed % 2],
        rate_limit=rng.choice([0.1, 1, 4]),
    )
    audio = noise(rng.integers(1, 3), rng.integers(40_000, 200_000), seed=seed)
    mixes = [MIXES, [0], [-1, 1]][seed % 3]
    cuts = np.sort([0, 1, 2, 2, *rng.integers(audio.shape[1], size=rng.integers(1, 300))])
    whole = scattering.compute([audio], mixes)
    assert whole.shape == (len(mixes), audio.shape[1] // scattering.hop, len(scattering.paths))
    assert (whole > 0).all()
    assert np.array_equal(whole, scattering.compute(np.split(audio, cuts, axis=1), mixes))


def test_delay_by_whole_hops_and_trailing_silence_change_nothing():
    signal = noise(100_000)
    moved = PAPER(np.pad(signal, (4 * PAPER.hop, 300_000)))
    np.testing.assert_allclose(moved[4:16], PAPER(signal), rtol=1e-5)


def test_shared_mixes_equal_the_transform_of_each_mix():
    audio = noise(2, 50_000) * np.float32([[1], [0.2]])
    expected = [PAPER(mix(audio, alpha)) for alpha in MIXES]
    np.testing.assert_allclose(PAPER.compute([audio], MIXES), expected, rtol=1e-3)


def test_a_band_or_an_order_selects_columns():
    signal, paths = noise(50_000), PAPER.paths
    band = Scattering(fmin=100, fmax=8000)(signal)
    assert np.array_equal(band, PAPER(signal)[:, paths.frequency_hz.between(100, 8000)])
    np.testing.assert_allclose(Scattering(order=1)(signal), PAPER(signal)[:, :44], rtol=0.01)


def test_the_scalogram_of_a_tone_is_its_envelope():
    t = np.arange(SAMPLE_RATE) / SAMPLE_RATE
    tone = np.sin(np.pi * t) ** 2 * np.cos(2 * np.pi * PAPER.frequencies[12] * t)
    row = PAPER.scalogram([tone[None]], [0], step=64)[0, :, 12]
    np.testing.assert_allclose(row, np.sin(np.pi * t[32::64][: len(row)]) ** 2 / 2, atol=0.005)


def test_gain_scales_the_coefficients_and_silence_is_finite():
    signal = noise(30_000)
    np.testing.assert_allclose(PAPER(signal / 2**20) * 2**20, PAPER(signal), rtol=1e-6)
    silence = PAPER(np.zeros(30_000))
    assert not silence.any()
    assert log_scattering(silence).dtype == np.float32
    np.testing.assert_allclose(log_scattering(silence), np.log(1e-10))


def test_memory_grows_only_with_the_output():
    def peak(n_blocks):
        block = noise(1, 2**18)
        tracemalloc.start()
        output = PAPER.compute((block for _ in range(n_blocks)), [0]).nbytes
        _, used = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return used - 4 * output

    PAPER(noise(10_000))
    assert peak(50) < peak(2) + 2**18


def test_threads_share_one_transform():
    signals = list(noise(6, 100_000))
    with ThreadPoolExecutor(3) as pool:
        assert np.array_equal(list(pool.map(PAPER, signals)), [PAPER(x) for x in signals])


@pytest.mark.full
def test_a_processor_without_vector_extensions_agrees(tmp_path):
    np.save(tmp_path / "x.npy", signal := noise(50_000))
    code = "import numpy as n, soundscene as s; n.save('s.npy', s.Scattering()(n.load('x.npy')))"
    settings = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=os.environ | settings, check=True
    )
    np.testing.assert_allclose(np.load(tmp_path / "s.npy"), PAPER(signal), rtol=1e-3)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"T": 0.74}, "power of two"),
        ({"T": 30000}, "power of two"),
        ({"T": 2**30}, "power of two"),
        ({"Q": 4}, "two whole numbers"),
        ({"Q": (0, 1)}, "two whole numbers"),
        ({"wavelet": "haar"}, "gammatone or morlet"),
        ({"order": 3}, "1 or 2"),
        ({"rate_limit": 0}, "rate_limit"),
        ({"fmin": 5000, "fmax": 100}, "Widen the band"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        Scattering(**settings)


def test_bad_signals_are_named():
    with pytest.raises(InputError, match="too few"):
        PAPER(noise(8191))
    with pytest.raises(InputError, match="too large"):
        PAPER(1e30 * noise(10_000))
    with pytest.raises(InputError, match="same channels"):
        PAPER.compute([noise(2, 100), noise(1, 100)], MIXES)
    with pytest.raises(InputError, match="power of two"):
        PAPER.scalogram([noise(1, 1000)], [0], step=100)


def test_equal_settings_share_a_cache_key():
    assert repr(Scattering(T=np.int64(32768), Q=[4, 1], rate_limit=1)) == repr(PAPER)
