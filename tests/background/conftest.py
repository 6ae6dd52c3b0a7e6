from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from crowdal.background.runner import Runner
from crowdal.background.sweeper import Sweeper
from crowdal.campaigns import machine_health
from crowdal.campaigns.jobs import QUEUES
from crowdal.campaigns.service import Service
from crowdal.store.schema import open_database
from tests.support.campaigns import create_pets
from tests.support.mock_service import MockService


@pytest.fixture
def cleanup(caplog):
    with ExitStack() as stack:
        yield stack
    assert not [record for record in caplog.get_records("call") if record.exc_info]


@pytest.fixture
def create(database_url, cleanup):
    def create(**settings):
        settings.setdefault("policy", "overlap:1")
        return cleanup.enter_context(create_pets(database_url, **settings))

    return create


@pytest.fixture
def mock(cleanup):
    return lambda *arguments, **options: cleanup.enter_context(MockService(*arguments, **options))


@pytest.fixture
def start_jobs(database_url, cleanup, monkeypatch):
    """Run jobs on threads of this process. Each is handed to two runners, as a broker might."""
    monkeypatch.setattr(machine_health, "FIRST_DELAY", 0.01)
    monkeypatch.setattr(machine_health, "LONGEST_DELAY", 0.05)

    def start():
        databases = [open_database(database_url) for _ in range(2)]
        for database in databases:
            cleanup.callback(database.close)
        threads = cleanup.enter_context(ThreadPoolExecutor(16))
        runners = [Runner(Service(database)) for database in databases]
        for runner in runners:
            cleanup.callback(runner.drain)

        def send(job):
            for runner in runners:
                threads.submit(runner.run, job)

        cleanup.enter_context(Sweeper(databases[0], send, QUEUES))

    return start
