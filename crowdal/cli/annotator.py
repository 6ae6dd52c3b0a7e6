"""`crowdal annotator ...`"""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from crowdal.cli.options import given, json_option, option_set, warn
from crowdal.cli.output import print_json, print_rows
from crowdal.cli.store_options import db_option, open_campaign

if TYPE_CHECKING:
    from crowdal.campaigns.roster import Invitation

_in_campaign = option_set(click.option("--campaign", required=True, metavar="C"), db_option)
_one_annotator = option_set(click.argument("name"), _in_campaign)
_terms = option_set(
    click.option("--price", metavar="P", help="Their price per answer.  [default: the campaign's]"),
    click.option("--wage", metavar="W", help="Their pay per hour, in place of a price."),
    click.option("--trusted/--not-trusted", default=None, help="The trusted are never paused."),
    click.option("--group", help="A name shared by annotators who are not independent witnesses."),
)


@click.group()
@db_option
def annotator() -> None:
    """Let annotators in, and manage them."""


@annotator.command()
@_one_annotator
@_terms
@json_option
def add(name: str, campaign: str, as_json: bool, **terms: Any) -> None:
    """Add an annotator, and print their personal link and token."""
    _print_invitation(open_campaign(campaign).add_annotator(name, **given(terms)), as_json)


@annotator.command("list")
@_in_campaign
@json_option
def list_(campaign: str, as_json: bool) -> None:
    """List annotators with their answers and pay.

    For their accuracy, use `crowdal export C --what annotators`.
    """
    roster = open_campaign(campaign).roster()
    if as_json:
        print_json(roster)
    elif roster:
        columns = [column for column in roster[0] if any(row[column] for row in roster)]
        print_rows([columns, *([row[column] for column in columns] for row in roster)])
    else:
        warn(f"{campaign} has no annotators yet; see `crowdal annotator add --help`.")


@annotator.command("set")
@_one_annotator
@_terms
def set_(name: str, campaign: str, **terms: Any) -> None:
    """Change an annotator's pay, trust or group."""
    if not given(terms):
        raise click.UsageError("Give at least one option; see `crowdal annotator set --help`.")
    open_campaign(campaign).set_annotator(name, **given(terms))
    click.echo(f"Changed {name}.")


@annotator.command()
@_one_annotator
@json_option
def link(name: str, campaign: str, as_json: bool) -> None:
    """Print a new link and token; the old ones stop working."""
    _print_invitation(open_campaign(campaign).replace_link(name), as_json)


@annotator.command()
@_one_annotator
def pause(name: str, campaign: str) -> None:
    """Give an annotator no more tasks, and let their items be asked again."""
    open_campaign(campaign).pause_annotator(name)
    click.echo(f"Paused {name}.")


@annotator.command()
@_one_annotator
def reinstate(name: str, campaign: str) -> None:
    """Lift a pause, whether yours or the scheduler's."""
    open_campaign(campaign).reinstate(name)
    click.echo(f"Reinstated {name}.")


@annotator.command()
@_one_annotator
def revoke(name: str, campaign: str) -> None:
    """Shut an annotator out; their answers and pay stand."""
    open_campaign(campaign).revoke(name)
    click.echo(f"Revoked {name}.")


def _print_invitation(invitation: "Invitation", as_json: bool) -> None:
    if as_json:
        print_json(asdict(invitation))
    else:
        print_rows([("link", invitation.link), ("token", invitation.token)])
        warn(f"Send {invitation.annotator} the link now: it cannot be shown again.")
