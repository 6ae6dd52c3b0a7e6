"""Reading and writing many rows at once."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Connection, Table

T = TypeVar("T")

# Well under the number of parameters that SQLite and PostgreSQL allow in one statement.
BATCH = 10_000


def batches(values: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


def rows_matching(
    connection: Connection, statement: Any, column: ColumnElement[Any], values: Collection[Any]
) -> Iterator[Any]:
    """The statement's rows whose `column`, which it must select first, is one of `values`."""
    if len(values) <= BATCH:
        yield from connection.execute(statement.where(column.in_(values))).all()
        return
    # One scan, not an IN per batch: on a table that is growing within the transaction, PostgreSQL
    # plans each of those as a scan of its own.
    wanted = set(values)
    yield from (row for row in connection.execute(statement) if row[0] in wanted)


def insert_rows(
    connection: Connection, table: Table, columns: Sequence[str], rows: Iterable[tuple[Any, ...]]
) -> None:
    """Insert tuples straight through the driver: no defaults, and JSON must already be text."""
    quote = connection.dialect.identifier_preparer.quote
    target = f"{quote(table.name)} ({', '.join(map(quote, columns))})"
    if connection.dialect.name == "sqlite":
        statement = f"INSERT INTO {target} VALUES ({', '.join('?' * len(columns))})"
        for batch in batches(rows):
            connection.exec_driver_sql(statement, batch)
        return
    # COPY is five times as fast as INSERT.
    cursor: Any = connection.connection.cursor()
    with cursor, cursor.copy(f"COPY {target} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
