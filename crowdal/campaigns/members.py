"""Annotators' rows: finding them by name or token, and what the engine is told of them."""

import hashlib
import secrets
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select, update

from crowdal.campaigns.books import Books
from crowdal.campaigns.service import Service
from crowdal.campaigns.settings import Settings, checked_name
from crowdal.engine.snapshot import Member
from crowdal.errors import AccessError, NotFoundError
from crowdal.money import wage_for
from crowdal.store.tables import annotators, campaigns

BAD_TOKEN = "This link or token is not valid, or has been revoked. Ask the operator for a new one."

_BY_TOKEN = (
    select(annotators.c.campaign_id, campaigns.c.name, annotators.c.number)
    .join_from(annotators, campaigns)
    .where(annotators.c.token_hash == bindparam("token_hash"))
)
_IN_CAMPAIGN = select(annotators).where(annotators.c.campaign_id == bindparam("campaign"))
_BY_NUMBER = _IN_CAMPAIGN.where(annotators.c.number == bindparam("number"))
_BY_NAME = _IN_CAMPAIGN.where(annotators.c.name == bindparam("name"))
_UPDATE = update(annotators).where(
    annotators.c.campaign_id == bindparam("campaign"), annotators.c.number == bindparam("annotator")
)
_IN_ORDER = _IN_CAMPAIGN.order_by(annotators.c.number)


@dataclass(frozen=True)
class Caller:
    """An annotator who has shown a token."""

    campaign_id: int
    campaign_name: str
    number: int
    token_hash: str | None


def new_token() -> tuple[str, str]:
    """A token and the hash that is stored in its place."""
    token = secrets.token_hex(24)
    return token, _hash(token)


def identify(service: Service, token: str) -> Caller:
    token_hash = _hash(token)
    with service.database.connect() as connection:
        found = connection.execute(_BY_TOKEN, {"token_hash": token_hash}).first()
    if found is None:
        raise AccessError(BAD_TOKEN)
    return Caller(found.campaign_id, found.name, found.number, token_hash)


def caller_row(connection: Connection, caller: Caller) -> Row[Any]:
    """The caller's row, unless the token has been revoked since it was shown."""
    row = annotator_row(connection, caller.campaign_id, caller.number)
    if row.token_hash is None or row.token_hash != caller.token_hash:
        raise AccessError(BAD_TOKEN)
    return row


def annotator_row(connection: Connection, campaign_id: int, number: int) -> Row[Any]:
    return connection.execute(_BY_NUMBER, {"campaign": campaign_id, "number": number}).one()


def update_annotator(books: Books, number: int, **columns: Any) -> None:
    books.connection.execute(_UPDATE, {"campaign": books.id, "annotator": number, **columns})


def find_annotator(connection: Connection, campaign_id: int, name: str) -> Row[Any] | None:
    key = {"campaign": campaign_id, "name": checked_name(name, "annotator's name")}
    return connection.execute(_BY_NAME, key).first()


def named_annotator(connection: Connection, campaign_id: int, name: str) -> Row[Any]:
    row = find_annotator(connection, campaign_id, name)
    if row is None:
        raise NotFoundError(
            f"This campaign has no annotator {name!r}; see `crowdal annotator list`."
        )
    return row


def annotator_rows(connection: Connection, campaign_id: int) -> list[Row[Any]]:
    return list(connection.execute(_IN_ORDER, {"campaign": campaign_id}))


def rate(settings: Settings, price: int | None, wage: int | None) -> tuple[int, int | None]:
    """The most that one task can cost, and the wage if pay goes by time."""
    if price is not None:
        return price, None
    wage = settings.wage if wage is None else wage
    if wage is None:
        return settings.price, None
    return wage_for(wage, settings.paid_seconds), wage


def to_member(row: Row[Any], settings: Settings) -> Member:
    price, wage = rate(settings, row.price, row.wage)
    return Member(
        price=price,
        wage=wage,
        trusted=row.trusted,
        suspended=row.suspended,
        absent=row.token_hash is None or row.failure is not None,
        group=row.group_name,
        reinstated_at=row.reinstated_at,
    )


def _hash(token: str) -> str:
    # Tokens are 192 random bits, so a fast unsalted hash is enough.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
