"""Everything a refresh reads. Items and annotators are numbered from 0; money is in millionths."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from crowdal.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Member:
    """What the operator has said about one annotator."""

    # Per answer. With a wage, the most that one task can cost.
    price: int
    # Per hour.
    wage: int | None = None
    # Never paused by the engine.
    trusted: bool = False
    # Paused by the operator: gets no tasks, and their answers leave room under the cap.
    suspended: bool = False
    # Cannot be asked (revoked, or known only from an import), but their answers count.
    absent: bool = False
    # Annotators who share a group are not independent witnesses.
    group: str | None = None
    # When the operator last overruled a pause: only later answers can justify another.
    reinstated_at: float | None = None

    @property
    def askable(self) -> bool:
        return not (self.absent or self.suspended)


@dataclass(frozen=True)
class AnswerLog:
    """Live answers to plain questions, oldest first; at most one per item and annotator."""

    item: Ints
    annotator: Ints
    # As JSON holds them; for a single choice, the name of the class.
    value: Sequence[Any]
    # Seconds since the epoch.
    time: Floats
    # How long the answer took; NaN where unknown.
    seconds: Floats
    # `Pick.at_random` of the task; True for imported answers.
    at_random: Bools


@dataclass(frozen=True)
class Snapshot:
    n_items: int
    members: Sequence[Member]
    answers: AnswerLog
    # Rows of (item, annotator) for tasks that are open now.
    open_tasks: Ints
    # Rows of (item, annotator) that were leased but hold no live answer: skipped or run out.
    passed: Ints
    budget: int
    spent: int
    now: float
    # Known truth by item, as answer values.
    gold: Mapping[int, Any] = field(default_factory=dict)
    reviewed: Mapping[int, Any] = field(default_factory=dict)
    # Annotators whom the previous refresh left paused, with its reason.
    paused: Mapping[int, str] = field(default_factory=dict)
    # The item of each row of `passed` that was a skip rather than a lapse.
    skipped: Ints | None = None
    # Characters or bytes shown per item, to predict the time that a wage pays for.
    sizes: Floats | None = None
