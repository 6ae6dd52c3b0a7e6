import pytest

from crowdal.errors import AccessError, ConflictError, ExpiredError, InputError, NotFoundError
from tests.support.campaigns import audit, right_label, wrong_label


def take(annotator):
    return annotator.next_task().body["task"]


def standing(campaign):
    status = campaign.status()
    return status["answers"], status["open_tasks"], status["spent"], status["reserved"]


def test_asking_again_returns_the_held_task(launch):
    campaign, ann = launch("ann")
    assert take(ann) == take(ann)
    assert standing(campaign) == (0, 1, "0", "1")


def test_a_resent_answer_is_stored_and_paid_once(launch, database_url):
    campaign, ann = launch("ann", price="0.05")
    task = take(ann)
    replies = [ann.answer(task["id"], "cat").body for _ in range(3)]
    assert replies[0] == replies[2]
    assert replies[0]["task"]["id"] != task["id"]
    assert replies[0]["progress"] == {"answers": 1, "earned": "0.05"}
    assert standing(campaign) == (1, 1, "0.05", "0.05")
    audit(database_url)


def test_refusals_change_nothing(launch):
    campaign, ann, bob = launch("ann", "bob")
    answered, skipped = take(ann), take(bob)
    ann.answer(answered["id"], "cat", lease_next=False)
    held = bob.skip(skipped["id"]).body["task"]
    before = standing(campaign)
    with pytest.raises(ConflictError, match="different answer"):
        ann.answer(answered["id"], "dog")
    with pytest.raises(ConflictError, match="has an answer"):
        ann.skip(answered["id"])
    with pytest.raises(ConflictError, match="was skipped"):
        bob.answer(skipped["id"], "dog")
    with pytest.raises(InputError, match=r"cat.*dog"):
        bob.answer(held["id"], "bird")
    for task_id in (held["id"], "nonsense\x00"):
        with pytest.raises(NotFoundError):
            ann.answer(task_id, "cat")
    assert standing(campaign) == before


def test_undo_supersedes_keeps_history_and_pays_once(launch, database_url):
    campaign, ann = launch("ann")
    first = take(ann)
    second = ann.answer(first["id"], wrong_label(first)).body["task"]
    assert ann.undo(first["id"]).body["task"]["id"] == first["id"]
    assert ann.undo(first["id"]).body["task"]["id"] == first["id"]
    assert standing(campaign) == (0, 2, "1", "1")
    assert ann.answer(first["id"], right_label(first)).body["task"]["id"] == second["id"]
    assert standing(campaign) == (1, 1, "1", "1")
    assert list(campaign.table("answers").label) == [right_label(first)]
    assert list(campaign.table("history").label) == [wrong_label(first), right_label(first)]
    audit(database_url)


def test_the_last_answer_of_the_budget_can_be_corrected(launch):
    campaign, ann = launch("ann", budget=1)
    task = take(ann)
    assert ann.answer(task["id"], "cat").body["status"] == "done"
    ann.undo(task["id"])
    assert ann.answer(task["id"], "dog").body["status"] == "done"
    assert list(campaign.table("answers").label) == ["dog"]


def test_a_skip_is_free_and_frees_the_slot(launch):
    campaign, ann, bob = launch("ann", "bob", items=1, policy="overlap:1")
    task = take(ann)
    assert bob.next_task().body["status"] == "wait"
    assert ann.skip(task["id"]).body["status"] == "done"
    assert standing(campaign) == (0, 0, "0", "0")
    assert take(bob)["content"] == task["content"]
    with pytest.raises(ExpiredError):
        ann.undo(task["id"])


def test_a_skip_can_be_undone(launch):
    campaign, ann = launch("ann")
    task = take(ann)
    ann.skip(task["id"], lease_next=False)
    assert ann.undo(task["id"]).body["task"]["id"] == task["id"]
    assert ann.answer(task["id"], "cat", lease_next=False).body == {"status": "saved"}
    assert standing(campaign) == (1, 0, "1", "0")


@pytest.mark.parametrize("scarce", [{"items": 1, "policy": "overlap:1"}, {"budget": 1}])
def test_an_expired_task_frees_its_slot_and_its_money(launch, clock, database_url, scarce):
    _, ann, bob = launch("ann", "bob", **scarce)
    task = take(ann)
    clock.now += 599
    waiting = bob.next_task().body
    assert (waiting["status"], waiting["retry_after"] > 0) == ("wait", True)
    clock.now += 2
    take(bob)
    with pytest.raises(ExpiredError, match="not saved"):
        ann.answer(task["id"], "cat")
    audit(database_url)


def test_a_late_answer_is_kept_while_there_is_room(launch, clock):
    campaign, ann = launch("ann")
    task = take(ann)
    clock.now += 3600
    ann.answer(task["id"], "cat", lease_next=False)
    assert standing(campaign) == (1, 0, "1", "0")
    assert list(campaign.table("answers").seconds) == [3600]


def test_a_lone_annotator_gets_their_task_back_after_a_break(launch, clock):
    _, ann = launch("ann", items=1)
    task = take(ann)
    clock.now += 3600
    renewed = take(ann)
    assert renewed["id"] == task["id"]
    assert renewed["expires_at"] > task["expires_at"]


def test_every_item_finishes_though_many_tasks_are_abandoned(launch, clock, database_url):
    names = [f"a{number}" for number in range(40)]
    campaign, *crowd = launch(*names, items=20, policy="overlap:2")
    leased = 0
    for _ in range(20):
        for annotator in list(crowd):
            if task := annotator.next_task().body.get("task"):
                leased += 1
                if leased % 10 < 3:
                    crowd.remove(annotator)
                else:
                    annotator.answer(task["id"], right_label(task), lease_next=False)
        clock.now += 601
        if campaign.status()["answers"] == 40:
            break
    assert set(campaign.labels().answers) == {2}
    assert campaign.status()["state"] == "done"
    audit(database_url)


def test_a_wage_pays_measured_time_up_to_the_limit(launch, clock, database_url):
    campaign, ann = launch("ann", currency="USD", wage=36, paid_seconds=60)
    task = take(ann)
    assert standing(campaign) == (0, 1, "0", "0.6")
    clock.now += 10
    task = ann.answer(task["id"], "cat").body["task"]
    clock.now += 500
    ann.answer(task["id"], "cat", lease_next=False)
    ann.undo(task["id"])
    clock.now += 20
    ann.answer(task["id"], "dog", lease_next=False)
    assert campaign.table("pay").to_dict("records") == [
        {"annotator": "ann", "answers": 2, "amount": "0.7", "currency": "USD"}
    ]
    audit(database_url)


def test_a_task_pays_the_price_at_which_it_was_leased(launch):
    campaign, ann = launch("ann", price=2)
    task = take(ann)
    campaign.set_annotator("ann", price=5)
    ann.answer(task["id"], "cat")
    assert standing(campaign) == (1, 1, "2", "5")


def test_a_cheap_annotator_works_on_when_a_dear_one_is_done(launch):
    campaign, cheap, dear = launch("cheap", "dear", budget=3)
    campaign.set_annotator("dear", price=5)
    assert dear.next_task().body["status"] == "done"
    assert cheap.next_task().body["status"] == "task"


def test_a_paused_campaign_takes_answers_but_gives_no_tasks(launch):
    campaign, ann = launch("ann")
    task = take(ann)
    campaign.pause()
    assert ann.answer(task["id"], "cat").body["status"] == "paused"
    assert (campaign.status()["state"], campaign.status()["answers"]) == ("paused", 1)
    campaign.resume()
    assert ann.next_task().body["status"] == "task"


def test_a_changed_budget_takes_effect_at_once(launch):
    campaign, ann = launch("ann", budget=1)
    assert ann.answer(take(ann)["id"], "cat").body["status"] == "done"
    assert campaign.status()["stop_reason"] == "budget"
    campaign.set_budget(5)
    take(ann)
    with pytest.raises(ConflictError, match="below 2"):
        campaign.set_budget(1)
    assert (campaign.status()["state"], campaign.status()["budget"]) == ("running", "5")


def test_lowering_overlap_finishes_items(launch):
    campaign, ann, bob = launch("ann", "bob", items=1, policy="overlap:3")
    ann.answer(take(ann)["id"], "cat")
    campaign.configure(policy="overlap:1")
    assert bob.next_task().body["status"] == "done"
    assert campaign.status()["state"] == "done"


def test_revoking_frees_the_task_and_keeps_the_pay(launch):
    campaign, ann = launch("ann")
    task = ann.answer(take(ann)["id"], "cat").body["task"]
    campaign.revoke("ann")
    with pytest.raises(AccessError):
        ann.answer(task["id"], "cat")
    assert standing(campaign) == (1, 0, "1", "0")


def test_a_paused_annotators_answers_leave_room_under_the_cap(create):
    campaign = create(items=1, max_answers=1)
    for name in ("ann", "bob"):
        campaign.add_annotator(name)
    campaign.answer("ann", campaign.next_task("ann")["task"]["id"], "cat")
    assert campaign.next_task("bob")["status"] == "done"
    campaign.pause_annotator("ann")
    assert campaign.next_task("ann")["status"] == "paused"
    assert campaign.next_task("bob")["status"] == "task"


def test_a_flag_reaches_the_operator_and_leaves_the_task_open(launch):
    campaign, ann = launch("ann", items=1)
    task = take(ann)
    for comment in ("typo", "It is a fox."):
        ann.flag(task["id"], comment)
    assert take(ann) == task
    flags = campaign.table("flags")[["item", "annotator", "comment"]]
    assert flags.to_numpy().tolist() == [["i0", "ann", "It is a fox."]]


def test_two_open_tasks_never_earn_a_wage_for_the_same_time(launch, clock):
    campaign, ann = launch("ann", currency="USD", wage=36)
    first = take(ann)
    second = ann.skip(first["id"]).body["task"]
    ann.undo(first["id"])
    clock.now += 10
    for task in (first, second):
        ann.answer(task["id"], "cat", lease_next=False)
    assert campaign.status()["spent"] == "0.1"


def test_undoing_skips_neither_hoards_tasks_nor_gets_round_a_pause(launch):
    campaign, ann = launch("ann")
    skipped = [ann.skip(take(ann)["id"]).body["task"]["id"] for _ in range(8)][:-1]
    campaign.pause()
    with pytest.raises(ConflictError, match="paused"):
        ann.undo(skipped[0])
    campaign.resume()
    for task_id in skipped[:4]:
        ann.undo(task_id)
    with pytest.raises(ConflictError, match="Finish"):
        ann.undo(skipped[4])


def test_nobody_is_paid_again_and_again_for_answers_that_they_withdraw(launch):
    campaign, ann = launch("ann")
    with pytest.raises(ConflictError, match="undone answers"):
        for _ in range(10):
            task = take(ann)
            ann.answer(task["id"], "cat", lease_next=False)
            ann.undo(task["id"])
            ann.skip(task["id"], lease_next=False)
    assert standing(campaign) == (1, 0, "5", "0")


def test_a_free_annotator_with_nothing_left_does_not_keep_a_spent_campaign_running(create):
    campaign = create(items=3, budget=1, policy="overlap:2")
    for name, price in (("free", 0), ("paid", 1)):
        campaign.add_annotator(name, price=price)
        reply = campaign.next_task(name)
        while task := reply.get("task"):
            reply = campaign.answer(name, task["id"], "cat")
    assert campaign.status()["stop_reason"] == "budget"


@pytest.mark.parametrize("policy", ["overlap:2", "adaptive"])
def test_nobody_is_told_done_between_a_change_and_its_refresh(launch, start_process, policy):
    campaign, ann, bob = launch("ann", "bob", items=1, policy="overlap:1")
    ann.answer(take(ann)["id"], "cat")
    start_process().refresh()
    assert bob.next_task().body["status"] == "done"
    campaign.auto_refresh = False
    campaign.configure(policy=policy)
    assert (bob.next_task().body["status"], campaign.status()["state"]) == ("wait", "running")
    campaign.refresh()
    take(bob)
