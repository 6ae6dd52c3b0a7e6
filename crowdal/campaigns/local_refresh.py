"""Refreshes in a process beside the server, so that fitting never competes for its interpreter."""

import logging
import multiprocessing
import os
import signal
import threading
from multiprocessing.connection import Connection
from types import TracebackType
from typing import Self

from crowdal.campaigns.refresh_claim import owed_refreshes
from crowdal.campaigns.service import Service
from crowdal.errors import CrowdalError, NotFoundError
from crowdal.store.database import Database

# How soon a refresh starts when another process, such as the CLI, asked for it.
POLL_SECONDS = 0.25
RESTART_SECONDS = 1.0

logger = logging.getLogger(__name__)
# Forking a process that has threads or has used OpenMP can hang the child.
_processes = multiprocessing.get_context("spawn")


class LocalRefresh:
    """Keeps a refresh process alive for the length of a `with` block."""

    def __init__(self, database: Database) -> None:
        self._url = database.url.render_as_string(hide_password=False)
        self._due = threading.Event()
        self._closing = threading.Event()
        self._keeper = threading.Thread(target=self._keep_running, daemon=True)

    def notify(self) -> None:
        self._due.set()

    def __enter__(self) -> Self:
        self._keeper.start()
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._closing.set()
        self._due.set()
        self._keeper.join()

    def _keep_running(self) -> None:
        while not self._closing.is_set():
            receiver, sender = _processes.Pipe(duplex=False)
            process = _processes.Process(target=_work, args=(self._url, receiver), daemon=True)
            process.start()
            with receiver, sender:
                while process.is_alive() and not self._closing.is_set():
                    if self._due.wait(RESTART_SECONDS):
                        self._due.clear()
                        sender.send_bytes(b"")
            process.kill()
            process.join()
            if not self._closing.wait(RESTART_SECONDS):
                logger.warning("The refresh process ended (%s); restarting it.", process.exitcode)


def _work(url: str, wake_ups: Connection) -> None:
    # Ctrl-C reaches the whole process group, and the server ends this process in its own time.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    due = threading.Event()
    threading.Thread(target=_listen, args=(wake_ups, due), daemon=True).start()

    from crowdal.campaigns.refresh import Refresher

    service = Service(Database(url))
    refresher = Refresher(service)
    while True:
        due.clear()
        try:
            for campaign_id in owed_refreshes(service):
                refresher.try_refresh(campaign_id)
        except NotFoundError:
            continue
        except CrowdalError as error:
            logger.warning("A refresh failed and will be retried: %s", error)
            due.wait(RESTART_SECONDS)
        except Exception:
            logger.exception("A refresh failed and will be retried.")
        due.wait(POLL_SECONDS)


def _listen(wake_ups: Connection, due: threading.Event) -> None:
    """Pass wake-ups on, and end the process when the server has gone, however it went."""
    try:
        while True:
            wake_ups.recv_bytes()
            due.set()
    except EOFError:
        os._exit(0)
