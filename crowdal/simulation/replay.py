"""A real log as a crowd: annotators walk in at random and can only repeat what they once said."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.engine.snapshot import Member
from crowdal.simulation.source import Pay, Reply, random_arrivals

# Of the whole crowd. A log's own times would reveal which answers were given together.
ARRIVALS_PER_HOUR = 3600


@dataclass(frozen=True)
class Log:
    """At most one entry per item and annotator. Neither their order nor their times matter."""

    n_items: int
    names: Sequence[str]
    item: Ints
    annotator: Ints
    value: Sequence[Any]
    seconds: Floats | None = None


class Replay:
    def __init__(self, log: Log, seed: int = 0, pay: Pay | None = None) -> None:
        self._log, self._seed = log, seed
        self.n_items = log.n_items
        # Numbering by first appearance would pass the log's order on to the scheduler.
        by_name = np.array(sorted(range(len(log.names)), key=log.names.__getitem__))
        order = np.random.default_rng([seed, 0]).permutation(by_name)
        self.names: Sequence[str] = [log.names[index] for index in order]
        self.members: Sequence[Member] = [(pay or Pay()).member()] * len(order)
        annotator = np.argsort(order)[log.annotator]
        self._counts = np.bincount(annotator, minlength=len(order))
        self._rows = np.split(np.lexsort((log.item, annotator)), self._counts.cumsum()[:-1])
        self._items = [log.item[rows] for rows in self._rows]

    def arrivals(self) -> Iterator[tuple[float, int]]:
        per_hour = ARRIVALS_PER_HOUR * self._counts / self._counts.sum()
        return random_arrivals(per_hour, np.random.default_rng([self._seed, 1]))

    def answerable(self, annotator: int) -> Ints:
        return self._items[annotator]

    def has_left(self, annotator: int, answered: int) -> bool:
        return answered >= len(self._items[annotator])

    def reply(self, annotator: int, item: int, answered: int, now: float) -> Reply:
        (row,) = self._rows[annotator][self._items[annotator] == item]
        seconds = math.nan if self._log.seconds is None else float(self._log.seconds[row])
        # With no delay nobody is ever busy, so each arrives as often as their share of the log.
        return Reply(self._log.value[row], seconds, delay=0.0)
