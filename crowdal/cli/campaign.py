"""`crowdal campaign ...`"""

from typing import Any

import click

from crowdal.cli.campaign_options import campaign_options, changeable_options
from crowdal.cli.job import background_option, print_submitted
from crowdal.cli.options import given, json_option, split_list, warn
from crowdal.cli.output import counted, print_json, print_rows
from crowdal.cli.status import print_status
from crowdal.cli.store_options import database_url, db_option, open_campaign


@click.group()
@db_option
def campaign() -> None:
    """Create, inspect and steer campaigns."""


@campaign.command()
@click.argument("name")
@click.option(
    "--items",
    required=True,
    metavar="FILE|DIR",
    help="A CSV or JSON Lines file, or a folder of images or audio.",
)
@click.option("--classes", required=True, metavar="A,B,C", help="The labels to choose from.")
@click.option(
    "--budget",
    required=True,
    metavar="N",
    help="The most to spend; at the default price, a number of answers.",
)
@campaign_options
@json_option
@db_option
def create(name: str, items: str, classes: str, budget: str, as_json: bool, **options: Any) -> None:
    """Create a campaign from your items.

    \b
    crowdal campaign create reviews --items reviews.csv --classes good,bad --budget 500
    """
    from crowdal.campaigns.creation import create_campaign

    chosen = given(options)
    chosen.update({key: split_list(chosen[key]) for key in ("show", "features") if key in chosen})
    settings, n_items = create_campaign(
        database_url(), name, items, split_list(classes), budget, **chosen
    )
    if as_json:
        print_json(open_campaign(name).status())
        return
    shown = ", ".join(settings.show[:8]) + (", ..." if len(settings.show) > 8 else "")
    click.echo(f"Created {name} with {counted(n_items, 'item')}; annotators will see: {shown}.")
    warn(f"Next: crowdal annotator add NAME --campaign {name}, then crowdal serve")


@campaign.command("list")
@json_option
@db_option
def list_(as_json: bool) -> None:
    """List the campaigns."""
    from crowdal.campaigns.status import list_campaigns

    found = list_campaigns(database_url())
    if as_json:
        print_json(found)
    elif found:
        columns = ["name", "state", "items", "answers", "spent", "budget", "currency"]
        print_rows([columns, *([status[column] for column in columns] for status in found)])
    else:
        warn("There are no campaigns yet; see `crowdal campaign create --help`.")


@campaign.command()
@click.argument("name")
@json_option
@db_option
def status(name: str, as_json: bool) -> None:
    """Show spend, progress and estimated accuracy."""
    (print_json if as_json else print_status)(open_campaign(name).status())


@campaign.command("add-items")
@click.argument("name")
@click.argument("items", metavar="FILE|DIR")
@background_option
@db_option
def add_items(name: str, items: str, background: bool) -> None:
    """Add items; those that the campaign already has are left out."""
    opened = open_campaign(name)
    if background:
        print_submitted(opened, opened.submit_import("add-items", items))
        return
    added = opened.add_items(items)
    repeated = f"; it already had the other {added.repeated:,}" if added.repeated else ""
    click.echo(f"Added {counted(added.new, 'item')} to {name}{repeated}.")


@campaign.command()
@click.argument("name")
@click.argument("amount")
@db_option
def budget(name: str, amount: str) -> None:
    """Set the total budget, what is spent included."""
    opened = open_campaign(name)
    opened.set_budget(amount)
    now = opened.status()
    click.echo(f"The budget of {name} is {now['budget']}, of which {now['spent']} is spent.")


@campaign.command("set")
@click.argument("name")
@changeable_options
@db_option
def set_(name: str, **options: Any) -> None:
    """Change the question, the pay or the policy."""
    if not given(options):
        raise click.UsageError("Give at least one option; see `crowdal campaign set --help`.")
    opened = open_campaign(name)
    known = len(opened.roster())
    opened.configure(**given(options))
    click.echo(f"Changed {name}.")
    for successor in opened.roster()[known:]:
        click.echo(f"A changed prompt is a new annotator: {successor['annotator']} takes over.")


@campaign.command()
@click.argument("name")
@db_option
def pause(name: str) -> None:
    """Hand out no more tasks; open ones can still be answered."""
    open_campaign(name).pause()
    click.echo(f"Paused {name}.")


@campaign.command()
@click.argument("name")
@db_option
def resume(name: str) -> None:
    """Hand out tasks again."""
    open_campaign(name).resume()
    click.echo(f"Resumed {name}.")


@campaign.command()
@click.argument("name")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@db_option
def delete(name: str, yes: bool) -> None:
    """Delete a campaign with its items, answers and pay records."""
    doomed = open_campaign(name)
    if not yes:
        held = doomed.status()
        losses = f"{counted(held['items'], 'item')} and {counted(held['answers'], 'answer')}"
        click.confirm(f"Delete {name} for good, with its {losses}?", abort=True, err=True)
    doomed.delete()
    click.echo(f"Deleted {name}.")
