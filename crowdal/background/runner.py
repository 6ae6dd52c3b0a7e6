"""Runs any job by its id. A job that is not due, or is being run, is left alone."""

import logging
import threading
import time
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from crowdal.campaigns.claims import LostClaimError
from crowdal.campaigns.jobs import Job, Run, begin, owed_refreshes
from crowdal.campaigns.service import Service
from crowdal.errors import DatabaseError, NotFoundError

if TYPE_CHECKING:
    from crowdal.campaigns.refresh import Refresher

# How many jobs of each queue one process runs at once. A dispatch job serves one machine.
THREADS = {"refresh": 1, "bulk": 1, "dispatch": 256, "webhooks": 8}
# How long calls to machines, which are paid for, get to finish when the process is stopped.
DRAIN_SECONDS = 8

logger = logging.getLogger(__name__)


class Runner:
    def __init__(self, service: Service) -> None:
        self.service = service
        self._stopping = threading.Event()
        self._dispatching: set[str] = set()

    @cached_property
    def refresher(self) -> "Refresher":
        # Imported late, like each job's module: most queues never need scikit-learn.
        from crowdal.campaigns.refresh import Refresher

        return Refresher(self.service)

    def run(self, job: Job) -> None:
        """Never raises: a job that fails stays due, and runs again when its claim runs out."""
        try:
            # The campaign was deleted, or the job was taken over.
            with suppress(NotFoundError, LostClaimError):
                self._run(job)
        except DatabaseError as error:
            logger.warning("A %s job will be retried: %s", job.kind, error)
        except Exception:
            logger.exception("A %s job failed, and will be retried.", job.kind)

    def drain(self) -> None:
        """Start nothing more, and wait briefly for calls in flight. Other jobs can be cut short."""
        self._stopping.set()
        deadline = time.monotonic() + DRAIN_SECONDS
        while self._dispatching and time.monotonic() < deadline:
            time.sleep(0.05)

    def _run(self, job: Job) -> None:
        if self._stopping.is_set():
            return
        if job.kind != "refresh":
            with begin(self.service, job.id) as run:
                if run is not None:
                    self._run_claimed(run)
        elif job.id in owed_refreshes(self.service):
            self.refresher.try_refresh(job.id)

    def _run_claimed(self, run: Run) -> None:
        match run.row.kind:
            case "dispatch":
                self._dispatch(run)
            case "watch":
                from crowdal.campaigns.webhooks import watch

                watch(run)
            case "webhook":
                from crowdal.campaigns.webhook_delivery import deliver

                deliver(run)
            case "featurize":
                from crowdal.campaigns.feature_chunks import featurize_chunk

                featurize_chunk(run)
            case _:
                from crowdal.campaigns.transfers import transfer

                transfer(run, lambda *moment: self.refresher.infer(*moment).fit)

    def _dispatch(self, run: Run) -> None:
        from crowdal.campaigns.dispatch import dispatch

        self._dispatching.add(run.row.claim_id)
        try:
            dispatch(run, self._stopping)
        finally:
            self._dispatching.discard(run.row.claim_id)
