import numpy as np
import pytest

from crowdal.inference.answers import Answers
from crowdal.learning.features import featurize
from crowdal.questions.single_choice import SingleChoice

KIND = SingleChoice(["a", "b", "c"])
N = 450
TRUTH = np.arange(N) % 3
# Nine clumps of items, three to a class.
CLUMP = np.arange(N) % 9


def table(points):
    return {f"x{n}": [str(value) for value in column] for n, column in enumerate(points.T)}


@pytest.fixture(scope="module")
def features():
    return featurize(table(np.eye(9)[CLUMP] + np.random.default_rng(0).normal(0, 0.15, (N, 9))))


def answers_from(item, annotator, label, n_items=N):
    item, annotator, label = (np.array(column, np.int64) for column in (item, annotator, label))
    order = np.random.default_rng(1).permutation(len(item))
    n_annotators = annotator.max(initial=0) + 1
    return Answers(item[order], annotator[order], label[order], n_items, n_annotators, 3)


def noisy(truth, accuracy):
    rng = np.random.default_rng(2)
    return (truth + (rng.random(len(truth)) > accuracy) * rng.integers(1, 3, len(truth))) % 3


@pytest.mark.parametrize("method", ["crowdal", "majority", "dawid-skene"])
def test_labels_are_exported_in_the_contracts_columns(method):
    answers = answers_from([0, 0, 0, 1], [0, 1, 2, 0], [1, 1, 1, 0], n_items=4)
    gold, reviewed = np.array([-1, 2, -1, -1]), np.array([-1, 0, 0, -1])
    fit = KIND.fitter(method).fit(answers, gold=gold, reviewed=reviewed)
    columns = fit.label_columns(["w", "x", "y", "z"])
    assert " ".join(columns) == "item label confidence answers source p:a p:b p:c ambiguous"
    assert columns["label"] == ["b", "c", "a", ""]
    assert columns["source"] == ["crowd", "gold", "review", ""]
    assert list(columns["answers"]) == [3, 1, 0, 0]
    np.testing.assert_allclose(columns["confidence"], [columns["p:b"][0], 1, 1, np.nan], atol=1e-6)
    annotators = fit.annotator_columns(["ann", "bo", "cy"])
    assert list(annotators)[:4] == ["annotator", "answers", "accuracy", "accuracy_now"]
    assert list(annotators["answers"]) == [2, 1, 1]


def test_content_alone_makes_up_no_label(features):
    fit = KIND.fitter().fit(answers_from([], [], []), features)
    assert set(fit.label_values()) == {""}
    assert fit.model is None


def test_gold_alone_teaches_the_model(features):
    gold = np.where(np.arange(N) < 27, TRUTH, -1)
    fit = KIND.fitter().fit(answers_from([], [], []), features, gold)
    assert np.mean(fit.labels == TRUTH) > 0.95


def test_a_costly_mistake_moves_a_doubtful_label_but_not_gold():
    answers = answers_from([0, 1], [0, 1], [0, 0], n_items=2)
    fitter = KIND.fitter(mistake_costs={"*": {"*": 1}, "b": {"*": 1000}})
    assert fitter.fit(answers, gold=np.array([-1, 0])).label_values() == ["b", "a"]


def test_content_corrects_single_answers_ranks_annotators_and_labels_the_rest(features):
    item = np.arange(360)
    annotator, skills = item % 4, np.array([0.95, 0.8, 0.6, 1 / 3])
    answers = answers_from(item, annotator, noisy(TRUTH[item], skills[annotator]))
    fit = KIND.fitter().fit(answers, features)
    assert np.mean(answers.label == TRUTH[answers.item]) < 0.7
    assert np.mean(fit.labels == TRUTH) > 0.9
    assert (np.diff(fit.skills.accuracy) < 0).all()
    np.testing.assert_allclose(fit.skills.accuracy, skills, atol=0.15)
    assert fit.label_columns([""] * N)["source"] == ["crowd"] * 360 + ["model"] * 90


def test_useless_content_changes_no_label():
    item = np.arange(3 * N) % N
    answers = answers_from(item, np.arange(3 * N) % 7, noisy(TRUTH[item], 0.7))
    useless = featurize(table(np.random.default_rng(3).normal(size=(N, 5))))
    with_content, without = (KIND.fitter().fit(answers, each) for each in (useless, None))
    np.testing.assert_array_equal(with_content.probabilities, without.probabilities)
    np.testing.assert_array_equal(with_content.prior[0], without.prior)


def test_a_warm_fitter_follows_a_pool_that_grows(features):
    fitter = KIND.fitter()
    small = featurize(table(np.eye(9)[CLUMP[:45]]))
    fitter.fit(answers_from(range(45), np.arange(45) % 4, TRUTH[:45], n_items=45), small)
    fit = fitter.fit(answers_from(range(90), np.arange(90) % 5, TRUTH[:90]), features)
    assert np.mean(fit.labels == TRUTH) > 0.97


MISTAKEN = np.where(CLUMP == 0, 1, TRUTH)


def test_a_sole_annotators_habit_is_not_confirmed(features):
    answers = answers_from(range(360), [0] * 360, MISTAKEN[:360])
    fit, blind = (KIND.fitter().fit(answers, each) for each in (features, None))
    assert fit.skills.accuracy[0] == blind.skills.accuracy[0]
    assert fit.confidence[CLUMP == 0].max() < 0.95
    assert np.mean(fit.labels == MISTAKEN) > 0.97


@pytest.mark.parametrize("groups", [None, np.array([0, 0, -1, -1, -1])], ids=["one", "group"])
def test_a_few_checks_undo_a_main_teachers_habit(features, groups):
    machine = np.zeros(N, int) if groups is None else np.arange(N) // 9 % 2
    checked = np.arange(72)
    answers = answers_from(
        [*range(N), *checked], [*machine, *(2 + checked // 9 % 3)], [*MISTAKEN, *TRUTH[checked]]
    )
    fit = KIND.fitter().fit(answers, features, groups=groups)
    assert np.mean(fit.labels[CLUMP == 0] == 0) > 0.9
