"""Items that are chosen by lot, not by value: the pilot, the audit, and checks on annotators."""

import numpy as np

from crowdal.arrays import Ints
from crowdal.engine.decisions import Arrival, Pick
from crowdal.engine.plan import Arrays
from crowdal.engine.sample import SLICE_SHARE, random_items
from crowdal.engine.state import State
from crowdal.questions.question import plain_question

MOST_CHECKS = 2048
# Of all answers.
AUDIT_SHARE, AUDIT_SHARE_WITH_TARGET = 0.03, 0.1
LARGEST_AUDIT = 400


def draw_lists(state: State) -> Arrays:
    pool, policy = state.pool, state.policy
    rng = np.random.default_rng([policy.seed, state.turn])
    answered = np.flatnonzero((pool.answers > 0) & ~pool.closed)
    checks = [
        rng.choice(items, min(len(items), MOST_CHECKS), replace=False)
        for items in (answered, np.flatnonzero(pool.gold))
    ]
    return {
        "checks": rng.permutation(np.concatenate(checks)),
        "pilot": _unanswered(state, policy.pilot),
        "audit": _unanswered(state, _audit_size(state)),
    }


def _unanswered(state: State, count: int) -> Ints:
    items = random_items(len(state.pool), count, state.policy.seed)
    return items.compress(state.pool.answers[items] == 0)


def _audit_size(state: State) -> int:
    """Chosen items say little of how well the model does on the rest, so a few go by lot."""
    if not state.outlook.has_model:
        return 0
    share = AUDIT_SHARE if state.policy.target_accuracy is None else AUDIT_SHARE_WITH_TARGET
    return min(int(share * state.turn), int(SLICE_SHARE * len(state.pool)), LARGEST_AUDIT)


class Draws:
    def __init__(self, state: State, arrays: Arrays) -> None:
        self._state = state
        self._checks = arrays["checks"]
        self._unasked = {reason: arrays[reason] for reason in ("pilot", "audit")}

    def next_unasked(self, reason: str, arrival: Arrival) -> Pick | None:
        """The next item of the "pilot" or the "audit" that nobody has been asked about."""
        pool, items = self._state.pool, self._unasked[reason]
        if not len(items):
            return None
        self._unasked[reason] = items = items[(pool.answers[items] == 0) & ~pool.closed[items]]
        items = self._available(arrival, items[pool.pending[items] == 0])
        return Pick(plain_question(int(items[0])), reason, at_random=True) if len(items) else None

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
