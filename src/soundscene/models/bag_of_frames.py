"""Compare recordings as distributions of frames: a mixture each, and divergences between them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from soundscene.errors import InputError
from soundscene.memory import require_memory
from soundscene.models.gmm import Mixture, fit_gmm
from soundscene.models.likelihoods import MixtureBank
from soundscene.parallel import map_jobs

FRAMES_PER_COMPONENT = 4  # a short bag gets fewer components
VARIANCE_FLOOR = 0.01  # as a share of the bag's own variance in each dimension


@dataclass(frozen=True, eq=False)
class FittedBag:
    """A bag's frames, its mixture, and the seed of the points to be drawn from that mixture."""

    frames: np.ndarray
    mixture: Mixture
    seed: np.random.SeedSequence


def bag_of_frames_distances(
    bags: Sequence[np.ndarray],
    *,
    n_components: int = 50,
    n_samples: int = 2000,
    seed: int = 0,
    n_jobs: int = -1,
) -> np.ndarray:
    """Return KL(p ‖ q) + KL(q ‖ p) in nats for every pair of bags, as a symmetric `(n, n)` array.

    The distance of two bags depends on neither their order, the other bags nor `n_jobs`.

    Args:
        bags: One `(frames, d)` array for each recording.
        n_components: Diagonal Gaussians in a bag's mixture, up to one for every four frames.
        n_samples: Points drawn from each mixture to estimate its divergences.
        seed: Seeds the fits and the draws.
        n_jobs: Cores to use; -1 is all.

    Example:
        >>> frames = np.random.default_rng(0).normal(size=(500, 1))
        >>> bag_of_frames_distances([frames, frames + 2], n_components=1).round().tolist()
        [[0.0, 4.0], [4.0, 0.0]]
    """
    fitted = fit_bags(bags, n_components=n_components, seed=seed, n_jobs=n_jobs)
    return divergences(cross_entropies(fitted, n_samples=n_samples, n_jobs=n_jobs))


def fit_bags(
    bags: Sequence[np.ndarray], *, n_components: int = 50, seed: int = 0, n_jobs: int = -1
) -> list[FittedBag]:
    """Fit a mixture to each `(frames, d)` array, with a random stream of its own."""
    arrays = [np.asarray(bag) for bag in bags]
    if not arrays:
        raise InputError("There are no bags to compare. Give one (frames, features) array a clip.")
    require_memory(24 * len(bags) ** 2, f"the distances between {len(bags)} bags of frames")
    for i, bag in enumerate(arrays):
        if bag.ndim != 2 or not bag.size or bag.shape[1] != arrays[0].shape[1]:
            raise InputError(
                f"Bag {i} has shape {bag.shape}. Give (frames, features) arrays, "
                "each with at least one frame and all with the same features."
            )
        if not np.isfinite(bag).all():
            raise InputError(f"Bag {i} holds NaN or infinity. Drop those frames.")

    def fit(frames: np.ndarray) -> FittedBag:
        # The stream is named after the bag's content, not its place in the list, by landmarks
        # that a change in the last digits leaves alone.
        landmarks = [len(frames), int(frames[:, -1].argmin()), int(frames[:, -1].argmax())]
        for_fit, for_draws = np.random.SeedSequence([seed, *landmarks]).spawn(2)
        size = min(n_components, max(len(frames) // FRAMES_PER_COMPONENT, 1))
        floor = VARIANCE_FLOOR * frames.var(axis=0, dtype=float) + 1e-8
        return FittedBag(
            frames, fit_gmm(frames, size, variance_floor=floor, seed=for_fit), for_draws
        )

    return map_jobs(fit, arrays, n_jobs=n_jobs, description="Fitting mixtures")


def cross_entropies(
    bags: Sequence[FittedBag], *, n_samples: int | None = 2000, n_jobs: int = -1
) -> np.ndarray:
    """Return `H[i, j]`, the mean of -log P_j(x) over `n_samples` points drawn from mixture `i`.

    With `n_samples=None` the points are bag `i`'s own frames: the paper's marginalisation.
    """
    if n_samples is not None and n_samples < 1:
        raise InputError(f"`n_samples` is {n_samples}. Draw at least one point from each mixture.")
    bank = MixtureBank([bag.mixture for bag in bags])

    def row(bag: FittedBag) -> np.ndarray:
        points = bag.frames if n_samples is None else bag.mixture.sample(n_samples, bag.seed)
        return -bank.mean_log_density(points)

    return np.array(map_jobs(row, bags, n_jobs=n_jobs, description="Comparing mixtures"))


def divergences(entropies: np.ndarray) -> np.ndarray:
    """Turn `cross_entropies` into symmetric divergences. An estimate below zero becomes zero."""
    one_way = entropies - np.diag(entropies)[:, None]
    return np.maximum(one_way + one_way.T, 0)
