"""A campaign as the fast path sees it, and how each event changes that."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from crowdal.arrays import Ints
from crowdal.engine.crew import Crew
from crowdal.engine.events import Event, Happening
from crowdal.engine.kinds import BeliefMaker
from crowdal.engine.plan import Arrays, Outlook, Plan
from crowdal.engine.policy import Policy
from crowdal.engine.pool import Pool
from crowdal.engine.roll import Roll
from crowdal.selection.beliefs import Beliefs

# The chance of a collapse at which it is worth refreshing early.
ALARM = 0.8


@dataclass
class State:
    policy: Policy
    outlook: Outlook
    pool: Pool
    crew: Crew
    beliefs: Beliefs
    # The items that each group's members have answered.
    by_group: Roll
    # Millionths that one unit of loss costs, if mistakes have a price.
    mistake_price: float | None
    # Answers given or undone since the plan.
    changes: int = 0
    # The share of the plan's life that they have used up, starting above rounding errors.
    worn: float = 1e-9
    # True once someone's answers have been so surprising that the plan should not be trusted.
    alarmed: bool = False

    @classmethod
    def from_plan(cls, plan: Plan, policy: Policy, maker: BeliefMaker) -> Self:
        parts = plan.parts
        return cls(
            policy,
            plan.outlook,
            Pool(parts["pool"], Roll(parts["seen"]), policy.max_answers),
            Crew(parts["crew"]),
            maker.from_arrays(parts["beliefs"]),
            Roll(parts["by_group"]),
            maker.mistake_price,
        )

    def to_parts(self) -> dict[str, Arrays]:
        """Only meaningful before any event has been applied."""
        return {
            "pool": self.pool.to_arrays(),
            "seen": self.pool.seen.arrays,
            "crew": self.crew.arrays,
            "beliefs": self.beliefs.to_arrays(),
            "by_group": self.by_group.arrays,
        }

    @property
    def turn(self) -> int:
        """How many answers the campaign has had."""
        return self.outlook.answers + self.changes

    @property
    def needs_first_answers(self) -> bool:
        return self.policy.ask_every_item or not self.outlook.has_model

    def weight(self, annotator: int, items: Ints) -> Any:
        """The share of its face value that this annotator's answer would add to each item."""
        group = self.crew[annotator].group
        same_group = self.by_group.count(group, items) if group >= 0 else 0
        return self.beliefs.weight(self.pool.answers[items], same_group)

    def apply(self, event: Event, code: Any) -> None:
        """`code` is the event's answer, encoded."""
        (item,) = event.question.items
        if event.kind is Happening.LEASED:
            self.pool.change(item, tasks=1)
            self.pool.seen.add(event.annotator, item)
        elif event.kind is Happening.RELEASED:
            self.pool.change(item, tasks=-1, skipped=event.skipped)
        elif event.kind is Happening.ANSWERED:
            self._record(item, event.annotator, code, event.time)
        else:
            self.pool.change(item, tasks=1)
            self.retract(item, event.annotator, code)

    def retract(self, item: int, annotator: int, code: Any) -> None:
        profile = self.crew[annotator]
        self.pool.change(item, answers=-profile.fills_slots)
        if profile.group >= 0:
            self.by_group.remove(profile.group, item)
        self._observe(item, annotator, code, -1)

    def _record(self, item: int, annotator: int, code: Any, time: float) -> None:
        profile = self.crew[annotator]
        agreed = self.beliefs.agrees(item, code)
        was_suspect = profile.collapse_chance > ALARM
        profile.weigh_answer(self.beliefs.surprise(item, annotator, code))
        self.alarmed |= profile.collapse_chance > ALARM and not was_suspect
        self._observe(item, annotator, code, 1)
        self.pool.change(item, tasks=-1, answers=profile.fills_slots)
        if profile.group >= 0:
            self.by_group.add(profile.group, item)
        profile.streak = profile.streak + 1 if agreed else 0
        profile.last_time, profile.last_turn = time, self.turn

    def _observe(self, item: int, annotator: int, code: Any, sign: int) -> None:
        self.changes += 1
        self.worn += self.crew[annotator].wear
        if not self.pool.gold[item]:
            weight = np.ravel(self.weight(annotator, np.array([item])))[0]
            self.beliefs.observe(item, annotator, code, sign * float(weight))
