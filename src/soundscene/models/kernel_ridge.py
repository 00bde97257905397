"""Kernel ridge regression from the three views of a window to its class."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.linalg

from soundscene.memory import require_memory
from soundscene.models.views import spread, unit, whitener

RIDGE = 0.03
TEXTURE_SHRINKAGE, OTHER_SHRINKAGE = 0.5, 0.7
ROWS = 512  # of a kernel matrix computed at a time


@dataclass(frozen=True)
class Metric:
    """For each view, a centre and a matrix that plays down what varies within a class."""

    centres: np.ndarray  # (3, 1, paths)
    matrices: np.ndarray  # (3, paths, paths)

    @classmethod
    def learn(cls, views: np.ndarray, codes: np.ndarray, within_clip: np.ndarray) -> Self:
        """Learn from `(3, windows, paths)` views and each window's class, counted from 0."""
        members = np.eye(codes.max() + 1)[codes]
        matrices = []
        for position, view in enumerate(views):
            residuals = view - ((members / members.sum(axis=0)).T @ view)[codes]
            within_class = residuals.T @ residuals
            if position == 0:
                matrices.append(whitener([within_class, within_clip], TEXTURE_SHRINKAGE))
            else:
                scale = spread(view)
                standardised = within_class / np.outer(scale, scale)
                matrices.append(whitener([standardised], OTHER_SHRINKAGE) / scale[:, None])
        return cls(views.mean(axis=1, keepdims=True), np.array(matrices))

    def __call__(self, views: np.ndarray) -> np.ndarray:
        """Return the views as whitened unit vectors."""
        return unit((views - self.centres) @ self.matrices)


def view_kernels(points: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """Return `exp(−‖u − v‖²)` between unit vectors, in each view: `(3, points, anchors)`."""
    kernels = points @ anchors.transpose(0, 2, 1)
    kernels -= 1
    kernels *= 2
    return np.exp(kernels, out=kernels)


def training_kernel(anchors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the weighted sum of the views' kernels. Only its upper triangle is filled."""
    n = anchors.shape[1]
    require_memory(8 * n * (n + 4 * ROWS), f"the kernel between {n:,} training clips")
    kernel = np.zeros((n, n))
    for start in range(0, n, ROWS):
        kernels = view_kernels(anchors[:, start : start + ROWS], anchors[:, start:])
        kernel[start : start + ROWS, start:] = np.tensordot(weights, kernels, 1)
    return kernel


def solve(kernel: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return `(windows, classes)` coefficients, overwriting `kernel`.

    A class's target is larger the rarer it is, by the square root of its share: dividing by the
    share itself would also magnify the errors of the rare classes.
    """
    targets = np.eye(codes.max() + 1)[codes]
    targets /= np.sqrt(targets.mean(axis=0) * targets.shape[1])
    kernel[np.diag_indices(len(kernel))] += RIDGE
    factor = scipy.linalg.cho_factor(kernel.T, lower=True, overwrite_a=True, check_finite=False)
    return scipy.linalg.cho_solve(factor, targets - targets.mean(axis=0), check_finite=False)


def class_scores(
    points: np.ndarray, anchors: np.ndarray, weights: np.ndarray, coefficients: np.ndarray
) -> np.ndarray:
    """Return `(points, classes)` scores."""
    blocks = (points[:, start : start + ROWS] for start in range(0, points.shape[1], ROWS))
    return np.concatenate(
        [np.tensordot(weights, view_kernels(block, anchors), 1) @ coefficients for block in blocks]
    )
