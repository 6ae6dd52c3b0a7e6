import threading

import numpy as np

from crowdal.campaigns import jobs, refresh, service
from crowdal.campaigns.claims import CLAIM_SECONDS, claim
from crowdal.campaigns.jobs import owed_refreshes
from crowdal.campaigns.labeling import together
from crowdal.engine.refresh import Engine
from crowdal.errors import InputError
from crowdal.store.tables import campaigns
from tests.support.campaigns import CLASSES, audit, create_pets, query, right_label
from tests.support.server import wait_until


def work(annotator, count):
    for _ in range(count):
        task = annotator.next_task().body["task"]
        annotator.answer(task["id"], right_label(task), lease_next=False)


def during_refresh(monkeypatch, action):
    compute = Engine.refresh

    def slow_refresh(engine, *inputs):
        monkeypatch.setattr(Engine, "refresh", compute)
        action()
        return compute(engine, *inputs)

    monkeypatch.setattr(Engine, "refresh", slow_refresh)


def test_enough_answers_make_a_refresh_due(launch, start_process):
    _, ann = launch("ann", items=100)
    process = start_process()
    process.refresh()
    assert owed_refreshes(process.service) == []
    work(ann, 50)
    assert owed_refreshes(process.service) == [process.campaign_id]


def test_answers_that_arrive_during_a_refresh_are_reapplied(launch, start_process, monkeypatch):
    campaign, ann = launch("ann", items=5, policy="overlap:1")
    work(ann, 2)
    during_refresh(monkeypatch, lambda: work(ann, 3))
    start_process().refresh()
    assert campaign.status()["state"] == "done"


def test_a_change_during_a_refresh_gets_another(create, start_process, monkeypatch):
    campaign, process = create(), start_process()
    during_refresh(monkeypatch, lambda: campaign.set_budget(7))
    process.refresh()
    assert owed_refreshes(process.service) == [process.campaign_id]


def test_one_refresh_runs_at_a_time_until_its_claim_runs_out(create, start_process, clock):
    create()
    first, second = start_process(), start_process()
    with claim(first.service, campaigns, first.campaign_id):
        assert not refresh.Refresher(second.service).try_refresh(second.campaign_id)
    clock.now += CLAIM_SECONDS
    assert refresh.Refresher(second.service).try_refresh(second.campaign_id)


def test_a_plan_in_many_parts_replaces_the_last(launch, start_process, monkeypatch, database_url):
    monkeypatch.setattr(jobs, "PART_BYTES", 1000)
    _, ann = launch("ann")
    process = start_process()
    for _ in range(2):
        work(ann, 2)
        process.refresh()
    ((plans, parts),) = query(database_url, "SELECT count(DISTINCT plan_id), count(*) FROM plans")
    assert (plans, parts > 1) == (1, True)
    assert query(database_url, "SELECT count(*) FROM events") == [(0,)]


def test_one_who_turns_useless_is_paused_and_the_operator_can_overrule(sqlite_url):
    rng = np.random.default_rng(0)
    names = ["ann", "bob", "cy", "tired"]
    with create_pets(sqlite_url, items=600, budget=3000) as campaign:
        for name in names:
            campaign.add_annotator(name)
        for turn in range(3000):
            name = names[turn % 4]
            reply = campaign.next_task(name)
            if reply["status"] == "paused":
                break
            if task := reply.get("task"):
                guesses = name == "tired" and turn > 200
                label = rng.choice(CLASSES) if guesses else right_label(task)
                campaign.answer(name, task["id"], str(label), next=False)
        assert name == "tired"
        assert list(campaign.status()["paused_annotators"]) == ["tired"]

        campaign.reinstate("tired")
        assert campaign.next_task("tired")["status"] != "paused"
        assert campaign.status()["paused_annotators"] == {}


def test_requests_go_on_with_the_old_plan_while_a_large_one_loads(
    launch, start_process, monkeypatch
):
    campaign, ann = launch("ann", items=5, policy="overlap:1")
    work(ann, 2)
    may_load, follow = threading.Event(), service.Service.follow
    monkeypatch.setattr(service, "SLOW_TO_LOAD_ITEMS", 0)
    monkeypatch.setattr(service.Service, "follow", lambda *own: may_load.wait(30) and follow(*own))
    start_process().refresh()
    work(ann, 3)
    assert ann.next_task().body["status"] == "wait"
    may_load.set()
    wait_until(lambda: ann.next_task().body["status"] == "done")
    assert set(campaign.labels().answers) == {1}


def test_a_refusal_in_a_shared_transaction_spares_the_others(create, start_process, database_url):
    campaign, process = create(), start_process()
    ann, bob = (process.annotator(campaign.add_annotator(name)) for name in ("ann", "bob"))
    first, second = (who.next_task().body["task"]["id"] for who in (ann, bob))
    actions = [lambda: ann.answer(first, "fox"), lambda: bob.answer(second, "cat")]
    refusal, reply = together(process.service, process.campaign_id, actions)
    assert isinstance(refusal, InputError)
    assert reply.body["progress"]["answers"] == campaign.status()["answers"] == 1
    audit(database_url)
