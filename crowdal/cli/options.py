"""Options that several commands share."""

import csv
from collections.abc import Callable
from typing import Any, TypeVar

import click

from crowdal.engine.policy import Policy
from crowdal.engine.policy_choices import PolicyChoices, revise_policy

Command = TypeVar("Command", bound=Callable[..., Any])


def option_set(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def add_options(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add_options


campaign_option = click.option("--campaign", required=True, metavar="C")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")

policy_options = option_set(
    click.option(
        "--policy",
        metavar="adaptive|overlap:K",
        help="Choose by value per cost (the default), or ask K random annotators about each item.",
    ),
    click.option(
        "--max-answers", type=int, metavar="N", help="The most answers per item.  [default: 10]"
    ),
    click.option(
        "--goal",
        type=click.Choice(["labels", "model"]),
        help="Get the whole pool right (the default), or train the best classifier.",
    ),
    click.option(
        "--target-accuracy",
        type=float,
        metavar="A",
        help="Stop once the lower end of the accuracy interval reaches A, such as 0.95.",
    ),
    click.option(
        "--turn-away/--no-turn-away",
        default=None,
        help="Whether an annotator may be told to wait while others deliver far more for the "
        "money.  [default: turn-away]",
    ),
    click.option(
        "--ask-every-item/--trust-model",
        default=None,
        help="Whether every item needs an answer, however sure the model is.  "
        "[default: trust-model]",
    ),
    click.option("--pilot", type=int, metavar="N", help="Open with N randomly drawn items."),
    click.option(
        "--mistake-cost",
        multiple=True,
        metavar="[TRUE,GIVEN=]COST",
        help="What a wrong label costs, in the budget's unit. Repeat it to name kinds of mistake.",
    ),
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Only the options that the user set, so that every default lives in one place."""
    return {name: value for name, value in options.items() if value not in (None, ())}


def policy_from(options: dict[str, Any], seed: int) -> Policy:
    """Take the policy options out of a command's options."""
    choices = {name: options.pop(name) for name in PolicyChoices.__annotations__ if name in options}
    return revise_policy(Policy(), **given({**choices, "seed": seed}))


def split_list(text: str) -> list[str]:
    """Split a comma list; an entry that holds a comma goes in double quotes."""
    entries = next(csv.reader([text.replace("\n", ",")], skipinitialspace=True), [])
    return [entry.strip() for entry in entries]


def warn(text: str) -> None:
    click.echo(text, err=True)
