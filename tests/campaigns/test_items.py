import shutil

import pandas as pd
import pytest
from PIL import Image

from crowdal import Campaign
from crowdal.campaigns.item_import import Added
from crowdal.errors import ConflictError, InputError, NotFoundError
from tests.support.campaigns import CLASSES, pets, query


@pytest.fixture
def create_from(database_url, cleanup):
    def create(items, classes=CLASSES, **settings):
        campaign = Campaign.create("pets", items, classes, 100, db=database_url, **settings)
        cleanup.enter_context(campaign).add_annotator("ann")
        return campaign

    return create


def test_values_stay_as_typed(create_from, tmp_path):
    file = tmp_path / "items.csv"
    file.write_text("item,text\n007,1.50\n7,NA\n NA , null \n")
    campaign = create_from(file, ["NA", "null", "007"], policy="overlap:1")
    seen, reply = set(), campaign.next_task("ann")
    while task := reply.get("task"):
        seen.add(task["content"]["text"])
        reply = campaign.answer("ann", task["id"], " 007 ")
    assert seen == {"1.50", "NA", " null "}
    labels = campaign.labels()
    assert list(labels["item"]) == ["007", "7", "NA"]
    assert set(labels.label) == {"007"}


def test_annotators_see_only_the_shown_columns(create_from):
    items = pd.DataFrame({"item": ["x", "y"], "text": "hi", "truth": "secret", "gold": ["cat", ""]})
    reply = create_from(items).next_task("ann")
    assert reply["task"]["content"] == {"text": "hi"}
    assert reply["task"].keys() == {"id", "kind", "question", "classes", "content", "expires_at"}


def test_show_takes_globs_and_is_asked_for_when_unclear(create_from):
    items = pd.DataFrame({"p1": ["1"], "p2": [""], "owner": ["me"], "answer": ["cat"]})
    with pytest.raises(InputError, match=r"--show.*p1.*p2.*owner"):
        create_from(items)
    with pytest.raises(InputError, match="answer"):
        create_from(items, show="answer", gold="answer")
    assert create_from(items, show="p*").next_task("ann")["task"]["content"] == {
        "p1": "1",
        "p2": "",
    }


def test_adding_items_again_changes_nothing(create_from):
    campaign = create_from(pets(3))
    assert campaign.add_items(pets(5)) == Added(2, 3)
    assert campaign.add_items(pets(5)) == Added(0, 5)
    clash = pd.DataFrame({"item": ["new", "i1"], "text": ["fine", "changed"]})
    with pytest.raises(InputError, match="'i1'"):
        campaign.add_items(clash)
    with pytest.raises(InputError, match="no column 'text'"):
        campaign.add_items(pd.DataFrame({"body": ["x"]}))
    assert campaign.status()["items"] == 5


def test_items_without_ids_are_numbered_on_and_not_doubled(create_from):
    campaign = create_from(pd.DataFrame({"text": ["a", "b", "a"]}))
    assert campaign.add_items(pd.DataFrame({"text": ["a", "b", "a"]})) == Added(0, 3)
    assert campaign.add_items(pd.DataFrame({"text": ["a", "a", "a", "c"]})) == Added(2, 2)
    campaign.add_items(pd.DataFrame({"item": ["9", "x"], "text": ["d", "e"]}))
    campaign.add_items(pd.DataFrame({"text": ["f", "g"]}))
    assert list(campaign.labels()["item"]) == ["1", "2", "3", "4", "5", "9", "x", "8", "10"]


def test_added_items_are_asked_about_at_once(launch):
    campaign, ann = launch("ann", items=1)
    assert "task" not in ann.answer(ann.next_task().body["task"]["id"], "cat").body
    campaign.add_items(pets(2))
    assert ann.next_task().body["task"]["content"] == {"text": "dog number 1"}


def test_gold_anchors_its_label_and_can_arrive_later(create_from):
    campaign = create_from(pets(3).assign(gold=["dog", "", ""]))
    campaign.add_items(pets(3).assign(gold=["", "cat", ""]))
    labels = campaign.labels()
    assert labels[["label", "source"]][:2].to_numpy().tolist() == [["dog", "gold"], ["cat", "gold"]]


def test_images_are_copied_so_the_folder_can_go(create_from, tmp_path):
    folder = tmp_path / "photos"
    folder.mkdir()
    for number in range(12):
        Image.new("L", (8, 8), 255 * (number % 2) or number).save(folder / f"{number}.png")
    campaign = create_from(folder)
    shutil.rmtree(folder)
    campaign.import_answers(
        pd.DataFrame(
            [(f"{n}.png", who, CLASSES[n % 2]) for n in range(10) for who in "xyz"],
            columns=["item", "annotator", "label"],
        )
    )
    labels = campaign.labels().set_index("item").loc[["10.png", "11.png"]]
    assert labels[["label", "source"]].to_numpy().tolist() == [["cat", "model"], ["dog", "model"]]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"price": "-1"}, "price"),
        ({"price": "0.0000001"}, "six decimal"),
        ({"wage": 10}, "--currency"),
        ({"currency": "USD"}, "--price or --wage"),
        ({"policy": "overlap:0"}, "overlap:K"),
        ({"policy": "overlap:3", "max_answers": 5}, "--max-answers"),
        ({"target_accuracy": 95}, "0.95"),
        ({"mistake_cost": ["cat,fox=2"]}, "'fox'"),
        ({"mistake_cost": ["cat,dog=2"]}, "'dog' as 'cat'"),
        ({"question": "a\x00b"}, "NUL"),
        ({"prize": 2}, "'prize'"),
    ],
)
def test_a_bad_setting_leaves_not_even_a_database(sqlite_url, tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        Campaign.create("pets", pets(2), CLASSES, 10, db=sqlite_url, **settings)
    assert not list(tmp_path.iterdir())


def test_deleting_one_campaign_leaves_the_other_and_frees_the_name(create, database_url):
    doomed, kept = create(), create(name="kept")
    with pytest.raises(ConflictError, match="already a campaign"):
        create()
    for campaign in (doomed, kept):
        campaign.add_annotator("ann")
        campaign.answer("ann", campaign.next_task("ann")["task"]["id"], "cat")
    doomed.delete()
    assert create(items=2).status()["answers"] == 0
    with pytest.raises(NotFoundError, match="deleted"):
        doomed.status()
    assert kept.status()["answers"] == 1
    assert query(database_url, "SELECT count(*) FROM items") == [(12,)]
