"""What happens between two refreshes. Replaying these on a plan rebuilds the scheduler."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from crowdal.questions.question import Question


class Happening(StrEnum):
    # A task opened: a new one, or one that had closed and is open again.
    LEASED = "leased"
    # An open task closed with no answer: skipped, run out or withdrawn.
    RELEASED = "released"
    # An open task closed with an answer.
    ANSWERED = "answered"
    # The answer in `value` was undone, and its task is open again.
    RETRACTED = "retracted"


@dataclass(frozen=True, slots=True)
class Event:
    kind: Happening
    question: Question
    annotator: int
    time: float
    value: Any = None
    at_random: bool = False
    # True when a task was released because the annotator skipped it.
    skipped: bool = False
