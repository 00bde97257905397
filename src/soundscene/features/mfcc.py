"""Mel-frequency cepstral coefficients, as each of the two papers computes them.

Frames are not centred or padded: frame `i` starts at sample `i * hop`, and only whole frames count.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numba
import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from soundscene.audio import SAMPLE_RATE, mix
from soundscene.errors import InputError
from soundscene.features.base import Feature

N_FFT = 2048
N_BANDS = 40
N_COEFFICIENTS = 20
PRE_EMPHASIS = 0.97
FLOOR = 1e-10  # under the logarithm; far below the quantisation noise of 16-bit audio

# Slaney's mel scale takes steps of 66.67 Hz up to a knee, and steps of 7.1 % above it.
_STEP, _RATIO = 200 / 3, 1.0711703
_TOOLBOX_KNEE = 14 * _STEP
_TOOLBOX_BAND = (2 * _STEP, _TOOLBOX_KNEE * _RATIO**29)
_DCT = scipy.fft.dct(np.eye(N_BANDS), norm="ortho")[:, :N_COEFFICIENTS]
_BATCH = 32  # frames transformed at a time, so that their spectra stay in the processor's cache


@dataclass(frozen=True)
class MFCC(Feature):
    """The 20 MFCCs of Slaney's Auditory Toolbox, on 2,048-point frames that overlap by half.

    Args:
        normalise: Scale the whole signal to a peak of 1, which moves only the first coefficient.
        full_band: Spread the 40 filters up to the Nyquist frequency, not over 133 to 6,854 Hz.
        fmin: Spread the filters from here, in hertz, up to `fmax` or the Nyquist frequency.
        fmax: Use nothing above this frequency. Alone, it can only lower the toolbox's top edge.

    Example:
        >>> MFCC()(np.random.default_rng(0).normal(size=44100)).shape
        (42, 20)
    """

    normalise: bool = False
    full_band: bool = False
    fmin: float | None = None
    fmax: float | None = None

    @property
    def hop(self) -> int:
        return N_FFT // 2

    @property
    def span(self) -> tuple[int, int]:
        return 0, N_FFT

    @property
    def edges(self) -> np.ndarray:
        """The 42 corners in hertz: filter `i` rises from corner `i` and falls to corner `i + 2`."""
        if self.full_band or self.fmin:
            return _mel_edges(self.fmin or 0, self.fmax or np.inf, _TOOLBOX_KNEE)
        low, high = _TOOLBOX_BAND
        return _mel_edges(low, min(high, self.fmax or high), _TOOLBOX_KNEE)

    def compute(self, blocks: Iterable[np.ndarray], mixes: Sequence[float]) -> np.ndarray:
        peaks = np.zeros(len(mixes), np.float32)

        def emphasised() -> Iterator[np.ndarray]:
            previous = np.zeros(len(mixes), np.float32)
            for signals in _mixed(blocks, mixes):
                np.maximum(peaks, np.abs(signals).max(axis=1), out=peaks)
                delayed = np.concatenate([previous[:, None], signals[:, :-1]], axis=1)
                previous = signals[:, -1]
                yield signals - PRE_EMPHASIS * delayed

        parts = [np.empty((len(mixes), 0, N_COEFFICIENTS))]
        parts += _cepstra(emphasised(), np.hamming(N_FFT), self.hop, self.edges, power=False)
        cepstra = np.concatenate(parts, axis=1)
        if self.normalise:
            gains = -np.log10(np.where(peaks > 0, peaks, 1), dtype=float)
            cepstra[..., 0] += np.sqrt(N_BANDS) * gains[:, None]
        return cepstra.astype(np.float32)


@dataclass(frozen=True)
class BaselineMFCC(Feature):
    """The 60 features of the DCASE 2016 baseline: 20 MFCCs, their slopes and their accelerations.

    Frames last 40 ms and overlap by half. The 40 mel bands of the power spectrum span `fmin` to
    `fmax` in hertz, by default the whole spectrum, and are measured in decibels.

    Example:
        >>> BaselineMFCC()(np.random.default_rng(0).normal(size=44100)).shape
        (49, 60)
    """

    fmin: float | None = None
    fmax: float | None = None

    @property
    def hop(self) -> int:
        return SAMPLE_RATE // 50

    @property
    def span(self) -> tuple[int, int]:
        return 0, 2 * self.hop

    def compute(self, blocks: Iterable[np.ndarray], mixes: Sequence[float]) -> np.ndarray:
        edges = _mel_edges(self.fmin or 0, self.fmax or np.inf, knee=1000)
        window = np.hamming(2 * self.hop + 1)[:-1]
        parts = list(_cepstra(_mixed(blocks, mixes), window, self.hop, edges, power=True))
        if not parts:
            return np.empty((len(mixes), 0, 3 * N_COEFFICIENTS), np.float32)
        cepstra = 10 * np.concatenate(parts, axis=1, dtype=np.float32)
        slopes = _slope(cepstra)
        return np.concatenate([cepstra, slopes, _slope(slopes)], axis=2)


mfcc = MFCC()


def mel_filters(edges: np.ndarray) -> np.ndarray:
    """Return `(filters, bins)` triangles of unit area, over the FFT bins up to the last edge."""
    hertz = np.fft.rfftfreq(N_FFT, 1 / SAMPLE_RATE)
    hertz = hertz[hertz <= edges[-1]]
    low, centre, high = edges[:-2, None], edges[1:-1, None], edges[2:, None]
    sides = np.minimum((hertz - low) / (centre - low), (high - hertz) / (high - centre))
    return np.maximum(sides, 0) * 2 / (high - low)


def _mel_edges(low: float, high: float, knee: float) -> np.ndarray:
    high = min(high, SAMPLE_RATE / 2)
    if not 0 <= low <= high - 2 * SAMPLE_RATE / N_FFT:
        raise InputError(
            f"The band from {low:g} to {high:g} Hz is too narrow for MFCCs. "
            "Lower `fmin` or raise `fmax`."
        )
    # In steps from the knee.
    ends = [
        (f - knee) / _STEP if f < knee else np.emath.logn(_RATIO, f / knee) for f in (low, high)
    ]
    steps = np.linspace(ends[0], ends[1], N_BANDS + 2)
    return np.where(steps < 0, knee + _STEP * steps, knee * _RATIO**steps)


def _mixed(blocks: Iterable[np.ndarray], mixes: Sequence[float]) -> Iterator[np.ndarray]:
    return (np.stack([mix(block, alpha) for alpha in mixes]) for block in blocks if block.size)


def _cepstra(
    blocks: Iterable[np.ndarray], window: np.ndarray, hop: int, edges: np.ndarray, *, power: bool
) -> Iterator[np.ndarray]:
    """Yield float64 `(mixes, frames, 20)` for consecutive `(mixes, samples)` blocks."""
    bank, window = mel_filters(edges), window.astype(np.float32)
    corners = np.ceil(edges * N_FFT / SAMPLE_RATE).astype(int)
    padded = np.zeros((_BATCH, N_FFT), np.float32)
    rest = None
    for block in blocks:
        rest = block if rest is None else np.concatenate([rest, block], axis=1)
        if rest.shape[1] < len(window):
            continue
        frames = sliding_window_view(rest, len(window), axis=1)[:, ::hop]
        bands = np.empty((*frames.shape[:2], N_BANDS))
        for which, start in product(range(len(frames)), range(0, frames.shape[1], _BATCH)):
            batch = frames[which, start : start + _BATCH]
            np.multiply(batch, window, out=padded[: len(batch), : len(window)])
            spectra = scipy.fft.rfft(padded[: len(batch)])
            _filter(spectra, bank, corners, power, bands[which, start : start + _BATCH])
        yield np.log10(np.maximum(bands, FLOOR)) @ _DCT
        rest = rest[:, frames.shape[1] * hop :]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _filter(
    spectra: np.ndarray, bank: np.ndarray, corners: np.ndarray, power: bool, bands: np.ndarray
) -> None:
    """Apply each filter to the bins between its corners, the rest of its row being zeros."""
    levels = np.empty(bank.shape[1])
    for frame in range(len(spectra)):
        for k in range(len(levels)):
            energy = (
                np.float64(spectra[frame, k].real) ** 2 + np.float64(spectra[frame, k].imag) ** 2
            )
            levels[k] = energy if power else np.sqrt(energy)
        for band in range(len(bank)):
            first, last = corners[band], corners[band + 2]
            weights, inputs, total = bank[band, first:last], levels[first:last], 0.0
            for k in range(len(inputs)):
                total += weights[k] * inputs[k]
            bands[frame, band] = total


def _slope(frames: np.ndarray) -> np.ndarray:
    """The least-squares slope over nine frames, the first and last frames being repeated."""
    padded = np.pad(frames, ((0, 0), (4, 4), (0, 0)), mode="edge")
    slope = np.zeros_like(frames)
    for lag in range(-4, 5):
        slope += lag / 60 * padded[:, 4 + lag : 4 + lag + frames.shape[1]]
    return slope
