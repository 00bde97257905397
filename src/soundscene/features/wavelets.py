"""Mother wavelets, the low-pass filter, and the taps that stand in for them on a sampled signal.

A mother wavelet is centred on the dimensionless frequency ω = 1, has zero mean and a peak gain of
1, and is aligned so that its envelope peaks at t = 0. Dilated by λ, its spectrum is ψ̂(ω / λ).
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
lazy from scipy.linalg import solve_toeplitz

LOWPASS_WIDTH = 0.2  # the standard deviation of φ, as a fraction of T
TAIL = 4e-3  # taps span the times at which a wavelet's envelope exceeds this share of its peak


@dataclass(frozen=True)
class Wavelet(ABC):
    """A mother wavelet for a bank of `Q` filters an octave."""

    Q: float

    @abstractmethod
    def _spectrum(self, omega: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _waveform(self, t: np.ndarray) -> np.ndarray: ...

    def spectrum(self, omega: np.ndarray) -> np.ndarray:
        """Return ψ̂(ω)."""
        return self._spectrum(np.asarray(omega, dtype=float)) / self._gain

    def waveform(self, t: np.ndarray) -> np.ndarray:
        """Return ψ(t), with t in radians of the carrier: one cycle lasts 2π."""
        return self._waveform(np.asarray(t, dtype=float)) / self._gain

    def support(self, share: float) -> tuple[float, float]:
        """Return the times between which the envelope exceeds this share of its peak."""
        t = self.Q * np.linspace(-60, 60, 2401)
        envelope = np.abs(self.waveform(t))
        inside = t[envelope > share * envelope.max()]
        return inside[0], inside[-1]

    @cached_property
    def _gain(self) -> float:
        return np.abs(self._spectrum(1 + np.linspace(0, 0.25, 1001) / self.Q)).max()


class Gammatone(Wavelet):
    """The derivative of t³·exp((−b + i)t) for t ≥ 0: a sharp attack and a slow decay.

    Example:
        >>> round(Gammatone(4).b, 4)
        0.1818
    """

    @cached_property
    def b(self) -> float:
        """The rate of decay, by the rule in Lostanlen and Andén's code."""
        r = 10 ** (-3 / 80)
        c = 1 - r**2
        a = (1 - 2 ** (-1 / self.Q)) / (4 * c)
        return 4 * r * c**0.5 * (((1 + a**2) ** 0.5 - 1) / 2) ** 0.5

    @cached_property
    def lag(self) -> float:
        """The time from the onset to the peak of the envelope."""
        t = np.linspace(2, 3, 1001) / self.b
        return t[np.abs(self._causal(t)).argmax()]

    def _causal(self, t: np.ndarray) -> np.ndarray:
        pole = 1j - self.b
        return (3 * t**2 + pole * t**3) * np.exp(pole * t)

    def _waveform(self, t: np.ndarray) -> np.ndarray:
        return self._causal(np.maximum(t + self.lag, 0))

    def _spectrum(self, omega: np.ndarray) -> np.ndarray:
        return 6j * omega / (self.b + 1j * (omega - 1)) ** 4 * np.exp(1j * omega * self.lag)


class Morlet(Wavelet):
    """A Gaussian times a complex sinusoid, less the Gaussian that makes its mean zero."""

    @cached_property
    def sigma(self) -> float:
        """The width in frequency at which neighbours in the bank cross at half power."""
        ratio = 2 ** (-1 / self.Q)
        return float((1 - ratio) / (1 + ratio) / np.sqrt(np.log(2)))

    def _bell(self, omega: np.ndarray | float) -> np.ndarray:
        return np.exp(-0.5 * (omega / self.sigma) ** 2)

    def _waveform(self, t: np.ndarray) -> np.ndarray:
        envelope = self.sigma / np.sqrt(2 * np.pi) * np.exp(-0.5 * (self.sigma * t) ** 2)
        return envelope * (np.exp(1j * t) - self._bell(1))

    def _spectrum(self, omega: np.ndarray) -> np.ndarray:
        return self._bell(omega - 1) - self._bell(1) * self._bell(omega)


WAVELETS: dict[str, type[Gammatone | Morlet]] = {"gammatone": Gammatone, "morlet": Morlet}


def lowpass(t: np.ndarray, T: float) -> np.ndarray:
    """Return φ(t), a Gaussian of unit area, with `t` and `T` in the same unit."""
    sigma = LOWPASS_WIDTH * T
    return np.exp(-0.5 * (t / sigma) ** 2) / (sigma * np.sqrt(2 * np.pi))


class Taps(NamedTuple):
    """A finite filter: y[n] = Σ weights[k] · x[n − lags[k]]."""

    lags: np.ndarray
    weights: np.ndarray


@cache
def wavelet_taps(wavelet: Wavelet, frequency: float) -> Taps:
    """Return short taps with the spectrum of `wavelet` at `frequency`, in cycles a sample.

    Cutting off the waveform would let loud low sounds leak into quiet high bands. Instead the
    spectrum is fitted by least squares, most closely where it is small and towards zero frequency.
    """
    first, last = np.array(wavelet.support(TAIL)) / (2 * np.pi * frequency)
    lags = np.arange(int(first) - 2, int(last) + 3)
    grid = np.fft.fftfreq(1 << (8 * len(lags)).bit_length())
    target = wavelet.spectrum(grid / frequency)
    weight = 1 / (np.abs(target) + 1e-2) * (1 + 0.3 / (np.abs(grid / frequency) + 0.03) ** 2)
    weight *= np.clip(5 * np.cos(np.pi * grid), 0.03, 1) ** 4  # the spectrum jumps at Nyquist
    weight[0] *= 1e5
    gram = np.fft.ifft(weight)[: len(lags)]
    return Taps(lags, solve_toeplitz(gram, np.fft.ifft(weight * target)[lags]))


@cache
def halfband_taps(reach: int, beta: float) -> Taps:
    """Return a Kaiser-windowed sinc that keeps the lower half of the band, less its zero taps."""
    lags = np.arange(-reach, reach + 1)
    odd = lags % 2 == 1
    weights = (np.sinc(lags / 2) * np.kaiser(len(lags) + 2, beta)[1:-1])[odd]
    return Taps(np.append(lags[odd], 0), np.append(weights / weights.sum(), 1) / 2)
