import tracemalloc

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from soundscene import InputError, LinearSVM


def blobs(seed, n=600, d=12, n_classes=4, gap=1.0):
    """Classes of correlated features."""
    rng = np.random.default_rng(seed)
    y = np.sort(rng.integers(n_classes, size=n))
    X = rng.normal(size=(n, d)) + gap * rng.normal(size=(n_classes, d))[y]
    return (X @ (np.eye(d) + 0.5 * rng.random((d, d)))).astype(np.float32), y


def slacks(model, X, y):
    positives = model.classes_[-len(model.coef_) :]
    signs = np.where(y[:, None] == positives, 1, -1)
    scores = X.astype(float) @ model.coef_.T + model.intercept_
    return np.maximum(0, 1 - signs * scores)


def objectives(model, X, y):
    penalty = (model.coef_**2).sum(axis=1) + model.intercept_**2
    return penalty / 2 + model.C * (slacks(model, X, y) ** 2).sum(axis=0)


def test_two_points_by_hand():
    # With x = ±1 the objective is w²/2 + 2C(1 - w)², least at w = 4C/(1 + 4C).
    model = LinearSVM(C=1).fit([[-1.0], [1.0]], ["no", "yes"])
    assert model.coef_[0, 0] == pytest.approx(0.8)
    assert model.intercept_[0] == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("C", [1e-4, 1e-2, 1, 100])
@pytest.mark.parametrize(
    "shape", [(900, 12, 4, 1), (400, 30, 2, 3), (20, 60, 3, 1), (3000, 3, 3, 0)]
)
def test_objective_matches_liblinear(C, shape):
    X, y = blobs(1, *shape)
    ours = objectives(LinearSVM(C=C).fit(X, y), X, y)
    theirs = objectives(LinearSVC(C=C, dual=False, tol=1e-10, max_iter=10**5).fit(X, y), X, y)
    assert np.all(ours <= theirs * (1 + 1e-5))
    np.testing.assert_allclose(ours, theirs, rtol=1e-3)


@pytest.mark.parametrize("seed", range(30))
def test_awkward_problems_reach_the_minimum_in_any_row_order(seed):
    rng = np.random.default_rng(seed)
    X, y = blobs(seed, rng.integers(10, 2000), rng.integers(1, 40), 3, rng.uniform(0, 4))
    X = X * 10 ** rng.uniform(-3, 1.5, X.shape[1]).astype(np.float32) + rng.integers(2) * 20
    X = np.column_stack([X, X[:, 0], np.ones(len(X), np.float32)])
    y[rng.integers(len(y))] = 3  # a class of one row
    C = 10 ** rng.uniform(-4, 3)
    order = rng.permutation(len(y))
    first = objectives(LinearSVM(C=C).fit(X, y), X, y)
    second = objectives(LinearSVM(C=C).fit(X[order], y[order]), X, y)
    np.testing.assert_allclose(first, second, rtol=1e-5)


def test_identical_rows_with_both_labels_give_zero_weights():
    assert not LinearSVM().fit(np.ones((4, 2)), [0, 1, 0, 1]).coef_.any()


def test_cores_do_not_change_the_result():
    X, y = blobs(2)
    np.testing.assert_array_equal(LinearSVM().fit(X, y).coef_, LinearSVM(n_jobs=2).fit(X, y).coef_)


def test_float32_rows_are_neither_copied_nor_changed():
    X, y = blobs(3, n=20_000, d=100, n_classes=2)
    original = X.copy()
    LinearSVM().fit(X[::100], y[::100])
    tracemalloc.start()
    LinearSVM().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2
    assert X.flags.writeable
    np.testing.assert_array_equal(X, original)


def test_not_converging_is_an_error():
    with pytest.raises(InputError, match="did not converge"):
        LinearSVM(max_iter=1).fit(*blobs(4))


@pytest.mark.parametrize(
    ("C", "X", "y", "message"),
    [
        (0, [[0.0], [1.0]], [0, 1], "positive"),
        (1, [[0.0], [1.0]], [0, 0], "one class"),
        (1, [[np.nan], [1.0]], [0, 1], "NaN"),
        (1, [[0.0], [1.0]], [0, 1, 1], "inconsistent"),
    ],
)
def test_bad_input(C, X, y, message):
    with pytest.raises(InputError, match=message):
        LinearSVM(C=C).fit(X, y)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_is_a_scikit_learn_classifier():
    check_estimator(LinearSVM())
    X, y = blobs(5, gap=3)
    assert make_pipeline(StandardScaler(), LinearSVM()).fit(X, y).score(X, y) > 0.95
