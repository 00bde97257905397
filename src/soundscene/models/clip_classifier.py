"""What the classifiers that learn from frames and label whole clips have in common.

Their `X` is a sequence with one array a clip, as `extract` returns it: `(frames, d)`, or
`(mixes, frames, d)` with the centre mix in the middle. Training uses every mix that it is
given; a prediction uses the centre mix alone.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from soundscene.errors import InputError
from soundscene.memory import require_memory
from soundscene.parallel import map_jobs

Clips = Sequence[np.ndarray]
BATCH = 2**20  # values standardised and scored at a time


class ClipClassifier(ClassifierMixin, BaseEstimator):
    """Stacks and standardises training frames, and scores the frames of test clips."""

    max_frames: int | None
    seed: int
    n_jobs: int

    def _score_frames(self, frames: np.ndarray) -> np.ndarray:
        """Return `(frames, classes)` scores for standardised frames."""
        raise NotImplementedError

    def _training_frames(
        self, X: Clips, y: ArrayLike, *, standardise: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """Learn `classes_`, `mean_` and `scale_`; return the frames, by class, and their codes.

        The stacked frames are the only copy made.
        """
        clips, labels = checked_clips(X), np.asarray(y)
        if labels.shape != (len(clips),):
            raise InputError(
                f"There are {len(clips)} clips but {labels.size} labels. Give one label a clip."
            )
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("The training clips hold fewer than two classes. Add another class.")
        if self.max_frames is not None and self.max_frames < 1:
            raise InputError(f"max_frames is {self.max_frames}. Give at least 1, or None.")
        self.n_features_in_ = d = clips[0].shape[2]
        order = np.argsort(codes, kind="stable")
        sizes = [len(clips[i]) * min(clips[i].shape[1], self.max_frames or 2**62) for i in order]
        require_memory(4 * d * sum(sizes), "The training frames")
        frames = np.empty((sum(sizes), d), dtype=np.float32)
        for i, part in zip(order, np.split(frames, np.cumsum(sizes)[:-1]), strict=True):
            part.reshape(len(clips[i]), -1, d)[:] = self._capped(clips[i])

        blocks = np.array_split(frames, 1 + frames.size // 2**17)  # each fits the processor's cache
        self.mean_, self.scale_ = _moments(blocks)
        if not np.isfinite(self.scale_).all():
            require_finite(clips)
        if standardise:
            for block in blocks:
                self._standardise(block)
        else:
            self.mean_, self.scale_ = np.zeros_like(self.mean_), np.ones_like(self.scale_)
        return frames, np.repeat(codes[order], sizes)

    def _capped(self, clip: np.ndarray) -> np.ndarray:
        """Keep one frame, at random, from each of `max_frames` equal stretches of a long clip."""
        n = clip.shape[1]
        if self.max_frames is None or n <= self.max_frames:
            return clip
        edges = np.arange(self.max_frames + 1) * n // self.max_frames
        return clip[:, np.random.default_rng(self.seed).integers(edges[:-1], edges[1:])]

    def _standardise(self, frames: np.ndarray) -> np.ndarray:
        frames -= self.mean_
        frames /= self.scale_
        return frames

    def frame_scores(self, X: Clips) -> list[np.ndarray]:
        """Return, for each clip, the `(frames, classes)` scores of its centre mix."""
        check_is_fitted(self)
        centres = [clip[len(clip) // 2] for clip in checked_clips(X, self.n_features_in_)]
        require_finite(centres)

        def score(batch: Clips) -> list[np.ndarray]:
            frames = self._standardise(np.concatenate(batch, dtype=np.float32))
            ends = np.cumsum([len(clip) for clip in batch])
            return np.split(self._score_frames(frames), ends[:-1])

        batches = map_jobs(score, list(_batches(centres)), n_jobs=self.n_jobs)
        return [*batch for batch in batches]


def _moments(blocks: Clips) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and standard deviation of each column; 1 where a column is constant."""
    origin = blocks[0][0]  # measuring from one of the rows avoids cancellation
    total, squares = np.zeros((2, len(origin)))
    with np.errstate(invalid="ignore"):
        for block in blocks:
            centred = (block - origin).astype(np.float64)
            total += np.ones(len(block)) @ centred
            squares += np.einsum("ij,ij->j", centred, centred)
        n = sum(map(len, blocks))
        scale = np.sqrt(np.maximum(squares / n - (total / n) ** 2, 0)).astype(np.float32)
        return (origin + total / n).astype(np.float32), np.where(scale == 0, np.float32(1), scale)


def checked_clips(X: Clips, d: int | None = None) -> list[np.ndarray]:
    """Return each clip as `(mixes, frames, d)`."""
    clips = []
    for position, clip in enumerate(map(np.asarray, X)):
        if clip.ndim not in (2, 3) or not clip.size:
            raise InputError(
                f"Clip {position} has features of shape {clip.shape}. Give each clip a "
                "(frames, d) or (mixes, frames, d) array with at least one frame."
            )
        d = d or clip.shape[-1]
        if clip.shape[-1] != d:
            raise InputError(
                f"Clip {position} has {clip.shape[-1]} features a frame, where {d} are expected. "
                "Extract all clips with the same settings."
            )
        clips.append(clip if clip.ndim == 3 else clip[None])
    return clips


def require_finite(clips: Clips) -> None:
    """Raise `InputError`, naming the first clip that holds NaN or infinity."""
    for position, clip in enumerate(clips):
        if not np.isfinite(clip).all():
            raise InputError(
                f"The features of clip {position} hold NaN or infinity. "
                "If they are logarithms, add a floor before taking them."
            )


def _batches(clips: Clips) -> Iterator[Clips]:
    start = size = 0
    for end, clip in enumerate(clips, 1):
        size += clip.size
        if size >= BATCH or end == len(clips):
            yield clips[start:end]
            start, size = end, 0
