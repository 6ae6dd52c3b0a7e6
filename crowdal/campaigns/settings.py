"""What an operator has decided about a campaign, checked and stored as one JSON document."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Unpack

from crowdal.engine.policy import Policy
from crowdal.engine.policy_choices import PolicyChoices, check_mistake_costs, revise_policy
from crowdal.errors import InputError
from crowdal.formats.limits import ID_CHARACTERS
from crowdal.money import UNIT, Amount, to_millionths
from crowdal.questions.kinds import label_type
from crowdal.questions.label_type import LabelType

LONGEST_NAME = ID_CHARACTERS
LONGEST_QUESTION = 1_000
LONGEST_INSTRUCTIONS = 20_000
LONGEST_TASK_SECONDS = 7 * 24 * 3600

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class Choices(PolicyChoices, total=False):
    """The settings that can be changed at any time."""

    question: str
    instructions: str
    price: Amount
    wage: Amount
    task_seconds: float
    paid_seconds: float


@dataclass(frozen=True)
class Settings:
    kind: str
    classes: list[str]
    show: list[str]
    features: list[str]
    # "image" or "audio", for each shown or feature column that holds files.
    media: Mapping[str, str]
    gold_column: str | None
    # Without one, money just counts answers.
    currency: str | None
    question: str = "Which class fits this item best?"
    instructions: str = ""
    price: int = UNIT
    wage: int | None = None
    # How long a lease lasts, and how much of it a wage pays for.
    task_seconds: float = 600
    paid_seconds: float = 120
    policy: Policy = field(default_factory=Policy)

    @cached_property
    def label_type(self) -> LabelType:
        return label_type(self.kind, self.classes)

    def to_json(self) -> str:
        return json.dumps(asdict(self))


@lru_cache(maxsize=256)
def settings_from_json(text: str) -> Settings:
    fields = json.loads(text)
    return Settings(**{**fields, "policy": Policy(**fields["policy"])})


def revise_settings(settings: Settings, **choices: Unpack[Choices]) -> Settings:
    changes: dict[str, Any] = dict(choices)
    refuse_unknown(choices, Choices)
    for_policy = {key: changes.pop(key) for key in PolicyChoices.__annotations__ if key in changes}
    price, wage = parse_rate(settings, changes.pop("price", None), changes.pop("wage", None))
    if price is not None:
        changes.update(price=price, wage=None)
    elif wage is not None:
        changes.update(wage=wage)
    revised = replace(settings, policy=revise_policy(settings.policy, **for_policy), **changes)
    _check(revised)
    return revised


def parse_rate(
    settings: Settings, price: Amount | None, wage: Amount | None
) -> tuple[int | None, int | None]:
    if wage is None:
        return (None if price is None else to_millionths(price, "price")), None
    if price is not None:
        raise InputError("Give a price per answer or a wage per hour, not both.")
    if settings.currency is None:
        raise InputError(
            "A wage needs a campaign created with --currency; this one's budget counts answers."
        )
    return None, to_millionths(wage, "wage")


def refuse_unknown(keywords: Mapping[str, object], known: type) -> None:
    """Python checks no keyword against a TypedDict, and a mistyped price must not pass unseen."""
    if unknown := sorted(keywords.keys() - known.__annotations__.keys()):
        raise InputError(f"There is no setting called {unknown[0]!r}.")


def checked_text(text: str, what: str, longest: int) -> str:
    if len(text) > longest:
        raise InputError(f"The {what} is longer than {longest:,} characters.")
    if _UNSTORABLE.search(text):
        raise InputError(f"The {what} holds a NUL or a byte that is not text.")
    return text


def checked_name(name: str, what: str) -> str:
    name = checked_text(name.strip(), what, LONGEST_NAME)
    if not name or not name.isprintable():
        raise InputError(f"The {what} must be one line of text, and not empty.")
    return name


def _check(settings: Settings) -> None:
    checked_text(settings.question, "question", LONGEST_QUESTION)
    checked_text(settings.instructions, "text of the instructions", LONGEST_INSTRUCTIONS)
    for seconds in (settings.task_seconds, settings.paid_seconds):
        if not 0 < seconds <= LONGEST_TASK_SECONDS:
            raise InputError("A task's time limits must be above 0 seconds and at most a week.")
    check_mistake_costs(settings.policy, settings.label_type.classes)
