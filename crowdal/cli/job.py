"""`crowdal job ...`"""

from typing import TYPE_CHECKING

import click

from crowdal.cli.options import campaign_option, json_option, warn
from crowdal.cli.output import print_records
from crowdal.cli.status import NO_WORKER
from crowdal.cli.store_options import db_option, open_campaign

if TYPE_CHECKING:
    from crowdal.campaigns.campaign import Campaign

background_option = click.option(
    "--background", is_flag=True, help="Leave the work to a worker; see `crowdal job`."
)


def print_submitted(campaign: "Campaign", job_id: int) -> None:
    click.echo(job_id)
    warn(f"Submitted job {job_id}; follow it with: crowdal job list --campaign {campaign.name}")
    _warn_if_neglected(campaign)


@click.group()
@db_option
def job() -> None:
    """Follow imports and exports made with --background."""


@job.command("list")
@campaign_option
@json_option
@db_option
def list_(campaign: str, as_json: bool) -> None:
    """List the jobs, and how each ended."""
    opened = open_campaign(campaign)
    print_records(opened.jobs(), as_json, f"{campaign} has no jobs.")
    _warn_if_neglected(opened)


@job.command()
@click.argument("job_id", metavar="JOB", type=click.IntRange(1, 2**62))
@campaign_option
@click.option("--into", default=".", metavar="DIR", help="[default: the current folder]")
@db_option
def fetch(job_id: int, campaign: str, into: str) -> None:
    """Save a finished export."""
    warn(f"Wrote {open_campaign(campaign).fetch_export(job_id, into)}.")


def _warn_if_neglected(campaign: "Campaign") -> None:
    if campaign.status()["waiting_for_worker"]:
        warn(NO_WORKER)
