"""`crowdal serve`"""

import ipaddress
import socket

import click

from crowdal.cli.options import option_set, warn
from crowdal.cli.store_options import database_url, db_option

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


@click.command()
@address_options
@db_option
def serve(host: str, port: int) -> None:
    """Serve the annotators' page and the task API."""
    from crowdal.campaigns.service import public_url
    from crowdal.store.schema import open_database
    from crowdal.web import server

    with server.listen(host, port) as listener:
        database = open_database(database_url(), create=True)
        address = server.address(listener)
        warn(f"Serving {database} at {address} (Ctrl-C stops it).")
        host, port = listener.getsockname()[:2]
        if ipaddress.ip_address(host).is_loopback:
            warn("Only this machine can connect. To let others in, add --host 0.0.0.0.")
        else:
            warn("Traffic is not encrypted; beyond a trusted network, put an HTTPS proxy in front.")
        warn(
            f"New links start with {public_url()}. Before adding annotators, set "
            "CROWDAL_PUBLIC_URL to the address that they will use, "
            f"such as http://{socket.gethostname()}:{port}."
        )
        server.run(database, listener)
