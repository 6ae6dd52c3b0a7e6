"""Adding machine annotators, and building what they are sent."""

import os
import re
from contextlib import closing
from dataclasses import replace
from itertools import count
from typing import Any, cast

from sqlalchemy import select

from crowdal.campaigns import leases
from crowdal.campaigns.books import Books
from crowdal.campaigns.jobs import add_job
from crowdal.campaigns.members import annotator_rows, update_annotator
from crowdal.campaigns.roster import Invitation, Terms, check_machine_terms, let_in, term_columns
from crowdal.campaigns.service import DEFAULT_ADDRESS, Service, public_url
from crowdal.campaigns.settings import LONGEST_NAME, Settings, refuse_unknown
from crowdal.campaigns.views import item_files, question_view
from crowdal.errors import InputError
from crowdal.machines.choices import MachineChoices, make_spec
from crowdal.machines.machine import Machine, Request
from crowdal.machines.spec import MachineSpec, spec_from_json
from crowdal.questions.question import Question, plain_question
from crowdal.store.tables import annotators

# A first guess at a call's cost, as a share of the worst case, until calls have been paid for.
TYPICAL_SHARE = 0.25


class MachineOptions(Terms, MachineChoices, total=False):
    """The options of `crowdal annotator add`."""


def add_machine(
    service: Service,
    campaign_id: int,
    name: str,
    options: MachineOptions,
    *,
    paused: bool = False,
) -> Invitation:
    refuse_unknown(options, MachineOptions)
    choices: dict[str, Any] = dict(options)
    terms = cast(Terms, {key: choices.pop(key) for key in Terms.__annotations__ if key in choices})
    settings = service.settings(campaign_id)
    spec = make_spec(
        choices,
        settings.label_type,
        question=settings.question,
        instructions=settings.instructions,
        shown=settings.show,
        showable=list(dict.fromkeys([*settings.show, *settings.features])),
    )
    check_machine_terms(spec, terms)
    if spec.prompt is not None:
        # Two prompts of one model tend to share their mistakes.
        terms = cast(Terms, {"group": spec.prompt.model[:LONGEST_NAME], **terms})
    with service.change(campaign_id) as books:
        columns = {"price": _default_price(books, spec, terms), **term_columns(settings, terms)}
        return _start(books, name, spec, {**columns, "suspended": paused})


def succeed_llms(books: Books, settings: Settings) -> None:
    """Replace each LLM whose prompt the new settings change with a new annotator, NAME@2."""
    rows = annotator_rows(books.connection, books.id)
    names = {row.name for row in rows}
    for row in rows:
        spec = spec_from_json(row.machine) if row.machine and row.token_hash else None
        if spec is None or spec.prompt is None:
            continue
        prompt = replace(
            spec.prompt, question=settings.question, instructions=settings.instructions
        )
        if prompt == spec.prompt:
            continue
        stem = re.sub(r"@\d+$", "", row.name)
        name = next(name for n in count(2) if (name := f"{stem}@{n}") not in names)
        names.add(name)
        kept = {key: row._mapping[key] for key in ("price", "group_name", "trusted", "suspended")}
        _start(books, name, replace(spec, prompt=prompt), kept)
        update_annotator(books, row.number, token_hash=None)


def build_request(
    books: Books,
    spec: MachineSpec,
    machine: Machine,
    question: Question,
    task: leases.Task | None = None,
) -> Request:
    """What a machine is sent; without a task, for a quote or a trial."""
    task_id, expires_at = (
        (task.id, task.expires_at) if task else ("trial", books.now + spec.timeout)
    )
    base_url = public_url(os.environ.get("CROWDAL_JOBS_URL", DEFAULT_ADDRESS))
    view = question_view(books, question, task_id, expires_at, base_url, spec.show)
    columns = [column for column in spec.show if column in books.settings.media]
    if not (columns and machine.wants_files):
        return Request(view)
    return Request(view, item_files(books.connection, books.id, question.items[0], columns))


def missing_keys(service: Service) -> list[str]:
    """The environment variables that working machines need, and that are not set here."""
    working = select(annotators.c.machine).where(
        annotators.c.machine.is_not(None), annotators.c.token_hash.is_not(None)
    )
    with service.database.connect() as connection:
        names = {spec_from_json(text).key_env for text in connection.scalars(working)}
    return sorted(name for name in names if name and not os.environ.get(name))


def _start(books: Books, name: str, spec: MachineSpec, columns: dict[str, Any]) -> Invitation:
    number, invitation = let_in(books, name, {**columns, "machine": spec.to_json()})
    add_job(books, "dispatch", str(number), {})
    return invitation


def _default_price(books: Books, spec: MachineSpec, terms: Terms) -> int | None:
    from crowdal.machines.llm import Llm

    settings = books.settings
    if spec.token_prices is None:
        if "price" not in terms and settings.currency is not None:
            raise InputError(
                f"Say what this machine costs in {settings.currency}: --price per call or, "
                "for an LLM, --input-price and --output-price."
            )
        return settings.price
    if settings.currency is None:
        raise InputError(
            "Token prices need a campaign created with --currency; this budget counts answers."
        )
    with closing(Llm(spec)) as llm:
        worst = llm.worst_case(build_request(books, spec, llm, plain_question(0)))
    return round((worst or 0) * TYPICAL_SHARE)
