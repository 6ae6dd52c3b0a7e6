from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdal.engine import shortlist
from crowdal.engine.decisions import Pick
from crowdal.engine.events import Happening
from crowdal.engine.sample import random_slice
from crowdal.engine.snapshot import Member
from crowdal.money import UNIT
from tests.support.engine import Bench

POLICIES = [{}, {"overlap": 2, "max_answers": 2}]


@pytest.mark.parametrize("policy", POLICIES)
def test_a_lone_annotator_labels_every_item_once_and_is_then_done(policy):
    bench = Bench([0.9], **policy)
    assert bench.play() == [["task"]] * 40 + [["done"]]
    assert bench.counts().tolist() == [1] * 40
    assert bench.progress().stop_reason == "crowd-exhausted"


@pytest.mark.parametrize("skills", [(0.95, 0.6), (0.9, 0.9, 0.9), (0.95, 0.9, 0.33)])
def test_a_small_crowd_never_stalls(skills):
    bench = Bench(skills)
    history = bench.play()
    idle = ["task" not in statuses for statuses in history]
    assert not any(all(idle[start : start + 4]) for start in range(len(idle) - 3))
    assert {"task", "wait"}.isdisjoint(history[-1])
    assert bench.counts().min() >= 1
    assert bench.progress().stop_reason is not None


def test_three_equals_are_each_given_a_task_every_time():
    history = Bench([0.9] * 3, n_items=100).play(rounds=40)
    assert history == [["task"] * 3] * 40


def test_the_weak_wait_only_while_the_skilled_are_working():
    bench = Bench([0.97] * 3 + [0.62] * 3, n_items=300)
    bench.fill(range(60))
    together = np.array(bench.play(rounds=15))
    assert (together[:, :3] == "task").mean() > 0.9
    assert (together[:, 3:] == "wait").mean() > 0.6
    alone = np.array(bench.play([3, 4, 5], rounds=10))
    assert (alone[1:] == "task").any(axis=1).all()


def test_nobody_waits_on_someone_who_left_long_ago():
    bench = Bench([0.97] * 3 + [0.62], n_items=300)
    bench.members[3] = Member(3 * UNIT)
    bench.fill(range(60))
    bench.play([0, 1, 2], rounds=3)
    assert bench.ask(3).turned_away
    bench.refresh()
    bench.now += 700
    assert isinstance(bench.ask(3), Pick)


def test_turning_away_can_be_forbidden():
    bench = Bench([0.97] * 3 + [0.33], n_items=300, turn_away=False)
    assert not bench.fill(range(50)).paused
    assert bench.play(rounds=10) == [["task"] * 4] * 10


def test_a_bargain_takes_the_first_answers_and_people_check_them():
    bench = Bench([0.85, 0.95, 0.95, 0.95], n_items=400, budget=300)
    bench.members[0] = Member(UNIT // 50)
    bench.fill(range(30))
    history = np.array(bench.play([0, 0, 0, 0, 1, 2], rounds=20))
    assert (history[:, 4:] == "task").mean() > 0.7
    first = {item: who for item, who, *_ in reversed(bench.answers)}
    assert np.mean([who == 0 for item, who in first.items() if item >= 30]) > 0.9


def test_unpaid_annotators_finish_too():
    bench = Bench([0.9] * 4, budget=1)
    bench.members = [Member(0)] * 4
    bench.play()
    assert bench.counts().min() >= 2
    assert bench.progress().stop_reason is not None


def test_fifty_who_arrive_together_get_different_doubts():
    bench = Bench([0.8] * 53, n_items=80)
    bench.fill(range(80), [0, 1])
    assert len({bench.take(who) for who in range(3, 53)}) >= 35


@pytest.mark.parametrize("policy", [{}, {"overlap": 1}])
def test_a_held_item_means_wait_and_a_lapsed_one_goes_to_someone_else(policy):
    bench = Bench([0.9, 0.9], n_items=1, max_answers=1, **policy)
    item = bench.take(0)
    assert bench.ask(1).status == "wait"
    assert bench.progress().stop_reason is None
    bench.release(0, item)
    assert bench.ask(0).status == "done"
    assert bench.take(1) == item


@pytest.mark.parametrize("refreshing", [False, True])
@pytest.mark.parametrize(("skipped", "dropped"), [(True, True), (False, False)])
def test_a_much_skipped_item_is_dropped_but_an_abandoned_one_is_not(skipped, dropped, refreshing):
    bench = Bench([0.9] * 5, n_items=1)
    for who in range(4):
        bench.lease(who, 0)
        bench.release(who, 0, skipped)
    if refreshing:
        bench.refresh()
    assert isinstance(bench.ask(4), Pick) != dropped


def test_an_undone_answer_frees_its_slot():
    bench = Bench([0.9, 0.9], n_items=1, max_answers=1)
    bench.answer(0, 0, "c1")
    bench.refresh()
    assert bench.ask(1).status == "done"
    bench.tell(Happening.RETRACTED, 0, 0, value="c1")
    assert bench.ask(1).status == "wait"
    bench.tell(Happening.RELEASED, 0, 0)
    assert bench.take(1) == 0


def test_done_is_said_only_on_fresh_evidence():
    bench = Bench([1.0] * 6, n_items=20)
    bench.fill(range(19))
    while isinstance(reply := bench.ask(len(bench.answers) % 6), Pick):
        bench.answer(len(bench.answers) % 6, reply.question.items[0])
    assert reply.status == bench.ask(len(bench.answers) % 6).status == "wait"
    assert bench.scheduler.staleness >= 1
    assert bench.progress().stop_reason is None
    bench.play()
    assert bench.progress().stop_reason == "settled"
    assert bench.counts()[19] < 6


def test_a_suspended_annotator_gets_nothing_and_their_answers_leave_room():
    bench = Bench([0.9, 0.9], n_items=1, max_answers=1)
    bench.answer(0, 0)
    bench.members[0] = replace(bench.members[0], suspended=True)
    bench.refresh()
    assert bench.ask(0).status == "paused"
    assert bench.take(1) == 0


def test_items_and_annotators_may_come_after_the_plan():
    bench = Bench([0.9], n_items=3)
    bench.fill(range(3))
    bench.n_items, bench.members, bench.skills = 6, bench.members * 2, [0.9, 0.9]
    bench.scheduler = bench.another_scheduler()
    assert bench.take(0) >= 3
    assert isinstance(bench.ask(1), Pick)
    bench.tell(Happening.LEASED, 7, 9)
    assert bench.progress().open_items == 10


def test_overlap_spreads_answers_evenly_and_turns_nobody_away():
    bench = Bench([0.95, 0.95, 0.9, 0.9, 0.33, 0.33], n_items=60, overlap=3, max_answers=3)
    assert bench.play(rounds=15) == [["task"] * 6] * 15
    assert np.ptp(bench.counts()) <= 1
    bench.play()
    assert bench.counts().tolist() == [3] * 60
    assert not bench.paused
    assert bench.progress().stop_reason == "settled"


def test_a_pilot_opens_with_the_random_slice():
    bench = Bench([0.9] * 3, n_items=200, pilot=25, seed=4)
    bench.play(rounds=10)
    assert [row[0] for row in bench.answers[:25]] == random_slice(200, 4)[:25].tolist()
    assert bench.reasons.count("pilot") == 25


def test_a_budget_of_one_answer_per_item_labels_every_item():
    bench = Bench([0.8] * 4, n_items=120, budget=120)
    bench.play()
    assert bench.counts().min() == 1


def test_a_replay_offers_only_what_the_annotator_can_answer():
    bench = Bench([0.9] * 4, turn_away=False)
    bench.fill(range(20), [0, 1, 2])
    assert bench.ask(3, np.array([33])).question.items == (33,)
    assert bench.ask(0, np.array([3, 4])).status == "done"


def test_a_group_is_not_asked_to_confirm_itself():
    bench = Bench([0.85] * 5, n_items=62, turn_away=False)
    bench.members[:2] = [Member(UNIT, group="one model")] * 2
    bench.fill(range(60))
    bench.answer(1, 60, "c0")
    bench.answer(2, 61, "c1")
    assert bench.ask(0, np.array([60, 61])).question.items == (61,)


def test_the_same_seed_gives_the_same_campaign():
    def answers(seed):
        bench = Bench([0.9, 0.8, 0.7, 0.5], seed=seed)
        bench.play(rounds=15)
        return [row[:3] for row in bench.answers]

    assert answers(1) == answers(1) != answers(2)


def test_another_process_that_replays_the_events_picks_the_same_task():
    bench = Bench([0.8] * 4, n_items=100, turn_away=False)
    bench.fill(range(20), [0, 1, 2])
    before = len(bench.answers)
    for who in (0, 1, 2, 3, 0, 1):
        bench.answer(who, bench.take(who))
    expected, bench.scheduler = bench.ask(3), bench.another_scheduler()
    for item, who, value, *_ in bench.answers[before:]:
        bench.tell(Happening.LEASED, who, item)
        bench.tell(Happening.ANSWERED, who, item, value=value)
    assert bench.ask(3) == expected


def test_no_item_is_lost_when_a_plan_is_outlived(monkeypatch):
    monkeypatch.setattr(shortlist, "MOST_CHANGED", 16)
    bench = Bench([0.9] * 3, n_items=150, overlap=3, max_answers=3)
    for who in range(3):
        for _ in range(150):
            bench.answer(who, bench.take(who))
    assert bench.counts().tolist() == [3] * 150


def test_a_plan_takes_about_fifty_bytes_an_item_however_many_classes():
    bench = Bench([0.9], n_items=20_000, n_classes=30)
    assert len(bench.fill(range(5)).plan.to_bytes()) < 55 * 20_000


ACTIONS = st.tuples(st.integers(0, 4), st.sampled_from(["answer"] * 3 + ["hold", "drop", "fit"]))


@settings(max_examples=30)
@given(st.sampled_from(POLICIES), st.integers(1, 6), st.lists(ACTIONS, max_size=40))
def test_the_cap_holds_and_no_question_is_asked_twice(policy, n_items, actions):
    bench = Bench([0.7] * 5, n_items, **(policy | {"max_answers": 2}))
    asked = []
    for who, action in actions:
        held = [item for item, holder in bench.open if holder == who]
        if not held and isinstance(reply := bench.ask(who), Pick):
            held = reply.question.items
            bench.lease(who, held[0])
            asked.append((who, held[0]))
        if action == "fit":
            bench.refresh()
        elif held and action != "hold":
            (bench.answer if action == "answer" else bench.release)(who, held[0])
        pending = np.bincount([item for item, _ in bench.open], minlength=n_items)
        assert (bench.counts() + pending).max() <= 2
    assert len(set(asked)) == len(asked)
