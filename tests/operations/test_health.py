from contextlib import closing

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import text

from crowdal import Client
from crowdal.campaigns.jobs import QUEUES
from crowdal.store.schema import VERSION_TABLE, open_database
from tests.support.campaigns import create_pets
from tests.support.postgres import find_programs, free_port, running_postgres
from tests.support.server import Server, wait_until


@pytest.fixture(scope="module")
def own_postgres(postgres):
    """One that can be stopped without upsetting other tests."""
    with running_postgres(find_programs()) as server:
        yield server


@pytest.fixture(scope="module")
def url(own_postgres):
    return own_postgres.new_database()


@pytest.fixture(scope="module")
def server(url):
    """With Redis down and no worker, after one paid answer."""
    with create_pets(url, name="secret-project", price="0.25", budget=7) as campaign:
        token = campaign.add_annotator("ann").token
        campaign.auto_refresh = False
        campaign.set_budget(8)
    broker = f"redis://127.0.0.1:{free_port()}/0"
    with Server(url, CROWDAL_BROKER_URL=broker, CROWDAL_METRICS_TOKEN="open-sesame") as server:
        with Client(server.url, token) as client:
            client.answer(client.next_task()["task"]["id"], "cat")
        yield server


def get(server, path, **headers):
    return httpx.get(server.url + path, headers=headers, timeout=60)


def samples(response):
    """Each value, under its name and its labels' values."""
    return {
        (sample.name, *dict(sorted(sample.labels.items())).values()): sample.value
        for family in text_string_to_metric_families(response.raise_for_status().text)
        for sample in family.samples
    }


def test_a_server_is_ready_without_redis_and_shows_that_jobs_wait(server):
    assert get(server, "/readyz").json() == {"status": "ready"}
    values = samples(get(server, "/metrics"))
    assert values["crowdal_jobs_due", "refresh"] == 1
    assert {values["crowdal_queue_served", queue] for queue in QUEUES} == {0}


def test_requests_are_counted_by_route_and_name_nothing_private(server):
    get(server, "/label/secret-project")
    get(server, "/secret-project")
    httpx.request("SECRET", f"{server.url}/healthz")
    response = get(server, "/metrics")
    values = samples(response)
    answer = "/api/v1/tasks/{id}/answer"
    assert values["crowdal_http_requests_total", "POST", answer, "200"] == 1
    assert values["crowdal_http_request_duration_seconds_count", answer] == 1
    assert values["crowdal_http_requests_total", "GET", "other", "404"] == 1
    assert "secret" not in response.text.lower()
    assert "crowdal_campaign" not in response.text


def test_the_token_adds_campaigns_and_their_money(server):
    values = samples(get(server, "/metrics", Authorization="Bearer open-sesame"))
    wanted = {"answers": 1, "open_tasks": 1, "spent": 0.25, "reserved": 0.25, "budget": 8}
    assert {name: values[f"crowdal_campaign_{name}", "secret-project"] for name in wanted} == wanted


@pytest.mark.parametrize(
    "header", [b"Bearer wrong", b"Bearer", b"Basic open-sesame", b"Bearer \xe9"]
)
def test_a_wrong_token_is_refused(server, header):
    assert get(server, "/metrics", Authorization=header).status_code == 401


def test_without_a_token_set_none_opens_it_and_local_jobs_count_as_served(sqlite_url):
    with Server(sqlite_url, CROWDAL_METRICS_TOKEN="") as server:
        assert get(server, "/metrics", Authorization="Bearer").status_code == 401
        wait_until(lambda: samples(get(server, "/metrics"))["crowdal_queue_served", "refresh"])


def test_another_versions_schema_makes_a_server_unready(server, url):
    with closing(open_database(url)) as database:

        def set_version(expression):
            with database.write() as writer:
                writer.execute(text(f"UPDATE {VERSION_TABLE} SET version_num = {expression}"))

        set_version("'9' || version_num")
        status = get(server, "/readyz").status_code
        set_version("substr(version_num, 2)")
    assert status == 503


def test_a_database_outage_shows_and_passes(server, own_postgres):
    own_postgres.stop()
    try:
        unready = get(server, "/readyz")
        assert (unready.status_code, "127.0.0.1" in unready.text) == (503, False)
        assert get(server, "/healthz").status_code == 200
        assert samples(get(server, "/metrics"))["crowdal_database_up",] == 0
    finally:
        own_postgres.start()
    wait_until(lambda: get(server, "/readyz").is_success)
    assert samples(get(server, "/metrics"))["crowdal_database_up",] == 1
