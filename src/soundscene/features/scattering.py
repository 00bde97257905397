"""Time scattering to the second order (Lostanlen and Andén 2016, equations 4 to 13).

Conventions: every wavelet has a peak gain of 1 and is aligned on the peak of its envelope; the
low-pass is a Gaussian with σ = 0.2 T; the signal is zero beyond its ends; and frame i is centred
at (i + ½)·T/4, so that n samples give n // (T/4) frames.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import floor, log2
from numbers import Integral

import numpy as np
lazy import pandas as pd

from soundscene.audio import SAMPLE_RATE
from soundscene.errors import InputError
from soundscene.features.base import Feature
from soundscene.features.wavelets import WAVELETS, Wavelet
lazy from soundscene.features.scattering_network import Network, Signal

LOG_FLOOR = 1e-10  # 200 dB under full scale, and under the rounding noise of 16-bit audio
TOP_RATE = SAMPLE_RATE / 24  # hertz
MAX_Q = (24, 4)
T_RANGE = (2**10, 2**20)


@dataclass(frozen=True, kw_only=True)
class Scattering(Feature):
    """The scattering transform of audio at 44.1 kHz; by default, with the paper's settings.

    `transform(signal)` returns non-negative `(frames, paths)`, before the logarithm.

    Args:
        T: The averaging scale in samples, a power of two from 2¹⁰ to 2²⁰. The hop is T/4.
        Q: Wavelets an octave in the first order (1 to 24) and the second (1 to 4).
        wavelet: "gammatone", as in the paper, or "morlet", as in its authors' code.
        order: 1 or 2.
        rate_limit: Keep the modulation rates under this many times a band's width, λ₁/Q₁.
            At most 32, which is the wider set of paths in the authors' code.
        fmin: Keep the bands centred at or above this frequency, in hertz.
        fmax: Keep the bands centred at or below this frequency, in hertz.

    Example:
        >>> Scattering().transform(np.zeros(5 * 2**18)).shape
        (160, 372)
    """

    T: int = 2**15
    Q: tuple[int, int] = (4, 1)
    wavelet: str = "gammatone"
    order: int = 2
    rate_limit: float = 1.0
    fmin: float | None = None
    fmax: float | None = None

    def __post_init__(self) -> None:
        if not _whole(self.T, *T_RANGE) or self.T & (self.T - 1):
            raise InputError(
                f"T is {self.T!r}, but must be a number of samples that is a power of two from "
                f"{T_RANGE[0]} to {T_RANGE[1]}. The paper's 743 ms is T=32768."
            )
        if np.shape(self.Q) != (2,) or not all(map(_whole, self.Q, (1, 1), MAX_Q, strict=True)):
            raise InputError(
                f"Q is {self.Q!r}, but must be two whole numbers of wavelets an octave, from 1 up "
                f"to {MAX_Q[0]} and {MAX_Q[1]}. The paper has Q=(4, 1)."
            )
        if self.wavelet not in WAVELETS:
            raise InputError(f"There is no wavelet {self.wavelet!r}. Use gammatone or morlet.")
        if self.order not in (1, 2):
            raise InputError(f"The order of scattering is {self.order!r}. Use 1 or 2.")
        if not 0 < self.rate_limit <= 32:
            raise InputError(f"rate_limit is {self.rate_limit!r}. Keep it above 0 and at most 32.")
        # Equal settings must print alike, since they key the cache.
        object.__setattr__(self, "T", int(self.T))
        object.__setattr__(self, "Q", tuple(map(int, self.Q)))
        object.__setattr__(self, "rate_limit", float(self.rate_limit))
        if not len(self.frequencies):
            raise InputError(
                f"No wavelet is centred between fmin={self.fmin} and fmax={self.fmax} hertz "
                f"with T={self.T} and Q={self.Q}. Widen the band."
            )

    @property
    def hop(self) -> int:
        return self.T // 4

    @property
    def span(self) -> tuple[int, int]:
        return 0, self.hop

    @property
    def wavelets(self) -> tuple[Wavelet, Wavelet]:
        """The mother wavelets of the two orders."""
        return WAVELETS[self.wavelet](self.Q[0]), WAVELETS[self.wavelet](self.Q[1])

    @property
    def frequencies(self) -> np.ndarray:
        """Each λ₁ in hertz, falling until the width of a band, λ₁/Q₁, reaches 2/T."""
        Q = self.Q[0]
        bank = _ladder(SAMPLE_RATE / (1 + 2 ** (1 / Q)), 2 * Q * SAMPLE_RATE / self.T, Q)
        return bank[(bank >= (self.fmin or 0)) & (self.fmax is None or bank <= self.fmax)]

    def rates(self, frequency: float) -> np.ndarray:
        """Each λ₂ in hertz that is kept for the band at `frequency`, falling."""
        bank = _ladder(TOP_RATE, self.Q[1] * SAMPLE_RATE / (2 * self.T), self.Q[1])
        return bank[(bank < self.rate_limit * frequency / self.Q[0]) & (self.order == 2)]

    @property
    def paths(self) -> pd.DataFrame:
        """Each coefficient's `order`, `frequency_hz` and `rate_hz` (NaN in the first order)."""
        rows = [(1, frequency, np.nan) for frequency in self.frequencies]
        rows += [(2, band, rate) for band in self.frequencies for rate in self.rates(band)]
        return pd.DataFrame(rows, columns=["order", "frequency_hz", "rate_hz"])

    def times(self, n_frames: int) -> np.ndarray:
        """The centre of each frame, in seconds."""
        return (np.arange(n_frames) + 0.5) * self.hop / SAMPLE_RATE

    def compute(self, blocks: Iterable[np.ndarray], mixes: Sequence[float]) -> np.ndarray:
        return _cascade(self).run(blocks, mixes)

    def scalogram(
        self, blocks: Iterable[np.ndarray], mixes: Sequence[float], *, step: int
    ) -> np.ndarray:
        """Return `(mixes, columns, bands)`: equation 5, smoothed and sampled every `step` samples.

        The arguments are those of `compute`. Column i is centred at (i + ½)·`step`.
        """
        if step not in 2 ** np.arange(6, 19):
            raise InputError(f"step is {step!r}, but must be a power of two from 64 to 262144.")
        return _first_layer(self, int(step)).run(blocks, mixes)


def log_scattering(coefficients: np.ndarray) -> np.ndarray:
    """Return the natural logarithm of coefficients plus a floor of 10⁻¹⁰ (equations 12 and 13)."""
    floored = np.asarray(coefficients) + LOG_FLOOR
    return np.log(floored, out=floored)


def _band_envelope(audio: Signal, wavelet: Wavelet, frequency: float, coarsest: int) -> Signal:
    """Return one row of the scalogram, sampled as slowly as its width and `coarsest` allow."""
    # Four samples a bandwidth, or two for the widest bands, which would take most of the time.
    width = frequency / wavelet.Q
    level = min(coarsest, _level(np.clip(SAMPLE_RATE / 4, 2.15 * width, 4.3 * width)))
    source = audio.at(min(level, _level(2.5 * frequency * (1 + 3 / wavelet.Q))))
    return source.envelope(wavelet, frequency / SAMPLE_RATE, level)


@lru_cache(maxsize=16)
def _cascade(scattering: Scattering) -> Network:
    psi1, psi2 = scattering.wavelets
    coarsest = int(log2(scattering.hop)) - 1
    audio, first, second = Signal(), [], []
    for frequency in scattering.frequencies:
        rates = scattering.rates(frequency)
        levels = [min(coarsest, _level(2 * rate * (1 + 2 / psi2.Q))) for rate in rates]
        x1 = _band_envelope(audio, psi1, frequency, min([coarsest, *levels]))
        first.append(x1.at(coarsest - 4))
        for rate, level in zip(rates, levels, strict=True):
            x2 = x1.at(level).envelope(psi2, rate / SAMPLE_RATE, min(coarsest, level + 1))
            second.append(x2)
    return Network(audio, first + second, scattering.T)


@lru_cache(maxsize=16)
def _first_layer(scattering: Scattering, step: int) -> Network:
    audio, psi1, coarsest = Signal(), scattering.wavelets[0], int(log2(step)) - 1
    bands = [_band_envelope(audio, psi1, band, coarsest) for band in scattering.frequencies]
    return Network(audio, bands, 4 * step)


def _level(hertz: float) -> int:
    """How often the sampling rate can be halved and still be at least `hertz`."""
    return max(0, floor(log2(SAMPLE_RATE / hertz) + 1e-9))


def _ladder(top: float, bottom: float, per_octave: int) -> np.ndarray:
    return top * 2 ** (-np.arange(floor(per_octave * log2(top / bottom)) + 1) / per_octave)


def _whole(value: object, low: int, high: int) -> bool:
    return isinstance(value, Integral) and low <= int(value) <= high
