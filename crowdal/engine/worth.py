"""The one currency: what an answer is expected to be worth, in units of loss."""

import numpy as np

from crowdal.arrays import Bools, Floats, Ints
from crowdal.engine.checking import check_value
from crowdal.engine.needs import COVER, owed, wanted, with_cover
from crowdal.engine.state import State

# Stands for any annotator whom the plan does not know.
NEWCOMER = 2**31 - 1
# An open task will probably answer most of the doubt that the next one would.
PENDING_SHARE = 0.2
# Where annotators disagree, the weak fall further behind the skilled than they do elsewhere;
# and an item's last slots under the cap are best kept for the skilled.
HARDNESS = 2.0


def label_value(state: State, annotator: int, items: Ints, own_task: bool = False) -> Floats:
    """The drop in loss, on each item and through the model, from this annotator's answer."""
    pool = state.pool
    gain = state.beliefs.gain(items, annotator)
    hardness = pool.dissent[items] + (pool.answers[items] / state.policy.max_answers) ** 2
    aptitude = state.crew[annotator].standing ** (HARDNESS * hardness)
    value: Floats = gain * state.weight(annotator, items) * aptitude * pool.leverage[items]
    if pool.open_tasks:
        value *= PENDING_SHARE ** np.maximum(pool.pending[items] - own_task, 0)
    return value


def priority(state: State, items: Ints) -> Floats:
    """Value per effort for a typical annotator: positive for just the items that are wanted."""
    value = label_value(state, NEWCOMER, items) / state.pool.effort[items]
    return np.where(wanted(state, items), np.maximum(value, 1e-30), 0)


def rates(state: State, annotator: int, items: Ints, own_task: bool = False) -> Floats:
    """Value per cost. `own_task` says that one of each item's open tasks is this very one."""
    value = with_cover(state, annotator, items, _value(state, annotator, items, own_task))
    per_cost: Floats = value / state.crew.cost(annotator, state.pool.effort[items])
    return per_cost


def rate(state: State, annotator: int, item: int, own_task: bool = False) -> float:
    return float(rates(state, annotator, np.array([item]), own_task)[0])


def worth_the_price(state: State, annotator: int, items: Ints) -> Bools:
    """Given a price on mistakes: where an answer is expected to save at least what it costs."""
    assert state.mistake_price is not None
    # An item that is owed an answer has no label at all without one.
    value = _value(state, annotator, items) + owed(state, items) * COVER
    charge = state.crew[annotator].charge(state.pool.effort[items])
    required = (state.pool.filled(items) == 0) & state.policy.ask_every_item
    return np.asarray((value * state.mistake_price >= charge) | required)


def _value(state: State, annotator: int, items: Ints, own_task: bool = False) -> Floats:
    return label_value(state, annotator, items, own_task) + check_value(state, annotator, items)
