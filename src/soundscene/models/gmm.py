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
_NEGLIGIBLE = -33.0  # a component this many nats below the best one takes no share of a frame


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
    start: Mixture | None = None,
    seed: Any = 0,
) -> Mixture:
    """Fit a mixture to `(n, d)` frames by maximum likelihood.

    Args:
        frames: One frame a row.
        n_components: The most components to use. There are never more than distinct frames.
        n_iter: The most EM steps to take, after k-means.
        variance_floor: The least variance allowed, for all dimensions or for each.
        tolerance: Stop when a step raises the mean log-likelihood by fewer nats than this.
        start: A mixture from which to begin, in place of k-means.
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
        moments = sums / sums[:, -1:]
        squares, means = moments[:, : len(centre)], moments[:, len(centre) : -1]
        variances = np.maximum(squares - means**2, variance_floor)
        return log_density.mean(), Mixture(
            sums[:, -1] / sums[:, -1].sum(), means + centre, variances
        )

    def k_means() -> Mixture:
        draws = np.random.default_rng(seed).random(min(n_components, len(frames)))
        means = frames[_spread_out(frames, draws)].astype(float)
        # k-means is EM with equal, round components, each frame going wholly to the nearest.
        for _ in range(_KMEANS_STEPS):
            _, model = step(Mixture(np.ones(len(means)), means, np.ones_like(means)), hard=True)
            if np.array_equal(model.means, means):
                break
            means = model.means
        return model

    model = start or k_means()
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
    coefficients = np.concatenate([-0.5 * precisions, means * precisions, constants[:, None]], 1)
    log_density, sums = np.empty(len(x)), np.zeros(coefficients.shape)
    _sweep(x, centre, np.ascontiguousarray(coefficients), hard, gather, log_density, sums)
    return log_density, sums


@numba.njit(cache=True, nogil=True, error_model="numpy")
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
    buffer, tops, totals = np.empty((_BLOCK, 2 * d + 1)), np.empty(_BLOCK), np.empty(_BLOCK)
    best = np.empty(_BLOCK, np.int64)
    for start in range(0, len(x), _BLOCK):
        n = min(_BLOCK, len(x) - start)
        powers = buffer[:n]
        for i in range(n):
            frame, squares, values = x[start + i], powers[i, :d], powers[i, d:]
            for j in range(d):
                values[j] = frame[j] - centre[j]
            for j in range(d):
                squares[j] = values[j] * values[j]
            values[d] = 1
        shares = np.dot(coefficients, powers.T)
        for i in range(n):
            best[i], tops[i], totals[i] = 0, -np.inf, 0
        for k in range(n_components):
            for i in range(n):
                share, top, winner = shares[k, i], tops[i], best[i]
                best[i] = k if share > top else winner
                tops[i] = max(share, top)
        if hard:
            for i in range(n):
                log_density[start + i], k = tops[i], best[i]
                for j in range(2 * d + 1):
                    sums[k, j] += powers[i, j]
            continue
        for k in range(n_components):
            for i in range(n):
                shares[k, i] = _decay(shares[k, i] - tops[i])
                totals[i] += shares[k, i]
        for i in range(n):
            log_density[start + i] = tops[i] + np.log(totals[i])
            totals[i] = 1 / totals[i]
        if gather:
            for k in range(n_components):
                for i in range(n):
                    shares[k, i] *= totals[i]
            block_sums = np.dot(shares, powers)
            for k in range(n_components):
                for j in range(2 * d + 1):
                    sums[k, j] += block_sums[k, j]


@numba.njit(cache=True, fastmath={"contract"})
def _decay(gap: float) -> float:
    """exp(gap) for gap ≤ 0, to within 1e-13, in a form that vectorises as `np.exp` does not."""
    x, series = max(gap, _NEGLIGIBLE) / 64, 1.0
    for order in range(8, 0, -1):
        series = 1 + x * (1 / order) * series
    for _ in range(6):
        series *= series
    return series if gap > _NEGLIGIBLE else 0.0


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
