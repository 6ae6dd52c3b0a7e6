"""The one currency: what an answer is expected to be worth, in units of loss."""

from typing import Any

import numpy as np

from crowdal.arrays import Bools, Floats, Ints
from crowdal.engine.state import State

# Stands for any annotator whom the plan does not know.
NEWCOMER = 2**31 - 1
# An item whose label is less likely than this to be wrong is settled.
SETTLED = 0.004
# An open task will probably answer most of the doubt that the next one would.
PENDING_SHARE = 0.2
# Where annotators disagree, the weak fall further behind the skilled than they do elsewhere;
# and an item's last slots under the cap are best kept for the skilled.
HARDNESS = 2.0
# The variance of one answer's being right or wrong, for a middling annotator.
ANSWER_VARIANCE = 0.2
# The loss, per answer and unit of variance in its author's skill, from weighing it wrongly and
# from having given it to the wrong person.
WEIGHING, ROUTING = 0.5, 20.0
# Skill drifts, so knowing it today informs only so many answers.
HORIZON = 200
# The variance in the accuracy of someone who is barely known.
UNKNOWN = 0.02
# The loss from a collapse that goes on unseen, and the chance of one that is let pass.
VIGILANCE, TOLERATED = 15.0, 0.025
SETTLED_CHECK = 0.3
# Below this chance of a collapse, at most one task in so many is a check for it.
ALARMING, CHECK_EVERY = 0.2, 5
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
    return state.pool.filled(items) == 0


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


def curiosity(state: State, answers: Any, variance: Any) -> Any:
    """What one answer on a gold item would be worth, for what it shows about its author.

    An error in someone's assumed accuracy adds about its square to the loss of each label that
    rests on them. It costs far more on the work still to be handed out, which it sends to the
    wrong people.
    """
    outlook, crowd = state.outlook, state.crew.n_known + 1
    share = ((answers + 1) / (outlook.answers + crowd) + 1 / crowd) / 2
    to_come = np.minimum(share * (outlook.answers_to_go or 0), HORIZON)
    # Once someone is roughly known, knowing them better seldom changes who gets the work.
    routing = WEIGHING + state.policy.turn_away * ROUTING * np.minimum(variance / UNKNOWN, 1)
    stake = WEIGHING * np.minimum(answers, HORIZON) + routing * to_come * (1 - pressure(state))
    return stake * variance**2 / (variance + ANSWER_VARIANCE)


def check_value(state: State, annotator: int, items: Ints) -> Floats:
    profile = state.crew[annotator]
    value: Floats = curiosity(state, profile.answers, profile.variance)
    return value * state.beliefs.certainty(items)


def vigilance(state: State, annotator: int, items: Ints) -> Floats | None:
    """The value per cost of finding out whether this annotator has collapsed; None if it is nil.

    It favours items that are fairly sure but not yet settled, whose answer is of use anyway.
    """
    profile = state.crew[annotator]
    chance = profile.collapse_chance - TOLERATED
    # Where answers say little about their author, a mild suspicion never clears.
    due = chance > ALARMING or len(state.pool.seen.items(annotator)) % CHECK_EVERY == 0
    if chance <= 0 or not due or not profile.variance:
        return None
    certainty = state.beliefs.certainty(items)
    useful = np.minimum(SETTLED_CHECK + 4 * (1 - certainty) + chance + state.pool.gold[items], 1)
    value = VIGILANCE * chance * profile.power() * certainty * useful
    per_cost: Floats = value / state.crew.cost(annotator, state.pool.effort[items])
    return per_cost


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


def pressure(state: State) -> float:
    """The share of the answers to come that will be needed just to give every item one."""
    if not state.needs_first_answers or state.outlook.answers_to_go is None:
        return 0.0
    to_go = max(state.outlook.answers_to_go - state.changes, 1)
    return min(state.pool.n_untouched / to_go, 1.0)


def note_check(state: State, annotator: int, item: int) -> None:
    """Count what a task will show about its annotator, so that one check is not bought twice."""
    profile = state.crew[annotator]
    shown = profile.variance * float(state.beliefs.certainty(np.array([item]))[0])
    profile.variance *= ANSWER_VARIANCE / (shown + ANSWER_VARIANCE)


def priority(state: State, items: Ints) -> Floats:
    """Value per effort for a typical annotator: positive for just the items that are wanted."""
    value = label_value(state, NEWCOMER, items) / state.pool.effort[items]
    return np.where(wanted(state, items), np.maximum(value, 1e-30), 0)


def rates(state: State, annotator: int, items: Ints, own_task: bool = False) -> Floats:
    """Value per cost. `own_task` says that one of each item's open tasks is this very one."""
    value = label_value(state, annotator, items, own_task) + check_value(state, annotator, items)
    value = with_cover(state, annotator, items, value)
    per_cost: Floats = value / state.crew.cost(annotator, state.pool.effort[items])
    return per_cost


def worth_the_price(state: State, annotator: int, items: Ints) -> Bools:
    """Given a price on mistakes: where an answer is expected to save at least what it costs."""
    assert state.mistake_price is not None
    value = label_value(state, annotator, items) + check_value(state, annotator, items)
    # Without an answer, such an item has no label at all.
    value = value + owed(state, items) * COVER
    charge = state.crew[annotator].charge(state.pool.effort[items])
    required = (state.pool.filled(items) == 0) & state.policy.ask_every_item
    return np.asarray((value * state.mistake_price >= charge) | required)


def rate(state: State, annotator: int, item: int, own_task: bool = False) -> float:
    return float(rates(state, annotator, np.array([item]), own_task)[0])
