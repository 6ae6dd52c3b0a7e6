"""Items that are chosen by lot, not by value: the pilot, and checks on annotators."""

import numpy as np

from crowdal.arrays import Ints
from crowdal.engine.decisions import Arrival
from crowdal.engine.plan import Arrays
from crowdal.engine.sample import random_items
from crowdal.engine.state import State

MOST_CHECKS = 2048


def draw_lists(state: State) -> Arrays:
    pool, policy = state.pool, state.policy
    rng = np.random.default_rng([policy.seed, state.turn])
    answered = np.flatnonzero((pool.answers > 0) & ~pool.closed)
    checks = [
        rng.choice(items, min(len(items), MOST_CHECKS), replace=False)
        for items in (answered, np.flatnonzero(pool.gold))
    ]
    pilot = random_items(len(pool), policy.pilot, policy.seed)
    return {"checks": np.concatenate(checks), "pilot": pilot[pool.answers[pilot] == 0]}


class Draws:
    def __init__(self, state: State, arrays: Arrays) -> None:
        self._state = state
        self._checks, self._pilot = arrays["checks"], arrays["pilot"]

    def pilot(self, arrival: Arrival) -> int | None:
        """The next item of the pilot that nobody has been asked about."""
        if not len(self._pilot):
            return None
        pool = self._state.pool
        self._pilot = self._pilot[(pool.answers[self._pilot] == 0) & ~pool.closed[self._pilot]]
        items = self._available(arrival, self._pilot[pool.pending[self._pilot] == 0])
        return int(items[0]) if len(items) else None

    def checks(self, arrival: Arrival, count: int) -> Ints:
        """Random items on which others, or gold, can vouch for an answer."""
        state, items = self._state, self._checks
        if not len(items):
            return items
        # The list is in random order. Asking again draws the same items from it, so that nobody
        # gains by asking often.
        start = (state.turn * 7919 + arrival.annotator * 104_729) % len(items)
        nearby = items.take(np.arange(start, start + min(len(items), 64)), mode="wrap")
        found = self._available(arrival, nearby)
        if not len(found):
            found = self._available(arrival, np.roll(items, -start))
        return found[:count]

    def _available(self, arrival: Arrival, items: Ints) -> Ints:
        pool = self._state.pool
        items = items[pool.has_room(items) | pool.gold[items]]
        return pool.unseen(arrival.annotator, items, arrival.answerable)
