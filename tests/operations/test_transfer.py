import sqlite3
import stat
import tracemalloc
from contextlib import closing

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image
from sqlalchemy import insert, select, update

from crowdal import Campaign
from crowdal.campaigns.labeling import Labeling
from crowdal.campaigns.members import identify
from crowdal.campaigns.service import Service
from crowdal.campaigns.views import task_media
from crowdal.store import tables, transfer
from crowdal.store.database import Database
from crowdal.store.schema import open_database
from tests.support.campaigns import CLASSES, audit, create_pets, query

KEPT = [table for table in tables.metadata.sorted_tables if not table.info.get("transient")]


@pytest.fixture
def other_url(database_url, postgres, tmp_path):
    """An empty database of the other kind."""
    on_sqlite = database_url.startswith("sqlite")
    return postgres.new_database() if on_sqlite else f"sqlite:///{tmp_path / 'other.db'}"


@pytest.fixture
def token(database_url, tmp_path):
    """Of an annotator with three paid answers and an open task, in a campaign of images."""
    Image.effect_noise((32, 32), 50).save(tmp_path / "noise.png")
    items = pd.DataFrame({"text": [f'tab\t\\N "é🐈" {n}' for n in range(20)], "image": "noise.png"})
    items.to_csv(tmp_path / "items.csv", index=False)
    options = {"price": "0.07", "features": "none", "policy": "overlap:1", "db": database_url}
    with Campaign.create("pets", tmp_path / "items.csv", CLASSES, 5, **options) as campaign:
        invitation = campaign.add_annotator("ann")
        campaign.review({campaign.labels()["item"][0]: "dog"})
        label_some(campaign, 3)
    return invitation.token


def label_some(campaign, count):
    task = campaign.next_task("ann")["task"]
    for _ in range(count):
        task = campaign.answer("ann", task["id"], "cat")["task"]


def contents(url):
    with closing(open_database(url)) as database, database.read() as connection:
        return {t.name: sorted(map(repr, connection.execute(select(t)))) for t in KEPT}


def assert_labeling_goes_on(url, token, image):
    with closing(open_database(url)) as database:
        service = Service(database)
        ann = Labeling(service, identify(service, token), "http://test")
        task = ann.next_task().body["task"]
        position = int(task["content"]["image"]["url"].rpartition("/")[2])
        assert task_media(service, task["id"], position) == ("image/png", image.read_bytes())
        assert ann.answer(task["id"], "dog", lease_next=True).body["status"] == "task"
    audit(url)
    with Campaign("pets", url) as campaign, create_pets(url, name="second"):
        assert campaign.status()["spent"] == "0.28"


def test_a_copy_is_exact_and_labeling_goes_on_in_it(
    crowdal, database_url, other_url, token, tmp_path
):
    result = crowdal(f"db copy --from {database_url} --to {other_url}")
    assert "Copied 1 campaign, 20 items and 3 answers" in result.out
    assert contents(other_url) == contents(database_url)
    assert_labeling_goes_on(other_url, token, tmp_path / "noise.png")


def test_a_backup_opens_directly_and_restores(crowdal, database_url, other_url, token, tmp_path):
    folder = tmp_path / "back ups 100%?"
    folder.mkdir()
    assert crowdal(f"db backup --db {database_url}", str(folder / "saved.db")).code == 0
    (file,) = folder.iterdir()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    file.rename("saved.db")
    with closing(sqlite3.connect("file:saved.db?mode=ro", uri=True)) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchall() == [("delete",)]
    assert crowdal(f"db copy --from sqlite:///saved.db --db {other_url}").code == 0
    assert contents("sqlite:///saved.db") == contents(other_url) == contents(database_url)
    assert_labeling_goes_on("sqlite:///saved.db", token, tmp_path / "noise.png")


def test_answers_given_during_a_copy_neither_wait_nor_tear_it(
    crowdal, database_url, other_url, token, monkeypatch
):
    before = contents(database_url)
    insert_rows = transfer.insert_rows
    with Campaign("pets", database_url) as campaign:

        def answer_then_insert(writer, table, *rows):
            if table in (tables.campaigns, tables.tasks):
                label_some(campaign, 1)
            insert_rows(writer, table, *rows)

        monkeypatch.setattr(transfer, "insert_rows", answer_then_insert)
        assert crowdal(f"db copy --from {database_url} --to {other_url}").code == 0
        assert campaign.status()["answers"] == 5
    assert contents(other_url) == before


def test_a_target_that_holds_a_campaign_is_left_alone(crowdal, database_url, other_url):
    create_pets(database_url).close()
    create_pets(other_url, name="theirs").close()
    for target in (other_url, database_url):
        before = contents(target)
        result = crowdal(f"db copy --db {database_url} --to {target}")
        assert (result.code, "is not empty" in result.err) == (1, True)
        assert contents(target) == before


def test_a_copy_that_fails_late_leaves_nothing_and_can_be_repeated(crowdal, sqlite_url, postgres):
    with create_pets(sqlite_url) as campaign:
        campaign.add_annotator("ann")
        label_some(campaign, 2)
    target = postgres.new_database()

    def copy_with(kind):
        with closing(open_database(sqlite_url)) as database, database.write() as writer:
            writer.execute(update(tables.ledger).values(kind=kind))
        return crowdal(f"db copy --from {sqlite_url} --to {target}")

    # SQLite stores a NUL, and PostgreSQL does not.
    assert "Nothing was copied, because the table ledger failed" in copy_with("a\0b").err
    assert not any(contents(target).values())
    assert copy_with("answer").code == 0


@pytest.mark.parametrize("taken", ["saved.db", "saved.db-wal"])
def test_a_backup_overwrites_nothing(crowdal, sqlite_url, tmp_path, taken):
    create_pets(sqlite_url).close()
    (tmp_path / taken).write_text("precious")
    assert f"{taken} already exists" in crowdal("db backup saved.db").err
    assert (tmp_path / taken).read_text() == "precious"


def test_a_backup_that_is_interrupted_leaves_no_file(crowdal, postgres, tmp_path, monkeypatch):
    url = postgres.new_database()
    create_pets(url).close()
    before = set(tmp_path.iterdir())

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(transfer, "insert_rows", interrupt)
    assert crowdal(f"db backup saved.db --db {url}").code == 130
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("db backup .", "is a folder"),
        ("db backup nowhere/saved.db", "no folder nowhere"),
        ("db backup saved.db --db sqlite:///typo.db", "no campaigns"),
        ("db copy", "--from URL or --to URL"),
        ("db copy --to other.db", "such as sqlite:///"),
        ("db copy --from sqlite:///typo.db --to sqlite:///other.db", "no campaigns"),
    ],
)
def test_a_slip_is_named_and_leaves_no_file(crowdal, sqlite_url, tmp_path, line, message):
    create_pets(sqlite_url).close()
    before = set(tmp_path.iterdir())
    result = crowdal(line)
    assert result.code != 0
    assert message in result.err
    assert set(tmp_path.iterdir()) == before


def test_media_is_streamed(database_url, other_url):
    create_pets(database_url, items=200).close()
    file = {"campaign_id": 1, "field": "image", "mime": "image/png", "data": bytes(100_000)}
    with closing(open_database(database_url)) as source, closing(Database(other_url)) as target:
        with source.write() as writer:
            writer.execute(insert(tables.media), [{**file, "item": n} for n in range(200)])
        tracemalloc.start()
        transfer.copy_database(source, target)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert query(other_url, "SELECT sum(length(data)) FROM media") == [(20_000_000,)]
    assert peak < 10_000_000


_TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"))


@settings(max_examples=5, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(_TEXT, st.binary(), st.lists(_TEXT) | _TEXT), min_size=20, max_size=20))
def test_any_value_survives_the_way_there_and_back(postgres, tmp_path_factory, values):
    folder = tmp_path_factory.mktemp("trip")
    start, middle = f"sqlite:///{folder / 'start.db'}", postgres.new_database()
    create_pets(start, items=20).close()
    with closing(open_database(start)) as source, closing(Database(middle)) as target:
        with source.write() as writer:
            for item, (text, data, value) in enumerate(values):
                key = {"campaign_id": 1, "item": item}
                writer.execute(insert(tables.media).values(**key, field="f", mime=text, data=data))
                writer.execute(insert(tables.truths).values(**key, source="gold", value=value))
        transfer.copy_database(source, target)
        transfer.back_up(target, folder / "end.db")
    assert contents(f"sqlite:///{folder / 'end.db'}") == contents(start)
