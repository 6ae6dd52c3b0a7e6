"""One campaign's running totals and event log, for the length of one locked transaction."""

from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from sqlalchemy import Connection, Row, bindparam, insert, or_, select, update

from crowdal.campaigns.event_log import encode_event
from crowdal.campaigns.settings import Settings, settings_from_json
from crowdal.engine.events import Event
from crowdal.errors import DeletedError
from crowdal.store.tables import campaigns, events, jobs

_TOTALS = (
    "budget",
    "spent",
    "reserved",
    "n_items",
    "n_annotators",
    "n_answers",
    "n_open",
    "next_expiry",
    "revision",
    "wanted_revision",
    "changed_revision",
)
_totals = attrgetter(*_TOTALS)
# Statements on the fast path are built once; building one costs as much as running it.
_CAMPAIGN = select(campaigns).where(campaigns.c.id == bindparam("campaign"))
# FOR NO KEY UPDATE lets a refresh insert rows that refer to the campaign meanwhile.
_LOCK_CAMPAIGN = _CAMPAIGN.with_for_update(key_share=True)
_UPDATE_CAMPAIGN = update(campaigns).where(campaigns.c.id == bindparam("campaign"))
_INSERT_EVENTS = insert(events)
_WAKE = update(jobs).where(
    jobs.c.campaign_id == bindparam("campaign"),
    jobs.c.kind.in_(["dispatch", "watch"]),
    or_(jobs.c.due_at.is_(None), jobs.c.due_at > bindparam("now")),
)


def campaign_row(connection: Connection, campaign_id: int, *, lock: bool = False) -> Row[Any]:
    statement = _LOCK_CAMPAIGN if lock else _CAMPAIGN
    row = connection.execute(statement, {"campaign": campaign_id}).first()
    if row is None:
        raise DeletedError("This campaign has been deleted.")
    return row


@dataclass
class Books:
    """Every change to a campaign goes through here, so changes happen one after another.

    Callers adjust the totals in memory, and `close` writes them in one statement.
    """

    connection: Connection
    # The campaign as it was when the lock was taken.
    row: Row[Any]
    now: float
    budget: int
    spent: int
    reserved: int
    n_items: int
    n_annotators: int
    n_answers: int
    n_open: int
    next_expiry: float
    revision: int
    wanted_revision: int
    changed_revision: int
    events: list[Event] = field(default_factory=list)
    # Whether this transaction has given background jobs something to do.
    has_jobs: bool = False

    @classmethod
    def open(cls, connection: Connection, row: Row[Any], now: float) -> "Books":
        return cls(connection, row, now, *_totals(row))

    @property
    def id(self) -> int:
        return int(self.row.id)

    @property
    def settings(self) -> Settings:
        return settings_from_json(self.row.settings)

    @property
    def money_left(self) -> int:
        return self.budget - self.spent - self.reserved

    @property
    def refresh_owed(self) -> bool:
        return bool(self.wanted_revision > self.row.plan_revision)

    @property
    def plan_outdated(self) -> bool:
        """Whether the scheduler is unaware of a change, which may have made work."""
        return bool(self.changed_revision > self.row.plan_revision)

    def record(self, event: Event) -> None:
        self.revision += 1
        self.events.append(event)

    def outdate_plan(self, *, may_reopen: bool = False) -> None:
        """Note a change that a refresh should take in; one in flight will not have seen it.

        If it `may_reopen` items that the scheduler takes for finished, nobody is told "done" until
        then.
        """
        self.revision += 1
        self.wanted_revision = self.revision
        if may_reopen:
            self.changed_revision = self.revision
        self.wake_jobs()

    def want_refresh(self) -> None:
        self.has_jobs |= self.wanted_revision != self.revision
        self.wanted_revision = self.revision

    def wake_jobs(self) -> None:
        """Have machines and the event watch, which sleep while there is no work, look again."""
        self.connection.execute(_WAKE, {"campaign": self.id, "now": self.now, "due_at": self.now})
        self.has_jobs = True

    def update(self, **columns: Any) -> None:
        self.connection.execute(_UPDATE_CAMPAIGN, {"campaign": self.id, **columns})

    def close(self) -> None:
        if self.events:
            row = {"revision": self.revision, "events": list(map(encode_event, self.events))}
            self.connection.execute(_INSERT_EVENTS, {"campaign_id": self.id, **row})
        if _totals(self) != _totals(self.row):
            self.update(**dict(zip(_TOTALS, _totals(self), strict=True)))
