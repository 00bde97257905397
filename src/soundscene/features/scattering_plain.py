"""Scattering straight from the equations, at the full sampling rate and in double precision.

It is hundreds of times slower than `Scattering.transform`, which the tests check against it.
"""

import numpy as np
from scipy.fft import fft, fftfreq, ifft, next_fast_len

from soundscene.audio import SAMPLE_RATE
from soundscene.features.scattering import Scattering
from soundscene.features.wavelets import lowpass


def plain_scattering(signal: np.ndarray, scattering: Scattering) -> np.ndarray:
    """Return `(frames, paths)` for a mono signal, with the settings and paths of `scattering`."""
    psi1, psi2 = scattering.wavelets
    T, hop = scattering.T, scattering.hop
    # Zeros on both sides keep the slowest wavelet from wrapping round the Fourier transform.
    x = np.pad(np.asarray(signal, dtype=float), (2 * T, 6 * T))
    x = np.pad(x, (0, next_fast_len(len(x)) - len(x)))
    hertz = fftfreq(len(x), 1 / SAMPLE_RATE)
    phi = lowpass(np.arange(-T, T), T)
    centres = 2 * T + hop // 2 + hop * np.arange(len(signal) // hop)
    fastest = scattering.rates(scattering.frequencies[0])
    bank2 = {rate: psi2.spectrum(hertz / rate) for rate in fastest}

    def average(envelope: np.ndarray) -> list[float]:
        return [envelope[centre - T : centre + T] @ phi for centre in centres]

    S1, S2, x_hat = [], [], fft(x)
    for frequency in scattering.frequencies:
        x1 = np.abs(ifft(x_hat * psi1.spectrum(hertz / frequency)))  # equation 5
        S1.append(average(x1))  # equation 6
        x1_hat = fft(x1)
        for rate in scattering.rates(frequency):
            x2 = np.abs(ifft(x1_hat * bank2[rate]))  # equation 7
            S2.append(average(x2))  # equation 8
    return np.array(S1 + S2).T  # equation 11
