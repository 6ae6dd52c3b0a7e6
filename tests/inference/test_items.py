from dataclasses import replace

import numpy as np
import pytest

from crowdal.inference.crowd_model import CrowdModel
from tests.support.answer_logs import simulated_log


def confidence(model):
    return model.probabilities_.max(axis=1)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_ambiguous_items_are_told_from_under_asked_ones(n_classes):
    log = simulated_log([0.92] * 15, 400, n_classes, per_item=10)
    item, label = log.answers.item, log.answers.label
    turn = np.arange(len(item)) % 10
    split, under_asked = np.arange(400) % 12 == 0, np.arange(400) % 12 == 1
    np.copyto(label, turn % 2, where=(split | under_asked)[item])
    # Five to five on some items, and one to one on others.
    model = CrowdModel().fit(log.only(~under_asked[item] | (turn < 2)))
    assert model.ambiguous_[split].all()
    assert confidence(model)[split].max() < 0.7
    assert not model.ambiguous_[under_asked].any()
    assert model.ambiguous_[~split].mean() < 0.03


def test_hard_items_count_less_against_those_who_got_them():
    log = simulated_log([0.92] * 14, 900, per_item=7)
    item, hard = log.answers.item, np.arange(900) % 3 == 0
    log.answer(0.5, hard[item])
    # The first annotator is given only a few clear items.
    kept = hard[item] | ~log.by(0) | (item % 15 == 1)
    model = CrowdModel().fit(log.only(kept))
    assert model.hardness_[hard].mean() > 0.7 > 0.25 > model.hardness_[~hard].mean()
    assert (
        model.skills_.accuracy[0]
        > np.mean((log.answers.label == log.right)[kept & log.by(0)]) + 0.05
    )


@pytest.mark.parametrize("n_annotators", [12, 1500])
def test_an_independent_crowd_has_no_hard_items(n_annotators):
    log = simulated_log(np.linspace(0.5, 0.95, n_annotators), 3000, 5, per_item=5)
    assert not CrowdModel().fit(log.answers).hardness_.any()


def test_shared_errors_lower_confidence():
    def on_split_items(shared):
        log = simulated_log([0.95 if shared else 0.82] * 12, 600, 4, per_item=9)
        misled = shared & (log.answers.item % 5 < 2) & (log.rng.random(5400) < 0.35)
        log.answers.label[misled] = (log.right[misled] + 1 + log.answers.item[misled] % 3) % 4
        agreeing = np.bincount(log.answers.item, log.answers.label == log.right)
        return confidence(CrowdModel().fit(log.answers))[agreeing == 6].mean()

    assert on_split_items(True) < 0.9 < 0.95 < on_split_items(False)


def test_a_group_is_not_three_witnesses():
    log = simulated_log([0.7, 0.7, 0.7, 0.85, 0.85], 800, per_item=5)
    copied = log.answers.label[log.by(0)]
    log.answers.label[log.by(1)] = log.answers.label[log.by(2)] = copied
    grouped = CrowdModel().fit(log.answers, groups=np.array([0, 0, 0, -1, -1]))
    assert log.accuracy(grouped) > log.accuracy(CrowdModel().fit(log.answers)) + 0.1
    np.testing.assert_allclose(grouped.skills_.accuracy, [0.7] * 3 + [0.85] * 2, atol=0.07)
    assert grouped.skills_.discount(1, same_group=1) < 0.1 < 0.8 < grouped.skills_.discount(1)


@pytest.mark.parametrize("n_annotators", [1, 6])
@pytest.mark.parametrize("shares", [(0.34, 0.33, 0.33), (0.9, 0.08, 0.02)])
def test_unchecked_answers_stand_even_in_sorted_batches(n_annotators, shares):
    log = simulated_log([0.9], 900, per_item=1, shares=shares)
    log.truth.sort()
    batches = np.arange(900) * n_annotators // 900
    answers = replace(log.answer(0.95).answers, annotator=batches, n_annotators=n_annotators)
    model = CrowdModel(warm_start=True)
    for _ in range(10):
        np.testing.assert_array_equal(model.fit_predict(answers), answers.label)
    assert not model.skills_.identified


def test_asking_again_only_when_in_doubt_does_not_confirm_itself():
    log = simulated_log(np.linspace(0.5, 0.9, 10), 1000, per_item=5)
    item, turn = log.answers.item, np.arange(5000) % 5
    asked, model = np.where(np.arange(1000) % 10, 1, 2), CrowdModel(warm_start=True)
    for _ in range(12):
        model.fit(log.only(turn < asked[item]))
        asked[np.argsort(confidence(model) + (asked == 5))[:80]] += 1
    assert confidence(model).mean() == pytest.approx(log.accuracy(model), abs=0.04)
    assert confidence(model)[asked == 1].max() < 0.96


def test_a_content_prior_replaces_the_class_prior():
    log = simulated_log([0.8] * 8, shares=(0.8, 0.1, 0.1))
    plain = CrowdModel().fit(log.answers)
    flat = CrowdModel().fit(log.answers, prior=np.tile(plain.class_prior_, (600, 1)))
    assert np.abs(flat.probabilities_ - plain.probabilities_).mean() < 0.01


def test_an_unanswered_item_has_no_evidence():
    log = simulated_log([0.8] * 5, shares=(0.7, 0.2, 0.1))
    model = CrowdModel().fit(log.only(log.answers.item > 0))
    np.testing.assert_allclose(model.evidence_[0], 1 / 3)
    np.testing.assert_allclose(model.probabilities_[0], model.class_prior_)


def test_a_warm_start_follows_growth_in_fewer_passes():
    log = simulated_log(np.linspace(0.5, 0.9, 10), 1000)
    early = log.only((log.answers.item < 900) & ~log.by(9))
    warm = CrowdModel(warm_start=True).fit(replace(early, n_items=900, n_annotators=9))
    cold = CrowdModel().fit(log.answers)
    assert warm.fit(log.answers).n_iter_ < cold.n_iter_
    assert np.abs(warm.probabilities_ - cold.probabilities_).mean() < 0.02
    # Undoing answers shrinks a log.
    assert log.accuracy(warm.fit(log.only(slice(2000))), slice(600)) > 0.75


def test_a_rare_class_stays_rare_over_many_warm_starts():
    log = simulated_log([0.95] * 8, 900, 2, shares=(0.95, 0.05))
    log.answer(0.68, log.answers.item % 3 == 0)
    model = CrowdModel(warm_start=True)
    for _ in range(10):
        model.fit(log.answers)
    assert model.class_prior_[1] < np.mean(log.answers.label)
    assert log.accuracy(model) > 0.9
