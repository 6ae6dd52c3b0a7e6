"""Turn an operator's choices, as typed, into a checked Policy."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, TypedDict, Unpack

from crowdal.engine.policy import Policy
from crowdal.errors import InputError
from crowdal.money import to_millionths

MOST_ANSWERS = 1000


class PolicyChoices(TypedDict, total=False):
    # "adaptive" or "overlap:K".
    policy: str
    max_answers: int
    goal: Literal["labels", "model"]
    # 0 removes the target.
    target_accuracy: float
    turn_away: bool
    ask_every_item: bool
    pilot: int
    # Each "COST" or "TRUE,GIVEN=COST".
    mistake_cost: Sequence[str]
    seed: int


def revise_policy(policy: Policy, /, **choices: Unpack[PolicyChoices]) -> Policy:
    changes: dict[str, Any] = dict(choices)
    if "policy" in changes:
        overlap = changes["overlap"] = _parse_overlap(changes.pop("policy"))
        if overlap != policy.overlap:
            changes.setdefault("max_answers", overlap or Policy.max_answers)
    if "mistake_cost" in changes:
        changes["mistake_costs"] = _parse_mistake_costs(changes.pop("mistake_cost"))
    if changes.get("target_accuracy") == 0:
        changes["target_accuracy"] = None
    revised = replace(policy, **changes)
    _check(revised)
    return revised


def check_mistake_costs(policy: Policy, classes: Sequence[str]) -> None:
    """Refuse costs that name an unknown class, or leave some mistake without a cost."""
    costs = policy.mistake_costs
    if costs is None:
        return
    named = {name for truth, row in costs.items() for name in (truth, *row)}
    if unknown := sorted(named - {"*", *classes}):
        raise InputError(f"A mistake cost names {unknown[0]!r}, which is not one of the classes.")
    for truth in classes:
        priced = {*costs.get(truth, {}), *costs.get("*", {}), truth}
        if "*" not in priced and (unpriced := [name for name in classes if name not in priced]):
            raise InputError(
                f"Labeling {truth!r} as {unpriced[0]!r} has no cost; "
                "add a plain --mistake-cost COST for the mistakes that are not named."
            )


def policy_name(policy: Policy) -> str:
    return "adaptive" if policy.overlap is None else f"overlap:{policy.overlap}"


def _parse_overlap(name: str) -> int | None:
    if name == "adaptive":
        return None
    if match := re.fullmatch(r"overlap:([1-9][0-9]{0,5})", name):
        return int(match[1])
    raise InputError(f"The policy must be 'adaptive' or 'overlap:K' with K from 1, not {name!r}.")


def _parse_mistake_costs(entries: Sequence[str]) -> dict[str, dict[str, int]] | None:
    costs: dict[str, dict[str, int]] = {}
    for entry in entries:
        mistake, _, cost = entry.rpartition("=")
        truth, comma, given = (mistake or "*,*").partition(",")
        if not comma:
            raise InputError(f"Write a mistake cost as COST or TRUE,GIVEN=COST, not {entry!r}.")
        costs.setdefault(truth.strip(), {})[given.strip()] = to_millionths(cost, "mistake cost")
    return costs or None


def _check(policy: Policy) -> None:
    if not 1 <= policy.max_answers <= MOST_ANSWERS:
        raise InputError(f"The most answers per item must be from 1 to {MOST_ANSWERS}.")
    if policy.overlap not in (None, policy.max_answers):
        raise InputError(
            f"{policy_name(policy)} asks for {policy.overlap} answers per item; "
            "leave out --max-answers, or use --policy adaptive."
        )
    if policy.goal not in ("labels", "model"):
        raise InputError(f"The goal must be 'labels' or 'model', not {policy.goal!r}.")
    if policy.target_accuracy is not None and not 0 < policy.target_accuracy < 1:
        raise InputError(
            f"The target accuracy is a share under 1, such as 0.95, not {policy.target_accuracy:g}."
        )
    if policy.pilot < 0 or policy.seed < 0:
        raise InputError("The pilot and the seed cannot be negative.")
