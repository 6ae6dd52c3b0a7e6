import warnings
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone

from crowdal.errors import InputError
from crowdal.inference.agreement import krippendorff_alpha
from crowdal.inference.answers import Answers
from crowdal.inference.baselines import DawidSkene, MajorityVote
from crowdal.inference.crowd_model import CrowdModel
from crowdal.inference.skills import Skills
from tests.support.answer_logs import simulated_log

every_method = pytest.mark.parametrize("method", [CrowdModel, MajorityVote, DawidSkene])


def answers_of(rows, *sizes):
    return Answers(*np.array(rows, int).reshape(-1, 3).T, *sizes)


@st.composite
def small_logs(draw):
    sizes = [draw(st.integers(1, most)) for most in (8, 7, 4)]
    row = st.tuples(*(st.integers(0, size - 1) for size in sizes))
    answers = answers_of(draw(st.lists(row, max_size=40, unique_by=lambda r: r[:2])), *sizes)
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    if draw(st.booleans()):
        n = len(answers)
        answers = replace(answers, time=rng.random(n) * 1e7, at_random=rng.random(n) < 0.5)
    anchors = {
        "prior": rng.dirichlet(np.full(sizes[2], 0.1), sizes[0]),
        "known": rng.integers(sizes[2], size=sizes[0]) * (known := rng.random(sizes[0]) < 0.3)
        - ~known,
        "groups": rng.integers(-1, 2, sizes[1]),
    }
    return answers, {name: value for name, value in anchors.items() if draw(st.booleans())}


@every_method
@settings(max_examples=60)
@given(small_logs())
def test_any_log_gives_probabilities(method, log):
    answers, anchors = log
    with warnings.catch_warnings(action="error"):
        model = method(warm_start=True).fit(answers, **anchors).fit(answers, **anchors)
    skills = model.skills_
    matrices = [skills.confusion(who) for who in range(answers.n_annotators + 2)]
    for table in (model.probabilities_, model.evidence_, model.plain_evidence_, *matrices):
        assert (table >= 0).all()
        np.testing.assert_allclose(table.sum(axis=1), 1, atol=1e-6)
    assert (
        np.diff([0 * skills.low, skills.low, skills.accuracy_now, skills.high], axis=0) >= 0
    ).all()
    assert (skills.high <= 1 + 1e-6).all()


def assert_names_do_not_matter(method, answers, seed):
    rng = np.random.default_rng(seed)
    item, who, label = map(
        rng.permutation, (answers.n_items, answers.n_annotators, answers.n_classes)
    )
    renamed = replace(
        answers,
        item=item[answers.item],
        annotator=who[answers.annotator],
        label=label[answers.label],
    )
    before, after = method().fit(answers), method().fit(renamed)
    np.testing.assert_allclose(
        after.probabilities_[item][:, label], before.probabilities_, atol=1e-3
    )
    np.testing.assert_allclose(after.skills_.accuracy[who], before.skills_.accuracy, atol=1e-3)


@pytest.mark.parametrize("method", [CrowdModel, MajorityVote])
@settings(max_examples=60)
@given(small_logs(), st.integers(0, 99))
def test_renaming_changes_nothing(method, log, seed):
    assert_names_do_not_matter(method, log[0], seed)


@every_method
def test_renaming_changes_nothing_with_hard_items(method):
    log = simulated_log([0.9] * 30, n_items=300, per_item=7)
    log.answer(0.5, log.answers.item % 3 == 0)
    assert_names_do_not_matter(method, log.answers, 0)


@every_method
def test_one_answer_is_believed(method):
    assert method().fit_predict(answers_of([(0, 0, 2)], 1, 1, 3)) == [2]


@every_method
def test_one_class_is_certain(method):
    model = method().fit(answers_of([(0, 0, 0), (0, 1, 0), (1, 1, 0)], 2, 2, 1))
    np.testing.assert_allclose(model.predict_proba(), 1)


@every_method
def test_total_disagreement_is_a_toss_up(method):
    rows = [(item, who, (item + who) % 3) for item in range(6) for who in range(3)]
    np.testing.assert_allclose(
        method().fit(answers_of(rows, 6, 3, 3)).probabilities_, 1 / 3, atol=0.01
    )


@every_method
def test_scikit_learn_can_clone_and_configure(method):
    model = clone(method(random_state=3)).set_params(warm_start=True)
    assert model.get_params() == {"random_state": 3, "warm_start": True}
    with pytest.raises(InputError, match="No parameter 'depth'"):
        model.set_params(depth=2)


@every_method
def test_skills_survive_a_file_without_pickle(method, tmp_path):
    skills = method().fit(simulated_log([0.9, 0.7, 0.6, 0.8], n_items=50).answers).skills_
    np.savez(tmp_path / "skills.npz", **skills.to_arrays())
    with np.load(tmp_path / "skills.npz") as arrays:
        loaded = Skills.from_arrays(arrays)
    for who in (0, 3, 99):
        np.testing.assert_array_equal(loaded.likelihood(who, 1), skills.confusion(who)[:, 1])
    assert (loaded.identified, loaded.typical) == (skills.identified, skills.typical)


def test_dawid_skene_finds_a_swapped_pair_of_classes():
    log = simulated_log([0.8] * 5)
    swapper = log.by(0)
    log.answers.label[swapper] = np.array([1, 0, 2])[log.right[swapper]]
    model = DawidSkene().fit(log.answers)
    assert model.converged_
    assert model.skills_.confusion(0).argmax(axis=1).tolist() == [1, 0, 2]
    assert log.accuracy(model) > log.accuracy(MajorityVote().fit(log.answers)) + 0.1


def test_alpha_matches_the_definition_by_pairs():
    answers = simulated_log([0.9, 0.7, 0.6, 0.8], n_items=30, per_item=4).only(slice(0, None, 2))
    answers = replace(answers, item=np.minimum(answers.item, 28) + (np.arange(60) == 59))
    coincidences = np.zeros((3, 3))
    for item in range(30):
        labels = answers.label[answers.item == item]
        for a, b in np.argwhere(~np.eye(len(labels), dtype=bool)):
            coincidences[labels[a], labels[b]] += 1 / (len(labels) - 1)
    totals, n = coincidences.sum(axis=0), coincidences.sum()
    expected = 1 - (n - np.trace(coincidences)) * (n - 1) / (n**2 - totals @ totals)
    assert krippendorff_alpha(answers) == pytest.approx(expected)


def test_alpha_is_undefined_without_overlap_or_variety():
    assert krippendorff_alpha(answers_of([(0, 0, 0), (1, 1, 1)], 2, 2, 2)) is None
    assert krippendorff_alpha(answers_of([(0, 0, 1), (0, 1, 1)], 1, 2, 2)) is None
