import pandas as pd
import pytest

from crowdal.campaigns.item_import import Added
from crowdal.errors import ConflictError, InputError
from crowdal.store import bulk


def log(*rows):
    return pd.DataFrame([row.split() for row in rows], columns=["item", "annotator", "label"])


def test_imports_are_free_and_never_refused_for_the_cap(create):
    campaign = create(items=2, budget=0, max_answers=1)
    assert campaign.import_answers(log("i0 x cat", "i0 y cat", "i0 z dog")) == Added(3, 0)
    assert (campaign.status()["answers"], campaign.status()["spent"]) == (3, "0")
    assert campaign.labels().loc[0, ["label", "answers", "source"]].tolist() == ["cat", 3, "crowd"]


def test_a_repeated_pair_keeps_every_row_and_the_last_counts(create):
    campaign = create()
    rows = log("i0 x cat", "i1 x dog", "i0 x dog")
    assert campaign.import_answers(rows) == Added(3, 0)
    assert campaign.import_answers(rows) == Added(0, 3)
    assert list(campaign.table("history").label) == ["cat", "dog", "dog"]
    assert campaign.import_answers(log("i1 x cat")) == Added(1, 0)
    live = campaign.table("answers")
    assert live[["item", "label"]].to_numpy().tolist() == [["i0", "dog"], ["i1", "cat"]]
    assert campaign.roster()[0]["answers"] == campaign.status()["answers"] == 2


@pytest.mark.parametrize(("bad", "cause"), [("i1 y fox", "fox"), ("i99 y cat", "i99")])
def test_one_bad_row_imports_nothing_and_is_named(create, tmp_path, bad, cause):
    campaign = create()
    log("i0 x cat", bad).to_csv(tmp_path / "log.csv", index=False)
    with pytest.raises(InputError, match=rf"log\.csv, line 3.*{cause}"):
        campaign.import_answers(tmp_path / "log.csv")
    assert (campaign.status()["answers"], campaign.roster()) == (0, [])


def test_an_export_imports_whole(create, tmp_path):
    first, second = create(), create(name="second")
    first.add_annotator("=ann")
    reply = first.next_task("=ann")
    for label in ("cat", "dog", "cat"):
        reply = first.answer("=ann", reply["task"]["id"], label)
    first.export(tmp_path / "answers.csv", "answers")
    assert first.import_answers(tmp_path / "answers.csv") == Added(0, 3)
    second.import_answers(tmp_path / "answers.csv")
    pd.testing.assert_frame_equal(first.table("answers"), second.table("answers"))


def test_an_import_counts_before_any_refresh_has_seen_it(launch):
    campaign, ann = launch("ann", items=3, policy="overlap:2")
    campaign.auto_refresh = False
    campaign.import_answers(log("i0 ann cat", "i1 x dog", "i1 y dog"))
    task = ann.next_task().body["task"]
    assert task["content"] == {"text": "cat number 2"}
    assert "task" not in ann.answer(task["id"], "cat").body


def test_answering_a_task_supersedes_an_import_made_while_it_was_open(launch):
    campaign, ann = launch("ann", items=1)
    task = ann.next_task().body["task"]
    campaign.import_answers(log("i0 ann dog"))
    ann.answer(task["id"], "cat")
    assert list(campaign.table("answers").label) == ["cat"]
    assert campaign.status()["answers"] == 1


def test_someone_known_from_an_import_can_be_let_in_once(create):
    campaign = create()
    campaign.import_answers(log("i0 x cat"))
    assert campaign.roster()[0]["state"] == "no-access"
    campaign.add_annotator("x")
    assert [(row["state"], row["answers"]) for row in campaign.roster()] == [("active", 1)]
    with pytest.raises(ConflictError, match="already an annotator"):
        campaign.add_annotator("x")


def test_a_blind_review_of_the_sample_verifies_the_accuracy(create, tmp_path):
    campaign = create(items=100)
    campaign.import_answers(log(*(f"i{n} {who} cat" for n in range(100) for who in "xyz")))
    assert campaign.status()["accuracy_basis"] == "model"
    sample = campaign.table("sample")
    assert list(sample.columns) == ["item", "label", "text"]
    assert set(sample.label) == {""}

    campaign.review(sample.assign(label=[text.split()[0] for text in sample.text]))
    status = campaign.status()
    assert status["accuracy_basis"] == "verified"
    # The whole crowd calls every dog a cat, which only the review can show.
    assert status["accuracy_low"] < 0.65
    test_set = campaign.table("test-set")
    assert list(test_set["item"]) == list(sample["item"])
    assert set(test_set.source) == {"review"}


def test_an_old_export_does_not_revert_a_correction(create):
    campaign = create()
    campaign.add_annotator("ann")
    task = campaign.next_task("ann")["task"]
    campaign.answer("ann", task["id"], "cat")
    exported = campaign.table("answers")
    campaign.undo("ann", task["id"])
    campaign.answer("ann", task["id"], "dog")
    assert campaign.import_answers(exported) == Added(0, 1)
    assert list(campaign.table("answers").label) == ["dog"]


def test_a_file_larger_than_one_batch_imports_alike(create, monkeypatch):
    monkeypatch.setattr(bulk, "BATCH", 2)
    campaign, other = create(), create(name="other")
    rows = log(*(f"i{number} x cat" for number in range(6)))
    other.import_answers(rows)
    assert campaign.import_answers(rows[:4]) == Added(4, 0)
    assert campaign.import_answers(rows) == Added(2, 4)
    assert list(campaign.table("answers")["item"]) == list(rows["item"])
