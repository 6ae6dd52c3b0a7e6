"""The claim that lets one process at a time refresh a campaign."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import bindparam, select, update

from crowdal.campaigns.service import Service
from crowdal.errors import DatabaseError
from crowdal.store.tables import campaigns

# A refresh that dies is taken over this long after its last sign of life.
CLAIM_SECONDS = 10

_OWED = select(campaigns.c.id).where(
    campaigns.c.wanted_revision > campaigns.c.plan_revision,
    campaigns.c.claimed_until <= bindparam("now"),
)


def owed_refreshes(service: Service) -> list[int]:
    """The campaigns that want a refresh and are not having one."""
    with service.database.connect() as connection:
        return list(connection.scalars(_OWED, {"now": service.clock()}))


@contextmanager
def claim(service: Service, campaign_id: int) -> Iterator[str | None]:
    """Yield the id for the new plan, or None if another refresh is in flight.

    Publishing the plan ends the claim. After a failure it is left to run out, which spaces the
    retries.
    """
    with service.change(campaign_id) as books:
        claim_id = secrets.token_hex(8) if books.row.claimed_until <= books.now else None
        if claim_id:
            books.update(claim_id=claim_id, claimed_until=books.now + CLAIM_SECONDS)
    if claim_id is None:
        yield None
        return
    finished = threading.Event()
    arguments = (service, campaign_id, claim_id, finished)
    threading.Thread(target=_keep_alive, args=arguments, daemon=True).start()
    try:
        yield claim_id
    finally:
        finished.set()


def _keep_alive(
    service: Service, campaign_id: int, claim_id: str, finished: threading.Event
) -> None:
    mine = update(campaigns).filter_by(id=campaign_id, claim_id=claim_id)
    while not finished.wait(CLAIM_SECONDS / 4):
        with suppress(DatabaseError), service.database.write() as connection:
            connection.execute(mine.values(claimed_until=service.clock() + CLAIM_SECONDS))
