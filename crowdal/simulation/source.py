"""Where a run's answers come from: a simulated crowd or a replayed log."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.engine.snapshot import Member
from crowdal.money import UNIT, wage_for

HOUR = 3600
_ARRIVALS_PER_DRAW = 1024


@dataclass(frozen=True, slots=True)
class Reply:
    value: Any
    # The working time, which a wage pays for; NaN where a log does not say.
    seconds: float
    # How long the task stays open on the run's clock.
    delay: float


@dataclass(frozen=True)
class Pay:
    """A price per answer or, if set, a wage per hour; both in millionths."""

    price: int = UNIT
    wage: int | None = None
    # The most of one task that a wage pays for. It is the operator's choice and never taken from
    # a log, where it would tell the scheduler about answers that it has not bought.
    paid_seconds: float = 120

    def member(self) -> Member:
        if self.wage is None:
            return Member(price=self.price)
        return Member(price=wage_for(self.wage, self.paid_seconds), wage=self.wage)


class Source(Protocol):
    """Holds no state of any run, so that several methods can meet the very same crowd."""

    n_items: int
    names: Sequence[str]
    members: Sequence[Member]

    def arrivals(self) -> Iterator[tuple[float, int]]:
        """Endless (time, annotator), the same on every call."""

    def answerable(self, annotator: int) -> Ints | None:
        """The sorted items that this annotator can answer; None means all."""

    def has_left(self, annotator: int, answered: int) -> bool:
        """Whether they are gone for good, having given this many answers."""

    def reply(self, annotator: int, item: int, answered: int, now: float) -> Reply | None:
        """Their answer, after `answered` earlier ones; None if they abandon the task."""


def random_arrivals(per_hour: Floats, rng: np.random.Generator) -> Iterator[tuple[float, int]]:
    """Merge one Poisson process per annotator."""
    total, now = per_hour.sum(), 0.0
    while True:
        times = now + rng.exponential(HOUR / total, _ARRIVALS_PER_DRAW).cumsum()
        who = rng.choice(len(per_hour), _ARRIVALS_PER_DRAW, p=per_hour / total)
        yield from zip(times.tolist(), who.tolist(), strict=True)
        now = times[-1]
