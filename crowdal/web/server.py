"""Running the application on uvicorn."""

import errno
import os
import signal
import socket
import sys
from contextlib import suppress

import uvicorn

from crowdal.campaigns.service import Service
from crowdal.errors import InputError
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


def run(service: Service, listener: socket.socket) -> None:
    """Serve until SIGINT or SIGTERM."""
    config = uvicorn.Config(
        create_app(service),
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        # Longer than most answers take, so that an annotator's connection is kept between them.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=5,
    )
    # A transaction gives up the interpreter at every statement. By default, any thread that is
    # computing would keep it for 5 ms each time.
    sys.setswitchinterval(0.0005)
    # uvicorn raises the signal again once it has shut down, which must not skip our own clean-up.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
