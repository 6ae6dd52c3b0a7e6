from contextlib import ExitStack

import pytest

from tests.support.campaigns import Clock, Process, create_pets


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def create(database_url, cleanup):
    return lambda **settings: cleanup.enter_context(create_pets(database_url, **settings))


@pytest.fixture
def start_process(database_url, clock, cleanup):
    def start():
        process = Process(database_url, clock)
        cleanup.callback(process.service.database.close)
        return process

    return start


@pytest.fixture
def launch(create, start_process):
    """Create a campaign; return it and the named annotators, on the test's clock."""

    def launch(*names, **settings):
        campaign = create(**settings)
        process = start_process()
        return campaign, *(process.annotator(campaign.add_annotator(name)) for name in names)

    return launch
