import json
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from crowdal.campaigns.jobs import QUEUES, show_life
from crowdal.campaigns.service import Service
from crowdal.cli import checkup
from crowdal.store.schema import open_database
from tests.support.campaigns import create_pets
from tests.support.postgres import free_port


@pytest.fixture
def doctor(crowdal, monkeypatch):
    """Returns the verdict and message for each subject."""

    def run(**environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        result = crowdal("doctor --json")
        assert "hunter" not in result.out + result.err
        findings = json.loads(result.out)
        assert result.code == any(finding["verdict"] == "problem" for finding in findings)
        return {f["subject"]: f"{f['verdict']}: {f['message']}" for f in findings}

    return run


def serve_queues(url, queues):
    with closing(open_database(url, create=True)) as database:
        show_life(Service(database), "worker", queues)


def test_a_fresh_install_passes_and_no_file_is_made(crowdal, tmp_path):
    result = crowdal("doctor")
    assert (result.code, "crowdal campaign create" in result.out) == (0, True)
    assert not list(tmp_path.glob("*.db"))


def test_each_missing_part_of_a_cluster_is_named_until_all_is_well(
    crowdal, doctor, postgres, redis
):
    url = postgres.new_database()
    found = doctor(
        CROWDAL_DATABASE_URL=url,
        CROWDAL_BROKER_URL=redis.url,
        CROWDAL_PUBLIC_URL="https://label.example.org/",
    )
    assert found["database"].endswith("Run `crowdal db upgrade`.")
    crowdal("db upgrade")
    assert doctor()["jobs"].endswith("Start `crowdal worker`.")
    serve_queues(url, [queue for queue in QUEUES if queue != "dispatch"])
    assert doctor()["jobs"].endswith("`crowdal worker --queues dispatch`.")
    serve_queues(url, QUEUES)
    assert {verdict[:3] for verdict in doctor().values()} == {"ok:"}


@pytest.mark.parametrize("password", ["hunter2", "a@hunter2", "hunter/2", "hunter#2", "[hunter"])
def test_servers_that_are_down_are_named_without_their_passwords(doctor, password):
    found = doctor(
        CROWDAL_DATABASE_URL=f"postgresql://me:{password}@127.0.0.1:{free_port()}/x",
        CROWDAL_BROKER_URL=f"redis://:{password}@127.0.0.1:{free_port()}/0",
    )
    assert found["database"].startswith("problem")
    assert found["broker"].startswith("problem")


def test_a_missing_key_is_named_and_a_present_one_is_not_shown(crowdal, doctor, sqlite_url):
    create_pets(sqlite_url).close()
    line = "annotator add bot --campaign pets --key-env PETS_KEY --url"
    assert crowdal(line, f"http://127.0.0.1:{free_port()}").code == 0
    assert doctor()["keys"].startswith("problem: Machine annotators need PETS_KEY.")
    assert doctor(PETS_KEY="hunter2")["keys"].startswith("ok")


def test_settings_that_lose_answers_and_a_wrong_clock_are_problems(doctor, postgres, monkeypatch):
    url = postgres.new_database()
    serve_queues(url, QUEUES)
    monkeypatch.setattr(checkup, "time", SimpleNamespace(time=lambda: time.time() + 3600))
    found = doctor(CROWDAL_DATABASE_URL=url, PGOPTIONS="-c synchronous_commit=off")
    assert found["database"].startswith("problem: PostgreSQL has synchronous_commit = off")
    assert found["clock"].startswith("problem")


@pytest.mark.parametrize(
    ("name", "value", "subject", "expected"),
    [
        ("PUBLIC_URL", "label.example.org", "links", "problem: CROWDAL_PUBLIC_URL"),
        ("PUBLIC_URL", "https://me:hunter2@example.org", "links", "problem: CROWDAL_PUBLIC_URL"),
        ("PUBLIC_URL", "https://example.org/crowdal", "links", "problem: CROWDAL_PUBLIC_URL"),
        ("PUBLIC_URL", "http://example.org", "links", "warning: http://example.org sends tokens"),
        ("BROKER_URL", "amqp://me:hunter2@127.0.0.1", "broker", "problem: CROWDAL_BROKER_URL"),
        ("DATABASE_URL", "crowdal.db", "database", "problem: The database URL cannot be read"),
        ("DATABASE_URL", "sqlite:///nowhere/x.db", "database", "problem: Cannot write to"),
        ("LOG_FORMAT", "xml", "logs", "problem: CROWDAL_LOG_FORMAT"),
    ],
)
def test_a_wrong_setting_is_named(doctor, name, value, subject, expected):
    assert doctor(**{f"CROWDAL_{name}": value})[subject].startswith(expected)
