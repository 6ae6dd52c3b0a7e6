"""`crowdal worker`"""

import click

from crowdal.cli.options import split_list
from crowdal.cli.serve import announce, broker_url
from crowdal.cli.store_options import database_url, db_option


@click.command()
@click.option(
    "--queues",
    metavar="A,B",
    help="Some of refresh, bulk, dispatch and webhooks; each gets a process.  [default: all]",
)
@db_option
def worker(queues: str | None) -> None:
    """Run background jobs from the broker.

    It needs CROWDAL_BROKER_URL, and the same database as `crowdal serve`.
    """
    broker = broker_url()
    if broker is None:
        raise click.UsageError(
            "Set CROWDAL_BROKER_URL, such as redis://localhost:6379/0. "
            "Without a broker no worker is needed: `crowdal serve` runs the jobs."
        )
    from crowdal.campaigns.jobs import QUEUES
    from crowdal.logs import configure_logging
    from crowdal.store.schema import open_database
    from crowdal_workers.worker import run

    chosen = list(dict.fromkeys(split_list(queues) if queues else QUEUES))
    if unknown := [queue for queue in chosen if queue not in QUEUES]:
        raise click.UsageError(f"There is no queue {unknown[0]!r}; use {', '.join(QUEUES)}.")
    configure_logging()
    database = open_database(database_url(), create=True)
    announce(f"Working on {', '.join(chosen)} for {database} (Ctrl-C stops it).")
    run(database, broker, chosen)
