"""The schema.

Money is integer millionths. Times are seconds since the epoch, because SQLite drops time zones.
Items and annotators are numbered from 0 within a campaign, as the engine's arrays are.
"""

from enum import StrEnum
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    text,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(referred_table_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
    }
)

# SQLite generates keys only for a column that is declared INTEGER.
Serial = BigInteger().with_variant(Integer(), "sqlite")


class TaskState(StrEnum):
    OPEN = "open"
    ANSWERED = "answered"
    SKIPPED = "skipped"
    # Ran out. It is renewed if its annotator comes back while there is still room.
    EXPIRED = "expired"
    # Ran out and will not be renewed. A late answer is still kept if there is room.
    LAPSED = "lapsed"


def _required(name: str, type_: Any, **options: Any) -> Column[Any]:
    return Column(name, type_, nullable=False, **options)


def _campaign_id(primary_key: bool = False) -> Column[int]:
    return Column(
        "campaign_id", Integer, ForeignKey("campaigns.id"), nullable=False, primary_key=primary_key
    )


def _question_id(primary_key: bool = False) -> Column[int]:
    return Column(
        "question_id", Serial, ForeignKey("questions.id"), nullable=False, primary_key=primary_key
    )


def _claim() -> list[Column[Any]]:
    return [Column("claim_id", Text), _required("claimed_until", Double, default=0.0)]


def _within_campaign(column: str, table: str) -> ForeignKeyConstraint:
    return ForeignKeyConstraint(
        ["campaign_id", column], [f"{table}.campaign_id", f"{table}.number"]
    )


campaigns = Table(
    "campaigns",
    metadata,
    Column("id", Integer, primary_key=True),
    _required("name", Text, unique=True),
    _required("settings", Text),
    _required("created_at", Double),
    _required("paused", Boolean, default=False),
    _required("budget", BigInteger),
    # Running totals, so that neither a lease nor a status has to scan anything.
    _required("spent", BigInteger, default=0),
    _required("reserved", BigInteger, default=0),
    _required("n_items", Integer, default=0),
    _required("n_annotators", Integer, default=0),
    _required("n_answers", BigInteger, default=0),
    _required("n_open", Integer, default=0),
    # No open task runs out before this.
    _required("next_expiry", Double, default=0.0),
    # Counts changes in commit order, which generated ids do not on PostgreSQL.
    _required("revision", BigInteger, default=0),
    Column("plan_id", Text),
    _required("plan_revision", BigInteger, default=0),
    # The settings under which the plan was made, and the last change that it must know of.
    Column("plan_settings", Text),
    _required("changed_revision", BigInteger, default=0),
    # A refresh is owed while this is ahead of plan_revision.
    _required("wanted_revision", BigInteger, default=0),
    # Held by the refresh in flight; its id names the plan that it will write.
    *_claim(),
    CheckConstraint("spent + reserved <= budget", name="within_budget"),
    # Processes cache by campaign id, so a deleted campaign's id must never come back.
    sqlite_autoincrement=True,
)

items = Table(
    "items",
    metadata,
    _campaign_id(primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    _required("name", Text),
    # A JSON object of every content column, as typed.
    _required("content", Text),
    # Of content and media; it lets a repeated import recognise its rows.
    _required("digest", BigInteger),
    UniqueConstraint("campaign_id", "name"),
    Index(None, "campaign_id", "digest"),
)

media = Table(
    "media",
    metadata,
    Column("campaign_id", Integer, primary_key=True, autoincrement=False),
    Column("item", Integer, primary_key=True, autoincrement=False),
    Column("field", Text, primary_key=True),
    _required("mime", Text),
    _required("data", LargeBinary),
    _within_campaign("item", "items"),
)

# What the operator knows to be true of an item; `source` is "gold" or "review".
truths = Table(
    "truths",
    metadata,
    Column("campaign_id", Integer, primary_key=True, autoincrement=False),
    Column("item", Integer, primary_key=True, autoincrement=False),
    Column("source", Text, primary_key=True),
    _required("value", JSON),
    _within_campaign("item", "items"),
)

annotators = Table(
    "annotators",
    metadata,
    _campaign_id(primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    _required("name", Text),
    # None for someone who was revoked, or is known only from an import.
    Column("token_hash", Text, unique=True),
    # With neither of these, the campaign's rate applies.
    Column("price", BigInteger),
    Column("wage", BigInteger),
    Column("group_name", Text),
    _required("trusted", Boolean, default=False),
    # `suspended` is the operator's pause; `pause_reason` is the engine's.
    _required("suspended", Boolean, default=False),
    Column("pause_reason", Text),
    Column("reinstated_at", Double),
    _required("n_answers", BigInteger, default=0),
    _required("earned", BigInteger, default=0),
    # Time up to here has been paid for, so that two open tasks cannot both earn a wage for it.
    _required("paid_until", Double, default=0.0),
    # The rest is for machines. A MachineSpec as JSON:
    Column("machine", Text),
    # Failures in a row, the cause once they amount to a pause, and when the next call may start.
    _required("failures", Integer, default=0),
    Column("failure", Text),
    _required("next_call_at", Double, default=0.0),
    # The reservation that the budget last could not cover.
    _required("needs", BigInteger, default=0),
    UniqueConstraint("campaign_id", "name"),
)

# A question gets its row when it is first asked.
questions = Table(
    "questions",
    metadata,
    Column("id", Serial, primary_key=True),
    _campaign_id(),
    _required("type", Text),
    _required("key", Text),
    _required("payload", JSON),
    UniqueConstraint("campaign_id", "type", "key"),
)

question_items = Table(
    "question_items",
    metadata,
    _question_id(primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    _required("campaign_id", Integer),
    _required("item", Integer),
    _within_campaign("item", "items"),
    Index(None, "campaign_id", "item"),
)

tasks = Table(
    "tasks",
    metadata,
    Column("id", Text, primary_key=True),
    _required("campaign_id", Integer),
    _question_id(),
    _required("annotator", Integer),
    _required("state", Text),
    _required("reason", Text),
    _required("at_random", Boolean),
    # The most that an answer can cost, held while the task is open; 0 once it has been paid.
    _required("price", BigInteger),
    Column("wage", BigInteger),
    _required("leased_at", Double),
    # When its state last changed; an open task's clock runs from here.
    _required("changed_at", Double),
    _required("expires_at", Double),
    # For a machine: calls made, how many of them failed on this item, and whether one is running.
    _required("attempts", Integer),
    _required("faults", Integer),
    _required("in_flight", Boolean),
    _within_campaign("annotator", "annotators"),
    UniqueConstraint("question_id", "annotator"),
    Index(None, "campaign_id", "annotator", "state", "changed_at"),
    Index(None, "campaign_id", "state", "expires_at"),
)

answers = Table(
    "answers",
    metadata,
    Column("id", Serial, primary_key=True),
    _required("campaign_id", Integer),
    _question_id(),
    _required("annotator", Integer),
    # None for an imported answer.
    Column("task_id", Text, ForeignKey("tasks.id"), index=True),
    _required("value", JSON),
    _required("time", Double),
    Column("seconds", Double),
    _required("at_random", Boolean),
    Column("superseded_at", Double),
    _within_campaign("annotator", "annotators"),
    Index(None, "campaign_id", "annotator"),
    Index(None, "question_id"),
    Index(
        "uq_answers_live",
        "question_id",
        "annotator",
        unique=True,
        sqlite_where=text("superseded_at IS NULL"),
        postgresql_where=text("superseded_at IS NULL"),
    ),
)

# Every charge. Its amounts add up to campaigns.spent.
ledger = Table(
    "ledger",
    metadata,
    Column("id", Serial, primary_key=True),
    _required("campaign_id", Integer),
    _required("annotator", Integer),
    Column("task_id", Text, ForeignKey("tasks.id")),
    _required("attempt", Integer),
    # "answer"; or a machine's "failure" or "trial".
    _required("kind", Text),
    _required("amount", BigInteger),
    _required("time", Double),
    _within_campaign("annotator", "annotators"),
    UniqueConstraint("task_id", "attempt"),
    Index(None, "campaign_id", "annotator"),
)

flags = Table(
    "flags",
    metadata,
    Column("task_id", Text, ForeignKey("tasks.id"), primary_key=True),
    _campaign_id(),
    _required("comment", Text),
    _required("time", Double),
    Index(None, "campaign_id"),
)

webhooks = Table(
    "webhooks",
    metadata,
    Column("id", Integer, primary_key=True),
    _campaign_id(),
    _required("url", Text),
    _required("secret", Text),
    _required("events", JSON),
    UniqueConstraint("campaign_id", "url"),
)

# Background work other than a refresh. A broker carries only ids, so losing it loses nothing.
jobs = Table(
    "jobs",
    metadata,
    Column("id", Serial, primary_key=True),
    _campaign_id(),
    _required("kind", Text),
    _required("key", Text),
    _required("payload", JSON),
    _required("created_at", Double),
    # None while there is nothing to do.
    Column("due_at", Double, index=True),
    *_claim(),
    # Runs that began and did not end.
    _required("starts", Integer, default=0),
    Column("result", Text),
    Column("error", Text),
    UniqueConstraint("campaign_id", "kind", "key"),
    sqlite_autoincrement=True,
)

# A job's file, as workers share no disk: the upload, the export, or a chunk of features.
job_files = Table(
    "job_files",
    metadata,
    Column("job_id", Serial, ForeignKey("jobs.id"), primary_key=True),
    Column("part", Integer, primary_key=True, autoincrement=False),
    _campaign_id(),
    _required("data", LargeBinary),
    Index(None, "campaign_id"),
)

# The signs of life of whoever runs jobs.
runners = Table(
    "runners",
    metadata,
    Column("id", Text, primary_key=True),
    _required("queues", JSON),
    _required("seen_at", Double),
    info={"transient": True},
)

# Plans and events are derived: a refresh rebuilds them from the tables above.
plans = Table(
    "plans",
    metadata,
    _campaign_id(primary_key=True),
    Column("plan_id", Text, primary_key=True),
    Column("part", Integer, primary_key=True, autoincrement=False),
    _required("data", LargeBinary),
)

events = Table(
    "events",
    metadata,
    _campaign_id(primary_key=True),
    Column("revision", BigInteger, primary_key=True, autoincrement=False),
    # All those of one transaction.
    _required("events", JSON),
)
