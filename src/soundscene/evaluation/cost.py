"""What a method costs, in processor time."""

import time
from collections.abc import Callable, Sequence

import pandas as pd

from soundscene.audio import stream_clip
from soundscene.features.base import Feature
from soundscene.models.views import evenly

TIMED_CLIPS = 12
TIMED_SECONDS = 30.0  # the most that is taken of each


def timed[Result](work: Callable[[], Result]) -> tuple[Result, float]:
    """Return `work()` and the processor seconds that it took, summed over threads."""
    started = time.process_time()
    return work(), time.process_time() - started


def feature_cost(clips: pd.DataFrame, feature: Feature, mixes: Sequence[float] = (0.0,)) -> float:
    """Return processor seconds an hour of audio to decode and analyse a few clips, uncached."""
    sample = clips.iloc[evenly(len(clips), TIMED_CLIPS)]
    sample = sample.assign(end=sample.end.clip(upper=sample.start + TIMED_SECONDS))

    def analyse(some: pd.DataFrame) -> None:
        for clip in some.to_dict("records"):
            feature.compute(stream_clip(clip), mixes if clip["n_channels"] > 1 else (0.0,))

    analyse(sample.head(1))  # compiling is not counted
    return timed(lambda: analyse(sample))[1] * 3600 / (sample.end - sample.start).sum()
