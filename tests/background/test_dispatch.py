import itertools
import threading
import time

import numpy as np
import pytest

from crowdal.errors import ConflictError, InputError
from tests.support.campaigns import audit, pets, query, right_label
from tests.support.mock_service import answer_rightly
from tests.support.postgres import free_port
from tests.support.server import wait_until

sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def finished(campaign):
    return wait_until(lambda: (status := campaign.status())["state"] == "done" and status)


def pause_reason(campaign):
    return wait_until(lambda: campaign.status()["paused_annotators"].get("bot"))


def at_first(count, failure):
    calls = itertools.count()
    return lambda call: failure if next(calls) < count else answer_rightly(call)


def test_a_service_labels_the_pool_within_its_concurrency(create, mock, start_jobs, database_url):
    campaign, service = create(items=30, price="0.5"), mock(seconds=0.1)
    campaign.add_machine("bot", url=f"{service.url}/label", concurrency=5)
    assert campaign.status()["waiting_for_worker"]
    start_jobs()
    status = finished(campaign)
    assert (status["answers"], status["spent"], status["waiting_for_worker"]) == (30, "15", False)
    assert list(campaign.labels().label) == ["cat", "dog"] * 15
    assert (len(service.calls), service.most_in_flight) == (30, 5)
    call = service.calls[0]
    assert call.path == "/label"
    assert call.body.keys() == {"id", "kind", "question", "classes", "content", "expires_at"}
    audit(database_url)


def test_machines_finish_an_adaptive_campaign_and_wake_for_more(create, mock, start_jobs):
    campaign, service = create(items=40, budget=50, policy="adaptive"), mock()
    for name in "abc":
        campaign.add_machine(name, url=service.url)
    start_jobs()
    assert finished(campaign)["spent"] == "50"
    campaign.add_items(pets(45))
    campaign.set_budget(60)
    assert finished(campaign)["spent"] == "60"
    assert len(service.calls) == 60


@sqlite_only
def test_calls_keep_to_the_rate_limit(create, mock, start_jobs, database_url):
    campaign = create(items=8)
    campaign.add_machine("bot", url=mock().url, per_minute=600)
    start_jobs()
    finished(campaign)
    starts = sorted(start for (start,) in query(database_url, "SELECT leased_at FROM tasks"))
    assert np.diff(starts).min() > 0.0999


@sqlite_only
def test_retry_after_is_honoured(create, mock, start_jobs):
    campaign, service = create(items=3), mock(at_first(1, (429, b"", {"Retry-After": "2"})))
    campaign.add_machine("bot", url=service.url, concurrency=1)
    start_jobs()
    assert finished(campaign)["answers"] == 3
    assert service.calls[1].time - service.calls[0].time >= 2


@pytest.mark.parametrize(
    "garbage", [(200, b"<html>"), (200, {"label": "fox"}), (200, ["cat"]), (500, {"label": "cat"})]
)
@sqlite_only
def test_an_unusable_reply_is_charged_but_is_no_vote(
    create, mock, start_jobs, garbage, database_url
):
    campaign = create(items=4)
    campaign.add_machine("bot", url=mock(at_first(2, garbage)).url, concurrency=1)
    start_jobs()
    status = finished(campaign)
    assert (status["answers"], status["spent"]) == (4, "6")
    assert list(campaign.table("history").sort_values("item").label) == ["cat", "dog"] * 2
    assert campaign.table("pay")[["answers", "amount"]].to_numpy().tolist() == [[4, "6"]]
    audit(database_url)


@sqlite_only
def test_an_item_that_always_fails_is_left_to_others(create, mock, start_jobs):
    def fail_on_one(call):
        return (500, b"") if call.body["content"]["text"].endswith("2") else answer_rightly(call)

    campaign = create(items=4)
    campaign.add_machine("bot", url=mock(fail_on_one).url)
    start_jobs()
    assert finished(campaign)["spent"] == "6"
    campaign.add_annotator("ann")
    assert campaign.next_task("ann")["task"]["content"] == {"text": "cat number 2"}


def test_one_that_keeps_failing_stops_until_it_is_reinstated(
    create, mock, start_jobs, database_url
):
    campaign, service = create(items=20), mock(lambda call: (200, b"nonsense"))
    campaign.add_machine("bot", url=service.url, concurrency=1)
    start_jobs()
    wait_until(lambda: "stopped" in pause_reason(campaign))
    status = campaign.status()
    assert "not JSON" in status["paused_annotators"]["bot"]
    assert (status["answers"], status["spent"], status["state"]) == (0, "12", "running")
    service.reply = answer_rightly
    campaign.reinstate("bot")
    assert finished(campaign)["paused_annotators"] == {}
    audit(database_url)


@sqlite_only
def test_an_unreachable_service_is_paused_and_costs_nothing(create, start_jobs):
    campaign = create()
    campaign.add_machine("bot", url=f"http://127.0.0.1:{free_port()}")
    start_jobs()
    assert "Cannot connect" in pause_reason(campaign)
    assert campaign.status()["spent"] == "0"


@sqlite_only
def test_a_paused_machine_comes_back_by_itself(create, mock, start_jobs):
    campaign = create(items=3, price=0)
    service = mock(lambda call: (503, b"down for repairs"))
    campaign.add_machine("bot", url=service.url)
    start_jobs()
    assert "down for repairs" in pause_reason(campaign)
    service.reply = answer_rightly
    assert finished(campaign)["answers"] == 3


@sqlite_only
def test_a_paused_campaign_calls_nobody(create, mock, start_jobs, database_url):
    campaign, service = create(), mock()
    campaign.add_machine("bot", url=service.url)
    campaign.pause()
    start_jobs()
    wait_until(lambda: query(database_url, "SELECT due_at FROM jobs") == [(None,)])
    assert service.calls == []
    campaign.resume()
    assert finished(campaign)["answers"] == 10


misbehaviours = []
released = threading.Event()


def unreliable(task):
    if misbehaviours:
        misbehaviours.pop()()
    return right_label(task)


@sqlite_only
def test_a_function_that_hangs_or_raises_is_tried_again(create, start_jobs, cleanup):
    misbehaviours[:] = [lambda: 1 / 0, released.wait]
    cleanup.callback(released.set)
    campaign = create(items=3)
    campaign.add_machine("bot", python=f"{__name__}:unreliable", timeout=1, concurrency=1)
    start_jobs()
    status = finished(campaign)
    assert (status["answers"], status["spent"]) == (3, "5")


@sqlite_only
def test_revoking_keeps_the_answers_in_flight(create, mock, start_jobs):
    go_on = threading.Event()
    campaign = create()
    service = mock(
        lambda call: (len(service.calls) == 1 or go_on.wait(30)) and answer_rightly(call)
    )
    campaign.add_machine("bot", url=service.url, concurrency=2)
    start_jobs()
    wait_until(lambda: service.in_flight == 2)
    campaign.revoke("bot")
    go_on.set()
    wait_until(lambda: campaign.status()["open_tasks"] == 0)
    time.sleep(0.3)
    assert (campaign.status()["answers"], len(service.calls)) == (3, 3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"concurrency": 2}, "exactly one"),
        ({"url": "localhost:9"}, "http://"),
        ({"url": "http://me:pw@127.0.0.1:9"}, "password"),
        ({"url": "http://127.0.0.1:9", "model": "m"}, "--model is only"),
        ({"url": "http://127.0.0.1:9", "concurrency": 0}, "--concurrency"),
        ({"url": "http://127.0.0.1:9", "show": "item"}, "'item'"),
        ({"url": "http://127.0.0.1:9", "key_env": "sk-123"}, "not the key"),
        ({"llm": "http://127.0.0.1:9"}, "--model"),
        ({"llm": "http://127.0.0.1:9", "model": "m", "input_price": 1}, "both"),
        ({"llm": "http://127.0.0.1:9", "model": "m", "input_price": 1, "output_price": 1}, "--cur"),
        ({"llm": "http://127.0.0.1:9", "model": "m", "llm_option": ["n=9"]}, "'n'"),
        ({"python": "no_such_module:f"}, "Cannot import"),
    ],
)
@sqlite_only
def test_a_bad_machine_is_refused(create, options, cause):
    campaign = create()
    with pytest.raises(InputError, match=cause):
        campaign.add_machine("bot", **options)
    assert campaign.roster() == []


@sqlite_only
def test_a_machine_never_inherits_a_record(create, mock):
    campaign, url = create(), mock().url
    campaign.add_machine("bot", url=url)
    campaign.revoke("bot")
    with pytest.raises(ConflictError, match="new annotator"):
        campaign.add_machine("bot", url=f"{url}/v2")
