"""Jobs without a broker: a process per queue beside the server, started when first needed."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection

from crowdal.background.children import Child, follow, stop_all
from crowdal.background.runner import THREADS, Runner
from crowdal.background.sweeper import Sweeper
from crowdal.campaigns.jobs import QUEUES, Job
from crowdal.campaigns.service import Service
from crowdal.store.database import Database


@contextmanager
def local_jobs(database: Database) -> Iterator[Sweeper]:
    children = {queue: Child(queue, _work, database.secret_url, queue) for queue in QUEUES}
    try:
        # It takes seconds to import scikit-learn, which the first answers should not wait for.
        children["refresh"].keep_alive()
        with Sweeper(database, lambda job: children[job.queue].send(job), QUEUES) as sweeper:
            yield sweeper
    finally:
        stop_all(list(children.values()))


def _work(parent: Connection, database_url: str, queue: str) -> None:
    runner = Runner(Service(Database(database_url)))
    threads = ThreadPoolExecutor(THREADS[queue])
    waiting: set[Job] = set()

    def run(job: Job) -> None:
        waiting.discard(job)
        runner.run(job)

    def take(job: Job) -> None:
        if job not in waiting:
            waiting.add(job)
            threads.submit(run, job)

    if queue == "refresh":
        threads.submit(lambda: runner.refresher)
    follow(parent, runner, take)
