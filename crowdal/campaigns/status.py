"""Where a campaign stands. Nothing here scans its items or answers."""

from contextlib import closing
from typing import Any

from sqlalchemy import Connection, Row, func, select

from crowdal.campaigns.books import Books, campaign_row
from crowdal.campaigns.follower import Follower
from crowdal.campaigns.jobs import is_neglected
from crowdal.campaigns.leases import expire_overdue, renewable_tasks
from crowdal.campaigns.members import annotator_rows, rate, to_member
from crowdal.campaigns.roster import annotator_view
from crowdal.campaigns.service import Service
from crowdal.engine.policy_choices import policy_name
from crowdal.engine.scheduler import Progress, Scheduler
from crowdal.errors import NotFoundError
from crowdal.money import to_decimal_string
from crowdal.store.schema import open_database
from crowdal.store.tables import campaigns, flags


def list_campaigns(database_url: str | None) -> list[dict[str, Any]]:
    try:
        service = Service(open_database(database_url))
    except NotFoundError:
        return []
    with closing(service.database) as database:
        with database.connect() as connection:
            ids = connection.scalars(select(campaigns.c.id).order_by(campaigns.c.name)).all()
        return [campaign_status(service, campaign_id) for campaign_id in ids]


def campaign_status(service: Service, campaign_id: int) -> dict[str, Any]:
    with service.change(campaign_id) as books:
        expire_overdue(books)
    # A scheduler of its own, so that loading the plan holds up no annotator.
    with service.database.read() as connection:
        campaign = campaign_row(connection, campaign_id)
        follower = Follower(connection, campaign)
        follower.catch_up(connection, campaign)
        status = describe(Books.open(connection, campaign, service.clock()), follower.scheduler)
    return {**status, "waiting_for_worker": is_neglected(service, campaign_id)}


def describe(books: Books, scheduler: Scheduler) -> dict[str, Any]:
    settings, paused = books.settings, books.row.paused
    annotators = annotator_rows(books.connection, books.id)
    members = [to_member(row, settings) for row in annotators]
    progress = scheduler.progress(members, books.money_left, books.now)
    stop_reason = progress.stop_reason or _out_of_money(books, annotators)
    views = [annotator_view(row, settings) for row in annotators]
    if stop_reason == "crowd-exhausted" and _machine_may_go_on(books, annotators):
        stop_reason = None
    return {
        "name": books.row.name,
        "state": "paused" if paused else "done" if stop_reason else "running",
        "stop_reason": None if paused else stop_reason,
        "items": books.n_items,
        "answers": books.n_answers,
        "open_tasks": books.n_open,
        "spent": to_decimal_string(books.spent),
        "reserved": to_decimal_string(books.reserved),
        "budget": to_decimal_string(books.budget),
        "currency": settings.currency,
        "annotators": books.n_annotators,
        "paused_annotators": {
            view["annotator"]: view["pause_reason"] for view in views if view["state"] == "paused"
        },
        "flags": _count_flags(books.connection, books.id),
        **_estimates(progress),
        "kind": settings.kind,
        "question": settings.question,
        "classes": settings.classes,
        "policy": policy_name(settings.policy),
        "goal": settings.policy.goal,
        "target_accuracy": settings.policy.target_accuracy,
    }


def _machine_may_go_on(books: Books, annotators: list[Row[Any]]) -> bool:
    """The scheduler counts neither a failing machine nor the calls that are to be retried."""
    machines = [row for row in annotators if row.machine and row.token_hash and not row.suspended]
    return any(row.failure or renewable_tasks(books, row.number) for row in machines)


def _out_of_money(books: Books, annotators: list[Row[Any]]) -> str | None:
    working = [row for row in annotators if row.token_hash is not None and not row.suspended]
    prices = [max(rate(books.settings, row.price, row.wage)[0], row.needs) for row in working]
    cheapest = min(prices, default=rate(books.settings, None, None)[0])
    return "budget" if books.n_open == 0 and cheapest > books.budget - books.spent else None


def _estimates(progress: Progress) -> dict[str, Any]:
    cost = progress.forecast_cost
    return {
        "open_items": progress.open_items,
        "accuracy": progress.accuracy,
        "accuracy_low": progress.accuracy_low,
        "accuracy_high": progress.accuracy_high,
        "accuracy_basis": None if progress.accuracy is None else progress.basis,
        "forecast_cost": None if cost is None else to_decimal_string(round(cost)),
        "forecast_seconds": progress.forecast_seconds,
    }


def _count_flags(connection: Connection, campaign_id: int) -> int:
    return connection.scalar(select(func.count()).where(flags.c.campaign_id == campaign_id)) or 0
