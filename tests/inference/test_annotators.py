from dataclasses import replace

import numpy as np
import pytest

from crowdal.inference.baselines import DawidSkene, MajorityVote
from crowdal.inference.crowd_model import CrowdModel
from tests.support.answer_logs import simulated_log

DAY = 24 * 3600


@pytest.mark.parametrize("n_classes", [2, 5, 77])
def test_skill_is_recovered_and_confidence_is_honest(n_classes):
    skills = np.linspace(0.55, 0.95, 12)
    log = simulated_log(skills, 1500, n_classes)
    model = CrowdModel().fit(log.answers)
    shown = [np.mean((log.answers.label == log.right)[log.by(who)]) for who in range(12)]
    assert np.abs(model.skills_.accuracy - shown).mean() < 0.025
    assert np.mean((model.skills_.low <= skills) & (skills <= model.skills_.high)) >= 0.75
    assert model.probabilities_.max(axis=1).mean() == pytest.approx(log.accuracy(model), abs=0.03)
    assert log.accuracy(model) > log.accuracy(MajorityVote().fit(log.answers))


@pytest.mark.parametrize("n_classes", [2, 4])
def test_spammers_clickers_and_flippers_are_named(n_classes):
    log = simulated_log([1 / n_classes] + [0.85] * 9, 800, n_classes, per_item=5)
    log.answers.label[log.by(1)] = 0
    log.answers.label[log.by(2)] = (log.right[log.by(2)] + 1) % n_classes
    skills = CrowdModel().fit(log.answers).skills_
    assert skills.conduct.tolist() == ["spammer", "constant", "flipper"] + [""] * 7
    assert skills.confusion(2)[0].argmax() == 1


def test_constant_clickers_do_not_confirm_each_other():
    log = simulated_log([0.85] * 8, 300, 2, per_item=2)
    log.answers.label[log.by(0, 1, 2)] = 0
    model = CrowdModel().fit(log.only(np.arange(600) % 4 != 3))
    assert model.class_prior_[0] < 0.6
    assert model.skills_.accuracy[:3].max() < 0.6 < model.skills_.accuracy[3:].mean()


def test_two_answers_leave_an_annotator_near_the_crowd():
    log = simulated_log([0.8] * 10)
    rows = ~log.by(0)
    rows[np.flatnonzero(log.by(0))[:2]] = True
    skills = CrowdModel().fit(log.answer(1, log.by(0)).only(rows)).skills_
    assert skills.accuracy[0] == pytest.approx(skills.typical, abs=0.08)
    assert skills.high[0] - skills.low[0] > 2 * (skills.high[1] - skills.low[1])


def test_a_newcomer_is_typical_of_this_crowd():
    weak, strong = (CrowdModel().fit(simulated_log([a] * 30).answers).skills_ for a in (0.6, 0.95))
    assert weak.typical < 0.66 < 0.88 < strong.typical
    assert np.trace(weak.confusion(99)) / 3 == pytest.approx(weak.typical, abs=0.01)


def test_a_thousand_classes_need_no_table_per_annotator():
    log = simulated_log([0.8] * 40, 200, 1000)
    model = CrowdModel().fit(log.answers)
    assert sum(array.size for array in model.skills_.to_arrays().values()) < 1.1e6
    assert log.accuracy(model) >= log.accuracy(MajorityVote().fit(log.answers)) - 0.02


COURSES = {
    "collapse": lambda t: np.where(t < 0.6, 0.95, 1 / 3),
    "fatigue": lambda t: 0.95 - 0.55 * t,
    "learning": lambda t: 0.4 + 0.55 * t,
    "recovery": lambda t: np.where(abs(t - 0.5) < 0.2, 1 / 3, 0.95),
}


@pytest.mark.parametrize("course", COURSES.values(), ids=COURSES)
def test_a_trajectory_follows_drift(course):
    log = simulated_log([0.8] * 8, 1500, per_item=4)
    log.answer(course(log.progress), log.by(0, 1, 2))
    model = CrowdModel().fit(log.answers)
    path = model.skills_.trajectory(0)
    true = course(path.time / len(log.answers))
    assert np.abs(path.accuracy - true).mean() < 0.08
    assert np.mean((path.low <= true) & (true <= path.high)) > 0.6
    assert path.answers[-1] == model.skills_.answers[0]
    assert model.skills_.accuracy_now[0] == pytest.approx(course(1.0), abs=0.18)
    assert log.accuracy(model) > log.accuracy(DawidSkene().fit(log.answers))


def test_a_collapse_shows_within_thirty_answers_of_a_long_record():
    log = simulated_log([0.9] * 5, 5000)
    last = np.zeros(len(log.answers), bool)
    last[np.flatnonzero(log.by(0))[-30:]] = True
    skills = CrowdModel().fit(log.answer(1 / 3, last).answers).skills_
    assert skills.high[0] < 0.7 < skills.accuracy[0]


def test_time_overrules_row_order():
    log = simulated_log([0.85] * 6)
    log.answer(1 / 3, log.by(0) & (log.progress > 0.5))
    rows = log.rng.permutation(len(log.answers))
    shuffled = replace(log.only(rows), time=rows.astype(float))
    np.testing.assert_allclose(
        CrowdModel().fit(shuffled).skills_.accuracy_now,
        CrowdModel().fit(log.answers).skills_.accuracy_now,
        atol=1e-3,
    )


def test_a_long_absence_makes_a_change_easier_to_believe():
    log = simulated_log([0.95] * 5)
    returned = np.flatnonzero(log.by(0))[-6:]
    log.answer(0, np.isin(np.arange(len(log.answers)), returned[::2]))

    def after_gap(seconds):
        time = np.arange(len(log.answers), dtype=float)
        time[returned[0] :] += seconds
        return CrowdModel().fit(replace(log.answers, time=time)).skills_.accuracy_now[0]

    assert after_gap(90 * DAY) < after_gap(60) - 0.15


def test_a_steady_crowd_stays_flat_and_loses_nothing():
    log = simulated_log(np.linspace(0.6, 0.9, 10), 3000, 2, per_item=5)
    model = CrowdModel().fit(log.answers)
    assert np.median([np.ptp(model.skills_.trajectory(who).accuracy) for who in range(10)]) < 0.05
    assert log.accuracy(model) >= log.accuracy(DawidSkene().fit(log.answers)) - 0.003


def test_routing_to_hard_items_is_not_drift():
    log = simulated_log([0.9] * 8, 1000)
    routed = (log.progress > 0.6) & (log.answers.item % 5 > 0)
    log.answer(0.7, routed)
    unaware = CrowdModel().fit(log.answers).skills_
    aware = CrowdModel().fit(replace(log.answers, at_random=~routed)).skills_
    assert unaware.accuracy_now.mean() < 0.8 < 0.85 < aware.accuracy_now.mean()


def test_skill_is_identified_by_three_sources_or_gold():
    def identified(n, **anchors):
        log = simulated_log([0.9] * n, 50, per_item=2)
        return CrowdModel().fit(log.answers, **anchors).skills_.identified

    assert identified(3)
    assert not identified(2)
    assert not identified(3, groups=np.array([0, 0, -1]))
    assert identified(2, known=np.where(np.arange(50) < 5, simulated_log([1] * 3, 50).truth, -1))


def test_content_ranks_annotators_who_never_overlap():
    log = simulated_log([0.95, 0.75, 0.4], per_item=1)
    hunch = np.where(log.rng.random(600) < 0.7, log.truth, log.rng.integers(3, size=600))
    model = CrowdModel().fit(log.answers, prior=0.1 + 0.7 * np.eye(3)[hunch])
    np.testing.assert_allclose(model.skills_.accuracy, [0.95, 0.75, 0.4], atol=0.1)
    assert log.accuracy(model) > np.mean(log.answers.label == log.truth) + 0.1


def test_gold_overrules_a_wrong_majority():
    log = simulated_log([0.95, 0.1, 0.1], n_classes=2)
    known = np.where(np.arange(600) < 60, log.truth, -1)
    model = CrowdModel().fit(log.answers, known=known)
    assert log.accuracy(model) > 0.95
    assert (model.probabilities_[:60].max(axis=1) == 1).all()
    assert model.evidence_[:60].max() < 1


def test_a_list_of_corrections_does_not_turn_the_crowd_over():
    log = simulated_log([0.8] * 5, n_classes=2)
    wrong = CrowdModel().fit_predict(log.answers) != log.truth
    model = CrowdModel().fit(log.answers, known=np.where(wrong, log.truth, -1))
    assert log.accuracy(model) > 0.9


@pytest.mark.parametrize("key", ["truth", "label"])
def test_a_sorted_file_is_not_drift(key):
    log = simulated_log(np.linspace(0.6, 0.9, 8), 1500, 2, shares=(0.7, 0.3))
    rows = np.argsort(log.right if key == "truth" else log.answers.label, kind="stable")
    as_given, in_order = CrowdModel().fit(log.answers), CrowdModel().fit(log.only(rows))
    assert log.accuracy(in_order) > log.accuracy(as_given) - 0.01
    assert np.abs(in_order.skills_.accuracy_now - as_given.skills_.accuracy).mean() < 0.05


def test_items_served_class_by_class_still_show_a_collapse():
    log = simulated_log([0.85] * 8, 1000, 2, seed=1)
    log.truth.sort()
    log.answer(0.85).answer(0.5, log.by(0) & (log.progress > 0.7))
    model = CrowdModel().fit(replace(log.answers, time=log.progress))
    assert model.skills_.accuracy_now[0] < 0.65 < 0.75 < model.skills_.accuracy_now[1:].min()
    assert log.accuracy(model) > 0.9


def test_turning_into_a_constant_clicker_is_seen():
    log = simulated_log([0.85] * 8, n_classes=2)
    log.answers.label[log.by(0) & (log.progress > 0.7)] = 1
    assert CrowdModel().fit(log.answers).skills_.conduct.tolist() == ["constant"] + [""] * 7


def test_a_slow_pace_is_not_a_string_of_absences():
    log = simulated_log(np.linspace(0.6, 0.9, 6))
    slow = CrowdModel().fit(replace(log.answers, time=np.arange(1800.0) * DAY))
    np.testing.assert_allclose(slow.probabilities_, CrowdModel().fit(log.answers).probabilities_)
