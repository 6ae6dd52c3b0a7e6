"""The fast path: follows events from a plan, and picks the next task with no refit and no scan."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from crowdal.engine.adaptive import Adaptive
from crowdal.engine.crew import Crew, Profile
from crowdal.engine.decisions import RETRY_SECONDS, Arrival, NoTask, Pick
from crowdal.engine.events import Event, Happening
from crowdal.engine.kinds import BeliefMaker, belief_maker
from crowdal.engine.overlap import Overlap
from crowdal.engine.plan import Arrays, Outlook, Plan
from crowdal.engine.policy import Policy
from crowdal.engine.pool import Pool
from crowdal.engine.roll import Roll
from crowdal.engine.shortlist import Shortlist
from crowdal.engine.snapshot import Member
from crowdal.engine.state import State
from crowdal.questions.label_type import LabelType

SUSPENDED = NoTask("paused", "The operator has paused your work on this campaign.")
ON_TARGET = NoTask("done", "The campaign has reached its target accuracy.")
NOTHING_LEFT = NoTask("done", "There is nothing left for you to label.")
HELD = NoTask("wait", "The last items are with others, and may come free.", RETRY_SECONDS)
REFRESHING = NoTask("wait", "The latest answers are being weighed; more may follow.", 1.0)


class Chooser(Protocol):
    """A policy's way of choosing among the questions that have room."""

    # Its part of a plan.
    arrays: Arrays
    shortlist: Shortlist
    # True if a refresh can reopen items.
    needs_fresh_plan: bool

    def notice(self, event: Event) -> None:
        """Called before the state takes the event in."""

    def pick(self, arrival: Arrival) -> Pick | NoTask | None:
        """None if there is no work for this annotator."""

    def has_work(self, annotator: int) -> bool: ...


def chooser_for(state: State, arrays: Arrays | None = None) -> Chooser:
    """Without `arrays` from a plan, this ranks the whole pool."""
    return Adaptive(state, arrays) if state.policy.overlap is None else Overlap(state, arrays)


@dataclass(frozen=True)
class Progress:
    # "target-accuracy", "settled", "not-worth-price" or "crowd-exhausted"; None while running.
    stop_reason: str | None = None
    # With its 90% interval, as of the last refresh. The basis is "model" or "verified".
    accuracy: float | None = None
    accuracy_low: float | None = None
    accuracy_high: float | None = None
    basis: str | None = None
    # Millionths and seconds still to be spent.
    forecast_cost: int | None = None
    forecast_seconds: float | None = None
    # Items that need another answer and have room for it.
    open_items: int = 0


class Scheduler:
    def __init__(
        self, label_type: LabelType, policy: Policy, plan: Plan | None, n_items: int
    ) -> None:
        self._label_type = label_type
        maker = belief_maker(label_type, policy)
        if plan is None:
            self._state = _blank_state(policy, maker, n_items)
            self._chooser = chooser_for(self._state)
        else:
            self._state = State.from_plan(plan, policy, maker)
            self._chooser = chooser_for(self._state, plan.parts["chooser"])
        # Requests that only a refresh could settle, by annotator, since the last answer.
        self._idle: Counter[int] = Counter()
        self._refresh_wanted = False
        self.grow(n_items)

    def grow(self, n_items: int) -> None:
        """Take in items that were added after the plan."""
        if n_items > len(self._state.pool):
            self._state.pool.grow(n_items)
            self._state.beliefs.grow(n_items)
            self._chooser.shortlist.grow()

    def apply(self, event: Event) -> None:
        (item,) = event.question.items
        self.grow(item + 1)
        code = None
        if event.kind in (Happening.ANSWERED, Happening.RETRACTED):
            code = self._label_type.encode([event.value])[0]
            self._idle.clear()
        self._chooser.notice(event)
        self._state.apply(event, code)
        self._chooser.shortlist.touch(item)

    def pick(self, arrival: Arrival) -> Pick | NoTask:
        """Leases nothing: a LEASED event must follow."""
        self._state.crew[arrival.annotator].take_terms(arrival.member)
        if arrival.member.suspended:
            return SUSPENDED
        if self._on_target():
            return ON_TARGET
        return self._chooser.pick(arrival) or self._why_no_work(arrival)

    @property
    def staleness(self) -> float:
        """At 1 or more, a refresh is due."""
        state = self._state
        last_word = self._refresh_wanted or (state.changes > 0 and self._nothing_open())
        alarmed = state.alarmed and self._chooser.needs_fresh_plan
        return max(state.worn, float(last_word or alarmed))

    def progress(self, members: Sequence[Member], money_left: int, now: float) -> Progress:
        state, outlook = self._state, self._state.outlook
        reason, estimate = self._stop_reason(members), outlook.estimate
        cost = seconds = None
        if reason is not None:
            cost, seconds = 0, 0.0
        elif outlook.answers_to_go is not None and outlook.cost_per_answer is not None:
            to_go = max(outlook.answers_to_go - state.changes, 1)
            if outlook.cost_per_answer:
                to_go = min(to_go, max(money_left, 0) / outlook.cost_per_answer)
            cost = min(round(round(to_go) * outlook.cost_per_answer), max(money_left, 0))
            seconds = outlook.seconds_per_answer and to_go * outlook.seconds_per_answer
        return Progress(
            stop_reason=reason,
            accuracy=estimate.accuracy if estimate else None,
            accuracy_low=estimate.low if estimate else None,
            accuracy_high=estimate.high if estimate else None,
            basis=estimate.basis if estimate else None,
            forecast_cost=cost,
            forecast_seconds=seconds,
            open_items=self._chooser.shortlist.n_wanted,
        )

    def _on_target(self) -> bool:
        target, estimate = self._state.policy.target_accuracy, self._state.outlook.estimate
        if target is None or estimate is None:
            return False
        pool = self._state.pool
        unasked = self._state.policy.ask_every_item and pool.n_untouched > 0
        return estimate.low >= target and not unasked and not pool.grown

    def _nothing_open(self) -> bool:
        return not self._state.pool.open_tasks and not self._chooser.shortlist.n_wanted

    def _may_reopen(self) -> bool:
        return self._chooser.needs_fresh_plan and self._state.changes > 0

    def _why_no_work(self, arrival: Arrival) -> NoTask:
        pool, annotator = self._state.pool, arrival.annotator
        if pool.may_come_free(annotator, arrival.answerable):
            return HELD
        if not self._may_reopen():
            return NOTHING_LEFT
        # While others keep answering, the next refresh will come by itself.
        self._idle[annotator] += 1
        self._refresh_wanted |= self._idle[annotator] > 1
        return NOTHING_LEFT if pool.has_seen_all(annotator, arrival.answerable) else REFRESHING

    def _stop_reason(self, members: Sequence[Member]) -> str | None:
        state = self._state
        if self._on_target():
            return "target-accuracy"
        if state.pool.open_tasks or not len(state.pool):
            return None
        if self._nothing_open():
            return None if self._may_reopen() else "settled"
        askable = [
            annotator
            for annotator, member in enumerate(members)
            if member.askable and not state.crew[annotator].pause
        ]
        for annotator in askable:
            state.crew[annotator].take_terms(members[annotator])
            if self._chooser.has_work(annotator):
                return None
        unseen = not all(state.pool.has_seen_all(annotator, None) for annotator in askable)
        if not askable or (unseen and self._may_reopen()):
            return None
        priced_out = any(len(self._chooser.shortlist.candidates(a, None)) for a in askable)
        return "not-worth-price" if priced_out else "crowd-exhausted"


def _blank_state(policy: Policy, maker: BeliefMaker, n_items: int) -> State:
    nothing = np.empty(0, np.int64)
    beliefs = maker.blank()
    beliefs.grow(n_items)
    pool = Pool.blank(n_items, policy.max_answers)
    crew = Crew.of_one(Profile())
    by_group = Roll.of(nothing, nothing)
    return State(policy, Outlook(), pool, crew, beliefs, by_group, maker.mistake_price)
