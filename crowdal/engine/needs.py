"""Which items need an answer at all, and how urgently each needs its first."""

import numpy as np

from crowdal.arrays import Bools, Floats, Ints
from crowdal.engine.state import State

# An item whose label is less likely than this to be wrong is settled.
SETTLED = 0.004
# What a first answer adds to its gain if the item would otherwise end with no label.
COVER = 0.5
# About what a good annotator gains on an item that could be of any class.
FIRST_ANSWER = 0.2
# The part of a campaign over which first answers should be bought, and what each gains per share
# of the pool that they have fallen behind.
FIRST_PASS, CATCH_UP = (0.1, 0.6), 3.0


def wanted(state: State, items: Ints) -> Bools:
    """Which items need another answer and have room for it."""
    pool, policy = state.pool, state.policy
    # A target this high cannot be met by items that are merely settled in the ordinary sense.
    settled = min(SETTLED, (1 - (policy.target_accuracy or 0)) / 4)
    doubtful = state.beliefs.doubt(items) > settled
    return (doubtful | owed(state, items)) & ~pool.closed[items] & pool.has_room(items)


def owed(state: State, items: Ints) -> Bools:
    """Which items have no answer, but need one to be labeled or because the operator says so."""
    if not state.needs_first_answers:
        return np.zeros(len(items), np.bool_)
    unasked: Bools = state.pool.filled(items) == 0
    return unasked


def pressure(state: State) -> float:
    """The share of the answers to come that will be needed just to give every item one."""
    if not state.needs_first_answers or state.outlook.answers_to_go is None:
        return 0.0
    to_go = max(state.outlook.answers_to_go - state.changes, 1)
    return min(state.pool.n_untouched / to_go, 1.0)


def with_cover(state: State, annotator: int, items: Ints, value: Floats) -> Floats:
    """Raise the value of the first answers that must be bought in any case.

    Early is better, while there is money to follow up what they turn up; and as the end nears,
    an item risks never getting one.
    """
    if not (state.needs_first_answers and state.pool.n_untouched):
        return value
    to_go = state.outlook.answers_to_go
    gone = 0 if to_go is None else min(state.turn / (state.outlook.answers + to_go + 1), 1)
    covered = 1 - state.pool.n_untouched / len(state.pool)
    behind = max((gone - FIRST_PASS[0]) / (FIRST_PASS[1] - FIRST_PASS[0]) - covered, 0)
    least = (FIRST_ANSWER + CATCH_UP * min(behind, 0.2)) * state.crew[annotator].power()
    urgency = COVER * max(gone, pressure(state)) ** 3
    return np.where(owed(state, items), np.maximum(value, least) + urgency, value)
