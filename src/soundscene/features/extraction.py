"""Extract a feature from every clip of a dataset."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from soundscene.audio import clip_key, load_clip, mix, stream_clip
from soundscene.errors import InputError
from soundscene.features.base import Feature
from soundscene.features.cache import cached
from soundscene.features.silence import SilenceTracker
from soundscene.memory import require_memory
from soundscene.parallel import map_jobs

Clip = Mapping[str, Any]
Transform = Callable[[np.ndarray], np.ndarray]


def extract(
    clips: pd.DataFrame,
    feature: Transform,
    *,
    mixes: Sequence[float] | None = None,
    max_frames: int | None = None,
    then: Transform | None = None,
    keep_silence: bool = False,
    seed: int = 0,
    n_jobs: int = -1,
) -> list[np.ndarray]:
    """Return one array of features for each clip.

    Args:
        clips: A dataset's `.clips`, or some of its rows.
        feature: One of the package's features, which are streamed and cached and lose their frames
            of digital silence; or any function of a mono signal at 44.1 kHz, which is run afresh.
        mixes: Values of α at which to mix the two ears. Arrays are then `(mixes, frames, d)`, with
            one mix for a mono clip. By default they are `(frames, d)`, from the centre mix.
        max_frames: Keep at most this many frames of a clip: a seeded sample, in time order.
        then: A function applied to each clip's array as soon as it is ready, such as a logarithm
            or a mean. Only its result is held in memory.
        keep_silence: Keep silent frames, as rows of NaN, so that a row's index gives its time.
        seed: Seeds `max_frames`.
        n_jobs: Cores to use; -1 is all. Functions run in threads.

    Example:
        >>> clips = soundscene.load_dataset("synthetic").clips.head(2)
        >>> means = extract(clips, soundscene.mfcc, then=lambda frames: frames.mean(axis=0))
        >>> np.stack(means).shape
        (2, 20)
    """
    rows = clips.to_dict("records")
    if not rows:
        return []
    job = partial(_extract_clip, feature, mixes, max_frames, then, keep_silence, seed)
    # A clip of median length goes first, and tells whether the rest will fit.
    typical = int(np.argsort(clips.seconds.to_numpy(), kind="stable")[len(rows) // 2])
    [sample] = map_jobs(job, [rows.pop(typical)], n_jobs=1)
    require_memory(np.asarray(sample).nbytes * len(rows), f"the features of {len(clips)} clips")
    name = getattr(feature, "__name__", type(feature).__name__)
    arrays = map_jobs(job, rows, n_jobs=n_jobs, description=name, cluster=True)
    arrays.insert(typical, sample)
    return arrays


def _extract_clip(
    feature: Transform,
    mixes: Sequence[float] | None,
    max_frames: int | None,
    then: Transform | None,
    keep_silence: bool,
    seed: int,
    clip: Clip,
) -> np.ndarray:
    alphas = tuple(map(float, mixes)) if mixes is not None and clip["n_channels"] > 1 else (0.0,)
    if isinstance(feature, Feature):
        frames = _sounding_frames(clip, feature, alphas, keep_silence)
    else:
        frames = _apply_function(clip, feature, alphas)
    if max_frames is not None and frames.ndim == 3 and frames.shape[1] > max_frames:
        rng = np.random.default_rng([seed, zlib.crc32(clip_key(clip).encode())])
        frames = frames[:, np.sort(rng.choice(frames.shape[1], max_frames, replace=False))]
    if mixes is None:
        frames = frames[0]
    return then(frames) if then else frames


def _sounding_frames(
    clip: Clip, feature: Feature, alphas: tuple[float, ...], keep_silence: bool
) -> np.ndarray:
    def compute() -> tuple[np.ndarray, np.ndarray]:
        tracker = SilenceTracker(alphas)
        frames = feature.compute(tracker.watch(stream_clip(clip)), alphas)
        return frames, tracker.silent(frames.shape[1], feature.hop, feature.span)

    # The cache knows the version of our code only, so a user's subclass stays out of it.
    ours = type(feature).__module__.startswith(f"{__package__}.")
    frames, silent = (
        cached(f"{clip_key(clip)} {feature!r} {alphas}", compute) if ours else compute()
    )
    if not frames.shape[1]:
        raise InputError(
            f"{clip['file']} is too short for one frame of {type(feature).__name__}. "
            "Remove it, or use longer clips."
        )
    centre = int(np.argmin(np.abs(alphas)))
    if silent[centre].all():
        raise InputError(
            f"{clip['file']} has no frame with any sound once its channels are mixed. "
            "Remove it, or choose one channel with `channels`."
        )
    if not silent.any():
        return frames
    # Where one ear alone is dead, its mix takes the centre's frame, so that no silence trains.
    frames = np.where(silent[..., None], frames[centre], frames)
    if keep_silence:
        frames[:, silent[centre]] = np.nan
        return frames
    return frames[:, ~silent[centre]]


def _apply_function(clip: Clip, function: Transform, alphas: tuple[float, ...]) -> np.ndarray:
    audio = load_clip(clip)
    arrays = np.stack([np.asarray(function(mix(audio, alpha))) for alpha in alphas])
    if arrays.dtype.kind not in "biuf" or not np.isfinite(arrays).all():
        raise InputError(
            f"The feature function did not return finite numbers for {clip['file']}. "
            "If it takes a logarithm, add a small floor."
        )
    return arrays
