"""Changing, pausing and deleting a campaign."""

from typing import Unpack

from sqlalchemy import delete

from crowdal.campaigns.leases import expire_overdue
from crowdal.campaigns.machine_roster import succeed_llms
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
        settings = revise_settings(books.settings, **choices)
        books.update(settings=settings.to_json())
        succeed_llms(books, settings)
        books.outdate_plan(may_reopen=True)


def set_paused(service: Service, campaign_id: int, paused: bool) -> None:
    with service.change(campaign_id) as books:
        books.update(paused=paused)
        books.wake_jobs()


def delete_campaign(service: Service, campaign_id: int) -> None:
    with service.change(campaign_id) as books:
        for table in reversed(metadata.sorted_tables):
            if "campaign_id" in table.c:
                books.connection.execute(delete(table).filter_by(campaign_id=campaign_id))
        books.connection.execute(delete(campaigns).filter_by(id=campaign_id))
