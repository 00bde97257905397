"""Joint time-frequency scattering (Andén, Lostanlen and Mallat 2015).

Time scattering filters each row of the scalogram alone, so it cannot see how the rows line up.
Here the second wavelet runs along log-frequency as well as time, and has a direction.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np
lazy import pandas as pd
lazy from scipy.fft import fft, fftfreq, ifft, next_fast_len

from soundscene.audio import SAMPLE_RATE
from soundscene.features.scattering import Scattering
from soundscene.features.wavelets import Morlet, lowpass

STEP = 128  # samples between the columns of the scalogram
TOP_RATE = 30.0  # hertz; the scalogram's own smoothing takes a tenth off this rate
# Cycles an octave and direction (1 rising, −1 falling). The last is a low-pass, which has none.
SHAPES = (*product((1.0, 0.5, 0.25), (1, -1)), (0.0, 0))
# A long signal is taken in segments of 256 frames, with this many more before and after each.
SEGMENT, BEFORE, AFTER = 256, 28, 12


@dataclass(frozen=True, kw_only=True)
class JointScattering(Scattering):
    """Joint time-frequency scattering, with the settings and frames of `Scattering`.

    The first order is that of time scattering. The second has rates up to 30 Hz, and is averaged
    over about an octave of frequency as well as over `T`. Its `paths` have two more columns:
    `scale`, in cycles an octave, and `direction`, 1 for rising, −1 for falling and 0 for neither.

    Example:
        >>> JointScattering().transform(np.zeros(44100)).shape
        (5, 464)
    """

    def rates(self, frequency: float) -> np.ndarray:
        rates = super().rates(frequency)
        return rates[rates <= TOP_RATE]

    @property
    def octaves(self) -> np.ndarray:
        """The centre of each octave of bands, in hertz."""
        bands, Q = np.log(self.frequencies), self.Q[0]
        return np.exp([bands[first : first + Q].mean() for first in range(0, len(bands), Q)])

    @property
    def paths(self) -> pd.DataFrame:
        rows = [(1, frequency, np.nan, np.nan, 0) for frequency in self.frequencies]
        for rate, octaves in _octaves_by_rate(self).items():
            rows += [(2, octave, rate, *shape) for shape in SHAPES for octave in octaves]
        return pd.DataFrame(
            rows, columns=["order", "frequency_hz", "rate_hz", "scale", "direction"]
        )

    def compute(self, blocks: Iterable[np.ndarray], mixes: Sequence[float]) -> np.ndarray:
        parts = []
        for audio, frames in _segments(blocks, self.hop):
            scalograms = self.scalogram([audio], mixes, step=STEP)
            parts.append([self._scatter(x1, frames * self.hop + self.hop / 2) for x1 in scalograms])
        return np.concatenate(parts, axis=1, dtype=np.float32)

    def _scatter(self, x1: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """Return the coefficients of a `(columns, bands)` scalogram, at `centres` in samples."""

        def average(envelopes: np.ndarray, step: float) -> np.ndarray:
            times = STEP / 2 + step * np.arange(len(envelopes))
            # What wrapped round the Fourier transform belongs before the start.
            times[times > (len(x1) * STEP + 2 * self.T)] -= size * STEP
            lags = (times - centres[:, None]).astype(np.float32)
            weights = np.zeros_like(lags)
            near = np.abs(lags) < self.T
            weights[near] = step * lowpass(lags[near], self.T)
            return weights @ envelopes

        size = next_fast_len(len(x1) + (BEFORE + AFTER) * self.hop // STEP, real=True)
        x1_hat = fft(x1, size, axis=0)
        across, pooling = _frequency_filters(self)
        columns = [average(x1, STEP)]
        for rate, octaves in _octaves_by_rate(self).items():
            # The wavelet passes little outside −rate to 3·rate, so only those bins are inverted.
            bins = rate * size * STEP / SAMPLE_RATE
            length = min(size, next_fast_len(int(max(6 * bins, 8 * size * STEP / self.T))))
            kept = np.rint(fftfreq(length) * length).astype(int)
            psi2 = (self.wavelets[1].spectrum(kept / bins) * length / size).astype(np.complex64)
            x2 = np.abs(ifft(x1_hat[kept] * psi2[:, None], axis=0) @ across)
            smooth = average(x2, STEP * size / length).reshape(-1, len(pooling))
            pooled = smooth @ pooling[:, : len(octaves)]
            columns.append(pooled.reshape(len(centres), len(SHAPES) * len(octaves)))
        return np.hstack(columns)


@lru_cache(maxsize=16)
def _octaves_by_rate(joint: JointScattering) -> dict[float, list[float]]:
    octaves: dict[float, list[float]] = {}
    for octave in joint.octaves:
        for rate in joint.rates(octave):
            octaves.setdefault(rate, []).append(octave)
    return octaves


@lru_cache(maxsize=16)
def _frequency_filters(joint: JointScattering) -> tuple[np.ndarray, np.ndarray]:
    """Return the filters along log-frequency, `(bands, shapes · bands)`, and `(bands, octaves)`."""
    height = np.log2(joint.frequencies)
    apart, spacing = height[:, None] - height, 1 / joint.Q[0]
    filters = []
    for scale, direction in SHAPES:
        radians = 2 * np.pi * scale
        shape = radians * Morlet(1).waveform(direction * radians * apart)
        filters.append(spacing * (shape if scale else lowpass(apart, 5)))
    pooling = lowpass(height[:, None] - np.log2(joint.octaves), 2.5)
    return np.hstack(filters).astype(np.complex64), (pooling / pooling.sum(0)).astype(np.float32)


def _segments(blocks: Iterable[np.ndarray], hop: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield overlapping stretches of audio, each with the numbers of the frames to take from it."""
    held: list[np.ndarray] = []
    first = length = 0
    for block in blocks:
        held.append(block)
        length += block.shape[1]
        while length >= (end := (first + SEGMENT + AFTER) * hop):
            audio = np.hstack(held) if len(held) > 1 else held[0]
            yield audio[:, :end], first + np.arange(SEGMENT)
            held, first = [audio[:, (first + SEGMENT - BEFORE) * hop :]], BEFORE
            length = held[0].shape[1]
    yield np.hstack(held or [np.zeros((1, 0), np.float32)]), np.arange(first, length // hop)
