"""What a campaign's database would hold: tasks, bought answers and money. Never the truth."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.engine.decisions import Pick
from crowdal.engine.events import Event, Happening
from crowdal.engine.snapshot import AnswerLog, Member, Snapshot
from crowdal.money import wage_for
from crowdal.simulation.source import Reply


class Books:
    def __init__(
        self, n_items: int, members: Sequence[Member], budget: int, gold: Mapping[int, Any]
    ) -> None:
        self.n_items, self.members, self.budget, self.gold = n_items, members, budget, gold
        self.spent = 0
        self.reserved = 0
        # By annotator: each holds at most one task.
        self.open: dict[int, Pick] = {}
        self.answered = [0] * len(members)
        # One entry per bought answer, in order.
        self.item: list[int] = []
        self.annotator: list[int] = []
        self.value: list[Any] = []
        self.time: list[float] = []
        self.seconds: list[float] = []
        self.at_random: list[bool] = []
        self.cost: list[int] = []
        self.reason: list[str] = []
        self._passed: list[tuple[int, int]] = []

    def __len__(self) -> int:
        return len(self.item)

    @property
    def money_left(self) -> int:
        return self.budget - self.spent - self.reserved

    def lease(self, annotator: int, pick: Pick, now: float) -> Event:
        self.open[annotator] = pick
        self.reserved += self.members[annotator].price
        return Event(Happening.LEASED, pick.question, annotator, now, at_random=pick.at_random)

    def close(self, annotator: int, reply: Reply | None, now: float) -> Event:
        """End the annotator's open task, with its answer or, if it ran out, with none."""
        pick, member = self.open.pop(annotator), self.members[annotator]
        (item,) = pick.question.items
        self.reserved -= member.price
        if reply is None:
            self._passed.append((item, annotator))
            return Event(Happening.RELEASED, pick.question, annotator, now, None, pick.at_random)
        cost = member.price
        if member.wage is not None and not math.isnan(reply.seconds):
            cost = min(cost, wage_for(member.wage, reply.seconds))
        self.spent += cost
        self.answered[annotator] += 1
        self.item.append(item)
        self.annotator.append(annotator)
        self.value.append(reply.value)
        self.time.append(now)
        self.seconds.append(reply.seconds)
        self.at_random.append(pick.at_random)
        self.cost.append(cost)
        self.reason.append(pick.reason)
        return Event(Happening.ANSWERED, pick.question, annotator, now, reply.value, pick.at_random)

    def log(self, count: int | None = None) -> AnswerLog:
        """The first `count` answers, or all."""
        return AnswerLog(
            item=np.array(self.item[:count], dtype=np.int64),
            annotator=np.array(self.annotator[:count], dtype=np.int64),
            value=self.value[:count],
            time=np.array(self.time[:count], dtype=np.float64),
            seconds=np.array(self.seconds[:count], dtype=np.float64),
            at_random=np.array(self.at_random[:count], dtype=np.bool_),
        )

    def snapshot(self, now: float, paused: Mapping[int, str], sizes: Floats | None) -> Snapshot:
        return Snapshot(
            n_items=self.n_items,
            members=self.members,
            answers=self.log(),
            open_tasks=_pairs([(pick.question.items[0], who) for who, pick in self.open.items()]),
            passed=_pairs(self._passed),
            budget=self.budget,
            spent=self.spent,
            now=now,
            gold=self.gold,
            paused=paused,
            sizes=sizes,
            skipped=np.empty(0, dtype=np.int64),
        )


def _pairs(rows: Sequence[tuple[int, int]]) -> Ints:
    return np.array(rows, dtype=np.int64).reshape(-1, 2)
