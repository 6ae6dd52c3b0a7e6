"""A campaign under load on PostgreSQL, Redis and Celery, and the faults that it must survive."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

from sqlalchemy import text

from crowdal.campaigns.jobs import due_jobs
from crowdal.campaigns.service import Service
from crowdal.errors import DatabaseError
from crowdal.store.schema import open_database
from crowdal_workers.broker import make_app, publish
from tests.support.campaigns import audit_database, create_pets
from tests.support.clients import label_until_done
from tests.support.mock_service import MockService, answer_rightly
from tests.support.server import Server, Worker, wait_until

# Generous, for a busy machine; benchmarks/faults.py measures how soon work really resumes.
PATIENCE = 90


class Cluster:
    def __init__(self, stack, postgres, redis):
        self.postgres, self.redis = postgres, redis
        self.url = postgres.new_database()
        self.campaign = stack.enter_context(
            create_pets(self.url, 20_000, 10**6, policy="overlap:2", task_seconds=3600)
        )
        self.database = stack.enter_context(closing(open_database(self.url)))
        self.service = stack.enter_context(MockService(seconds=0.2))
        self.campaign.add_machine("bot", url=self.service.url, concurrency=4, timeout=1)
        self.worker = stack.enter_context(Worker(self.url, redis.url, "--queues=dispatch"))
        self.refresher = stack.enter_context(Worker(self.url, redis.url, "--queues=refresh"))
        self.server = stack.enter_context(Server(self.url, CROWDAL_BROKER_URL=redis.url))
        self.acknowledged = set()
        tokens = [self.campaign.add_annotator(f"a{number}").token for number in range(4)]
        threads = stack.enter_context(ThreadPoolExecutor(4))
        stack.callback(self._run_out_of_money)
        self.people = [
            threads.submit(label_until_done, self.server.url, token, self.acknowledged, 0.2)
            for token in tokens
        ]

    def scalar(self, sql):
        # After a restart of PostgreSQL, the first use of a pooled connection fails.
        for _ in range(2):
            try:
                with self.database.connect() as connection:
                    return connection.scalar(text(sql))
            except DatabaseError:
                continue
        return None

    def people_work(self):
        before = len(self.acknowledged)
        wait_until(lambda: len(self.acknowledged) > before + 4, PATIENCE)

    def everything_works(self):
        """Wait until people answer, the machine answers, and a refresh begins and ends."""
        answers = "SELECT n_answers FROM annotators WHERE name = 'bot'"
        before = self.scalar(answers)
        self.people_work()
        self.ask_for_a_refresh()
        wanted = self.scalar("SELECT wanted_revision FROM campaigns")
        wait_until(lambda: self.scalar(answers) > before + 8, PATIENCE)
        wait_until(lambda: self.scalar("SELECT plan_revision FROM campaigns") >= wanted, PATIENCE)
        audit_database(self.database)

    def ask_for_a_refresh(self):
        self.campaign.close()
        self.campaign.set_budget(10**6)

    def finish(self):
        self._run_out_of_money()
        for person in self.people:
            person.result(PATIENCE)
        wait_until(lambda: self.campaign.status()["state"] == "done", PATIENCE)

    def _run_out_of_money(self):
        """Leave enough for a few more answers."""
        self.campaign.close()
        status = self.campaign.status()
        if status["budget"] == "1000000":
            self.campaign.set_budget(int(status["spent"]) + 50)


def kill_the_worker(cluster):
    wait_until(lambda: cluster.service.in_flight)
    cluster.worker.kill()
    cluster.worker.start()


def kill_the_web_process(cluster):
    cluster.server.kill()
    cluster.server.start()


def kill_a_refresh_in_flight(cluster):
    processes = cluster.refresher.process.children()
    while True:
        wait_until(
            lambda: cluster.ask_for_a_refresh() or cluster.scalar("SELECT claim_id FROM campaigns")
        )
        for process in processes:
            process.suspend()
        if cluster.scalar("SELECT claim_id FROM campaigns"):
            break
        for process in processes:
            process.resume()
    for process in processes:
        process.kill()


def flush_redis(cluster):
    for _ in range(20):
        cluster.ask_for_a_refresh()
        cluster.redis.client.flushall()


def restart_redis(cluster):
    cluster.redis.kill()
    cluster.ask_for_a_refresh()
    cluster.people_work()
    cluster.redis.start()


def freeze_redis(cluster):
    cluster.redis.process.suspend()
    try:
        cluster.ask_for_a_refresh()
        # Longer than any socket timeout.
        time.sleep(6)
        cluster.people_work()
    finally:
        cluster.redis.process.resume()


def crash_postgresql(cluster):
    cluster.postgres.stop()
    time.sleep(1)
    cluster.postgres.start()


def freeze_a_process_that_holds_the_lock(cluster):
    """It looks the same to PostgreSQL as a host that has lost power."""
    with suppress(DatabaseError), cluster.database.write() as connection:
        connection.execute(text("SELECT 1 FROM campaigns FOR NO KEY UPDATE"))
        cluster.people_work()


def deliver_every_job_twice(cluster):
    app, service = make_app(cluster.redis.url), Service(cluster.database, clock=lambda: 4e9)
    for _ in range(10):
        cluster.ask_for_a_refresh()
        # With the clock far ahead, even jobs that are running count as due.
        for job in 2 * due_jobs(service):
            publish(app, job)
        time.sleep(0.1)


def misbehave(reply):
    def fault(cluster):
        calls = len(cluster.service.calls)
        cluster.service.reply = reply
        wait_until(lambda: len(cluster.service.calls) > calls + 6, PATIENCE)
        cluster.service.reply = answer_rightly

    return fault


FAULTS = {
    "kill -9 of a worker": kill_the_worker,
    "kill -9 of a web process": kill_the_web_process,
    "kill -9 of a refresh in flight": kill_a_refresh_in_flight,
    "Redis flushed": flush_redis,
    "Redis restarted": restart_redis,
    "Redis frozen": freeze_redis,
    "PostgreSQL crashed and restarted": crash_postgresql,
    "a process frozen while it holds the lock": freeze_a_process_that_holds_the_lock,
    "every job delivered twice": deliver_every_job_twice,
    "an annotator that hangs": misbehave(lambda call: time.sleep(3) or answer_rightly(call)),
    "an annotator that returns 429": misbehave(lambda call: (429, b"", {"Retry-After": "1"})),
    "an annotator that returns garbage": misbehave(lambda call: (200, b"\xff{")),
}
