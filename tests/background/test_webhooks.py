import itertools

import pytest
from standardwebhooks import Webhook

from crowdal.campaigns import webhook_delivery, webhooks
from crowdal.errors import InputError
from tests.support.server import wait_until


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(webhooks, "WATCH_SECONDS", 0.1)
    monkeypatch.setattr(webhook_delivery, "RETRY_DELAYS", (0.1, 0.1))


def accept(call):
    return 204, b""


def test_each_event_arrives_once_and_signed(create, mock, start_jobs):
    campaign, everything, endings = create(budget=2), mock(accept), mock(accept)
    secret = campaign.add_webhook(everything.url)
    campaign.add_webhook(endings.url, ["campaign.done"])
    for name in ("ann", "bob"):
        campaign.add_annotator(name)
    start_jobs()

    def received(count):
        wait_until(lambda: len(everything.calls) >= count)
        return [Webhook(secret).verify(call.raw, dict(call.headers)) for call in everything.calls]

    assert received(1)[0]["type"] == "work.waiting"
    campaign.pause_annotator("bob")
    assert received(2)[1]["data"]["annotator"] == "bob"
    for _ in range(2):
        campaign.answer("ann", campaign.next_task("ann")["task"]["id"], "cat")
    assert {message["type"] for message in received(4)[2:]} == {"budget.low", "campaign.done"}
    campaign.set_budget(10)
    assert [message["type"] for message in received(5)[4:]] == ["work.waiting"]
    (ending,) = wait_until(lambda: endings.calls)
    assert ending.body["data"].items() >= {"campaign": "pets", "stop_reason": "budget"}.items()


def test_a_delivery_is_retried_under_one_id_and_given_up_visibly(create, mock, start_jobs):
    tries = itertools.count()
    flaky = mock(lambda call: (500 if next(tries) < 2 else 200, b""))
    broken = mock(lambda call: (404, b""))
    campaign = create()
    for receiver in (flaky, broken):
        campaign.add_webhook(receiver.url)
    start_jobs()
    wait_until(lambda: len(flaky.calls) == len(broken.calls) == 3)
    assert len({call.headers["webhook-id"] for call in flaky.calls}) == 1
    wait_until(lambda: [hook["undelivered"] for hook in campaign.webhooks()] == [0, 1])
    assert campaign.webhooks()[1]["error"] == "HTTP 404"
    campaign.remove_webhook(broken.url)
    assert [hook["url"] for hook in campaign.webhooks()] == [flaky.url]


def test_an_unknown_event_is_refused(create, mock):
    with pytest.raises(InputError, match=r"campaign\.done"):
        create().add_webhook(mock().url, ["finished"])
