from dataclasses import replace

import numpy as np

from crowdal.engine.pausing import REST_SECONDS
from crowdal.engine.snapshot import Member
from crowdal.money import UNIT
from tests.support.engine import Bench

GUESSING = 1 / 3


def with_a_guesser(**options):
    bench = Bench([GUESSING] + [0.92] * 4, n_items=400, **options)
    bench.fill(range(70), [1, 2, 3])
    for item in range(40):
        bench.answer(0, item)
    return bench


def test_a_guesser_is_paused_and_told_why():
    bench = with_a_guesser()
    bench.answer(0, 40, "c0")
    assert list(bench.refresh().paused) == [0]
    reply = bench.ask(0)
    assert reply.status == "paused"
    assert "guesses" in reply.reason


def test_items_that_leaned_on_the_paused_reopen():
    bench = with_a_guesser(max_answers=1)
    bench.answer(0, 399)
    bench.refresh()
    assert bench.ask(4, np.array([399])).question.items == (399,)


def test_good_answers_on_trial_end_a_pause():
    bench = with_a_guesser()
    bench.refresh()
    bench.skills[0] = 1.0
    for _ in range(3):
        bench.now += REST_SECONDS
        bench.play([0], rounds=20)
    assert "probation" in bench.reasons
    assert not bench.paused


def test_a_guessers_trials_cost_little():
    bench = with_a_guesser()
    bench.refresh()
    bench.play(rounds=60)
    assert list(bench.paused) == [0]
    assert 0 < bench.reasons.count("probation") < 0.06 * len(bench.reasons)


def test_the_operator_can_overrule_or_trust():
    bench = with_a_guesser()
    bench.refresh()
    bench.members[0] = replace(bench.members[0], reinstated_at=bench.now)
    assert not bench.refresh().paused
    assert list(bench.fill(range(40, 70), [0]).paused) == [0]
    bench.members[0] = Member(UNIT, trusted=True)
    assert not bench.refresh().paused


def test_price_is_no_reason_to_pause():
    bench = Bench([0.8] + [0.9] * 4, n_items=100)
    bench.members[0] = Member(100 * UNIT)
    assert not bench.fill(range(50)).paused


def test_two_annotators_cannot_convict_each_other():
    bench = Bench([0.95, GUESSING], n_items=100)
    assert not bench.fill(range(80)).paused
    assert "task" in [bench.step(1), bench.step(1)]


def test_a_change_that_everyone_shares_pauses_nobody():
    bench = Bench([0.92] * 5, n_items=200)
    bench.fill(range(50))
    bench.skills = [0.5] * 5
    assert not bench.fill(range(50, 110)).paused


def test_a_collapse_is_noticed_during_the_first_pass():
    bench = Bench([0.93] * 4, n_items=1000)
    bench.play(rounds=60)
    bench.skills[0], before = GUESSING, len(bench.answers)
    while 0 not in bench.paused and len(bench.answers) < before + 300:
        bench.play(rounds=1)
    assert list(bench.paused) == [0]
    assert sum(who == 0 for _, who, *_ in bench.answers[before:]) <= 50
