"""Where a campaign stands. Nothing here scans its items or answers."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, func, select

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


def campaign_status(
    service: Service, campaign_id: int, refresh: Callable[[], object] | None = None
) -> dict[str, Any]:
    """`refresh` is called if a finished campaign has changed, to learn whether it still is."""
    with service.change(campaign_id) as books:
        expire_overdue(books)
    # A scheduler of its own, so that loading the plan holds up no annotator.
    with service.database.read() as connection:
        campaign = campaign_row(connection, campaign_id)
        scheduler = Follower(connection, campaign).scheduler
        books = Books.open(connection, campaign, service.clock())
        status = describe(books, scheduler)
        undecided = books.plan_outdated and _assess(books, scheduler).stop_reason
    if refresh and undecided and undecided != "budget":
        refresh()
        return campaign_status(service, campaign_id)
    return {**status, "waiting_for_worker": is_neglected(service, campaign_id)}


def describe(books: Books, scheduler: Scheduler) -> dict[str, Any]:
    settings, paused = books.settings, books.row.paused
    annotators = annotator_rows(books.connection, books.id)
    progress = _assess(books, scheduler)
    stop_reason = progress.stop_reason
    if books.plan_outdated and stop_reason != "budget":
        stop_reason = None
    views = [annotator_view(row, settings) for row in annotators]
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


def _assess(books: Books, scheduler: Scheduler) -> Progress:
    """The scheduler's view, with the reasons to stop or go on that only the store knows."""
    rows = annotator_rows(books.connection, books.id)
    unspent = books.budget - books.spent
    members = [to_member(row, books.settings) for row in rows]
    working = [row for row in rows if row.token_hash and not row.suspended]
    too_dear = {
        row.number for row in working if max(members[row.number].price, row.needs) > unspent
    }
    payable = [replace(m, absent=True) if n in too_dear else m for n, m in enumerate(members)]
    progress = scheduler.progress(payable, books.money_left, books.now)
    reason = progress.stop_reason
    if reason == "crowd-exhausted":
        # The scheduler counts neither a failing machine nor the calls that are to be retried.
        machines = [row for row in working if row.machine and row.number not in too_dear]
        if any(row.failure or renewable_tasks(books, row.number) for row in machines):
            reason = None
        elif too_dear:
            reason = "budget"
    elif reason is None and not books.n_open:
        newcomer_too_dear = rate(books.settings, None, None)[0] > unspent
        paused = {row.number for row in working if row.pause_reason}
        nobody_left = {row.number for row in working} <= too_dear | paused
        if nobody_left and (too_dear or newcomer_too_dear):
            reason = "budget"
    return replace(progress, stop_reason=reason)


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
