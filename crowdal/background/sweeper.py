"""Finds due jobs in SQL and sends them on, again and again until someone claims them."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Sequence
from typing import Self

from crowdal.campaigns.jobs import HEARTBEAT_SECONDS, Job, due_jobs, show_life
from crowdal.campaigns.service import Service
from crowdal.errors import CrowdalError
from crowdal.store.database import Database

POLL_SECONDS = 0.25
RESEND_SECONDS = 3

logger = logging.getLogger(__name__)


class Sweeper:
    """A thread, for the length of a `with` block, so that no request ever waits on a broker.

    Beside whoever runs `queues` it polls, and shows life for them. With none, it looks only when
    notified, and so a broker that nobody reads does not fill up.
    """

    def __init__(
        self, database: Database, send: Callable[[Job], None], queues: Sequence[str] = ()
    ) -> None:
        self._service = Service(database)
        self._send = send
        self._queues = queues
        self._id = secrets.token_hex(8)
        self._sent_at: dict[Job, float] = {}
        self._shown_at = -float("inf")
        self._due = threading.Event()
        self._closing = False

    def notify(self) -> None:
        self._due.set()

    def __enter__(self) -> Self:
        threading.Thread(target=self._keep_sweeping, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing = True
        self._due.set()

    def _keep_sweeping(self) -> None:
        complaint = None
        while not self._closing:
            self._due.clear()
            try:
                self._sweep()
                complaint = None
            except Exception as error:
                if repr(error) != complaint:
                    unexpected = not isinstance(error, CrowdalError)
                    logger.warning("Jobs are waiting: %s", error, exc_info=unexpected)
                complaint = repr(error)
            self._due.wait(POLL_SECONDS if self._queues else None)

    def _sweep(self) -> None:
        now = time.monotonic()
        if self._queues and now - self._shown_at >= HEARTBEAT_SECONDS:
            show_life(self._service, self._id, self._queues)
            self._shown_at = now
        due = [job for job in due_jobs(self._service) if job.queue in (self._queues or [job.queue])]
        self._sent_at = {job: self._sent_at.get(job, -float("inf")) for job in due}
        for job in due:
            if now - self._sent_at[job] >= RESEND_SECONDS:
                self._send(job)
                self._sent_at[job] = now
