"""Where a campaign stands. Nothing here scans its items or answers."""

from contextlib import closing
from typing import Any

from sqlalchemy import Connection, Row, func, select

from crowdal.campaigns.books import campaign_row
from crowdal.campaigns.follower import Follower
from crowdal.campaigns.leases import expire_overdue
from crowdal.campaigns.members import annotator_rows, rate, to_member
from crowdal.campaigns.roster import annotator_view
from crowdal.campaigns.service import Service
from crowdal.campaigns.settings import Settings, settings_from_json
from crowdal.engine.policy_choices import policy_name
from crowdal.engine.scheduler import Progress
from crowdal.engine.snapshot import Member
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
        annotators = annotator_rows(connection, campaign_id)
        follower = Follower(connection, campaign)
        follower.catch_up(connection, campaign)
        n_flags = _count_flags(connection, campaign_id)
    settings = settings_from_json(campaign.settings)
    members = [to_member(row, settings) for row in annotators]
    money_left = campaign.budget - campaign.spent - campaign.reserved
    progress = follower.scheduler.progress(members, money_left, service.clock())
    stop_reason = progress.stop_reason or _out_of_money(campaign, settings, members)
    views = [annotator_view(row, settings) for row in annotators]
    return {
        "name": campaign.name,
        "state": "paused" if campaign.paused else "done" if stop_reason else "running",
        "stop_reason": None if campaign.paused else stop_reason,
        "items": campaign.n_items,
        "answers": campaign.n_answers,
        "open_tasks": campaign.n_open,
        "spent": to_decimal_string(campaign.spent),
        "reserved": to_decimal_string(campaign.reserved),
        "budget": to_decimal_string(campaign.budget),
        "currency": settings.currency,
        "annotators": campaign.n_annotators,
        "paused_annotators": {
            view["annotator"]: view["pause_reason"] for view in views if view["state"] == "paused"
        },
        "flags": n_flags,
        **_estimates(progress),
        "kind": settings.kind,
        "question": settings.question,
        "classes": settings.classes,
        "policy": policy_name(settings.policy),
        "goal": settings.policy.goal,
        "target_accuracy": settings.policy.target_accuracy,
    }


def _out_of_money(campaign: Row[Any], settings: Settings, members: list[Member]) -> str | None:
    prices = [member.price for member in members if not member.absent and not member.suspended]
    cheapest = min(prices, default=rate(settings, None, None)[0])
    exhausted = campaign.n_open == 0 and cheapest > campaign.budget - campaign.spent
    return "budget" if exhausted else None


def _estimates(progress: Progress) -> dict[str, Any]:
    cost = progress.forecast_cost
    return {
        "accuracy": progress.accuracy,
        "accuracy_low": progress.accuracy_low,
        "accuracy_high": progress.accuracy_high,
        "accuracy_basis": None if progress.accuracy is None else progress.basis,
        "forecast_cost": None if cost is None else to_decimal_string(round(cost)),
        "forecast_seconds": progress.forecast_seconds,
    }


def _count_flags(connection: Connection, campaign_id: int) -> int:
    return connection.scalar(select(func.count()).where(flags.c.campaign_id == campaign_id)) or 0
