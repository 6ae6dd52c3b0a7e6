"""Who asks the scheduler for work, and what it can reply."""

from dataclasses import dataclass
from typing import Literal

from crowdal.arrays import Ints
from crowdal.engine.snapshot import Member
from crowdal.questions.question import Question

RETRY_SECONDS = 2.0


@dataclass(frozen=True, slots=True)
class Arrival:
    # May be someone who joined after the plan was made.
    annotator: int
    member: Member
    now: float
    # Millionths neither spent nor reserved. The caller has checked that this task fits.
    money_left: int
    # In a replay, the sorted items that this annotator can answer. None means all.
    answerable: Ints | None = None


@dataclass(frozen=True, slots=True)
class Pick:
    question: Question
    # Why it is asked, in a word: "new", "relabel", "check", ...
    reason: str
    at_random: bool = False


@dataclass(frozen=True, slots=True)
class NoTask:
    status: Literal["wait", "paused", "done"]
    # Shown to the annotator, so it names no item, answer or other annotator.
    reason: str
    retry_after: float | None = None
    # True when there was work, but others would do it better for the money.
    turned_away: bool = False
