"""The operator's choices that steer the loop. Light to import: the CLI builds one for --help."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Policy:
    # K for the plain experiment `overlap:K`; None for the adaptive scheduler.
    overlap: int | None = None
    # Open tasks plus live answers allowed per question. Equal to `overlap` when that is set.
    max_answers: int = 10
    goal: Literal["labels", "model"] = "labels"
    target_accuracy: float | None = None
    # False forbids telling anyone to wait because others would do the work better.
    turn_away: bool = True
    # True demands at least one answer for every item, however sure the model is.
    ask_every_item: bool = False
    # How many randomly drawn items open the campaign.
    pilot: int = 0
    # Millionths lost by a wrong label, as {true class: {given class: cost}}. The key "*" stands
    # for every class that is not named.
    mistake_costs: Mapping[str, Mapping[str, int]] | None = None
    seed: int = 0
