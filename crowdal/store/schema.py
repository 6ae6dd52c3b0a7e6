"""Create, check and upgrade the schema."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from crowdal.errors import DatabaseError, NotFoundError
from crowdal.store.database import Database

MIGRATIONS = Path(__file__).with_name("migrations")
# Named for crowdal, so that a database can be shared with another application that uses Alembic.
VERSION_TABLE = "crowdal_version"
# Migrations are named for their revision, so the check at start-up need not import Alembic.
REVISIONS = sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
_UPGRADE_LOCK = 0x63726F77


def open_database(url: str | None = None, *, create: bool = False) -> Database:
    """Open a database whose schema is current; with `create`, set up an empty one."""
    database = Database(url)
    revision = _revision(database)
    if revision is None and create:
        upgrade(database)
    elif revision is None:
        raise NotFoundError(
            f"There are no campaigns in {database}. Run `crowdal campaign create`, "
            "or name another database with --db."
        )
    elif revision != REVISIONS[-1]:
        raise DatabaseError(f"{database} is from an older crowdal. Run `crowdal db upgrade`.")
    return database


def upgrade(database: Database) -> bool:
    """Bring the schema up to date in one transaction; False if it already was."""
    from alembic import command
    from alembic.config import Config

    if _revision(database) == REVISIONS[-1]:
        return False
    with database.connect() as connection:
        _begin_alone(database, connection)
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")
        if database.is_sqlite and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise DatabaseError(f"The upgrade would break references in {database}; it was undone.")
        connection.commit()
    # The pooled connection has foreign keys off.
    database.close()
    return True


def _begin_alone(database: Database, connection: Connection) -> None:
    if database.is_sqlite:
        # With foreign keys on, rebuilding a table would take its children with it.
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _UPGRADE_LOCK})


def _revision(database: Database) -> str | None:
    # Connecting would leave an empty file behind a mistyped path.
    if database.file and not database.file.exists():
        return None
    with database.read() as connection:
        if not inspect(connection).has_table(VERSION_TABLE):
            return None
        revision: str | None = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
    if revision not in (None, *REVISIONS):
        raise DatabaseError(f"{database} is from a newer crowdal. Upgrade crowdal to open it.")
    return revision
