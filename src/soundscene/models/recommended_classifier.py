"""The recommended classifier: windows of a clip, seen in three views, share out their votes."""

from copy import copy
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from soundscene.datasets.folds import make_folds
from soundscene.errors import InputError
from soundscene.features.scattering import Scattering
from soundscene.models.clip_classifier import Clips, checked_clips, require_finite
from soundscene.models.kernel_ridge import (
    Metric,
    class_scores,
    solve,
    training_kernel,
    view_kernels,
)
from soundscene.models.views import (
    Summaries,
    clip_statistics,
    evenly,
    three_views,
    within_covariance,
)

# Weights of texture, events and fluctuation. The first serves when none can be tested.
CANDIDATES = np.array([(2, 1, 1), (8, 1, 1), (1, 1, 1), (1, 2, 2)]) / [[4], [10], [3], [5]]
SHARPNESSES = np.geomspace(1, 20, 27)
DEFAULT_SHARPNESS = 8.0
SHORTEST_WINDOW, LONGEST_WINDOW = 16, 54  # frames: 3 s and 10 s at the paper's hop
TRAINING_WINDOWS = 4000  # long clips give fewer windows past this total, but at least one each
TUNING_WINDOWS = 2000  # about the most that inner cross-validation works on


class RecommendedClassifier(ClassifierMixin, BaseEstimator):
    """The recommended method as a scikit-learn classifier of log-scattering.

    `X` holds one `(frames, paths)` array a clip. Clips are cut into windows as long as the median
    training clip, from 3 to 10 s. Each window divides one vote among the classes.

    Args:
        scattering: The transform that gave `X`; by default, `Scattering()`.
        seed: Seeds the inner folds.

    Attributes:
        weights_: The weights of texture, events and fluctuation, chosen on inner folds.
        sharpness_: The factor that turns scores into shares of a vote, chosen with them.
        window_: The length of a window, in frames.

    Example:
        >>> clips = soundscene.load_dataset("synthetic").clips.groupby("label").head(3)
        >>> X = soundscene.extract(clips, Scattering(), then=soundscene.log_scattering)
        >>> model = RecommendedClassifier().fit(X, clips.label, groups=clips.recording)
        >>> model.score(X, clips.label)
        1.0
    """

    def __init__(self, scattering: Scattering | None = None, *, seed: int = 0) -> None:
        self.scattering = scattering
        self.seed = seed

    def fit(self, X: Clips, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from clips and their labels. Inner folds keep each of `groups` on one side."""
        self.paths_ = (self.scattering or Scattering()).paths
        clips, labels = self._centre_mixes(X), np.asarray(y)
        groups = np.arange(len(clips)) if groups is None else np.asarray(groups)
        if not labels.shape == groups.shape == (len(clips),):
            raise InputError(f"There are {len(clips)} clips. Give one label and one group a clip.")
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("The training clips hold fewer than two classes. Add another class.")
        self.window_ = window_length(clips)
        windows, owners = self._windows(clips, most=max(TRAINING_WINDOWS // len(clips), 1))
        self.summaries_, self.codes_ = Summaries.of(windows), codes[owners]
        self.weights_, self.sharpness_ = self._tune(windows, pd.factorize(groups)[0][owners])
        return self._solve()

    def predict_proba(self, X: Clips) -> np.ndarray:
        """Return `(clips, classes)`: each class's share of the clip's votes."""
        check_is_fitted(self)
        windows, owners = self._windows(self._centre_mixes(X))
        points = self.metric_(three_views(clip_statistics(windows), self.paths_))
        scores = class_scores(points, self.anchors_, self.weights_, self.coefficients_)
        votes = softmax(self.sharpness_ * scores, axis=1)
        return pd.DataFrame(votes).groupby(owners).mean().to_numpy()

    def predict(self, X: Clips) -> np.ndarray:
        """Return the class with the largest share of each clip's votes."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def narrowed(self, keep: np.ndarray) -> Self:
        """Return a copy trained again on the paths where `keep` is true, with the same weights."""
        other = copy(self)
        other.paths_, other.summaries_ = self.paths_[keep], self.summaries_.narrowed(keep)
        return other._solve()

    def _solve(self) -> Self:
        views = three_views(self.summaries_.statistics, self.paths_)
        self.metric_ = Metric.learn(views, self.codes_, self.summaries_.covariance)
        self.anchors_ = self.metric_(views)
        self.coefficients_ = solve(training_kernel(self.anchors_, self.weights_), self.codes_)
        return self

    def _tune(self, windows: Clips, groups: np.ndarray) -> tuple[np.ndarray, float]:
        """Choose the weights and sharpness with the least cross-entropy on grouped inner folds."""
        # A class from a single group cannot be tested, and takes no part.
        members = [np.flatnonzero(self.codes_ == code) for code in range(len(self.classes_))]
        quota = max(TUNING_WINDOWS // len(members), 4)
        members = [rows[evenly(len(rows), quota)] for rows in members]
        members = [rows for rows in members if len(set(groups[rows])) > 1]
        if len(members) < 2:
            return CANDIDATES[0], DEFAULT_SHARPNESS
        rows = np.concatenate(members)
        sizes = np.array([len(member) for member in members])
        codes = np.repeat(np.arange(len(members)), sizes)
        try:
            folds = make_folds(codes, groups[rows], seed=self.seed)
        except InputError:  # groups span classes in a way that no folds can respect
            return CANDIDATES[0], DEFAULT_SHARPNESS

        views = three_views(self.summaries_.statistics[rows], self.paths_)
        scores = np.empty((len(CANDIDATES), len(rows), len(members)))
        for fold in np.unique(folds):
            train, test = folds != fold, folds == fold
            within_clip = within_covariance([windows[row] for row in rows[train]], most=2**12)
            points = Metric.learn(views[:, train], codes[train], within_clip)(views)
            kernels = view_kernels(points, points[:, train])
            for candidate, weights in zip(scores, CANDIDATES, strict=True):
                kernel = np.tensordot(weights, kernels, 1)
                candidate[test] = kernel[test] @ solve(kernel[train], codes[train])
        truth = np.s_[:, np.arange(len(rows)), codes]
        fits = [log_softmax(s * scores, axis=2)[truth] @ (1 / sizes[codes]) for s in SHARPNESSES]
        sharpness, weights = np.unravel_index(np.argmax(fits), np.shape(fits))
        return CANDIDATES[weights], float(SHARPNESSES[sharpness])

    def _centre_mixes(self, X: Clips) -> list[np.ndarray]:
        clips = [clip[len(clip) // 2] for clip in checked_clips(X, len(self.paths_))]
        if not clips:
            raise InputError("There are no clips. Give a list with one array of frames a clip.")
        require_finite(clips)
        return clips

    def _windows(self, clips: Clips, most: int = 2**31) -> tuple[list[np.ndarray], np.ndarray]:
        """Cut each clip into equal windows; return `most` of them, and the clip each is from."""
        windows, owners = [], []
        for owner, frames in enumerate(clips):
            count = max(round(len(frames) / self.window_), 1)
            for part in evenly(count, most):
                windows.append(
                    frames[part * len(frames) // count : (part + 1) * len(frames) // count]
                )
                owners.append(owner)
        return windows, np.array(owners)


def window_length(clips: Clips) -> int:
    """The frames in a window: those of the median clip, within limits."""
    return int(
        np.clip(np.median([clip.shape[-2] for clip in clips]), SHORTEST_WINDOW, LONGEST_WINDOW)
    )
