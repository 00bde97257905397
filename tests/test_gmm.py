import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from soundscene import InputError
from soundscene.models.gmm import Mixture, fit_gmm

TRUTH = Mixture(
    np.array([0.2, 0.3, 0.5]),
    np.array([[-6.0, 0], [0, 4], [4, 0]]),
    np.array([[1, 0.25], [0.5, 2], [2, 1]]),
)


def test_log_density_is_equation_1():
    x = np.random.default_rng(0).normal(0, 20, (700, 2))
    parts = norm.logpdf(x[:, None], TRUTH.means, np.sqrt(TRUTH.variances)).sum(axis=2)
    np.testing.assert_allclose(TRUTH.log_density(x), logsumexp(parts, b=TRUTH.weights, axis=1))


@pytest.mark.parametrize("offset", [0, 1e7])
def test_recovers_the_mixture_that_made_the_frames(offset):
    model = fit_gmm(TRUTH.sample(20_000) + offset, 3)
    order = model.means[:, 0].argsort()
    np.testing.assert_allclose(model.weights[order], TRUTH.weights, atol=0.02)
    np.testing.assert_allclose(model.means[order] - offset, TRUTH.means, atol=0.1)
    np.testing.assert_allclose(model.variances[order], TRUTH.variances, rtol=0.12)


@pytest.mark.filterwarnings("ignore:.*did not converge")
def test_takes_the_same_em_steps_as_scikit_learn():
    frames = TRUTH.sample(1000)
    start = fit_gmm(frames, 5, n_iter=0)
    ours = fit_gmm(frames, 5, n_iter=8, tolerance=0)
    theirs = GaussianMixture(
        5,
        covariance_type="diag",
        max_iter=8,
        tol=0,
        reg_covar=0,
        weights_init=start.weights,
        means_init=start.means,
        precisions_init=1 / start.variances,
    ).fit(frames)
    np.testing.assert_allclose(ours.means, theirs.means_, atol=1e-6)
    np.testing.assert_allclose(ours.variances, theirs.covariances_, atol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_no_step_lowers_the_likelihood(seed):
    frames = np.random.default_rng(seed).laplace(size=(120, 4)).astype(np.float32)
    fits = [fit_gmm(frames, 12, n_iter=n, tolerance=0, seed=seed) for n in range(8)]
    assert np.diff([fit.log_density(frames).mean() for fit in fits]).min() > -1e-9


def test_components_are_capped_by_the_distinct_frames():
    model = fit_gmm(np.repeat(np.eye(3), 30, axis=0), 50, variance_floor=0.01)
    np.testing.assert_allclose(model.weights, [1 / 3] * 3)
    np.testing.assert_allclose(model.variances, 0.01)
    assert len(fit_gmm(np.ones((1, 4)), 50).weights) == 1


@pytest.mark.parametrize("frames", [np.empty((0, 2)), np.ones(5), np.array([[np.nan]])])
def test_bad_frames_are_refused(frames):
    with pytest.raises(InputError, match="finite numbers"):
        fit_gmm(frames, 2)


def test_points_of_another_dimension_are_refused():
    with pytest.raises(InputError, match="2 dimensions"):
        TRUTH.log_density(np.ones((4, 3)))


def test_em_resumes_from_a_given_start():
    frames = TRUTH.sample(500)
    resumed = fit_gmm(frames, 5, n_iter=2, tolerance=0, start=fit_gmm(frames, 5, n_iter=1))
    np.testing.assert_allclose(resumed.means, fit_gmm(frames, 5, n_iter=3, tolerance=0).means)
