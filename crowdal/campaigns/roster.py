"""What an operator does about annotators."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypedDict
from urllib.parse import quote

from sqlalchemy import Row, insert, update

from crowdal.campaigns import leases
from crowdal.campaigns.books import Books, campaign_row
from crowdal.campaigns.members import (
    annotator_rows,
    find_annotator,
    named_annotator,
    new_token,
    to_member,
)
from crowdal.campaigns.service import Service, public_url
from crowdal.campaigns.settings import (
    Settings,
    checked_name,
    parse_rate,
    refuse_unknown,
    settings_from_json,
)
from crowdal.errors import ConflictError
from crowdal.money import Amount, to_decimal_string
from crowdal.store.tables import TaskState, annotators


@dataclass(frozen=True)
class Invitation:
    """An annotator's way in. Only the token's hash is stored, so it cannot be shown again."""

    annotator: str
    campaign: str
    token: str
    link: str


class Terms(TypedDict, total=False):
    price: Amount
    wage: Amount
    trusted: bool
    # An empty name takes them out of their group.
    group: str


def add_annotator(service: Service, campaign_id: int, name: str, terms: Terms) -> Invitation:
    """Add someone new, or let in someone who was revoked or is known from an import."""
    name = checked_name(name, "annotator's name")
    token, token_hash = new_token()
    with service.change(campaign_id) as books:
        columns = {"token_hash": token_hash, **_columns(books.settings, terms)}
        known = find_annotator(books.connection, campaign_id, name)
        if known is None:
            number = enrol(books, [name])[name]
        elif known.token_hash is None:
            number = known.number
        else:
            raise ConflictError(
                f"{name!r} is already an annotator here; "
                "`crowdal annotator link` replaces a lost link."
            )
        _update(books, number, columns)
        books.outdate_plan()
    return _invitation(books, name, token)


def enrol(books: Books, names: list[str]) -> dict[str, int]:
    """Give new annotators rows, with no token."""
    numbers = {name: number for number, name in enumerate(names, books.n_annotators)}
    if names:
        rows = [{"campaign_id": books.id, "name": name, "number": numbers[name]} for name in names]
        books.connection.execute(insert(annotators), rows)
        books.n_annotators += len(names)
    return numbers


def replace_link(service: Service, campaign_id: int, name: str) -> Invitation:
    token, token_hash = new_token()
    with _changing(service, campaign_id, name) as (books, annotator):
        _update(books, annotator.number, {"token_hash": token_hash})
    return _invitation(books, annotator.name, token)


def revoke(service: Service, campaign_id: int, name: str) -> None:
    """Shut someone out. Their answers and their pay stand."""
    with _changing(service, campaign_id, name) as (books, annotator):
        _update(books, annotator.number, {"token_hash": None})
        for task in leases.unfinished_tasks(books, annotator.number):
            leases.close(books, task, TaskState.EXPIRED)


def set_terms(service: Service, campaign_id: int, name: str, terms: Terms) -> None:
    with _changing(service, campaign_id, name) as (books, annotator):
        if columns := _columns(books.settings, terms):
            _update(books, annotator.number, columns)


def suspend(service: Service, campaign_id: int, name: str) -> None:
    with _changing(service, campaign_id, name) as (books, annotator):
        _update(books, annotator.number, {"suspended": True})


def reinstate(service: Service, campaign_id: int, name: str) -> None:
    """Lift the operator's pause, or overrule the engine's."""
    with _changing(service, campaign_id, name) as (books, annotator):
        columns = {"suspended": False, "pause_reason": None, "reinstated_at": books.now}
        _update(books, annotator.number, columns)


def list_annotators(service: Service, campaign_id: int) -> list[dict[str, Any]]:
    with service.database.read() as connection:
        settings = settings_from_json(campaign_row(connection, campaign_id).settings)
        return [annotator_view(row, settings) for row in annotator_rows(connection, campaign_id)]


def annotator_view(row: Row[Any], settings: Settings) -> dict[str, Any]:
    member = to_member(row, settings)
    reason = "Paused by the operator." if row.suspended else row.pause_reason
    return {
        "annotator": row.name,
        "state": "no-access" if member.absent else "paused" if reason else "active",
        "answers": row.n_answers,
        "earned": to_decimal_string(row.earned),
        "price": to_decimal_string(member.price) if member.wage is None else None,
        "wage": None if member.wage is None else to_decimal_string(member.wage),
        "trusted": row.trusted,
        "group": row.group_name,
        "pause_reason": reason,
    }


@contextmanager
def _changing(service: Service, campaign_id: int, name: str) -> Iterator[tuple[Books, Row[Any]]]:
    with service.change(campaign_id) as books:
        yield books, named_annotator(books.connection, campaign_id, name)
        books.outdate_plan()


def _columns(settings: Settings, terms: Terms) -> dict[str, Any]:
    refuse_unknown(terms, Terms)
    columns: dict[str, Any] = {}
    price, wage = parse_rate(settings, terms.get("price"), terms.get("wage"))
    if (price, wage) != (None, None):
        columns.update(price=price, wage=wage)
    if "trusted" in terms:
        columns["trusted"] = terms["trusted"]
    if terms.get("trusted"):
        columns["pause_reason"] = None
    if "group" in terms:
        group = terms["group"]
        columns["group_name"] = checked_name(group, "group's name") if group else None
    return columns


def _update(books: Books, number: int, columns: dict[str, Any]) -> None:
    books.connection.execute(
        update(annotators).filter_by(campaign_id=books.id, number=number).values(columns)
    )


def _invitation(books: Books, name: str, token: str) -> Invitation:
    # Browsers do not send the part after '#', so the token stays out of every log on the way.
    link = f"{public_url()}/label/{quote(books.row.name)}#{token}"
    return Invitation(name, books.row.name, token, link)
