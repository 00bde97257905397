import numpy as np
import pytest
from scipy.stats import norm
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from soundscene import InputError, LinearSVM
from soundscene.evaluation import classification
from soundscene.evaluation.classification import cross_fit, cross_predict
from soundscene.models.class_gmm import ClassGMM
from soundscene.models.voting import FrameVoter, majority_vote

MODELS = [FrameVoter(LinearSVM()), FrameVoter(GaussianNB()), ClassGMM(2)]
SPLITS = [(np.flatnonzero(np.arange(24) % 4 != k), np.arange(k, 24, 4)) for k in range(4)]


class Spy(ClassifierMixin, BaseEstimator):
    """Keeps what it was trained on, and scores a frame by its own values."""

    def fit(self, X, y):
        self.seen_ = X.copy()
        return self

    def decision_function(self, X):
        return X


def scenes(n_classes=3, gap=2.0):
    """Clips of several lengths, stereo and mono."""
    rng = np.random.default_rng(0)
    codes = np.arange(24) // (24 // n_classes)
    clips = [
        rng.normal(size=(rng.choice([1, 5]), rng.integers(15, 30), 3)) + gap * np.eye(3)[code]
        for code in codes
    ]
    return [clip.astype(np.float32) for clip in clips], np.array(list("xyz"))[codes]


def stacked(clips):
    return np.concatenate([clip.reshape(-1, clip.shape[-1]) for clip in clips])


def test_votes_outrank_scores_and_scores_break_ties():
    assert majority_vote(np.array([[1, 0, 0], [1, 0, 0], [0, 99, 0]])) == 0
    # Columns 0 and 1 tie; column 2 has the greatest sum but no vote.
    tied = np.array([[1, -5, 0.9], [-5, 2, 1.9]])
    assert majority_vote(tied) == 1
    assert majority_vote(tied[:, [1, 0, 2]]) == 0


def test_rules_and_shares():
    clip = np.array([[1, 0, 0], [1, 0, 0], [0, 99, 0]])
    model = FrameVoter(Spy(), standardise=False).fit(*scenes())
    assert model.predict([clip]) == ["x"]
    np.testing.assert_allclose(model.predict_proba([clip]), [[2 / 3, 1 / 3, 0]])
    assert model.set_params(rule="sum").predict([clip]) == ["y"]


def test_every_mix_trains_once_and_only_the_centre_votes():
    clips, labels = scenes()
    model = FrameVoter(Spy(), standardise=False).fit(clips, labels)
    np.testing.assert_array_equal(model.estimator_.seen_, stacked(clips))
    clip = np.tile(np.float32([9, 0, 0]), (5, 4, 1))
    clip[2] = [0, 0, 1]
    assert model.predict([clip]) == ["z"]


def test_standardisation_agrees_with_scikit_learn_and_spares_its_input():
    clips, labels = scenes()
    clips = [clip * np.float32([1e-6, 1, 0]) + np.float32([0, 1e3, 0.1]) for clip in clips]
    before = stacked(clips)
    model = FrameVoter(Spy()).fit(clips, labels)
    expected = StandardScaler().fit_transform(before.astype(float))
    np.testing.assert_allclose(model.estimator_.seen_, expected, atol=1e-4)
    model.predict(clips)
    np.testing.assert_array_equal(stacked(clips), before)


@pytest.mark.parametrize("limit", [0, 2**30], ids=["in turn", "side by side"])
def test_no_mix_of_a_test_clip_reaches_the_scaler_or_the_classifier(limit, monkeypatch):
    monkeypatch.setattr(classification, "SIDE_BY_SIDE_BYTES", limit)
    clips, labels = scenes()
    for number, clip in enumerate(clips):
        clip[..., 0] = number  # every frame of every mix names its clip

    models = cross_fit(FrameVoter(Spy()), clips, labels, SPLITS, n_jobs=2)
    for fitted, (train, _) in zip(models, SPLITS, strict=True):
        seen = fitted.estimator_.seen_[:, 0] * fitted.scale_[0] + fitted.mean_[0]
        assert set(seen.round().astype(int)) == set(train)
        frames = stacked([clips[i] for i in train])
        np.testing.assert_allclose(fitted.mean_, frames.mean(axis=0), atol=1e-4)
        np.testing.assert_allclose(fitted.scale_, frames.std(axis=0), atol=1e-4)


@pytest.mark.parametrize("model", MODELS)
def test_wrecking_the_other_test_clips_leaves_a_clips_scores_unchanged(model):
    clips, labels = scenes()
    wrecked, wrong = list(clips), labels.copy()
    for i in SPLITS[0][1][1:]:
        wrecked[i], wrong[i] = 1e3 - 50 * clips[i], "x"

    def scores(X, y):
        [fitted] = cross_fit(model, X, y, SPLITS[:1])
        return fitted.frame_scores([X[i] for i in SPLITS[0][1]])[0]

    np.testing.assert_array_equal(scores(clips, labels), scores(wrecked, wrong))


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_distinct_classes_are_learnt(model, n_classes):
    clips, labels = scenes(n_classes)
    assert cross_predict(model, clips, labels, SPLITS).tolist() == labels.tolist()


def test_a_long_clip_gives_a_spread_and_seeded_sample():
    clips = [np.arange(1000.0)[:, None], -np.ones((3, 1))]

    def seen(seed):
        model = FrameVoter(Spy(), standardise=False, max_frames=10, seed=seed)
        return model.fit(clips, ["a", "b"]).estimator_.seen_.ravel()

    assert (seen(0) // 100).tolist() == [*range(10), -1, -1, -1]
    assert seen(0).tolist() == seen(0).tolist() != seen(1).tolist()


def test_one_component_a_class_is_the_gaussian_of_its_frames():
    clips, labels = scenes()
    model = ClassGMM(1).fit(clips, labels)
    own, centre = stacked(clips[:8]), clips[9][len(clips[9]) // 2]
    expected = norm.logpdf(centre, own.mean(axis=0), own.std(axis=0)) + np.log(model.scale_)
    np.testing.assert_allclose(model.frame_scores([centre])[0][:, 0], expected.sum(1), atol=1e-4)


@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (MODELS[0], {"framevoter__estimator__C": [0.1, 1]}),
        (MODELS[2], {"classgmm__n_iter": [1, 5]}),
    ],
)
def test_works_in_a_pipeline_and_a_grid_search(model, grid):
    pipeline = make_pipeline(FunctionTransformer(lambda X: [2 * clip for clip in X]), model)
    assert GridSearchCV(pipeline, grid, cv=2).fit(*scenes()).best_score_ == 1


@pytest.mark.parametrize("model", MODELS[::2])
@pytest.mark.parametrize(
    ("clip", "message"),
    [
        (np.full((4, 3), -np.inf), "clip 5 hold NaN or infinity"),
        (np.zeros((0, 3)), "Clip 5 .* at least one frame"),
        (np.zeros((4, 7)), "Clip 5 has 7 features"),
    ],
)
def test_a_bad_clip_is_named(model, clip, message):
    clips, labels = scenes()
    bad = [*clips[:5], clip, *clips[6:]]
    with pytest.raises(InputError, match=message):
        model.fit(bad, labels)
    with pytest.raises(InputError, match=message):
        model.fit(clips, labels).predict(bad)


def test_thinning_the_early_steps_finds_the_same_mixture():
    rng = np.random.default_rng(0)
    clips = [rng.normal(size=(4000, 2)) + rng.choice([0, gap], (4000, 1)) for gap in (5, -6)]
    thin, full = (ClassGMM(2, thin_early=thin).fit(clips, ["a", "b"]) for thin in (True, False))
    np.testing.assert_allclose(thin.frame_scores(clips), full.frame_scores(clips), rtol=0.01)
