import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import soundscene as ss
from soundscene.models import kernel_ridge, recommended
from soundscene.models.views import clip_statistics, renormalise, unit, whitener, within_covariance

SMALL = ss.Scattering(fmin=500, fmax=1000)


def random_clips(rng, classes=3, each=8, frames=20):
    d = len(SMALL.paths)
    labels = np.repeat(np.arange(classes), each)
    centres = rng.normal(size=(classes, d))[labels] + rng.normal(0, 0.5, (len(labels), d))
    return [(c + rng.normal(size=(frames, d))).astype(np.float32) for c in centres], labels


@pytest.mark.parametrize("seed", range(3))
def test_statistics_follow_their_definitions(seed):
    clips, _ = random_clips(np.random.default_rng(seed))
    stacked = np.array(clips, dtype=float)
    expected = [stacked.mean(1), np.log(np.exp(stacked).mean(1)), np.log(stacked.std(1) + 0.05)]
    np.testing.assert_allclose(clip_statistics(clips), np.stack(expected, 1), atol=1e-5)
    covariance = np.mean([np.cov(clip.T, ddof=0) for clip in stacked], axis=0)
    np.testing.assert_allclose(within_covariance(clips), covariance, atol=1e-9)
    white = whitener([covariance], 0)
    np.testing.assert_allclose(
        white.T @ covariance @ white / covariance.diagonal().mean(), np.eye(len(white)), atol=1e-8
    )


def test_renormalised_scattering_is_deaf_to_gain():
    noise = np.random.default_rng(0).normal(size=44100)
    quiet, loud = (ss.log_scattering(SMALL(gain * noise)) for gain in (0.01, 1))
    np.testing.assert_allclose(*(renormalise(x, SMALL.paths) for x in (quiet, loud)), atol=1e-3)


def test_kernel_ridge_equals_scikit_learns(monkeypatch):
    monkeypatch.setattr(kernel_ridge, "ROWS", 7)
    rng, codes, weights = np.random.default_rng(0), np.arange(30) % 3, np.array([1.0, 0, 0])
    anchors, points = unit(rng.normal(size=(3, 30, 5))), unit(rng.normal(size=(3, 9, 5)))
    coefficients = kernel_ridge.solve(kernel_ridge.training_kernel(anchors, weights), codes)
    peer = KernelRidge(kernel_ridge.RIDGE, kernel="rbf", gamma=1)
    expected = peer.fit(anchors[0], np.eye(3)[codes] - 1 / 3).predict(points[0])
    found = kernel_ridge.class_scores(points, anchors, weights, coefficients)
    np.testing.assert_allclose(softmax(found, 1), softmax(expected, 1), atol=1e-9)


def test_a_prediction_does_not_depend_on_the_other_test_clips():
    clips, labels = random_clips(np.random.default_rng(1))
    model = ss.RecommendedClassifier(SMALL).fit(clips[::2], labels[::2])
    together = model.predict_proba(clips[1::2])
    np.testing.assert_allclose(together, [model.predict_proba([c])[0] for c in clips[1::2]])
    np.testing.assert_allclose(together.sum(axis=1), 1)


def test_the_classifier_works_in_a_pipeline():
    clips, labels = random_clips(np.random.default_rng(2))
    logarithm = FunctionTransformer(lambda clips: [ss.log_scattering(clip) for clip in clips])
    pipeline = make_pipeline(logarithm, ss.RecommendedClassifier(SMALL))
    groups = np.arange(len(clips)) % 4
    raw = [np.exp(clip) for clip in clips]
    assert cross_val_score(pipeline, raw, labels, groups=groups, cv=GroupKFold(4)).min() == 1


def test_distances_use_no_labels_and_no_order(write_scenes, tmp_path, monkeypatch):
    clips = ss.load_dataset(write_scenes(tmp_path / "scenes")).clips
    distances = ss.recommended_distances(clips)
    assert (distances == distances.T).all()
    assert not distances.diagonal().any()
    assert ss.retrieval_scores(distances, clips.label).precision_at_5.mean() > 0.5

    monkeypatch.setattr(recommended, "ROWS", 5)
    order = np.random.default_rng(0).permutation(len(clips))
    anonymous = clips.iloc[order].assign(label="", recording="", location=pd.NA)
    again = ss.recommended_distances(anonymous)
    np.testing.assert_allclose(again, distances[np.ix_(order, order)], atol=1e-5)


def test_a_comparison_scores_as_the_plain_functions_do(write_scenes, tmp_path):
    data = ss.load_dataset(write_scenes(tmp_path / "scenes"))
    labels = data.clips.label
    vectors = np.array(ss.extract(data.clips, ss.mfcc, then=lambda frames: frames.mean(axis=0)))
    distances = np.linalg.norm(vectors - vectors[:, None], axis=2)
    race = ss.Comparison(data)
    race.retrieve("mean", lambda: distances, ss.mfcc)
    race.retrieve("constant", lambda: 0 * distances)
    race.classify("mean", ss.LinearSVM(), vectors, ss.mfcc)

    rows = race.summary({"mean": "constant"}, {}, margin=2).set_index(["metric", "method"])
    precision = 100 * ss.retrieval_scores(distances, labels).precision_at_5.mean()
    predicted = ss.cross_predict(ss.LinearSVM(), vectors, labels, data.splits())
    assert rows.difference["precision_at_5", "mean"] == pytest.approx(precision - 100 * 7 / 23)
    assert rows["mean"]["accuracy", "mean"] == pytest.approx(100 * (predicted == labels).mean())
    assert race.per_clip()["mean.prediction"].tolist() == predicted.tolist()
