import numpy as np
import pytest

from soundscene import InputError, bag_of_frames_distances
from soundscene.models.bag_of_frames import cross_entropies, fit_bags
from soundscene.models.gmm import Mixture
from soundscene.models.likelihoods import MixtureBank


def random_bags(sizes, d=5, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.normal(rng.normal(size=d), rng.uniform(0.5, 2, d), (n, d)) for n in sizes]


def test_monte_carlo_meets_the_closed_form_for_single_gaussians():
    bags = random_bags([300] * 4)
    means, variances = np.mean(bags, axis=1), np.var(bags, axis=1)
    one_way = 0.5 * ((variances + (means - means[:, None]) ** 2) / variances[:, None] - 1).sum(2)
    estimate = bag_of_frames_distances(bags, n_components=1, n_samples=100_000)
    np.testing.assert_allclose(estimate, one_way + one_way.T, rtol=0.02)


@pytest.mark.parametrize("seed", range(20))
def test_the_fast_kernel_agrees_with_float64(seed):
    rng = np.random.default_rng(seed)
    d, spread = rng.integers(1, 70), 10 ** rng.uniform(-2, 2)
    mixtures = [
        Mixture(
            rng.dirichlet(np.ones(k)), rng.normal(0, spread, (k, d)), rng.uniform(0.1, 2, (k, d))
        )
        for k in rng.integers(1, 60, 4)
    ]
    points = mixtures[0].sample(rng.integers(1, 100), rng)
    expected = [mixture.log_density(points).mean() for mixture in mixtures]
    found = MixtureBank(mixtures).mean_log_density(points)
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=2e-4)


def test_marginalisation_scores_the_frames_themselves():
    fitted = fit_bags(random_bags([40, 70, 100]), n_components=3)
    expected = [[-q.mixture.log_density(p.frames).mean() for q in fitted] for p in fitted]
    np.testing.assert_allclose(cross_entropies(fitted, n_samples=None), expected, rtol=1e-5)


def test_a_distance_depends_on_nothing_but_its_two_bags_and_the_seed():
    bags = random_bags([60, 200, 9, 120, 80])
    whole = bag_of_frames_distances(bags, n_jobs=1)
    order = [3, 0, 4]
    part = bag_of_frames_distances([bags[i] for i in order], n_jobs=2)
    np.testing.assert_array_equal(part, whole[np.ix_(order, order)])
    np.testing.assert_array_equal(whole, whole.T)
    assert not whole.diagonal().any()
    assert not np.array_equal(whole, bag_of_frames_distances(bags, seed=1))


def test_units_and_last_digits_do_not_matter():
    bags = random_bags([100] * 3)
    rescaled = [(20 * bag + 100).astype(np.float32) for bag in bags]
    expected = bag_of_frames_distances(bags)
    np.testing.assert_allclose(bag_of_frames_distances(rescaled), expected, rtol=1e-3)


def test_each_bag_has_its_own_draws():
    fitted = fit_bags(random_bags([100] * 6), n_components=1)
    assert len({np.random.default_rng(bag.seed).random() for bag in fitted}) == 6


def test_copies_tiny_bags_and_constant_bags():
    [bag] = random_bags([50])
    distances = bag_of_frames_distances([bag, bag.copy(), bag[:1], np.full((80, 5), -60.0)])
    assert distances[0, 1] == 0
    assert np.isfinite(distances).all()
    assert distances[0, 2:].min() > 0


@pytest.mark.parametrize("bad", [np.empty((0, 5)), np.ones((9, 4)), np.full((9, 5), np.nan)])
def test_a_bad_bag_is_named(bad):
    with pytest.raises(InputError, match="Bag 1"):
        bag_of_frames_distances([np.ones((9, 5)), bad])
