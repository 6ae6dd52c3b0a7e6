"""What a simulated crowd is like."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

# "random" is one over the number of classes, whatever that turns out to be.
Accuracy: TypeAlias = float | Literal["random"]


@dataclass(frozen=True)
class Change:
    """Accuracy moves in a straight line to `to`, starting at `after` and taking `over`."""

    to: Accuracy
    after: float = 0
    over: float = 0


@dataclass(frozen=True)
class Group:
    """Annotators who are alike."""

    name: str
    # On a random item, before any bias.
    accuracy: Accuracy
    count: int = 1
    drift: tuple[Change, ...] = ()
    # What `drift` is measured in: the annotator's own answers, or the campaign's minutes.
    clock: Literal["answers", "minutes"] = "answers"
    # What their mistakes go with. The whole group repeats those that go with class or content.
    mistakes: Literal["random", "class", "content"] = "random"
    # With probability `bias` they give the class `favourite` without looking.
    favourite: str | None = None
    bias: float = 0.0
    # Millionths per answer, or per hour. With neither, the campaign's pay applies.
    price: int | None = None
    wage: int | None = None
    # The median time of an answer.
    seconds: float = 5.0
    arrivals_per_hour: float = 120.0
    # The share of tasks that they take and never answer.
    abandons: float = 0.0
    # How many answers they give before they leave for good.
    leaves_after: int | None = None


@dataclass(frozen=True)
class CrowdSpec:
    groups: tuple[Group, ...]
    # From 0, all items alike, to 1, the item alone decides who knows its class.
    difficulty: float = 0.0
    # The share of wrong answers that go to the one class that the item resembles.
    shared_errors: float = 0.0
