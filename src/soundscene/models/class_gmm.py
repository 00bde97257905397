"""The DCASE 2016 baseline's classifier: one Gaussian mixture a class."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from soundscene.models.clip_classifier import ClipClassifier, Clips
from soundscene.models.gmm import Mixture, fit_gmm
from soundscene.parallel import map_jobs

EARLY = [(8, 0.75), (2, 0.175)]  # the stride through the frames, and its share of the steps
FRAMES_A_COMPONENT = 100  # thinning leaves at least this many


class ClassGMM(ClipClassifier):
    """Model each class's standardised frames, and pick the greatest summed log-likelihood.

    `X` holds one `(frames, d)` array a clip. The sizes are those of the DCASE 2016 baseline.

    Args:
        n_components: Diagonal Gaussians in each mixture.
        n_iter: The most steps of expectation-maximisation.
        variance_floor: The least variance of a component, in standardised units.
        thin_early: Neighbouring frames are much alike, so by default 30 of the 40 steps see every
            eighth frame, 7 see every second, and the last 3 see all. This is over three times as
            fast. With `False` every step sees every frame, as in the challenge's own code.
        max_frames: The most frames that one clip gives to training. All frames are scored.
        seed: Chooses those frames and the mixtures' starting points.
        n_jobs: Cores that share the classes. The result does not depend on it.
    """

    def __init__(
        self,
        n_components: int = 16,
        *,
        n_iter: int = 40,
        variance_floor: float = 1e-3,
        thin_early: bool = True,
        max_frames: int | None = None,
        seed: int = 0,
        n_jobs: int = 1,
    ) -> None:
        self.n_components = n_components
        self.n_iter = n_iter
        self.variance_floor = variance_floor
        self.thin_early = thin_early
        self.max_frames = max_frames
        self.seed = seed
        self.n_jobs = n_jobs

    def fit(self, X: Clips, y: ArrayLike) -> Self:
        """Learn from clips and one label a clip."""
        frames, codes = self._training_frames(X, y)

        bags = np.split(frames, np.flatnonzero(np.diff(codes)) + 1)
        self.mixtures_ = map_jobs(self._fit_class, bags, n_jobs=self.n_jobs)
        return self

    def _fit_class(self, frames: np.ndarray) -> Mixture:
        widest = max(1, len(frames) // (FRAMES_A_COMPONENT * max(1, self.n_components)))
        thin = self.thin_early and widest > 1
        early = [(min(k, widest), int(share * self.n_iter)) for k, share in EARLY if thin]
        mixture = None
        for stride, n_iter in [*early, (1, self.n_iter - sum(steps for _, steps in early))]:
            mixture = fit_gmm(
                frames[::stride],
                self.n_components,
                n_iter=n_iter,
                variance_floor=self.variance_floor,
                seed=self.seed,
                start=mixture,
            )
        assert mixture is not None
        return mixture

    def _score_frames(self, frames: np.ndarray) -> np.ndarray:
        return np.column_stack([mixture.log_density(frames) for mixture in self.mixtures_])

    def predict(self, X: Clips) -> np.ndarray:
        """Return one label a clip."""
        winners = [scores.sum(axis=0).argmax() for scores in self.frame_scores(X)]
        return self.classes_[winners]
