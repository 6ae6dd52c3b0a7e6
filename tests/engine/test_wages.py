import numpy as np
import pytest

from crowdal.engine.snapshot import Member
from crowdal.engine.timing import fit_timing
from crowdal.money import UNIT
from tests.support.engine import Bench

SECONDS_PER_CHARACTER = (0.05, 0.05, 0.05, 0.5)


def timed(pause_every=None):
    """Odd items are ten times as long as even ones, and the last annotator ten times as slow."""
    bench = Bench([1.0] * 4, n_items=200, budget=10**7)
    bench.members = [Member(1000 * UNIT, wage=3600 * UNIT)] * 4
    bench.sizes = np.where(np.arange(200) % 2, 1000.0, 100.0)
    for item in range(50):
        for who, pace in enumerate(SECONDS_PER_CHARACTER):
            paused = pause_every and len(bench.answers) % pause_every == 0
            bench.answer(who, item, seconds=pace * bench.sizes[item] + (3600 if paused else 0))
    return bench


@pytest.mark.parametrize("pause_every", [None, 21])
def test_time_is_learned_from_size_and_annotator_and_pauses_are_shrugged_off(pause_every):
    timing = fit_timing(timed(pause_every).snapshot())
    predicted = np.outer(timing.seconds[[0, 3]], timing.effort[[100, 101]])
    assert predicted == pytest.approx(np.array([[5, 50], [50, 500]]), rel=0.3)


def test_short_items_come_first_and_the_slow_wait():
    bench = timed()
    bench.refresh()
    assert [item % 2 for item in map(bench.take, range(3))] == [0, 0, 0]
    for item, who in list(bench.open):
        bench.answer(who, item)
    assert bench.ask(3).turned_away


def test_a_wage_needs_no_times_to_begin_with():
    bench = Bench([0.9] * 2)
    bench.members = [Member(UNIT, wage=12 * UNIT)] * 2
    bench.refresh()
    assert bench.play(rounds=8) == [["task"] * 2] * 8
