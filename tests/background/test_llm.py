import base64
import json
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from crowdal import Campaign
from tests.support.campaigns import CLASSES, audit, pets, query
from tests.support.server import wait_until

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

KEY = "sk-not-a-real-key"
# A call that reads 100 tokens and writes 10 costs 0.0003.
PRICED = {"model": "tiny", "input_price": 2, "output_price": 10}


def completion(said, prompt_tokens=100):
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 10}
    return 200, {"choices": [{"message": {"content": said}}], "usage": usage}


def read_the_item(call):
    text = json.loads(call.body["messages"][-1]["content"])["text"]
    return completion(json.dumps({"label": text.split()[0]}))


@pytest.fixture
def create_paid(create):
    return lambda **settings: create(**{"currency": "USD", "price": "0.05", **settings})


def finished(campaign):
    return wait_until(lambda: (status := campaign.status())["state"] == "done" and status)


def test_the_prompt_the_cost_and_the_key(database_url, cleanup, mock, start_jobs, monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)
    items = pets(4).assign(owner="Private Person")
    settings = {"question": "Which pet?", "instructions": "Go by the first word."}
    campaign = Campaign.create(
        "pets", items, CLASSES, 1, db=database_url, show="text,owner", policy="overlap:1",
        currency="USD", price="0.05", **settings,
    )  # fmt: skip
    cleanup.enter_context(campaign)
    service = mock(read_the_item)
    examples = pd.DataFrame({"text": ["dog days"], "label": ["dog"]})
    campaign.add_machine(
        "llm", llm=f"{service.url}/v1/", key_env="TEST_KEY", show="text", examples=examples,
        llm_option=["temperature=null", "seed=1"], **PRICED,
    )  # fmt: skip
    start_jobs()
    assert finished(campaign)["spent"] == "0.0012"
    assert list(campaign.labels().label) == ["cat", "dog"] * 2

    call = service.calls[0]
    assert (call.path, call.headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    system, *turns = call.body["messages"]
    assert all(text in system["content"] for text in [*settings.values(), '["cat", "dog"]'])
    assert [turn["content"] for turn in turns[:2]] == ['{"text": "dog days"}', '{"label": "dog"}']
    schema = call.body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["label"]["enum"] == CLASSES
    assert (call.body["seed"], "temperature" in call.body) == (1, False)
    assert b"Private" not in call.raw
    assert campaign.roster()[0]["group"] == "tiny"
    audit(database_url)


@pytest.mark.parametrize("status", [400, 401])
def test_a_key_that_the_service_repeats_is_kept_nowhere(
    create, mock, start_jobs, monkeypatch, caplog, tmp_path, status
):
    monkeypatch.setenv("TEST_KEY", KEY)
    campaign, service = create(), mock(lambda call: (status, f"Bad key {KEY}".encode()))
    campaign.add_machine("llm", llm=service.url, model="tiny", key_env="TEST_KEY")
    start_jobs()
    assert f"HTTP {status}" in wait_until(lambda: campaign.roster()[0]["pause_reason"])
    assert KEY not in caplog.text
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.glob("crowdal.db*"))


def test_a_missing_key_is_named_and_nothing_is_sent(create, mock, start_jobs):
    campaign, service = create(), mock()
    campaign.add_machine("llm", llm=service.url, model="tiny", key_env="UNSET_TEST_KEY")
    start_jobs()
    assert "UNSET_TEST_KEY" in wait_until(lambda: campaign.roster()[0]["pause_reason"])
    assert (service.calls, campaign.status()["spent"]) == ([], "0")


def test_the_worst_case_is_reserved_and_the_budget_holds(
    create_paid, mock, start_jobs, database_url
):
    campaign, held = create_paid(items=50, budget="0.005"), []

    def note_reservation(call):
        held.append(query(database_url, "SELECT reserved FROM campaigns")[0][0])
        assert held[-1] >= 2 * len(call.raw) / 2 + 10 * 100
        return read_the_item(call)

    campaign.add_machine("llm", llm=mock(note_reservation).url, **PRICED)
    start_jobs()
    status = finished(campaign)
    assert status["stop_reason"] == "budget"
    assert 0 < status["answers"] == len(held) < 16
    audit(database_url)


def test_a_rambling_reply_is_paid_for_and_is_no_vote(create_paid, mock, start_jobs):
    campaign = create_paid(items=1)
    campaign.add_machine("llm", llm=mock(lambda call: completion("Not a dog: cat")).url, **PRICED)
    start_jobs()
    status = finished(campaign)
    assert (status["answers"], status["spent"]) == (0, "0.0009")


def test_a_call_past_its_reservation_stops_the_machine(create_paid, mock, start_jobs, database_url):
    campaign = create_paid()
    service = mock(lambda call: completion('{"label": "cat"}', prompt_tokens=50_000))
    campaign.add_machine("llm", llm=service.url, concurrency=1, **PRICED)
    start_jobs()
    assert "reserved" in wait_until(lambda: campaign.roster()[0]["pause_reason"])
    assert (campaign.status()["spent"], len(service.calls)) == ("0.1001", 1)
    audit(database_url)


def test_images_are_attached(database_url, cleanup, mock, start_jobs, tmp_path):
    (folder := Path(tmp_path, "photos")).mkdir()
    Image.new("RGB", (4, 4)).save(folder / "secret.png")
    campaign = Campaign.create("pets", folder, CLASSES, 5, db=database_url, policy="overlap:1")
    service = mock(lambda call: completion('```json\n{"label": "dog"}\n```'))
    cleanup.enter_context(campaign).add_machine("llm", llm=service.url, model="tiny")
    start_jobs()
    assert finished(campaign)["answers"] == 1
    _, image = service.calls[0].body["messages"][-1]["content"]
    encoded = base64.b64encode((folder / "secret.png").read_bytes()).decode()
    assert image["image_url"]["url"] == f"data:image/png;base64,{encoded}"
    assert b"secret" not in service.calls[0].raw


def test_a_changed_prompt_is_a_new_annotator(create, mock, start_jobs):
    campaign, service = create(items=1), mock(read_the_item)
    campaign.add_machine("llm", llm=service.url, model="tiny", price=3)
    campaign.configure(pilot=1)
    campaign.configure(instructions="Mind the whiskers.")
    start_jobs()
    finished(campaign)
    roster = [(r["annotator"], r["state"], r["group"], r["earned"]) for r in campaign.roster()]
    assert roster == [("llm", "no-access", "tiny", "0"), ("llm@2", "active", "tiny", "3")]
    assert b"whiskers" in service.calls[0].raw


def test_a_trial_gives_agreement_and_projected_cost(create_paid, mock, database_url):
    campaign = create_paid(items=100)
    campaign.review({"i0": "cat", "i1": "dog", "i2": "dog"})
    campaign.add_machine("llm", llm=mock(read_the_item).url, paused=True, **PRICED)
    trial = campaign.trial("llm", 5)
    assert (trial.usable, trial.compared, trial.agreed) == (5, 3, 2)
    assert (trial.cost, trial.projected_cost) == ("0.0015", "0.03")
    assert (campaign.status()["spent"], campaign.status()["answers"]) == ("0.0015", 0)
    audit(database_url)
