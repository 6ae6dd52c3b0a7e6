"""Copying a whole database: to a backup file, or between SQLite and PostgreSQL."""

import os
import tempfile
from contextlib import closing
from pathlib import Path

from sqlalchemy import (
    JSON,
    URL,
    Connection,
    LargeBinary,
    Table,
    Text,
    cast,
    exc,
    func,
    literal,
    select,
)

from crowdal.errors import ConflictError, DatabaseError, InputError
from crowdal.store.bulk import insert_rows
from crowdal.store.database import Database
from crowdal.store.schema import upgrade
from crowdal.store.tables import campaigns, metadata

_ROWS_AT_ONCE = 2_000
# A row that holds a file or a part of a plan can take megabytes.
_BINARY_ROWS_AT_ONCE = 16


def copy_database(source: Database, target: Database) -> dict[str, int]:
    """Copy one moment of `source` into an empty `target`, in one transaction.

    Returns the number of rows of each table.
    """
    tables = [table for table in metadata.sorted_tables if not table.info.get("transient")]
    upgrade(target)
    with source.read() as reader, target.write(bulk=True) as writer:
        if not target.is_sqlite:
            # Nobody may add a campaign between the check and the commit.
            writer.exec_driver_sql(f"LOCK TABLE {campaigns.name} IN EXCLUSIVE MODE")
        if any(writer.scalar(select(literal(1)).select_from(table).limit(1)) for table in tables):
            raise ConflictError(f"{target} is not empty. Copy into a new database.")
        counts = {table.name: _copy_table(reader, writer, table) for table in tables}
        if not target.is_sqlite:
            for table in tables:
                _ready_for_use(writer, table)
    return counts


def back_up(source: Database, path: Path) -> None:
    """Write one moment of `source` to a new SQLite file that only its owner can read."""
    try:
        _check_unused(path)
        # The folder is private, and takes SQLite's side files with it if the backup fails.
        with tempfile.TemporaryDirectory(prefix=".crowdal-backup-", dir=path.parent) as folder:
            draft = Path(folder, "draft.db").absolute()
            draft.touch(0o600)
            _write_draft(source, draft)
            _sync(draft)
            # This fails if the name was taken meanwhile, where a rename would overwrite.
            path.touch(0o600, exist_ok=False)
            draft.replace(path)
        _sync(path.parent)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def _copy_table(reader: Connection, writer: Connection, table: Table) -> int:
    # JSON travels as the text that is stored.
    columns = [cast(c, Text) if isinstance(c.type, JSON) else c for c in table.columns]
    binary = any(isinstance(column.type, LargeBinary) for column in table.columns)
    streamed = select(*columns).execution_options(
        yield_per=_BINARY_ROWS_AT_ONCE if binary else _ROWS_AT_ONCE
    )
    count = 0
    try:
        with reader.execute(streamed) as result:
            for rows in result.partitions():
                insert_rows(writer, table, table.columns.keys(), map(tuple, rows))
                count += len(rows)
    # COPY goes straight through the driver, so its errors arrive unwrapped.
    except (exc.DBAPIError, writer.dialect.loaded_dbapi.Error) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise DatabaseError(
            f"Nothing was copied, because the table {table.name} failed: {cause}"
        ) from error
    return count


def _ready_for_use(writer: Connection, table: Table) -> None:
    """Make PostgreSQL number new rows after the copied ones, and plan for the table's size."""
    name = writer.dialect.identifier_preparer.format_table(table)
    if (key := table.autoincrement_column) is not None:
        sequence = func.pg_get_serial_sequence(name, key.name)
        writer.execute(select(func.setval(sequence, func.max(key))))
    writer.exec_driver_sql(f"ANALYZE {name}")


def _check_unused(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a new file in it.")
    # SQLite would replay a leftover journal of this name into the backup.
    for suffix in ("", "-wal", "-journal"):
        if os.path.lexists(f"{path}{suffix}"):
            raise ConflictError(f"{path}{suffix} already exists; give the backup a new name.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")


def _write_draft(source: Database, draft: Path) -> None:
    if source.is_sqlite:
        with source.connect() as connection:
            try:
                connection.exec_driver_sql("VACUUM INTO ?", (str(draft),))
            except exc.OperationalError as error:
                raise DatabaseError(f"The backup could not be written: {error.orig}") from error
        return
    with closing(Database(str(URL.create("sqlite", database=str(draft))))) as target:
        copy_database(source, target)
        with target.connect() as connection:
            # One file with no log beside it, which also opens from read-only storage.
            connection.exec_driver_sql("PRAGMA journal_mode = DELETE")


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
