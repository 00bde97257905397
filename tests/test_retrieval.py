from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score

from soundscene import InputError, retrieval_scores
from soundscene.evaluation.retrieval import (
    chance_scores,
    compare_retrieval,
    retrieval_conditions,
    summarise_retrieval,
    vector_retrieval_scores,
)


@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_scikit_learn_and_with_counting(seed):
    rng = np.random.default_rng(seed)
    distances, labels, groups = rng.random((40, 40)), np.arange(40) % 7, rng.integers(0, 12, 40)
    scores = retrieval_scores(distances, labels, groups=groups)
    for query, row in scores.iterrows():
        others = groups != groups[query]
        relevant, distance = labels[others] == labels[query], distances[query, others]
        nearest = relevant[distance.argsort()][: min(5, relevant.sum())]
        assert row.average_precision == pytest.approx(average_precision_score(relevant, -distance))
        assert row.precision_at_5 == pytest.approx(nearest.mean())


@pytest.mark.parametrize("seed", range(5))
def test_ties_score_the_mean_over_every_order(seed):
    distances = np.random.default_rng(seed).integers(0, 3, (7, 7))
    labels = np.array([0, 0, 1, 0, 1, 0, 1])
    outcomes = []
    for order in permutations(range(1, 7)):
        hits = labels[sorted(order, key=lambda i: distances[0, i])] == 0
        credit = hits * hits.cumsum() / np.arange(1, 7)
        outcomes.append([hits[:3].mean(), credit.sum() / 3, credit[:3].sum() / 3])
    np.testing.assert_allclose(retrieval_scores(distances, labels).iloc[0], np.mean(outcomes, 0))


def test_chance_for_ten_classes_of_ten():
    labels = np.arange(100) // 10
    constant = retrieval_scores(np.ones((100, 100)), labels)
    pd.testing.assert_frame_equal(constant, chance_scores(labels))
    harmonic = (1 / np.arange(1, 100)).sum()
    np.testing.assert_allclose(constant.precision_at_5, 9 / 99)
    np.testing.assert_allclose(constant.average_precision, 8 / 98 + harmonic * 90 / (99 * 98))
    counted = chance_scores(labels, count_self=True)
    np.testing.assert_allclose(counted.precision_at_5, (1 + 4 * 9 / 99) / 5)


def test_perfect_distances_and_a_query_without_classmates():
    labels = np.array([0, 0, 0, 1, 1, 2])
    distances = labels != labels[:, None]
    scores = retrieval_scores(distances, labels)
    np.testing.assert_allclose(scores[:5], 1)
    assert scores.iloc[5].isna().all()
    summary = summarise_retrieval(
        retrieval_scores(distances, labels, resample=range(6)), method="oracle"
    ).set_index("metric")
    assert summary.loc["map", ["method", "mean", "n"]].tolist() == ["oracle", pytest.approx(100), 5]
    counted = retrieval_scores(distances, labels, count_self=True)
    np.testing.assert_allclose(counted.precision_at_5, [0.6, 0.6, 0.6, 0.4, 0.4, 0.2])


def test_vectors_score_as_their_distance_matrix_in_any_order():
    rng = np.random.default_rng(0)
    vectors = rng.normal(1e4, 1, (200, 6)).astype(np.float32)[rng.integers(0, 200, 300)]
    labels, groups, order = rng.integers(0, 4, 300), rng.integers(0, 60, 300), rng.permutation(300)
    expected = retrieval_scores(cdist(vectors, vectors), labels, groups=groups, resample=groups)
    found = vector_retrieval_scores(
        vectors[order], labels[order], groups=groups[order], resample=groups[order]
    )
    np.testing.assert_allclose(found, expected.iloc[order])


@pytest.mark.parametrize("levels", [4, 10**9])
def test_left_out_means_are_the_scores_of_the_smaller_datasets(levels):
    rng = np.random.default_rng(0)
    distances, labels = rng.integers(0, levels, (30, 30)), rng.integers(0, 6, 30)
    groups = rng.integers(0, 8, 30)
    scores = retrieval_scores(distances, labels, groups=groups, resample=groups)
    for group in set(groups):
        keep = groups != group
        expected = retrieval_scores(distances[keep][:, keep], labels[keep], groups=groups[keep])
        found = scores[~keep].filter(like="_without_block").iloc[0]
        np.testing.assert_allclose(found, expected.mean())


def test_intervals_need_the_same_units():
    distances, labels = np.ones((4, 4)), list("aabb")
    with pytest.raises(InputError, match="resample"):
        summarise_retrieval(retrieval_scores(distances, labels))
    a, b = (retrieval_scores(distances, labels, resample=r) for r in ([0, 1, 2, 3], [0, 1, 0, 1]))
    with pytest.raises(InputError, match="same clips"):
        compare_retrieval(a, b, margin=1)


def test_conditions_follow_the_metadata():
    clips = pd.DataFrame({"label": list("aaaabb"), "recording": list("112345"), "location": None})
    assert list(retrieval_conditions(clips)) == ["all", "other_recordings"]
    assert "other_locations" not in retrieval_conditions(clips.assign(location=clips.label))
    places = retrieval_conditions(clips.assign(location=["x", "x", "x", "y", None, None]))
    assert pd.factorize(places["other_locations"])[0].tolist() == [0, 0, 0, 1, 2, 3]
    with pytest.raises(InputError, match="No class has two clips"):
        retrieval_conditions(clips.iloc[3:5])


@pytest.mark.full
def test_comparing_equally_good_distances_keeps_its_error_rate():
    rng = np.random.default_rng(0)
    groups = np.arange(120) // 4
    labels = groups % 3

    def scores():
        vectors = 2 * np.eye(3)[labels] + rng.normal(size=(30, 3))[groups]
        return vector_retrieval_scores(
            rng.normal(vectors, 0.3), labels, groups=groups, resample=groups
        )

    alarms = [compare_retrieval(scores(), scores(), margin=0).p < 0.05 for _ in range(1000)]
    assert np.mean(alarms, axis=0).max() < 0.065


@pytest.mark.parametrize(
    ("distances", "labels", "message"),
    [
        (np.ones((2, 3)), "ab", "square"),
        (np.empty((0, 0)), "", "shape"),
        ([[0, 1], [np.nan, 0]], "ab", "Row 1"),
        (np.ones((3, 3)), "ab", "3 clips but 2 labels"),
        (np.ones((2, 2)), ["a", None], "2 clips but 1 labels"),
    ],
)
def test_bad_input_is_refused(distances, labels, message):
    with pytest.raises(InputError, match=message):
        retrieval_scores(distances, list(labels))
