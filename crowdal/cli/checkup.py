"""The checks behind `crowdal doctor`. No finding repeats a password or a key."""

import os
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from sqlalchemy import Connection, func, select

from crowdal import logs
from crowdal.campaigns.jobs import QUEUES, due_jobs, served_queues
from crowdal.campaigns.machine_roster import missing_keys
from crowdal.campaigns.service import Service, public_url
from crowdal.errors import CrowdalError, DatabaseError, InputError, NotFoundError
from crowdal.machines.choices import checked_url
from crowdal.store.database import Database
from crowdal.store.schema import open_database

# Hosts time leases and jobs by their own clocks, and a claim on a job lasts only seconds.
LARGEST_CLOCK_GAP = 2.0
# Settings of PostgreSQL: the name, a value that does harm, and the harm.
_HARMFUL_SETTINGS = (
    ("fsync", "off", "A power cut can lose answers; set fsync = on."),
    ("synchronous_commit", "off", "A crash can lose answers; set synchronous_commit = on."),
    ("transaction_read_only", "on", "It is read-only; connect to the primary server."),
)
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


class Finding(NamedTuple):
    verdict: Literal["ok", "warning", "problem"]
    subject: str
    message: str


def examine(database_url: str | None) -> Iterator[Finding]:
    broker_url = os.environ.get("CROWDAL_BROKER_URL")
    try:
        yield from _stored(database_url, with_broker=bool(broker_url))
    except DatabaseError as error:
        fix = " Check CROWDAL_DATABASE_URL, and that the database is up." if error.__cause__ else ""
        yield Finding("problem", "database", f"{str(error).rstrip('.')}.{fix}")
    except InputError as error:
        yield Finding("problem", "database", str(error))
    yield _broker(broker_url)
    yield _links()
    yield _logs()


def _stored(url: str | None, with_broker: bool) -> Iterator[Finding]:
    try:
        database = open_database(url)
    except NotFoundError:
        yield _not_set_up(Database(url))
        return
    with closing(database):
        if database.file:
            faults = list(_sqlite_faults(database.file, with_broker))
        else:
            with database.connect() as connection:
                faults = [*_postgresql_faults(connection), *_clock_faults(connection)]
        yield from faults or [Finding("ok", "database", f"{database} is up to date.")]
        service = Service(database)
        yield _jobs(service, with_broker)
        yield _keys(missing_keys(service))


def _not_set_up(database: Database) -> Finding:
    if database.file is None:
        return Finding("problem", "database", f"{database} is empty. Run `crowdal db upgrade`.")
    if not os.access(database.file.parent, os.W_OK):
        return _unwritable(database.file.parent)
    return Finding(
        "warning",
        "database",
        f"There are no campaigns in {database}. Run `crowdal campaign create`, "
        "or name another database in CROWDAL_DATABASE_URL.",
    )


def _sqlite_faults(file: Path, with_broker: bool) -> Iterator[Finding]:
    yield from (_unwritable(path) for path in (file, file.parent) if not os.access(path, os.W_OK))
    if with_broker:
        yield Finding(
            "warning",
            "database",
            f"{file} is SQLite, so all workers must be on this host. "
            "Move to PostgreSQL with `crowdal db copy`.",
        )


def _unwritable(path: Path) -> Finding:
    fix = "Give this user write access" if path.exists() else "Create that folder"
    return Finding("problem", "database", f"Cannot write to {path}. {fix}.")


def _postgresql_faults(connection: Connection) -> Iterator[Finding]:
    for name, harmful, harm in _HARMFUL_SETTINGS:
        if connection.scalar(select(func.current_setting(name))) == harmful:
            yield Finding("problem", "database", f"PostgreSQL has {name} = {harmful}. {harm}")
    encoding = connection.scalar(select(func.current_setting("server_encoding")))
    if encoding != "UTF8":
        yield Finding(
            "problem",
            "database",
            f"Its encoding is {encoding}, which cannot hold all text. "
            "Make one with `createdb --encoding UTF8 --template template0`.",
        )


def _clock_faults(connection: Connection) -> Iterator[Finding]:
    before = time.time()
    theirs = connection.execute(select(func.clock_timestamp())).scalar_one().timestamp()
    gap = max(before - theirs, theirs - time.time())
    if gap > LARGEST_CLOCK_GAP:
        yield Finding(
            "problem",
            "clock",
            f"This host's clock is {gap:,.0f} s from PostgreSQL's. Turn on NTP on both hosts.",
        )


def _jobs(service: Service, with_broker: bool) -> Finding:
    served = served_queues(service)
    unserved = ",".join(queue for queue in QUEUES if queue not in served)
    due = f"Jobs due: {len(due_jobs(service)):,}."
    if not unserved:
        return Finding("ok", "jobs", f"Every queue is served. {due}")
    if with_broker:
        fix = (
            f"Start `crowdal worker --queues {unserved}`." if served else "Start `crowdal worker`."
        )
        return Finding("problem", "jobs", f"No worker serves {unserved}. {due} {fix}")
    return Finding("warning", "jobs", f"No server is running. {due} Start `crowdal serve`.")


def _keys(missing: list[str]) -> Finding:
    if not missing:
        return Finding("ok", "keys", "No machine annotator lacks a key here.")
    return Finding(
        "problem",
        "keys",
        f"Machine annotators need {', '.join(missing)}. Set that wherever their jobs run.",
    )


def _broker(url: str | None) -> Finding:
    if not url:
        return Finding("ok", "broker", "None is set, so `crowdal serve` runs the jobs itself.")
    from crowdal_workers.broker import ping

    try:
        ping(url)
    except InputError as error:
        return Finding("problem", "broker", str(error))
    except CrowdalError as error:
        fix = "Check CROWDAL_BROKER_URL, and that Redis is up."
        return Finding("problem", "broker", f"{str(error).rstrip('.')}. {fix}")
    return Finding("ok", "broker", "Redis answers.")


def _links() -> Finding:
    try:
        url = checked_url(public_url())
    except InputError as error:
        return Finding("problem", "links", f"CROWDAL_PUBLIC_URL cannot be used. {error}")
    parts = urlsplit(url)
    if parts.path or parts.query or parts.fragment:
        message = "CROWDAL_PUBLIC_URL must end at the host or port; give crowdal its own host name."
        return Finding("problem", "links", message)
    if parts.hostname in _LOOPBACK:
        message = f"{url} opens only on this host. To let others in, set CROWDAL_PUBLIC_URL."
        return Finding("warning", "links", message)
    if parts.scheme == "http":
        message = f"{url} sends tokens unencrypted. Beyond a trusted network, add an HTTPS proxy."
        return Finding("warning", "links", message)
    return Finding("ok", "links", f"They start with {url}.")


def _logs() -> Finding:
    try:
        return Finding("ok", "logs", f"Format {logs.log_format()}, level {logs.log_level()}.")
    except InputError as error:
        return Finding("problem", "logs", str(error))
