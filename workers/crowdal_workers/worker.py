"""`crowdal worker`: a Celery process per queue, and the sweep that feeds them."""

import signal
import socket
import threading
from collections.abc import Sequence
from functools import partial
from multiprocessing.connection import Connection

from crowdal.background.children import RESTART_SECONDS, Child, follow, stop_all
from crowdal.background.runner import THREADS, Runner
from crowdal.background.sweeper import Sweeper
from crowdal.campaigns.jobs import Job
from crowdal.campaigns.service import Service
from crowdal.store.database import Database
from crowdal_workers.broker import RUN_JOB, make_app, publish


def broker_jobs(database: Database, broker_url: str, queues: Sequence[str] = ()) -> Sweeper:
    """A sweeper that sends due jobs to the broker."""
    return Sweeper(database, partial(publish, make_app(broker_url)), queues)


def run(database: Database, broker_url: str, queues: Sequence[str]) -> None:
    """Work until SIGINT or SIGTERM."""
    stopping = threading.Event()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: stopping.set())
    children = [Child(queue, _consume, database.secret_url, broker_url, queue) for queue in queues]
    try:
        with broker_jobs(database, broker_url, queues):
            while not stopping.is_set():
                for child in children:
                    child.keep_alive()
                stopping.wait(RESTART_SECONDS)
    finally:
        stop_all(children)


def _consume(parent: Connection, database_url: str, broker_url: str, queue: str) -> None:
    database = Database(database_url)
    with broker_jobs(database, broker_url) as sweeper:
        runner = Runner(Service(database, sweeper.notify))
        threading.Thread(target=follow, args=(parent, runner), daemon=True).start()
        app = make_app(broker_url, consumer=True)

        def run_job(kind: str, job_id: int, due_round: float) -> None:
            runner.run(Job(kind, job_id, due_round))

        app.task(name=RUN_JOB)(run_job)
        # Threads, not forks: a refresh keeps its warm start, and nothing inherits a connection.
        app.WorkController(
            hostname=f"{queue}@{socket.gethostname()}",
            queues=[queue],
            pool_cls="threads",
            concurrency=THREADS[queue],
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()
