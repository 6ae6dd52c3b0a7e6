"""The engine against crowds that are awkward in one way each."""

from collections import Counter

import numpy as np
import pytest

from crowdal.engine.policy import Policy
from crowdal.money import UNIT
from crowdal.simulation.spec import Change, Group
from tests.support.studies import study_of, with_content

GOOD = Group("good", 0.9, count=5)
SPAMMERS = Group("spammer", "random", count=3)


def answers_by_group(study, run):
    groups = study.source(0).groups
    return Counter(groups[who].name for who in run.books.annotator)


def groups_ever_paused(study, run):
    groups = study.source(0).groups
    return {groups[who].name for moment in run.moments for who in moment.paused}


@pytest.mark.parametrize(
    "crowd",
    [
        [Group("good", 0.9)],
        [Group("good", 0.9), Group("weak", 0.6)],
        [Group("good", 0.9, count=2), Group("spammer", "random")],
        [Group("expert", 0.99, count=2, leaves_after=15), Group("weak", 0.75, count=4)],
        [Group("flaky", 0.9, count=4, abandons=0.3)],
    ],
    ids=["one", "two", "three", "the best leave", "abandoned tasks"],
)
def test_an_awkward_crowd_finishes(crowd):
    study = study_of(*crowd, items=60)
    run = study.run(1000 * UNIT)
    assert run.stop_reason in ("settled", "crowd-exhausted")
    assert run.fit.answer_counts.min() >= 1
    # With under three annotators nothing shows who is right, so only a floor can be asked for.
    assert study.pool.score(run.fit.labels) >= (0.8 if len(run.books.members) >= 3 else 0.6)
    assert groups_ever_paused(study, run) <= {"spammer"}


def test_a_lone_annotator_is_not_made_worse_by_the_model():
    study = with_content(study_of(Group("alone", 0.85), items=260, shares=(0.2,) * 5), noise=0.2)
    run = study.run(260 * UNIT, policy=Policy(ask_every_item=True))
    assert study.pool.score(run.fit.labels) >= 0.82


def test_people_correct_what_the_model_learned_from_a_cheap_machine():
    machine = Group(
        "machine", 0.85, mistakes="content", price=UNIT // 50, seconds=0.2, arrivals_per_hour=9000
    )
    study = with_content(study_of(GOOD, machine, items=250), noise=0.2)
    assert study.pool.score(study.run(70 * UNIT).fit.labels) >= 0.95


def test_a_moderate_fall_that_everyone_shares_pauses_nobody():
    study = study_of(Group("all", 0.9, count=6, drift=(Change(0.65, after=10),), clock="minutes"))
    assert not groups_ever_paused(study, study.run(450 * UNIT))


@pytest.mark.parametrize("seed", range(3))
def test_a_steep_fall_that_everyone_shares_leaves_nobody_paused(seed):
    study = study_of(Group("all", 0.9, count=6, drift=(Change(0.5, after=10),), clock="minutes"))
    assert not study.run(450 * UNIT, seed).moments[-1].paused


def test_one_who_collapses_is_paused_or_sidelined_and_their_items_are_put_right():
    collapsing = Group("collapsing", 0.97, drift=(Change("random", after=20),))
    study = study_of(GOOD, collapsing, items=200, shares=(0.2,) * 5)
    run = study.run(600 * UNIT)
    who = study.source(0).names.index("collapsing-1")
    assert groups_ever_paused(study, run) <= {"collapsing"}
    assert run.fit.skills.accuracy_now[who] < 0.6 and run.books.answered[who] < 20 + 50
    assert study.pool.score(run.fit.labels) >= 0.96


def test_constant_clickers_do_not_take_over():
    clickers = Group("clicker", 0.9, count=3, favourite="c0", bias=1)
    study = study_of(GOOD, clickers, items=150, shares=(0.5, 0.5))
    assert study.pool.score(study.run(450 * UNIT).fit.labels) >= 0.9


def test_adaptive_beats_overlap_for_the_same_money():
    study = study_of(GOOD, SPAMMERS, items=200)
    ours, overlap = study.run(500 * UNIT), study.run_baseline("dawid-skene", 500 * UNIT)
    assert study.pool.score(ours.fit.labels) > study.pool.score(overlap.fit.labels) + 0.03
    assert ours.turned_away > 0


@pytest.mark.parametrize("policy", [Policy(turn_away=False), Policy(overlap=3, max_answers=3)])
def test_turning_away_can_be_forbidden(policy):
    assert study_of(GOOD, SPAMMERS).run(300 * UNIT, policy=policy).turned_away == 0


def test_a_tight_budget_goes_to_the_cheap_and_labels_everything():
    study = study_of(GOOD, Group("dear", 0.7, count=3, price=5 * UNIT))
    run = study.run(200 * UNIT)
    assert run.fit.answer_counts.min() >= 1
    assert 5 * answers_by_group(study, run)["dear"] < 80
    assert not groups_ever_paused(study, run)


def test_dear_experts_get_the_disputes_and_the_cheap_get_the_rest():
    study = study_of(Group("expert", 0.98, count=3, price=4 * UNIT), Group("cheap", 0.75, count=6))
    run = study.run(700 * UNIT)
    answers = answers_by_group(study, run)
    assert 0 < answers["expert"] < answers["cheap"] / 2
    assert study.pool.score(run.fit.labels) >= 0.93


def test_a_rare_class_is_not_starved():
    study = study_of(GOOD, items=250, shares=(0.94, 0.06))
    rare = study.pool.truth_codes == 1
    assert np.mean(study.run(750 * UNIT).fit.labels[rare] == 1) >= 0.8


def test_dearer_mistakes_buy_more_answers():
    def spent(cost):
        policy = Policy(mistake_costs={"*": {"*": cost * UNIT}})
        run = study_of(GOOD, items=80).run(1000 * UNIT, policy=policy)
        assert run.stop_reason != "budget" and run.fit.answer_counts.min() >= 1
        return run.books.spent

    assert 1.3 * spent(5) < spent(200)


def test_one_dear_kind_of_mistake_is_avoided():
    study = study_of(GOOD, items=150, shares=(0.9, 0.1))
    policy = Policy(mistake_costs={"*": {"*": 10 * UNIT}, "c1": {"c0": 200 * UNIT}})
    labels = study.run(1000 * UNIT, policy=policy).fit.labels
    assert np.mean(labels[study.pool.truth_codes == 1] == 1) >= 0.9
    assert study.pool.score(labels) >= 0.85


def test_a_target_stops_the_run_once_it_is_met():
    study = study_of(GOOD, SPAMMERS, items=200)
    run = study.run(2000 * UNIT, policy=Policy(target_accuracy=0.9))
    assert run.stop_reason == "target-accuracy" and len(run.books) < 700
    assert study.pool.score(run.fit.labels) >= 0.9
