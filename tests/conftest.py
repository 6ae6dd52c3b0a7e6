import os
import shutil

import pytest
from hypothesis import settings

from tests.support.postgres import find_programs, running_postgres
from tests.support.redis import Redis
from tests.support.requirements import missing

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def no_operator_environment():
    """Keep the tests away from any database that the developer has configured."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.endswith("_URL")]:
            if name.startswith("CROWDAL_"):
                patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def postgres():
    programs = find_programs()
    if programs is None:
        missing("Install PostgreSQL to run these tests: apt-get install postgresql")
    with running_postgres(programs) as server:
        yield server


@pytest.fixture
def redis():
    if shutil.which("redis-server") is None:
        missing("Install Redis to run these tests: apt-get install redis-server")
    with Redis() as server:
        yield server


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path / 'crowdal.db'}"


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, sqlite_url):
    if request.param == "sqlite":
        return sqlite_url
    return request.getfixturevalue("postgres").new_database()
