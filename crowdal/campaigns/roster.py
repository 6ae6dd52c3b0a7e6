"""What an operator does about annotators."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypedDict
from urllib.parse import quote

from sqlalchemy import Row, insert

from crowdal.campaigns import leases
from crowdal.campaigns.books import Books, campaign_row
from crowdal.campaigns.members import (
    annotator_rows,
    find_annotator,
    named_annotator,
    new_token,
    to_member,
    update_annotator,
)
from crowdal.campaigns.service import Service, public_url
from crowdal.campaigns.settings import (
    Settings,
    checked_name,
    parse_rate,
    refuse_unknown,
    settings_from_json,
)
from crowdal.errors import ConflictError, InputError
from crowdal.machines.spec import MachineSpec, spec_from_json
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
    with service.change(campaign_id) as books:
        return let_in(books, name, term_columns(books.settings, terms))[1]


def let_in(books: Books, name: str, columns: dict[str, Any]) -> tuple[int, Invitation]:
    name = checked_name(name, "annotator's name")
    known = find_annotator(books.connection, books.id, name)
    if known is not None and (known.machine or columns.get("machine")):
        raise ConflictError(
            f"{name!r} is already an annotator here. A changed machine or prompt is a new "
            "annotator, with a record of its own: choose another name."
        )
    if known is not None and known.token_hash is not None:
        raise ConflictError(
            f"{name!r} is already an annotator here; `crowdal annotator link` replaces a lost link."
        )
    number = enrol(books, [name])[name] if known is None else known.number
    token, token_hash = new_token()
    update_annotator(books, number, token_hash=token_hash, **columns)
    books.outdate_plan()
    return number, invitation(books, name, token)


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
        update_annotator(books, annotator.number, token_hash=token_hash)
    return invitation(books, annotator.name, token)


def revoke(service: Service, campaign_id: int, name: str) -> None:
    """Shut someone out. Their answers and their pay stand."""
    with _changing(service, campaign_id, name) as (books, annotator):
        update_annotator(books, annotator.number, token_hash=None)
        for task in leases.unfinished_tasks(books, annotator.number):
            # A call to a machine is owed anyway, so its answer may as well arrive.
            if not task.in_flight:
                leases.close(books, task, TaskState.EXPIRED)


def set_terms(service: Service, campaign_id: int, name: str, terms: Terms) -> None:
    with _changing(service, campaign_id, name) as (books, annotator):
        if annotator.machine:
            check_machine_terms(spec_from_json(annotator.machine), terms)
        if columns := term_columns(books.settings, terms):
            update_annotator(books, annotator.number, **columns)


def suspend(service: Service, campaign_id: int, name: str) -> None:
    with _changing(service, campaign_id, name, may_reopen=True) as (books, annotator):
        update_annotator(books, annotator.number, suspended=True)


def reinstate(service: Service, campaign_id: int, name: str) -> None:
    """Lift the operator's pause, overrule the engine's, or try a failed machine again."""
    with _changing(service, campaign_id, name) as (books, annotator):
        if annotator.token_hash is None:
            raise ConflictError(f"{name!r} has no access; `crowdal annotator link` lets them in.")
        columns = {"suspended": False, "pause_reason": None, "reinstated_at": books.now}
        update_annotator(
            books, annotator.number, **columns, failures=0, failure=None, next_call_at=0.0
        )


def list_annotators(service: Service, campaign_id: int) -> list[dict[str, Any]]:
    with service.database.read() as connection:
        settings = settings_from_json(campaign_row(connection, campaign_id).settings)
        return [annotator_view(row, settings) for row in annotator_rows(connection, campaign_id)]


def annotator_view(row: Row[Any], settings: Settings) -> dict[str, Any]:
    member = to_member(row, settings)
    reason = "Paused by the operator." if row.suspended else row.failure or row.pause_reason
    return {
        "annotator": row.name,
        "kind": spec_from_json(row.machine).kind if row.machine else "person",
        "state": "no-access" if row.token_hash is None else "paused" if reason else "active",
        "answers": row.n_answers,
        "earned": to_decimal_string(row.earned),
        "price": to_decimal_string(member.price) if member.wage is None else None,
        "wage": None if member.wage is None else to_decimal_string(member.wage),
        "trusted": row.trusted,
        "group": row.group_name,
        "pause_reason": row.token_hash and reason,
    }


@contextmanager
def _changing(
    service: Service, campaign_id: int, name: str, *, may_reopen: bool = False
) -> Iterator[tuple[Books, Row[Any]]]:
    with service.change(campaign_id) as books:
        yield books, named_annotator(books.connection, campaign_id, name)
        books.outdate_plan(may_reopen=may_reopen)


def check_machine_terms(spec: MachineSpec, terms: Terms) -> None:
    if "wage" in terms or (spec.token_prices and "price" in terms):
        raise InputError("A machine has either a price per attempt or token prices, and no wage.")


def term_columns(settings: Settings, terms: Terms) -> dict[str, Any]:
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


def invitation(books: Books, name: str, token: str) -> Invitation:
    # Browsers do not send the part after '#', so the token stays out of every log on the way.
    link = f"{public_url()}/label/{quote(books.row.name)}#{token}"
    return Invitation(name, books.row.name, token, link)
