"""What an answer is worth for what it shows about the annotator who gives it."""

from typing import Any

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.engine.needs import pressure
from crowdal.engine.state import State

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
# What a check on a settled item is worth, beside one whose answer is of use to the label too.
SETTLED_CHECK = 0.3
# Below this chance of a collapse, at most one task in so many is a check for it.
ALARMING, CHECK_EVERY = 0.2, 5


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


def note_check(state: State, annotator: int, item: int) -> None:
    """Count what a task will show about its annotator, so that one check is not bought twice."""
    profile = state.crew[annotator]
    shown = profile.variance * float(state.beliefs.certainty(np.array([item]))[0])
    profile.trial_tasks = max(profile.trial_tasks - 1, 0)
    profile.variance *= ANSWER_VARIANCE / (shown + ANSWER_VARIANCE)
