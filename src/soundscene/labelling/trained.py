"""What training leaves: all that is needed to label a recording."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from soundscene.audio import SAMPLE_RATE
from soundscene.datasets.checks import some
from soundscene.errors import InputError
from soundscene.features.scattering import Scattering
from soundscene.models.views import Summaries

# The share of a recording's band in which a wavelet must be centred, for its upper slope to fit.
USABLE_BAND = 0.75
CLIP_COLUMNS = ["file", "start", "end", "label"]


@dataclass(frozen=True)
class Trained:
    """A fitted classifier, with the way its audio was analysed and the clips it learned from."""

    method: str
    classifier: Any
    scattering: Scattering
    columns: np.ndarray  # which of the transform's paths the classifier and summaries use
    sample_rate: int  # the rate that bounded the training audio's band
    window: int  # frames
    clips: pd.DataFrame  # CLIP_COLUMNS
    summaries: Summaries

    @property
    def paths(self) -> pd.DataFrame:
        return self.scattering.paths[self.columns]

    def for_recordings(self, clips: pd.DataFrame) -> Self:
        """Return a model for clips of one sampling rate, deaf to the bands that they lack."""
        rate = int(clips.sample_rate.iloc[0])
        top = int(USABLE_BAND * rate / 2)
        keep = (self.scattering.paths.frequency_hz <= top).to_numpy()
        if rate >= self.sample_rate or keep.all():
            return self
        if self.method != "recommended" or not keep.any():
            remedy = (
                f"Train again with `fmax` set to {top}, or with the method 'recommended', which "
                "adapts to each recording's band."
                if keep.any()
                else "Record at a higher rate, or train again with a lower `fmin`."
            )
            raise InputError(
                f"The sampling rate of {some(clips.file)} is {rate} Hz, too low for a model that "
                f"listens up to {self.paths.frequency_hz.max():.0f} Hz. {remedy}"
            )
        classifier, summaries = self.classifier.narrowed(keep), self.summaries.narrowed(keep)
        return replace(self, classifier=classifier, summaries=summaries, columns=keep)

    def band_limited(self, clips: pd.DataFrame) -> pd.DataFrame:
        """Pass clips of a higher rate through the training audio's, to lose what it lost."""
        higher = (clips.sample_rate > self.sample_rate) & (self.sample_rate < SAMPLE_RATE)
        return clips.assign(shared_rate=np.where(higher, self.sample_rate, 0))
