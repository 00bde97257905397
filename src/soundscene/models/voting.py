"""Label a clip by letting its frames vote.

The tie rule: among the classes with most votes, the one with the highest summed score wins.
Neither the order nor the names of the classes give an advantage.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from soundscene.errors import InputError
from soundscene.models.clip_classifier import ClipClassifier, Clips

RULES = ("majority", "sum")


def vote_shares(scores: np.ndarray) -> np.ndarray:
    """Return each class's share of the votes, from one clip's `(frames, classes)` scores."""
    return np.bincount(scores.argmax(axis=1), minlength=scores.shape[1]) / len(scores)


def majority_vote(scores: np.ndarray) -> int:
    """Return the column that wins the vote of `(frames, classes)` scores.

    >>> majority_vote(np.array([[0.1, 0.0], [0.0, 0.9]]))  # one vote each: 0.9 beats 0.1
    1
    """
    shares = vote_shares(scores)
    return int(np.where(shares == shares.max(), scores.sum(axis=0), -np.inf).argmax())


class FrameVoter(ClipClassifier):
    """Train a classifier on standardised frames, and label each clip by their vote.

    `X` holds one array a clip: `(frames, d)`, or `(mixes, frames, d)`. Every mix trains, and
    the centre mix, the middle one, votes.

    Args:
        estimator: A scikit-learn classifier with `decision_function` or `predict_proba`.
        standardise: Whether to give each feature zero mean and unit variance over the
            training frames.
        rule: `"majority"` counts votes; `"sum"` adds up the frames' scores.
        max_frames: The most frames that one mix of one clip gives to training. All frames vote.
        seed: Chooses those frames.
        n_jobs: Cores used to score clips.

    Attributes:
        estimator_: The fitted classifier, whose classes are positions in `classes_`.
        mean_: The training frames' mean.
        scale_: Their standard deviation.
    """

    def __init__(
        self,
        estimator: Any,
        *,
        standardise: bool = True,
        rule: str = "majority",
        max_frames: int | None = None,
        seed: int = 0,
        n_jobs: int = 1,
    ) -> None:
        self.estimator = estimator
        self.standardise = standardise
        self.rule = rule
        self.max_frames = max_frames
        self.seed = seed
        self.n_jobs = n_jobs

    def fit(self, X: Clips, y: ArrayLike) -> Self:
        """Learn from clips and one label a clip."""
        if self.rule not in RULES:
            raise InputError(f"rule is {self.rule!r}. Choose 'majority' or 'sum'.")
        frames, codes = self._training_frames(X, y, standardise=self.standardise)
        self.estimator_ = clone(self.estimator).fit(frames, codes)
        return self

    def _score_frames(self, frames: np.ndarray) -> np.ndarray:
        if not hasattr(self.estimator_, "decision_function"):
            return self.estimator_.predict_proba(frames)
        scores = self.estimator_.decision_function(frames)
        return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores

    def predict_proba(self, X: Clips) -> np.ndarray:
        """Return `(clips, classes)` shares of the vote, which are not calibrated probabilities."""
        return np.array([vote_shares(scores) for scores in self.frame_scores(X)])

    def predict(self, X: Clips) -> np.ndarray:
        """Return one label a clip."""
        winners = [
            majority_vote(scores) if self.rule == "majority" else scores.sum(axis=0).argmax()
            for scores in self.frame_scores(X)
        ]
        return self.classes_[np.array(winners, dtype=int)]
