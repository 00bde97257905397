"""Gaussian mixtures with diagonal covariances, fitted by k-means and then EM.

Fitting is in float64, because in float32 the rounding of another processor changes some fits.
"""

from dataclasses import dataclass
from typing import Any

import numba
import numpy as np

from soundscene.errors import InputError

_KMEANS_STEPS = 10
_BLOCK = 256  # frames handled at a time, so that memory does not grow with their number
_NEGLIGIBLE = -25.0  # a component this many nats below the best one takes no share of a frame


@dataclass(frozen=True, eq=False)
class Mixture:
    """A weighted sum of Gaussians: `(k,)` weights, and `(k, d)` means and variances."""

    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @property
    def log_peaks(self) -> np.ndarray:
        """The logarithm of each weighted component's density at its own mean."""
        return np.log(self.weights) - 0.5 * np.log(2 * np.pi * self.variances).sum(axis=1)

    def log_density(self, x: np.ndarray) -> np.ndarray:
        """Return the natural logarithm of the density at each row of `(n, d)` points."""
        if np.shape(x)[1:] != self.means.shape[1:]:
            raise InputError(
                f"The points have shape {np.shape(x)}, but the mixture has {self.means.shape[1]} "
                "dimensions. Give one point a row, with the features it was fitted to."
            )
        return _expect(x, self.weights @ self.means, self, hard=False, gather=False)[0]

    def sample(self, n: int, seed: Any = 0) -> np.ndarray:
        """Draw `(n, d)` independent points. `seed` may be a NumPy generator."""
        rng = np.random.default_rng(seed)
        chosen = rng.choice(len(self.weights), n, p=self.weights)
        noise = rng.standard_normal((n, self.means.shape[1]))
        return self.means[chosen] + np.sqrt(self.variances)[chosen] * noise


def fit_gmm(
    frames: np.ndarray,
    n_components: int,
    *,
    n_iter: int = 100,
    variance_floor: float | np.ndarray = 1e-3,
    tolerance: float = 1e-3,
    seed: Any = 0,
) -> Mixture:
    """Fit a mixture to `(n, d)` frames by maximum likelihood.

    Args:
        frames: One frame a row.
        n_components: The most components to use. There are never more than distinct frames.
        n_iter: The most EM steps to take, after k-means.
        variance_floor: The least variance allowed, for all dimensions or for each.
        tolerance: Stop when a step raises the mean log-likelihood by fewer nats than this.
        seed: Seeds the k-means++ start.

    Example:
        >>> frames = np.array([[0.0], [2.0], [100.0], [102.0]])
        >>> sorted(fit_gmm(frames, 2).means.ravel().round(6).tolist())
        [1.0, 101.0]
    """
    frames = np.asarray(frames)
    if frames.ndim != 2 or not frames.size or not np.isfinite(frames).all():
        raise InputError(
            f"Frames of shape {frames.shape} cannot be modelled. "
            "Give a (frames, features) array of finite numbers, with at least one frame."
        )
    if n_components < 1 or np.min(variance_floor) <= 0:
        raise InputError("`n_components` and `variance_floor` must be positive. Raise them.")
    frames = _as_floats(frames)
    centre = frames.mean(axis=0, dtype=float)

    def step(model: Mixture, hard: bool) -> tuple[float, Mixture]:
        log_density, sums = _expect(frames, centre, model, hard=hard, gather=True)
        sums = sums[sums[:, -1] > 1e-8]
        squares, means = np.split(sums[:, :-1] / sums[:, -1:], 2, axis=1)
        variances = np.maximum(squares - means**2, variance_floor)
        return log_density.mean(), Mixture(
            sums[:, -1] / sums[:, -1].sum(), means + centre, variances
        )

    draws = np.random.default_rng(seed).random(min(n_components, len(frames)))
    means = frames[_spread_out(frames, draws)].astype(float)
    # k-means is EM with equal, round components, each frame going wholly to the nearest.
    for _ in range(_KMEANS_STEPS):
        _, model = step(Mixture(np.ones(len(means)), means, np.ones_like(means)), hard=True)
        if np.array_equal(model.means, means):
            break
        means = model.means
    previous = -np.inf
    for _ in range(n_iter):
        likelihood, model = step(model, hard=False)
        if likelihood - previous < tolerance:
            break
        previous = likelihood
    return model


def _as_floats(x: np.ndarray) -> np.ndarray:
    x = np.asarray(x)
    return np.require(x, np.float32 if x.dtype == np.float32 else float, ["C", "W"])


def _expect(
    x: np.ndarray, centre: np.ndarray, model: Mixture, *, hard: bool, gather: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return each point's log-density and, with `gather`, each component's sums of [x², x, 1].

    A component's log-density is linear in [x², x, 1], so all of them are one matrix product.
    Points are measured from `centre`, which keeps the squares small.
    """
    x = _as_floats(x)
    means, precisions = model.means - centre, 1 / model.variances
    constants = model.log_peaks - 0.5 * (means**2 * precisions).sum(axis=1)
    coefficients = np.vstack([-0.5 * precisions.T, (means * precisions).T, constants])
    log_density, sums = np.empty(len(x)), np.zeros(coefficients.shape[::-1])
    _sweep(x, centre, np.ascontiguousarray(coefficients), hard, gather, log_density, sums)
    return log_density, sums


@numba.njit(cache=True, nogil=True)
def _sweep(
    x: np.ndarray,
    centre: np.ndarray,
    coefficients: np.ndarray,
    hard: bool,
    gather: bool,
    log_density: np.ndarray,
    sums: np.ndarray,
) -> None:
    d, n_components = x.shape[1], len(sums)
    buffer = np.empty((_BLOCK, 2 * d + 1))
    for start in range(0, len(x), _BLOCK):
        powers = buffer[: min(_BLOCK, len(x) - start)]
        for i in range(len(powers)):
            for j in range(d):
                value = x[start + i, j] - centre[j]
                powers[i, j], powers[i, d + j] = value * value, value
            powers[i, 2 * d] = 1
        shares = np.dot(powers, coefficients)
        for i in range(len(powers)):
            best, top = 0, shares[i, 0]
            for k in range(1, n_components):
                if shares[i, k] > top:
                    best, top = k, shares[i, k]
            if hard:
                log_density[start + i] = top
                for j in range(2 * d + 1):
                    sums[best, j] += powers[i, j]
                continue
            total = 0.0
            for k in range(n_components):
                gap = shares[i, k] - top
                shares[i, k] = np.exp(gap) if gap > _NEGLIGIBLE else 0.0
                total += shares[i, k]
            log_density[start + i] = top + np.log(total)
            for k in range(n_components):
                shares[i, k] *= 1 / total
        if gather and not hard:
            block_sums = np.dot(shares.T, powers)
            for k in range(n_components):
                for j in range(2 * d + 1):
                    sums[k, j] += block_sums[k, j]


@numba.njit(cache=True, nogil=True, fastmath={"reassoc"})
def _spread_out(frames: np.ndarray, draws: np.ndarray) -> list[int]:
    """k-means++: pick each frame with odds of its squared distance to those already picked."""
    picked = [int(draws[0] * len(frames))]
    nearest = np.empty(len(frames))
    for draw in draws[1:]:
        last, total = picked[-1], 0.0
        for i in range(len(frames)):
            distance = 0.0
            for j in range(frames.shape[1]):
                distance += (np.float64(frames[i, j]) - frames[last, j]) ** 2
            nearest[i] = distance if len(picked) == 1 else min(nearest[i], distance)
            total += nearest[i]
        if total == 0:
            break
        i, left = 0, draw * total - nearest[0]
        while left >= 0 and i < len(frames) - 1:
            i += 1
            left -= nearest[i]
        picked.append(i)
    return picked
