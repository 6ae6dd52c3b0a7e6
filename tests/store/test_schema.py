import threading
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from crowdal.errors import DatabaseError, InputError, NotFoundError
from crowdal.store.database import Database
from crowdal.store.schema import VERSION_TABLE, open_database, upgrade
from crowdal.store.tables import metadata
from tests.support.postgres import free_port


def test_migrations_build_the_declared_schema(database_url):
    with closing(open_database(database_url, create=True)) as database:
        with database.connect() as connection:
            context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
            assert compare_metadata(context, metadata) == []
        assert not upgrade(database)


def test_a_database_from_a_newer_version_is_refused(database_url):
    with closing(open_database(database_url, create=True)) as database, database.write() as writer:
        writer.execute(text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'"))
    with pytest.raises(DatabaseError, match="newer crowdal"):
        open_database(database_url, create=True)


def test_a_mistyped_path_leaves_no_file(sqlite_url, tmp_path):
    with pytest.raises(NotFoundError, match="no campaigns"):
        open_database(sqlite_url)
    assert not list(tmp_path.iterdir())


def test_a_file_that_is_no_database_is_named_and_left_alone(sqlite_url, tmp_path):
    file = tmp_path / "crowdal.db"
    file.write_text("item,text\n" * 100)
    with pytest.raises(DatabaseError, match=r"crowdal\.db: file is not a database"):
        open_database(sqlite_url, create=True)
    assert file.read_text() == "item,text\n" * 100


def test_no_message_repeats_a_password():
    for url in (
        f"postgresql://me:hunter2@127.0.0.1:{free_port()}/x",
        "://hunter2",
        "x://a:hunter2@b",
    ):
        with pytest.raises((DatabaseError, InputError)) as refusal:
            open_database(url)
        assert "hunter2" not in str(refusal.value)


def test_sqlite_is_durable_and_checks_references(sqlite_url):
    with closing(open_database(sqlite_url, create=True)) as database, database.read() as reader:
        pragmas = ("journal_mode", "synchronous", "foreign_keys")
        assert [reader.scalar(text(f"PRAGMA {name}")) for name in pragmas] == ["wal", 2, 1]


def test_sqlite_writers_in_separate_pools_lose_no_update(sqlite_url):
    databases = [Database(sqlite_url) for _ in range(4)]
    with databases[0].write() as writer:
        writer.execute(text("CREATE TABLE counter AS SELECT 0 AS n"))

    def count_up(database):
        for _ in range(25):
            with database.write() as writer:
                n = writer.scalar(text("SELECT n FROM counter"))
                writer.execute(text("UPDATE counter SET n = :n"), {"n": n + 1})

    threads = [threading.Thread(target=count_up, args=[database]) for database in databases]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    with databases[0].read() as reader:
        assert reader.scalar(text("SELECT n FROM counter")) == 100
