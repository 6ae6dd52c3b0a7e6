"""A scheduler that follows a campaign: its stored plan, then every event since."""

from typing import Any

from sqlalchemy import Connection, Row, select

from crowdal.campaigns.books import Books
from crowdal.campaigns.event_log import events_since
from crowdal.campaigns.settings import settings_from_json
from crowdal.engine.plan import Plan
from crowdal.engine.scheduler import Scheduler
from crowdal.store.tables import plans


class Follower:
    def __init__(self, connection: Connection, campaign: Row[Any]) -> None:
        settings = settings_from_json(_planned_under(campaign))
        self._built_from = _basis(campaign)
        self._revision: int = campaign.plan_revision
        # The transaction in hand, and how many of its events have been taken in.
        self._books: Books | None = None
        self._taken = 0
        self.scheduler = Scheduler(
            settings.label_type, settings.policy, _load_plan(connection, campaign), campaign.n_items
        )
        self._catch_up(connection, campaign)

    def follows(self, campaign: Row[Any]) -> bool:
        return self._built_from == _basis(campaign)

    def can_go_on(self, campaign: Row[Any]) -> bool:
        """Whether only the plan is new, and the events that this one lacks are still in the log."""
        same_terms = self._built_from[1:] == _basis(campaign)[1:]
        return bool(same_terms and self._revision >= campaign.plan_revision)

    def _catch_up(self, connection: Connection, campaign: Row[Any]) -> None:
        """Take in what has been committed, by this process or another."""
        if self._revision < campaign.revision:
            for event in events_since(connection, campaign.id, self._revision):
                self.scheduler.apply(event)
            self._revision = campaign.revision

    def take_in(self, books: Books) -> None:
        """Take in what is committed, and what this transaction is about to commit."""
        if self._books is not books:
            self._catch_up(books.connection, books.row)
            self._books, self._taken = books, 0
        for event in books.events[self._taken :]:
            self.scheduler.apply(event)
        self._revision, self._taken = books.revision, len(books.events)


def _basis(campaign: Row[Any]) -> tuple[Any, ...]:
    return campaign.plan_id, campaign.n_items, _planned_under(campaign)


def _planned_under(campaign: Row[Any]) -> str:
    """A plan only makes sense under its own policy. A new one applies from the next refresh."""
    settings: str = campaign.plan_settings or campaign.settings
    return settings


def _load_plan(connection: Connection, campaign: Row[Any]) -> Plan | None:
    if campaign.plan_id is None:
        return None
    parts = connection.scalars(
        select(plans.c.data)
        .where(plans.c.campaign_id == campaign.id, plans.c.plan_id == campaign.plan_id)
        .order_by(plans.c.part)
    )
    return Plan.from_bytes(b"".join(parts))
