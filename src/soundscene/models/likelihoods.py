"""The mean log-density of one set of points under each of many mixtures.

This is where the bag of frames spends its time. Points are taken 32 at a time and components two
at a time, and the exponentials are summed while the squared distances are still in the cache.
"""

from collections.abc import Sequence

import numba
import numpy as np

from soundscene.lanes import WIDTH, add_decay, fill, load, minimum, multiply_add, store
from soundscene.models.gmm import Mixture


class MixtureBank:
    """Mixtures of one dimension, laid out for scoring. They may differ in their components."""

    def __init__(self, mixtures: Sequence[Mixture]) -> None:
        self._sizes = np.array([len(mixture.weights) for mixture in mixtures])
        shape = (len(mixtures), self._sizes.max() + 1)  # room to make any size even
        self._terms = np.zeros((*shape, mixtures[0].means.shape[1], 2), np.float32)
        self._offsets = np.full(shape, np.inf, np.float32)
        # In bits, -log(weight × density) = offset + Σ (scale × x + shift)². Unlike the expansion in
        # powers of x, this form has no large terms that cancel, so float32 is enough.
        for i, (mixture, size) in enumerate(zip(mixtures, self._sizes, strict=True)):
            scales = (2 * np.log(2) * mixture.variances) ** -0.5
            self._terms[i, :size] = np.stack([scales, -scales * mixture.means], axis=-1)
            self._offsets[i, :size] = -mixture.log_peaks / np.log(2)

    def mean_log_density(self, points: np.ndarray) -> np.ndarray:
        """Return, for each mixture, the mean of its log-density over `(n, d)` points."""
        n, d = len(points), self._terms.shape[2]
        padded = np.zeros((n + -n % WIDTH, d), np.float32)
        padded[:n] = points
        tiles = _aligned((len(padded) // WIDTH, d, WIDTH))
        tiles[:] = padded.reshape(-1, WIDTH, d).transpose(0, 2, 1)
        scratch = _aligned((self._offsets.shape[1] + 1, WIDTH))
        totals = np.zeros(len(self._sizes))
        _total_bits(tiles, n, self._terms, self._offsets, self._sizes, scratch, totals)
        return totals * np.log(2) / n


def _aligned(shape: tuple[int, ...]) -> np.ndarray:
    """Return a float32 array that starts on a cache line, so that no load straddles two."""
    memory = np.empty(np.prod(shape) + 16, np.float32)
    return memory[-memory.ctypes.data % 64 // 4 :][: np.prod(shape)].reshape(shape)


@numba.njit(cache=True, nogil=True)
def _total_bits(
    tiles: np.ndarray,
    n_points: int,
    terms: np.ndarray,
    offsets: np.ndarray,
    sizes: np.ndarray,
    costs: np.ndarray,
    totals: np.ndarray,
) -> None:
    d = tiles.shape[1]
    for model in range(len(sizes)):
        for tile in range(len(tiles)):
            least = fill(np.inf)
            for k in range(0, sizes[model], 2):
                first, second = fill(offsets[model, k]), fill(offsets[model, k + 1])
                for j in range(d):
                    x = load(tiles, (tile * d + j) * WIDTH)
                    z = multiply_add(x, terms[model, k, j, 0], terms[model, k, j, 1])
                    first = multiply_add(z, z, first)
                    z = multiply_add(x, terms[model, k + 1, j, 0], terms[model, k + 1, j, 1])
                    second = multiply_add(z, z, second)
                store(costs, k * WIDTH, first)
                store(costs, (k + 1) * WIDTH, second)
                least = minimum(least, minimum(first, second))
            total = fill(0.0)
            for k in range(sizes[model]):
                total = add_decay(total, load(costs, k * WIDTH), least)
            store(costs, 0, total)
            store(costs, WIDTH, least)
            # Each total lies between 1 and the number of components: one logarithm serves them all.
            product, cost = 1.0, 0.0
            for lane in range(min(WIDTH, n_points - tile * WIDTH)):
                product *= costs[0, lane]
                cost += costs[1, lane]
            totals[model] += np.log2(product) - cost
