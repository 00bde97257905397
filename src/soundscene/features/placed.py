"""A feature of a sound as heard from a simulated direction."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy from scipy.signal import oaconvolve

from soundscene.audio import mix
from soundscene.features.base import Feature
from soundscene.features.extraction import Transform, extract
from soundscene.spatial import place

LEAD, TAPS = 32, 256  # samples of the head's impulse response: before the impulse, and in all


@dataclass(frozen=True)
class Placed(Feature):
    """`feature`, after the audio is mixed to mono and placed at `azimuth` degrees."""

    feature: Feature
    azimuth: float

    @property
    def hop(self) -> int:
        return self.feature.hop

    @property
    def span(self) -> tuple[int, int]:
        return self.feature.span

    def compute(self, blocks: Iterable[np.ndarray], mixes: Sequence[float]) -> np.ndarray:
        # A source that keeps still is a fixed filter, which is much faster than `place` itself.
        response = place(np.eye(1, TAPS, LEAD, dtype=np.float32)[0], self.azimuth)
        signal = np.concatenate([mix(block) for block in blocks])
        ears = oaconvolve(signal[None], response, axes=1)[:, LEAD : LEAD + len(signal)]
        return self.feature.compute([np.ascontiguousarray(ears)], mixes)


def extract_placed(
    clips: pd.DataFrame,
    feature: Feature,
    azimuths: np.ndarray,
    *,
    mixes: Sequence[float] | None = None,
    then: Transform | None = None,
    n_jobs: int = -1,
) -> list[np.ndarray]:
    """Like `extract`, with each clip heard by two ears from its own entry of `azimuths`."""
    arrays: dict[int, np.ndarray] = {}
    for azimuth in np.unique(azimuths):
        chosen = np.flatnonzero(azimuths == azimuth)
        binaural, placed = clips.iloc[chosen].assign(n_channels=2), Placed(feature, float(azimuth))
        found = extract(binaural, placed, mixes=mixes, then=then, n_jobs=n_jobs)
        arrays.update(zip(chosen, found, strict=True))
    return [arrays[position] for position in range(len(clips))]
