"""Quick checks of what the second paper says about its transform, on generated sound."""

import numpy as np
import soxr

from soundscene.audio import SAMPLE_RATE, mix
from soundscene.datasets.synthetic import render_scene
from soundscene.features.scattering import Scattering
from soundscene.spatial import place

SMALL = 10  # percent: a change or a share under this counts as small


def wavelets() -> tuple[str, str]:
    """Both wavelets of Figure 2 should be all but analytic."""
    omega = np.linspace(-20, 20, 40_001)
    energies = [abs(wavelet.spectrum(omega)) ** 2 for wavelet in Scattering().wavelets]
    leak = 100 * max(energy[omega < 0].sum() / energy.sum() for energy in energies)
    measured = f"redrawn with the corrected equation; {leak:.3f} % of the energy at ω < 0, at most"
    return measured, "reproduced" if leak < 1 else "not reproduced"


def frame_count() -> tuple[str, str]:
    """The paper's 160 frames need its authors' crop."""
    whole, cropped = (len(Scattering()(np.zeros(n))) for n in (30 * SAMPLE_RATE, 5 * 2**18))
    measured = f"{cropped} after the crop in the authors' code, and {whole} without it"
    return measured, "reproduced" if cropped == 160 else "not reproduced"


def shift() -> tuple[str, str]:
    """Compare a scene's coefficients with those of the same scene 10 ms later."""
    scene = _scene()
    change = _change(Scattering()(scene[441:]), Scattering()(scene[:-441]))
    return f"a shift of 10 ms changes a café scene's coefficients by {change:.1f} %", _small(change)


def warp() -> tuple[str, str]:
    """Compare a scene's mean coefficients with those of the same scene played 1 % faster."""
    scene = np.pad(_scene(), SAMPLE_RATE)
    faster = soxr.resample(scene, 1.01 * SAMPLE_RATE, SAMPLE_RATE)
    change = _change(*(Scattering()(signal).mean(axis=0) for signal in (faster, scene)))
    return f"playing it 1 % faster changes their mean by {change:.1f} %", _small(change)


def fast_rates() -> tuple[str, str]:
    """Measure the energy in the modulation rates that the default transform drops."""
    wide = Scattering(rate_limit=32)
    energy, paths = (wide(_scene()) ** 2).sum(axis=0), wide.paths
    dropped = paths.rate_hz >= paths.frequency_hz / wide.Q[0]
    share = 100 * energy[dropped].sum() / energy[paths.order == 2].sum()
    return f"rates above a band's width hold {share:.1f} % of its second-order energy", _small(
        share
    )


def centre_mix() -> tuple[str, str]:
    """Compare, band by band, the centre mix of a noise at one side and of the same noise ahead."""
    noise = np.random.default_rng(0).standard_normal(SAMPLE_RATE)
    bank = Scattering(order=1, fmin=100)
    side, ahead = (bank(mix(place(noise, azimuth))).mean(axis=0) for azimuth in (90, 0))
    low, high = np.percentile(20 * np.log10(side / ahead), [0, 100])
    measured = f"a source moved to one side changes by {low:+z.0f} to {high:+z.0f} dB, by band"
    return measured, "supported" if high < 0 else "partly" if low < 0 else "contradicted"


def _scene() -> np.ndarray:
    return mix(render_scene("cafe", 0, 0, seconds=4))


def _change(moved: np.ndarray, original: np.ndarray) -> float:
    return float(100 * np.linalg.norm(moved - original) / np.linalg.norm(original))


def _small(percent: float) -> str:
    return "supported" if percent < SMALL else "contradicted"
