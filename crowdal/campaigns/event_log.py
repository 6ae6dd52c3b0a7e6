"""Events since the plan, stored so that every process can keep its scheduler in step."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from sqlalchemy import Connection, bindparam, select

from crowdal.engine.events import Event, Happening
from crowdal.questions.question import Question
from crowdal.store.tables import events

_SINCE = (
    select(events.c.events)
    .where(events.c.campaign_id == bindparam("campaign"), events.c.revision > bindparam("after"))
    .order_by(events.c.revision)
)


def encode_event(event: Event) -> dict[str, Any]:
    question = event.question
    return {
        "kind": event.kind,
        "question": [question.type, question.key, question.items, question.payload],
        "annotator": event.annotator,
        "time": event.time,
        "value": event.value,
        "at_random": event.at_random,
        "skipped": event.skipped,
    }


def events_since(connection: Connection, campaign_id: int, revision: int) -> Iterator[Event]:
    transactions = connection.scalars(_SINCE, {"campaign": campaign_id, "after": revision}).all()
    for stored in chain.from_iterable(transactions):
        type_, key, items, payload = stored.pop("question")
        question = Question(type_, key, tuple(items), payload)
        yield Event(Happening(stored.pop("kind")), question, **stored)
