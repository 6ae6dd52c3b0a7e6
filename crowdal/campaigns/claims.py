"""Claims, which let one process at a time run a job and let another take over if it dies."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from sqlalchemy import ColumnElement, Table, Update, update

from crowdal.campaigns.service import Service
from crowdal.errors import DatabaseError

# A job that dies is taken over this long after its last sign of life.
CLAIM_SECONDS = 10


class LostClaimError(Exception):
    """Another process has taken the job over, so this one's results must not be stored."""


@contextmanager
def claim(
    service: Service, table: Table, row_id: int, *conditions: ColumnElement[bool], **columns: Any
) -> Iterator[str | None]:
    """Yield the id of a new claim on a row, or None if it is held or the conditions fail.

    The transaction that stores the results ends the claim. After a failure it is left to run out,
    which spaces the retries.
    """
    claim_id, now = secrets.token_hex(8), service.clock()
    row = update(table).where(table.c.id == row_id)
    take = row.where(table.c.claimed_until <= now, *conditions).values(
        claim_id=claim_id, claimed_until=now + CLAIM_SECONDS, **columns
    )
    with service.database.write() as connection:
        taken = connection.execute(take).rowcount
    if not taken:
        yield None
        return
    finished = threading.Event()
    mine = row.where(table.c.claim_id == claim_id)
    threading.Thread(target=_keep_alive, args=(service, mine, finished), daemon=True).start()
    try:
        yield claim_id
    finally:
        finished.set()


def _keep_alive(service: Service, mine: Update, finished: threading.Event) -> None:
    while not finished.wait(CLAIM_SECONDS / 4):
        with suppress(DatabaseError), service.database.write() as connection:
            connection.execute(mine.values(claimed_until=service.clock() + CLAIM_SECONDS))
