import numpy as np
import pytest
from scipy import stats

from soundscene import InputError
from soundscene.evaluation.significance import mean_interval, paired_difference


def test_equal_groups_give_the_t_test_on_their_means():
    a, b = np.random.default_rng(0).normal(size=(2, 15, 4))
    expected = stats.ttest_rel(a.mean(axis=1), b.mean(axis=1))
    found = paired_difference(a.ravel(), b.ravel(), np.arange(60) // 4, margin=0)
    np.testing.assert_allclose(found[1:4], [*expected.confidence_interval(), expected.pvalue])


def test_class_means_are_jackknifed_by_leaving_each_group_out():
    rng = np.random.default_rng(0)
    values, groups, classes = rng.random(60), rng.integers(0, 9, 60), rng.integers(0, 3, 60)
    classes[groups == 0] = 3  # a class with one group

    def macro(keep):
        return np.mean([values[keep & (classes == c)].mean() for c in set(classes[keep])])

    error = np.sqrt(8 * np.var([macro(groups != g) for g in range(9)]))
    centre = macro(groups >= 0)
    expected = [centre, *stats.t.interval(0.95, 8, centre, error)]
    np.testing.assert_allclose(mean_interval(values, groups, classes=classes), expected)


@pytest.mark.parametrize("n_groups", [8, 40])
def test_the_error_rate_holds_for_dependent_clips_in_unequal_groups(n_groups):
    rng = np.random.default_rng(0)
    alarms = []
    for _ in range(1000):
        groups = np.repeat(np.arange(n_groups), rng.integers(1, 12, n_groups))
        a, b = rng.normal(rng.normal(size=(2, n_groups))[:, groups], 0.5)
        alarms.append(paired_difference(a, b, groups, margin=0).p < 0.05)
    assert 0.025 < np.mean(alarms) < 0.075


@pytest.mark.parametrize(
    ("shift", "noise", "verdict"),
    [(5, 1, "better"), (-5, 1, "worse"), (0.5, 0.1, "equivalent"), (0, 20, "undecided")],
)
def test_verdicts(shift, noise, verdict):
    a = shift + noise * np.tile([-1, 1], 10)
    assert paired_difference(a, np.zeros(20), range(20), margin=1).verdict == verdict


def test_a_few_groups_decide_nothing():
    few = paired_difference([1] * 30, [0] * 30, np.arange(30) % 3, margin=0.1)
    assert (few.p, few.verdict) == (0.25, "undecided")
    assert np.isnan(mean_interval([1, 2], ["a", "a"])[1:]).all()


def test_missing_values_are_left_out_and_limits_hold():
    found = mean_interval([100, np.nan, 100, 0], range(4), limits=(0, 100))
    assert found == pytest.approx((200 / 3, 0, 100))


def test_mismatched_input_is_refused():
    with pytest.raises(InputError, match="same clips"):
        paired_difference([1, 2], [1], [0, 1], margin=1)
    with pytest.raises(InputError, match="2 clips but 1 groups"):
        mean_interval([1, 2], ["a", None])
