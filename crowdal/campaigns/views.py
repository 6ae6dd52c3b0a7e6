"""All that an annotator is shown. Nothing else about a campaign leaves the server for them."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, bindparam, select

from crowdal.campaigns.books import Books, campaign_row
from crowdal.campaigns.leases import Task
from crowdal.campaigns.members import Caller, caller_row, to_member
from crowdal.campaigns.service import Service
from crowdal.campaigns.settings import settings_from_json
from crowdal.errors import NotFoundError
from crowdal.machines.spec import spec_from_json
from crowdal.money import to_decimal_string
from crowdal.questions.question import Question
from crowdal.store.tables import TaskState, annotators, items, media, question_items, tasks

_CONTENT = select(items.c.content).where(
    items.c.campaign_id == bindparam("campaign"), items.c.number == bindparam("item")
)


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


def task_view(
    books: Books, task: Task, base_url: str, columns: Sequence[str] | None = None
) -> dict[str, Any]:
    return question_view(books, task.question, task.id, task.expires_at, base_url, columns)


def question_view(
    books: Books,
    question: Question,
    task_id: str,
    expires_at: float,
    base_url: str,
    columns: Sequence[str] | None,
) -> dict[str, Any]:
    settings = books.settings
    (item,) = question.items
    key = {"campaign": books.id, "item": item}
    stored = json.loads(books.connection.execute(_CONTENT, key).scalar_one())
    content = {column: stored[column] for column in columns or settings.show}
    for position, column in enumerate(content):
        if kind := settings.media.get(column):
            # The link names the task, so it says nothing of the item or its file.
            link = {"type": kind, "url": f"{base_url}/media/{task_id}/{position}"}
            content[column] = link if content[column].strip() else None
    return {
        "id": task_id,
        "kind": settings.kind,
        "question": settings.question,
        "classes": list(settings.classes),
        "content": content,
        "expires_at": iso_time(expires_at),
    }


def item_files(
    connection: Connection, campaign_id: int, item: int, columns: Sequence[str]
) -> dict[str, tuple[str, bytes]]:
    """The type and bytes of an item's files, in the order of `columns`."""
    stored = select(media).filter_by(campaign_id=campaign_id, item=item)
    files = {row.field: row for row in connection.execute(stored.where(media.c.field.in_(columns)))}
    return {name: (files[name].mime, files[name].data) for name in columns if name in files}


def progress_view(answers: int, earned: int) -> dict[str, Any]:
    return {"answers": answers, "earned": to_decimal_string(earned)}


def profile(service: Service, caller: Caller) -> dict[str, Any]:
    with service.database.read() as connection:
        settings = settings_from_json(campaign_row(connection, caller.campaign_id).settings)
        annotator = caller_row(connection, caller)
        # One indexed look-up per state; a single query over both would sort all their tasks.
        latest = [
            connection.execute(
                select(tasks.c.changed_at, tasks.c.id)
                .filter_by(campaign_id=caller.campaign_id, annotator=caller.number, state=state)
                .order_by(tasks.c.changed_at.desc())
                .limit(1)
            ).first()
            for state in (TaskState.ANSWERED, TaskState.SKIPPED)
        ]
    member = to_member(annotator, settings)
    return {
        "annotator": annotator.name,
        "campaign": caller.campaign_name,
        "question": settings.question,
        "instructions": settings.instructions,
        "currency": settings.currency,
        "price": to_decimal_string(member.price) if member.wage is None else None,
        "wage": None if member.wage is None else to_decimal_string(member.wage),
        "paid_seconds": None if member.wage is None else settings.paid_seconds,
        "last_task": max((tuple(row) for row in latest if row), default=(0, None))[1],
        "progress": progress_view(annotator.n_answers, annotator.earned),
    }


def task_media(service: Service, task_id: str, position: int) -> tuple[str, bytes]:
    """The type and bytes of a task's shown file. The task's random id is the permission."""
    with service.database.read() as connection:
        task = connection.execute(
            select(tasks.c.campaign_id, question_items.c.item, annotators.c.machine)
            .join_from(tasks, annotators)
            .join(question_items, question_items.c.question_id == tasks.c.question_id)
            .where(tasks.c.id == task_id, annotators.c.token_hash.is_not(None))
        ).first()
        if task is not None:
            settings = settings_from_json(campaign_row(connection, task.campaign_id).settings)
            shown = (spec_from_json(task.machine) if task.machine else settings).show
            column = shown[position : position + 1]
            for file in item_files(connection, task.campaign_id, task.item, column).values():
                return file
    raise NotFoundError("There is no such file.")
