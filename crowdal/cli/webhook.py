"""`crowdal webhook ...`"""

import click

from crowdal.cli.options import campaign_option, json_option, split_list, warn
from crowdal.cli.output import print_json, print_records
from crowdal.cli.store_options import db_option, open_campaign


@click.group()
@db_option
def webhook() -> None:
    """Have a campaign's events posted to a URL."""


@webhook.command()
@click.argument("url")
@campaign_option
@click.option(
    "--events",
    metavar="A,B",
    default="",
    help="Some of work.waiting, annotator.paused, budget.low and campaign.done.  [default: all]",
)
@json_option
@db_option
def add(url: str, campaign: str, events: str, as_json: bool) -> None:
    """Add a webhook, and print the secret that signs its messages."""
    secret = open_campaign(campaign).add_webhook(url, split_list(events))
    if as_json:
        print_json({"url": url, "secret": secret})
    else:
        click.echo(secret)
        warn("Give the receiver this secret; any Standard Webhooks library checks the signature.")


@webhook.command("list")
@campaign_option
@json_option
@db_option
def list_(campaign: str, as_json: bool) -> None:
    """List webhooks, with what they have not yet received."""
    hooks = open_campaign(campaign).webhooks()
    print_records(hooks, as_json, f"{campaign} has no webhooks.")


@webhook.command()
@click.argument("url")
@campaign_option
@db_option
def remove(url: str, campaign: str) -> None:
    """Remove a webhook."""
    open_campaign(campaign).remove_webhook(url)
    click.echo("Removed the webhook.")
