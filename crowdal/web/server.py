"""Running the application on uvicorn, with the local refresh beside it."""

import errno
import os
import socket
from contextlib import suppress

import uvicorn

from crowdal.campaigns.local_refresh import LocalRefresh
from crowdal.campaigns.service import Service
from crowdal.errors import InputError
from crowdal.store.database import Database
from crowdal.web.app import create_app


def listen(host: str, port: int) -> socket.socket:
    """Take the port before anything else is started, so that a refusal changes nothing."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is already in use; choose another with --port."
            ) from None
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}.") from None
    # Connections inherit this. Without it, each reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run(database: Database, listener: socket.socket) -> None:
    """Serve until interrupted."""
    with suppress(KeyboardInterrupt), LocalRefresh(database) as refresh:
        config = uvicorn.Config(
            create_app(Service(database, refresh.notify)),
            log_level="warning",
            access_log=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=5,
        )
        uvicorn.Server(config).run([listener])
