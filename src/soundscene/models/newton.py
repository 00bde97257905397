"""Newton's method for one two-class support vector machine, in the primal.

It minimises `|w|²/2 + C Σ max(0, 1 - yᵢ w·[xᵢ, 1])²`. Only the rows inside the margin, the
*active* ones, shape the gradient and the Hessian, and in the end they are few. So the solver

- starts on an evenly spaced sample of the rows, and doubles it as the active set shrinks;
- sets aside rows far outside the margin, and checks them all again before it stops;
- updates the Hessian with the rows that changed sides, rather than rebuilding it;
- stops when a dual point proves the objective to be within the tolerance of its minimum.

Rows are read in place, whatever their precision, and every sum is taken in float64.
"""

import ctypes
from collections.abc import Callable

import numba
import numpy as np
from numba.extending import get_cython_function_address

FIRST_SAMPLE = 2.0  # rows in the first sample, per unknown
FEW_ACTIVE = 1.5  # active rows per unknown under which the sample doubles
SETTLED = 0.1  # relative gain of a step under which the sample doubles
FAR = 0.5  # distance outside the margin at which a row is set aside
BLOCK = 256  # rows converted to float64 at a time

_kernel = numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})


def _routine(library: str, name: str, n_arguments: int) -> Callable[..., None]:
    """SciPy's own wrappers hold the GIL, which would keep the classes on one core."""
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * n_arguments)(address)


_syrk = _routine("blas", "dsyrk", 10)
_potrf = _routine("lapack", "dpotrf", 5)


@_kernel
def _margins(x: np.ndarray, y: np.ndarray, rows: np.ndarray, w: np.ndarray) -> np.ndarray:
    """Return `yᵢ w·[xᵢ, 1]` for the given rows."""
    out = np.empty(len(rows))
    for k in range(len(rows)):
        row = x[rows[k]]
        total = w[-1]
        for j in range(len(row)):
            total += row[j] * w[j]
        out[k] = y[rows[k]] * total
    return out


@_kernel
def _combine(x: np.ndarray, y: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return `Σ weightᵢ yᵢ [xᵢ, 1]` over the given rows whose weight is positive."""
    out = np.zeros(x.shape[1] + 1)
    for k in range(len(rows)):
        if weights[k] > 0:
            row, weight = x[rows[k]], weights[k] * y[rows[k]]
            for j in range(len(row)):
                out[j] += weight * row[j]
            out[-1] += weight
    return out


@_kernel
def _gather(x: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    for k in range(len(rows)):
        row, target = x[rows[k]], out[k]
        for j in range(len(row)):
            target[j] = row[j]


@_kernel
def _line_search(slack: np.ndarray, rate: np.ndarray, ws: float, ss: float, cost: float) -> float:
    """Return the `t` that minimises `t ws + t² ss/2 + cost Σ max(0, slack - t rate)²`."""
    low, high, t = 0.0, np.inf, 1.0
    for _ in range(100):
        slope, curvature = 0.0, 0.0
        for k in range(len(slack)):
            left = slack[k] - t * rate[k]
            inside = rate[k] if left > 0 else 0.0
            slope -= inside * left
            curvature += inside * inside
        slope = ws + t * ss + 2 * cost * slope
        move = -slope / (ss + 2 * cost * curvature)
        if abs(move) <= 1e-10 * t:
            break
        low, high = (t, high) if slope < 0 else (low, t)
        t = t + move if low < t + move < high else (low + high) / 2
    return t


@_kernel
def _add_ridge(gram: np.ndarray, ridge: float, out: np.ndarray) -> None:
    for i in range(len(gram)):
        source, target = gram[i, i:], out[i, i:]
        for j in range(len(source)):
            target[j] = source[j]
        target[0] += ridge


@_kernel
def _substitute(upper: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Solve `upperᵀ upper v = b`."""
    v = b.copy()
    for i in range(len(v)):
        v[i] /= upper[i, i]
        row, rest, known = upper[i, i + 1 :], v[i + 1 :], v[i]
        for j in range(len(row)):
            rest[j] -= known * row[j]
    for i in range(len(v) - 1, -1, -1):
        row, rest, total = upper[i, i + 1 :], v[i + 1 :], 0.0
        for j in range(len(row)):
            total += row[j] * rest[j]
        v[i] = (v[i] - total) / upper[i, i]
    return v


class _Hessian:
    """The Gram matrix of the active rows, kept as its upper triangle."""

    def __init__(self, x: np.ndarray) -> None:
        size = x.shape[1] + 1
        self.x = x
        self.size = ctypes.byref(ctypes.c_int(size))
        self.gram = np.zeros((size, size))
        self.factor = np.empty((size, size))
        self.block = np.ones((BLOCK, size))
        self.held = np.zeros(len(x), dtype=bool)
        self.active = np.empty(0, dtype=np.intp)

    def _add(self, rows: np.ndarray, sign: float) -> None:
        alpha, beta = ctypes.byref(ctypes.c_double(sign)), ctypes.byref(ctypes.c_double(1))
        block, gram, size = self.block.ctypes.data, self.gram.ctypes.data, self.size
        for start in range(0, len(rows), BLOCK):
            part = rows[start : start + BLOCK]
            _gather(self.x, part, self.block)
            count = ctypes.byref(ctypes.c_int(len(part)))
            _syrk(b"L", b"N", size, count, alpha, block, size, beta, gram, size)

    def solve(self, active: np.ndarray, cost: float, gradient: np.ndarray) -> np.ndarray:
        """Return the Newton step for the given active rows."""
        entering = active[~self.held[active]]
        self.held[self.active] = False
        self.held[active] = True
        leaving = self.active[~self.held[self.active]]
        self.active = active
        if len(entering) + len(leaving) < len(active):
            self._add(entering, 1)
            self._add(leaving, -1)
        else:
            self.gram[:] = 0
            self._add(active, 1)
        _add_ridge(self.gram, 0.5 / cost, self.factor)
        failed = ctypes.c_int()
        _potrf(b"L", self.size, self.factor.ctypes.data, self.size, ctypes.byref(failed))
        if failed.value:
            raise np.linalg.LinAlgError("the Hessian is singular to working precision")
        return _substitute(self.factor, gradient) * (-0.5 / cost)


def minimise(
    x: np.ndarray, y: np.ndarray, C: float, *, tol: float, max_iter: int
) -> tuple[np.ndarray, int]:
    """Return the weights, bias last, and the number of steps, for labels `y` of -1 and +1.

    Raises `numpy.linalg.LinAlgError` if the minimum is not reached.
    """
    n, size = len(x), x.shape[1] + 1
    stride = 2 ** int(np.log2(max(1, n / (FIRST_SAMPLE * size))))
    hessian, w = _Hessian(x), np.zeros(size)
    rows = np.arange(0, n, stride)
    slack, far = np.ones(len(rows)), FAR
    for iteration in range(1, max_iter + 1):
        cost = C * stride  # each row of the sample stands for `stride` rows
        before = _objective(w, slack, cost)
        active = slack > 0
        gradient = w - 2 * cost * _combine(x, y, rows, slack)
        step = hessian.solve(rows[active], cost, gradient)
        rate = _margins(x, y, rows, step)
        multipliers = 2 * cost * np.maximum(slack - rate, 0) * active
        if step.any():
            t = _line_search(slack, rate, w @ step, step @ step, cost)
            w += t * step
            slack -= t * rate
        after = _objective(w, slack, cost)

        if stride > 1:
            if before - after < SETTLED * after or np.sum(slack > 0) < FEW_ACTIVE * size:
                fresh = np.arange(stride // 2, n, stride)
                rows = np.concatenate([rows, fresh])
                slack = np.concatenate([slack, 1 - _margins(x, y, fresh, w)])
                stride //= 2
        elif before - after < 1e-3 * after:
            dual = _combine(x, y, rows, multipliers)
            bound = multipliers.sum() - dual @ dual / 2 - multipliers @ multipliers / (4 * C)
            if after - bound <= tol * after:
                rows = np.arange(n)
                slack = 1 - _margins(x, y, rows, w)
                if _objective(w, slack, C) - bound <= tol * after:
                    return w, iteration
                far *= 2  # a row came back; in the end none is set aside, so no cycle can last
        near = slack > -far
        rows, slack = rows[near], slack[near]
    raise np.linalg.LinAlgError(f"{max_iter} Newton steps did not reach the minimum")


def _objective(w: np.ndarray, slack: np.ndarray, cost: float) -> float:
    loss = np.maximum(slack, 0)
    return float(w @ w / 2 + cost * (loss @ loss))
