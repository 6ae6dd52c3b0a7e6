"""Changing, pausing and deleting a campaign."""

from typing import Unpack

from sqlalchemy import delete

from crowdal.campaigns.leases import expire_overdue
from crowdal.campaigns.service import Service
from crowdal.campaigns.settings import Choices, revise_settings
from crowdal.errors import ConflictError
from crowdal.money import Amount, to_decimal_string, to_millionths
from crowdal.store.tables import campaigns, metadata


def set_budget(service: Service, campaign_id: int, budget: Amount) -> None:
    millionths = to_millionths(budget, "budget")
    with service.change(campaign_id) as books:
        expire_overdue(books)
        if millionths < books.spent + books.reserved:
            raise ConflictError(
                f"The budget cannot go below {to_decimal_string(books.spent + books.reserved)}: "
                f"{to_decimal_string(books.spent)} is spent and "
                f"{to_decimal_string(books.reserved)} is held for open tasks."
            )
        books.budget = millionths
        books.outdate_plan()


def change_settings(service: Service, campaign_id: int, **choices: Unpack[Choices]) -> None:
    with service.change(campaign_id) as books:
        books.update(settings=revise_settings(books.settings, **choices).to_json())
        books.outdate_plan()


def set_paused(service: Service, campaign_id: int, paused: bool) -> None:
    with service.change(campaign_id) as books:
        books.update(paused=paused)


def delete_campaign(service: Service, campaign_id: int) -> None:
    with service.change(campaign_id) as books:
        for table in reversed(metadata.sorted_tables):
            owner = table.c.id if table is campaigns else table.c.campaign_id
            books.connection.execute(delete(table).where(owner == campaign_id))
