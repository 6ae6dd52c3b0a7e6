"""`crowdal serve`"""

import ipaddress
import logging
import os
import socket
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

import click

from crowdal.cli.options import option_set, warn
from crowdal.cli.store_options import database_url, db_option

if TYPE_CHECKING:
    from crowdal.background.sweeper import Sweeper
    from crowdal.store.database import Database

address_options = option_set(
    click.option("--host", default="127.0.0.1", show_default=True, help="Where to listen."),
    click.option(
        "--port",
        type=click.IntRange(0, 65535),
        default=8000,
        show_default=True,
        help="0 picks a free one.",
    ),
)


def broker_url() -> str | None:
    return os.environ.get("CROWDAL_BROKER_URL") or None


def announce(text: str) -> None:
    """Tell the person at the terminal, or the log if that is all JSON."""
    from crowdal.logs import log_format

    (logging.getLogger("crowdal").info if log_format() == "json" else warn)(text)


@click.command()
@address_options
@db_option
def serve(host: str, port: int) -> None:
    """Serve the annotators' page and the task API.

    It also runs the background jobs, unless CROWDAL_BROKER_URL leaves them to `crowdal worker`.
    """
    from crowdal.logs import configure_logging
    from crowdal.store.schema import open_database
    from crowdal.web import server

    configure_logging()
    with server.listen(host, port) as listener:
        database = open_database(database_url(), create=True)
        jobs = _jobs(database, broker_url())
        announce(f"Serving {database} at {server.address(listener)} (Ctrl-C stops it).")
        _say_how_to_let_others_in(listener)
        run_server(database, listener, jobs)


def run_server(
    database: "Database", listener: socket.socket, jobs: AbstractContextManager["Sweeper"]
) -> None:
    from crowdal.campaigns.service import Service
    from crowdal.web import server

    # The job processes inherit this, for the links to files that they send to machines.
    os.environ["CROWDAL_JOBS_URL"] = server.address(listener)
    with jobs as sweeper:
        server.run(Service(database, sweeper.notify), listener)


def _jobs(database: "Database", broker: str | None) -> AbstractContextManager["Sweeper"]:
    if broker is None:
        from crowdal.background.local import local_jobs

        return local_jobs(database)
    from crowdal_workers.worker import broker_jobs

    return broker_jobs(database, broker)


def _say_how_to_let_others_in(listener: socket.socket) -> None:
    from crowdal.campaigns.service import public_url

    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_loopback:
        announce("Only this machine can connect. To let others in, add --host 0.0.0.0.")
    elif not public_url().startswith("https://"):
        announce("Traffic is not encrypted; beyond a trusted network, put an HTTPS proxy in front.")
    if not os.environ.get("CROWDAL_PUBLIC_URL"):
        announce(
            f"New links start with {public_url()}. Before adding annotators, set "
            "CROWDAL_PUBLIC_URL to the address that they will use, "
            f"such as http://{socket.gethostname()}:{port}."
        )
