import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, confusion_matrix
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import NearestCentroid

from soundscene import InputError
from soundscene.evaluation.chance import chance_test
from soundscene.evaluation.classification import (
    accuracy_gain,
    accuracy_table,
    class_accuracy,
    confusion,
    cross_predict,
    summarise_accuracy,
)
from soundscene.reporting.classification import dcase_submission
from soundscene.reporting.results import load_published


def splits_of(folds):
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]


def guesses(seed, n=200):
    rng = np.random.default_rng(seed)
    labels = rng.choice(list("abc"), n, p=[0.6, 0.3, 0.1])
    a, b = (np.where(rng.random(n) < p, labels, rng.choice(list("abc"), n)) for p in (0.8, 0.2))
    return labels, a, b, rng.integers(1, 5, n), np.arange(n) // 4


@pytest.mark.parametrize(
    ("name", "method"), [("baseline", "mfcc_gmm"), ("scattering", "scattering_svm")]
)
def test_the_authors_fold_scores_give_table_1(shared_data, name, method):
    by_fold = pd.read_csv(shared_data / f"tut2016/eval_{name}.csv", header=None, index_col=0)
    published = load_published("lostanlen2016_table1").query("method == @method")
    ours = accuracy_table(100 * by_fold.iloc[:, :4])
    assert ours.index.str.lower().tolist() == published.label.tolist()
    np.testing.assert_allclose(ours, published[["mean", "std"]], atol=0.0501)


def test_the_authors_predictions_give_their_fold_scores(shared_data):
    folder = shared_data / "tut2016"
    truth = pd.read_csv(folder / "folds.tsv", sep="\t", index_col=0)
    files = sorted(folder.glob("predictions_fold*.txt"))
    predicted = pd.concat(pd.read_csv(f, sep="\t", header=None, index_col=0)[1] for f in files)
    by_fold = class_accuracy(truth.scene_label, predicted[truth.index], truth.test_fold)
    assert by_fold.mean().round(1).tolist() == [83.3, 75.5, 81.3, 79.1]


@pytest.mark.parametrize("seed", range(3))
def test_scores_agree_with_scikit_learn(seed):
    labels, a, _, folds, groups = guesses(seed)
    by_fold = [balanced_accuracy_score(labels[test], a[test]) for _, test in splits_of(folds)]
    row = summarise_accuracy(labels, a, folds, groups, method="m")
    assert row["mean"] == pytest.approx(100 * np.mean(by_fold))
    assert row["std"] == pytest.approx(100 * np.std(by_fold))
    assert row["low"] < row["mean"] < row["high"]
    np.testing.assert_allclose(
        confusion(labels, a), 100 * confusion_matrix(labels, a, normalize="true")
    )


def test_the_gain_is_the_difference_of_the_reported_means():
    labels, a, b, folds, groups = guesses(0)
    first, second = (summarise_accuracy(labels, p, folds, groups, method="m") for p in (a, b))
    gain = accuracy_gain(labels, a, b, folds, groups, margin=2)
    assert gain.difference == pytest.approx(first["mean"] - second["mean"])
    assert gain.verdict == "better"
    assert accuracy_gain(labels, a, a, folds, groups, margin=2).verdict == "equivalent"


def test_a_class_that_one_fold_lacks_keeps_its_weight():
    by_fold = class_accuracy(list("aab"), list("aaa"), [1, 2, 1])
    assert accuracy_table(by_fold)["mean"].tolist() == [100, 0, 50]


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_cross_predict_agrees_with_scikit_learn(n_jobs):
    labels, _, _, folds, _ = guesses(1)
    X, splits = np.random.default_rng(0).normal(size=(200, 3)), splits_of(folds)
    ours = cross_predict(NearestCentroid(), X, labels, splits, n_jobs=n_jobs)
    assert ours.tolist() == cross_val_predict(NearestCentroid(), X, labels, cv=splits).tolist()


@pytest.mark.parametrize("names", [["NA", "01"], [3, 7]])
def test_clips_that_only_train_are_not_scored(names):
    labels = pd.Series(names * 4, index=range(10, 18))
    X = np.array([[0.0], [9.0]] * 4) + np.arange(8)[:, None] / 10
    splits = [(np.arange(4), np.arange(4, 8))]
    predictions = cross_predict(NearestCentroid(), X, labels, splits)
    assert predictions.isna().tolist() == [True] * 4 + [False] * 4
    assert predictions.loc[14:].tolist() == names * 2
    row = summarise_accuracy(labels, predictions, [None] * 4 + [1] * 4, range(8), method="")
    assert (row["mean"], row["std"], row["n"]) == (100, 0, 4)


def test_a_clip_on_both_sides_is_refused():
    with pytest.raises(InputError, match="both trained on and tested"):
        cross_predict(NearestCentroid(), np.eye(4), list("abab"), [([0, 1, 2], [2, 3])])


def test_chance_test_counts_groups_and_not_clips():
    # Two classes of two sites, all correct: one of the six ways to deal the labels does as well.
    labels, sites = np.repeat(list("aabb"), 50), np.repeat(range(4), 50)
    assert chance_test(labels, labels, np.ones(200), sites) == pytest.approx(1 / 6, abs=0.02)
    assert chance_test(labels, labels, np.ones(200), range(200), n_permutations=99) == 0.01


def test_chance_test_keeps_its_error_rate_when_only_sites_differ():
    rng = np.random.default_rng(0)
    sites = np.repeat(np.arange(36), 3)
    labels, folds = sites // 12, sites % 4
    alarms = []
    for _ in range(120):
        X = rng.normal(size=(36, 20))[sites] + 0.3 * rng.normal(size=(len(sites), 20))
        predictions = np.empty_like(labels)
        for train, test in splits_of(folds):
            centres = np.array([X[train][labels[train] == k].mean(axis=0) for k in range(3)])
            predictions[test] = ((X[test, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
        alarms.append(chance_test(labels, predictions, folds, sites, n_permutations=199) <= 0.05)
    assert np.mean(alarms) <= 0.08


def test_a_submission_lists_tested_clips_as_the_authors_files_do():
    clips = pd.DataFrame({"file": ["audio/a.wav", "audio/b.wav"], "start": 0.0, "end": 30.0})
    predictions = pd.Series([None, "cafe/restaurant"])
    assert dcase_submission(clips, predictions) == "audio/b.wav\tcafe/restaurant\n"
    cut = clips.assign(file="a.wav", start=[0.0, 30.0], end=[30.0, 60.0])
    assert dcase_submission(cut, predictions) == "a.wav\t30.0\t60.0\tcafe/restaurant\n"
