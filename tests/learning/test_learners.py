import numpy as np
import pytest
from sklearn.svm import LinearSVC

from crowdal.learning import folds
from crowdal.learning.classifier import ContentClassifier
from crowdal.learning.examples import Examples
from crowdal.learning.features import featurize
from crowdal.learning.folds import CrossFittedSvm
from crowdal.learning.forest import OutOfBagForest
from crowdal.learning.naive_bayes import LeaveOneOutBayes
from crowdal.learning.ridge import LeaveOneOutRidge


def topical_texts(truth, on_topic=0.3):
    """Each word is one of the class's own five, or else one of 300 that all classes share."""
    rng = np.random.default_rng(1)
    own = 300 + 5 * truth[:, None] + rng.integers(5, size=(len(truth), 8))
    words = np.where(rng.random(own.shape) < on_topic, own, rng.integers(300, size=own.shape))
    return {"text": [" ".join(chr(0x4E00 + word) for word in row) for row in words.tolist()]}


def evidence_of(labels, n_classes, accuracy=0.9):
    """A label of -1 is no answer."""
    rows = np.where(np.eye(n_classes), accuracy, (1 - accuracy) / (n_classes - 1))
    return np.vstack([rows, np.full(n_classes, 1 / n_classes)])[labels]


@pytest.fixture(scope="module")
def truth():
    return np.random.default_rng(0).integers(3, size=300)


@pytest.fixture(scope="module")
def view(truth):
    return featurize(topical_texts(truth)).views[0]


LEARNERS = [LeaveOneOutRidge, LeaveOneOutBayes, lambda view: CrossFittedSvm(view, 3, seed=0)]


@pytest.mark.parametrize("make", LEARNERS, ids=["ridge", "bayes", "svm"])
def test_an_items_own_answer_never_reaches_its_score(make, view, truth):
    changed = truth.copy()
    changed[7] = (truth[7] + 1) % 3
    scores = []
    for labels in (truth, changed):
        learner, examples = make(view), Examples.from_evidence(evidence_of(labels, 3))
        scores.append(learner.fit(examples).fit(examples).left_out_)
    np.testing.assert_allclose(scores[0][7], scores[1][7], atol=1e-5)
    assert np.abs(scores[0] - scores[1]).max() > 0.01
    assert np.mean(scores[0].argmax(axis=1) == truth) > 0.85


def test_the_forest_finds_a_threshold_without_an_items_own_answer():
    points = np.random.default_rng(0).normal(size=(400, 20)).astype(np.float32)
    truth = (np.abs(points[:, 0]) > 0.7).astype(int)
    first, changed = (
        OutOfBagForest(points, seed=0).fit(Examples.from_evidence(evidence_of(labels, 2))).left_out_
        for labels in (truth, [1 - truth[0], *truth[1:]])
    )
    np.testing.assert_array_equal(first[0], changed[0])
    assert np.mean(first.argmax(axis=1) == truth) > 0.85


def test_ridge_matches_a_refit_without_the_item(view, truth):
    whole = LeaveOneOutRidge(view).fit(Examples.from_evidence(evidence_of(truth, 3)))
    without = LeaveOneOutRidge(view).fit(Examples.from_evidence(evidence_of([-1, *truth[1:]], 3)))
    np.testing.assert_allclose(whole.left_out_[0], without.left_out_[0], atol=1e-5)


def test_the_svm_agrees_with_liblinear(view, truth):
    examples = Examples.from_evidence(evidence_of([*truth[:200], *[-1] * 100], 3, accuracy=1))
    ours = CrossFittedSvm(view, 3, seed=0).fit(examples).left_out_[200:]
    rows = (view.rows @ view.basis).toarray()
    theirs = LinearSVC().fit(rows[:200], truth[:200]).decision_function(rows[200:])
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.98


def test_the_svm_still_learns_within_tight_limits_on_work_and_memory(view, truth, monkeypatch):
    monkeypatch.setattr(folds, "_MOST_WEIGHTS", 600)
    monkeypatch.setattr(folds, "_WARM_WORK", 1)
    svm = CrossFittedSvm(view, 3, seed=0).fit(Examples.from_evidence(evidence_of(truth, 3)))
    renamed = (truth + 1) % 3
    for _ in range(10):
        svm.fit(Examples.from_evidence(evidence_of(renamed, 3)))
    assert np.mean(svm.left_out_.argmax(axis=1) == renamed) > 0.85
    assert np.mean(svm.decision_function(view).argmax(axis=1) == renamed) > 0.85


@pytest.mark.parametrize("n_answered", [600, 1500], ids=["ridge", "svm"])
def test_confidence_is_honest_although_answers_are_noisy(n_answered):
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=2100)
    labels = (truth + (rng.random(2100) < 0.25) * rng.integers(1, 3, 2100)) % 3
    labels[n_answered:] = -1
    content = topical_texts(truth, on_topic=0.2)
    model = ContentClassifier(featurize(content), 3).fit(evidence_of(labels, 3, 0.75))
    accuracy = np.mean(model.prior_.argmax(axis=1) == truth)
    assert accuracy > 0.65
    assert model.prior_.max(axis=1).mean() == pytest.approx(accuracy, abs=0.06)
    unanswered = {"text": content["text"][-5:]}
    np.testing.assert_allclose(model.predict_proba(unanswered), model.prior_[-5:], atol=1e-4)


@pytest.mark.parametrize("shares", [[1 / 3] * 3, [0.9, 0.07, 0.03]])
def test_useless_content_is_no_prior(shares):
    labels = np.random.default_rng(5).choice(3, 300, p=shares)
    features = featurize(topical_texts(labels, on_topic=0))
    model = ContentClassifier(features, 3).fit(evidence_of(labels, 3, 0.99))
    assert model.prior_ is None
    np.testing.assert_allclose(model.left_out_.mean(axis=0), shares, atol=0.06)


def test_no_class_then_one_class_then_a_late_class(truth):
    model = ContentClassifier(featurize(topical_texts(truth)), 3)
    np.testing.assert_allclose(model.fit(np.full((300, 3), 1 / 3)).left_out_, 1 / 3, atol=1e-6)
    model.fit(evidence_of(np.where(truth == 0, 0, -1), 3))
    assert (model.left_out_.argmax(axis=1) == 0).all()
    assert model.prior_ is None
    model.fit(evidence_of(truth, 3))
    assert np.mean(model.prior_.argmax(axis=1)[truth == 2] == 2) > 0.85


def test_a_thousand_classes():
    truth = np.arange(400) % 50
    labels = np.where(np.arange(400) < 200, truth, -1)
    model = ContentClassifier(featurize(topical_texts(truth, 0.6)), 1000)
    model.fit(evidence_of(labels, 1000))
    assert np.mean(model.prior_.argmax(axis=1) == truth) > 0.9
