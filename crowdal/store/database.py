"""Connections and transactions that behave the same on SQLite and PostgreSQL."""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url

from crowdal.errors import DatabaseError, InputError

DEFAULT_URL = "sqlite:///crowdal.db"
# Long enough to sit out a large import by another process.
LOCK_WAIT_SECONDS = 60
# PostgreSQL ends a transaction that is silent for this long, so that a process that freezes or
# loses its host does not keep a campaign locked.
SILENT_SECONDS, SILENT_SECONDS_IN_BULK = 10, 600


class Database:
    def __init__(self, url: str | None = None) -> None:
        self.url = _parse_url(url or os.environ.get("CROWDAL_DATABASE_URL") or DEFAULT_URL)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine = _sqlite_engine(self.url) if self.is_sqlite else _postgresql_engine(self.url)
        # SQLite's busy handler polls with growing sleeps; threads queue far more fairly on a lock.
        self._one_writer: AbstractContextManager[Any] = (
            threading.Lock() if self.is_sqlite else nullcontext()
        )

    def __str__(self) -> str:
        return str(self.file or self.url.set(drivername="postgresql", query={}))

    @property
    def secret_url(self) -> str:
        """With its password, for handing to a child process."""
        return self.url.render_as_string(hide_password=False)

    @property
    def file(self) -> Path | None:
        return Path(str(self.url.database)) if self.is_sqlite else None

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """A connection for one statement, or for a caller that begins its own transaction."""
        try:
            with self.engine.connect() as connection:
                yield connection
                # Even after a read: on a rollback, psycopg forgets its prepared statements.
                connection.commit()
        except exc.DBAPIError as error:
            # The narrower kinds, such as a broken constraint, are faults in crowdal itself.
            broad = (exc.OperationalError, exc.InterfaceError, exc.DatabaseError)
            if type(error) not in broad and not error.connection_invalidated:
                raise
            cause = str(error.orig).partition("\n")[0]
            raise DatabaseError(f"Cannot use the database {self}: {cause}") from error

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A transaction that sees one moment throughout, and blocks no writer."""
        with self.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                _allow_silence(connection, 0)
            yield connection

    @contextmanager
    def write(self, *, bulk: bool = False) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends; a `bulk` one may pause to compute."""
        with self._one_writer, self.connect() as connection:
            if self.is_sqlite:
                # A plain BEGIN fails at once, without waiting, when a read turns into a write.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            elif bulk:
                _allow_silence(connection, SILENT_SECONDS_IN_BULK)
            yield connection

    def close(self) -> None:
        self.engine.dispose()


def _parse_url(text: str) -> URL:
    example = "Give a URL such as sqlite:///crowdal.db or postgresql://user@host/name."
    try:
        url = make_url(text)
    except (exc.ArgumentError, ValueError):
        # The text is not repeated, as it may hold a password.
        raise InputError(f"The database URL cannot be read. {example}") from None
    if "@" in f"{url.host}{url.database}" and url.get_backend_name() != "sqlite":
        # Part of the password would pass for the host, and appear in messages.
        raise InputError("In the database URL, write each '@' of the password as %40.")
    if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername != "sqlite" or url.database in (None, "", ":memory:"):
        raise InputError(f"crowdal keeps campaigns in a SQLite file or in PostgreSQL. {example}")
    return url.set(database=str(Path(str(url.database)).expanduser().absolute()))


def _sqlite_engine(url: URL) -> Engine:
    engine = create_engine(
        url,
        connect_args={"timeout": LOCK_WAIT_SECONDS, "isolation_level": None},
        max_overflow=-1,
        pool_size=16,
        pool_use_lifo=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        connection.execute("PRAGMA journal_mode = WAL")
        # NORMAL can lose an acknowledged answer when the power fails.
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA foreign_keys = ON")

    return engine


def _postgresql_engine(url: URL) -> Engine:
    # The second and third notice a server that has gone without closing the connection.
    patience = {"connect_timeout": 10, "keepalives_idle": 10, "tcp_user_timeout": 20_000}
    engine = create_engine(url, connect_args=patience, pool_use_lifo=True, pool_timeout=None)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        connection.execute(f"SET lock_timeout = '{LOCK_WAIT_SECONDS}s'")
        connection.execute(f"SET idle_in_transaction_session_timeout = '{SILENT_SECONDS}s'")
        connection.commit()

    return engine


def _allow_silence(connection: Connection, seconds: int) -> None:
    """For this transaction; 0 means without limit."""
    connection.exec_driver_sql(f"SET LOCAL idle_in_transaction_session_timeout = '{seconds}s'")
