"""`crowdal annotator ...`"""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from crowdal.cli.machine import machine_options, print_trial
from crowdal.cli.options import campaign_option, given, json_option, option_set, warn
from crowdal.cli.output import print_json, print_records, print_rows
from crowdal.cli.store_options import db_option, open_campaign

if TYPE_CHECKING:
    from crowdal.campaigns.roster import Invitation

_in_campaign = option_set(campaign_option, db_option)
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
@machine_options
@click.option(
    "--trial", type=int, metavar="N", help="Add the machine paused, and try it on N items."
)
@json_option
def add(name: str, campaign: str, trial: int | None, as_json: bool, **options: Any) -> None:
    """Add a person and print their link, or add a machine.

    \b
    crowdal annotator add ann --campaign reviews
    crowdal annotator add bot --campaign reviews --url http://localhost:9000/label
    """
    from crowdal.campaigns.roster import Terms

    opened, chosen = open_campaign(campaign), given(options)
    if trial is None and chosen.keys() <= Terms.__annotations__.keys():
        _print_invitation(opened.add_annotator(name, **chosen), as_json)
        return
    added = asdict(opened.add_machine(name, paused=trial is not None, **chosen))
    if trial is not None:
        warn(f"{name} is paused; `crowdal annotator reinstate` sets it to work.")
        added["trial"] = asdict(opened.trial(name, trial))
    if as_json:
        print_json(added)
    elif trial is not None:
        print_trial(added["trial"])
    else:
        click.echo(f"Added {name}; it works while `crowdal serve` or `crowdal worker` runs.")


@annotator.command()
@_one_annotator
@click.option("--sample", type=int, default=20, show_default=True, help="How many items.")
@json_option
def trial(name: str, campaign: str, sample: int, as_json: bool) -> None:
    """Try a machine on a sample, for its agreement and cost.

    The calls are charged to the budget, and their answers are not stored.
    """
    (print_json if as_json else print_trial)(asdict(open_campaign(campaign).trial(name, sample)))


@annotator.command("list")
@_in_campaign
@json_option
def list_(campaign: str, as_json: bool) -> None:
    """List annotators with their answers and pay.

    For their accuracy, use `crowdal export C --what annotators`.
    """
    if_none = f"{campaign} has no annotators yet; see `crowdal annotator add --help`."
    print_records(open_campaign(campaign).roster(), as_json, if_none)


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
    """Lift a pause, whether yours, the scheduler's or a failing machine's."""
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
