"""How many more answers a campaign will buy, and at what cost and pace."""

import math
from dataclasses import replace

import numpy as np

from crowdal.arrays import Floats
from crowdal.engine import needs
from crowdal.engine.plan import Outlook
from crowdal.engine.snapshot import Snapshot
from crowdal.engine.state import State

# Price, pace and skill are taken from this many of the latest answers.
RECENT = 200


def with_forecast(state: State, snapshot: Snapshot, skill: Floats) -> Outlook:
    """`skill` runs from 0 for guessing to 1 for never wrong, by annotator."""
    log = snapshot.answers
    who, times = log.annotator[-RECENT:], log.time[-RECENT:]
    askable = [a for a, m in enumerate(snapshot.members) if m.askable]
    payees = who[np.isin(who, askable)].tolist() or askable
    if not payees:
        return state.outlook
    cost = float(np.mean([state.crew[annotator].charge() for annotator in payees]))
    needed = _answers_needed(state, float(skill[payees].mean()), len(askable))
    affordable = max(snapshot.budget - snapshot.spent, 0) / cost if cost else math.inf
    span = float(np.ptp(times)) if len(times) else 0.0
    return replace(
        state.outlook,
        answers_to_go=min(needed, affordable),
        cost_per_answer=cost,
        seconds_per_answer=span / (len(times) - 1) if span else None,
    )


def _answers_needed(state: State, skill: float, n_askable: int) -> float:
    """Each item's log-odds walk up to where it is settled, or to where the target is met."""
    pool, policy = state.pool, state.policy
    # A regular sample keeps this cheap on a large pool.
    items = np.arange(0, len(pool), len(pool) // 5000 + 1)
    room = np.maximum(min(policy.max_answers, n_askable) - pool.answers[items], 0)
    scale = len(pool) / max(len(items), 1)
    if policy.overlap is not None:
        return scale * float(room.sum())
    doubt = state.beliefs.doubt(items).clip(1e-9, 0.5)
    goal = _doubt_allowed(state, doubt)
    skill = min(max(skill, 0.1), 0.98)
    stride = skill * math.log((1 + skill) / (1 - skill))
    distance = np.log((1 - goal) / goal) - np.log((1 - doubt) / doubt)
    steps = np.where(distance > 0, distance / stride + 0.5, needs.owed(state, items))
    return scale * float(np.minimum(steps, room)[needs.wanted(state, items)].sum())


def _doubt_allowed(state: State, doubt: Floats) -> float:
    target, estimate = state.policy.target_accuracy, state.outlook.estimate
    if target is None:
        return needs.SETTLED
    margin = 0.0 if estimate is None else min(estimate.accuracy - estimate.low, (1 - target) / 3)
    # An item that is pushed past a level ends up with about half that doubt.
    levels = np.geomspace(needs.SETTLED, 0.49, 24)
    left = np.where(doubt > levels[:, None], levels[:, None] / 2, doubt).mean(1)
    return float(levels[left <= 1 - target - margin].max(initial=needs.SETTLED))
