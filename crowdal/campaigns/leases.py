"""The life of a task. Each step keeps the rows, the totals and the event log in agreement."""

import secrets
from dataclasses import dataclass, fields
from itertools import groupby
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Select,
    and_,
    bindparam,
    exists,
    func,
    insert,
    literal_column,
    select,
    update,
)

from crowdal.campaigns.books import Books
from crowdal.campaigns.ledger import credit
from crowdal.campaigns.question_rows import has_room
from crowdal.engine.decisions import Pick
from crowdal.engine.events import Event, Happening
from crowdal.money import wage_for
from crowdal.questions.question import Question
from crowdal.store.tables import TaskState, answers, question_items, questions, tasks


@dataclass
class Task:
    id: str
    question_id: int
    annotator: int
    state: str
    at_random: bool
    price: int
    wage: int | None
    changed_at: float
    expires_at: float
    question: Question
    attempts: int = 0
    faults: int = 0
    in_flight: bool = False
    # The answer that counts for this question and annotator: the task's own, or an imported one.
    answer_id: int | None = None
    value: Any = None


_STORED = [field.name for field in fields(Task) if field.name in tasks.c]
_MINE = tasks.c.annotator == bindparam("annotator")
_LIVE = and_(
    answers.c.question_id == tasks.c.question_id,
    answers.c.annotator == tasks.c.annotator,
    answers.c.superseded_at.is_(None),
)


def _tasks_where(*conditions: ColumnElement[bool]) -> Select[Any]:
    columns = [tasks.c[name] for name in _STORED]
    return (
        select(*columns, *questions.c["type", "key", "payload"], question_items.c.item)
        .add_columns(answers.c.id.label("answer_id"), answers.c.value)
        .select_from(tasks.join(questions).outerjoin(question_items).outerjoin(answers, _LIVE))
        .where(tasks.c.campaign_id == bindparam("campaign"), *conditions)
        .order_by(tasks.c.leased_at, tasks.c.id, question_items.c.position)
    )


_BY_ID = _tasks_where(_MINE, tasks.c.id == bindparam("task"))
_UNFINISHED = _tasks_where(
    _MINE, tasks.c.state.in_([literal_column("'open'"), literal_column("'expired'")])
)
_RENEWABLE = _tasks_where(_MINE, tasks.c.state == TaskState.EXPIRED)
_OVERDUE = _tasks_where(tasks.c.state == TaskState.OPEN, tasks.c.expires_at <= bindparam("now"))
_NEXT_EXPIRY = select(func.min(tasks.c.expires_at)).where(
    tasks.c.campaign_id == bindparam("campaign"), tasks.c.state == TaskState.OPEN
)
_INSERT_TASK = insert(tasks)
_UPDATE_TASK = update(tasks).where(tasks.c.id == bindparam("task"))
_INSERT_ANSWER = insert(answers)


def find_task(books: Books, annotator: int, task_id: str) -> Task | None:
    return next(iter(_load(books, _BY_ID, annotator=annotator, task=task_id)), None)


def unfinished_tasks(books: Books, annotator: int) -> list[Task]:
    """An annotator's open and renewable tasks, oldest first."""
    return _load(books, _UNFINISHED, annotator=annotator)


def renewable_tasks(books: Books, annotator: int) -> list[Task]:
    return _load(books, _RENEWABLE, annotator=annotator)


def expire_overdue(books: Books) -> None:
    """Whoever touches the campaign next frees what has run out, so no timer is needed."""
    if books.now < books.next_expiry or not books.n_open:
        return
    for task in _load(books, _OVERDUE, now=books.now):
        close(books, task, TaskState.EXPIRED)
    books.next_expiry = books.connection.scalar(_NEXT_EXPIRY, {"campaign": books.id}) or 0.0


def lease(
    books: Books, pick: Pick, question_id: int, annotator: int, price: int, wage: int | None = None
) -> Task:
    task = Task(
        id=secrets.token_hex(16),
        question_id=question_id,
        annotator=annotator,
        state=TaskState.OPEN,
        at_random=bool(pick.at_random),
        price=price,
        wage=wage,
        changed_at=books.now,
        expires_at=books.now + books.settings.task_seconds,
        question=pick.question,
    )
    row = {name: getattr(task, name) for name in _STORED}
    books.connection.execute(
        _INSERT_TASK,
        {**row, "campaign_id": books.id, "reason": pick.reason, "leased_at": books.now},
    )
    _hold(books, task, Happening.LEASED)
    return task


def reopen(books: Books, task: Task, *, restart_clock: bool = True) -> bool:
    """Open a skipped or expired task again, if the cap and the budget still allow."""
    if task.price > books.money_left or not has_room(books, task.question_id, task.annotator):
        return False
    _set_open(books, task, books.now if restart_clock else task.changed_at)
    _hold(books, task, Happening.LEASED)
    return True


def begin_attempt(books: Books, task: Task, seconds: float) -> None:
    """Note, before it is made, a call to a machine that may take this long."""
    _set(books, task, attempts=task.attempts + 1, in_flight=True, expires_at=books.now + seconds)
    books.next_expiry = min(books.next_expiry, task.expires_at)


def close(books: Books, task: Task, state: TaskState, cost: int | None = None) -> None:
    """End a task with no answer. That is free, unless a machine was called.

    Where nobody knows what the call cost, as when its worker died, it costs what was reserved.
    """
    if task.in_flight:
        amount = task.price if cost is None else cost
        credit(books, task.annotator, amount, "failure", task.id, task.attempts)
    if task.state == TaskState.OPEN:
        _free(books, task, Happening.RELEASED, skipped=state == TaskState.SKIPPED)
    # A task that ran out keeps its clock, so that a late answer's time is measured in full.
    changed_at = books.now if state == TaskState.SKIPPED else task.changed_at
    _set(books, task, state=state, changed_at=changed_at, in_flight=False, faults=task.faults)


def charge_for(books: Books, task: Task, paid_until: float) -> int:
    """What a person's answer to this task costs now."""
    if task.wage is None:
        return task.price
    seconds = max(books.now - max(task.changed_at, paid_until), 0.0)
    return min(task.price, wage_for(task.wage, seconds))


def count_withdrawn(books: Books, annotator: int) -> int:
    """How many of an annotator's answers were undone and have not been given again."""
    unanswered = [state for state in TaskState if state != TaskState.ANSWERED]
    withdrawn = select(func.count()).where(
        tasks.c.campaign_id == books.id,
        tasks.c.annotator == annotator,
        tasks.c.state.in_(unanswered),
        exists().where(answers.c.task_id == tasks.c.id),
    )
    return books.connection.scalar(withdrawn) or 0


def accept(books: Books, task: Task, value: Any, amount: int) -> None:
    """Store and pay for the answer to an open task."""
    seconds = max(books.now - task.changed_at, 0.0)
    # An import may have answered for this annotator while the task was open.
    replaced = _supersede(books, task)
    books.connection.execute(
        _INSERT_ANSWER,
        {
            "campaign_id": books.id,
            "question_id": task.question_id,
            "annotator": task.annotator,
            "task_id": task.id,
            "value": value,
            "time": books.now,
            "seconds": seconds,
            "at_random": task.at_random,
        },
    )
    credit(books, task.annotator, amount, "answer", task.id, task.attempts, answers=1 - replaced)
    _free(books, task, Happening.ANSWERED, value=value)
    # With no price left on it, the task cannot be paid again after an undo.
    _set(books, task, state=TaskState.ANSWERED, changed_at=books.now, price=0, in_flight=False)


def retract(books: Books, task: Task) -> None:
    """Supersede a task's answer and open the task again. The pay stands."""
    _supersede(books, task)
    credit(books, task.annotator, 0, answers=-1)
    _set_open(books, task, books.now)
    _hold(books, task, Happening.RETRACTED, value=task.value)


def _supersede(books: Books, task: Task) -> bool:
    if task.answer_id is not None:
        superseded = update(answers).filter_by(id=task.answer_id).values(superseded_at=books.now)
        books.connection.execute(superseded)
    return task.answer_id is not None


def _load(books: Books, statement: Select[Any], **parameters: Any) -> list[Task]:
    rows = books.connection.execute(statement, {"campaign": books.id, **parameters}).all()
    loaded = []
    for _, group in groupby(rows, key=lambda row: row.id):
        first, *more = group
        items = tuple(row.item for row in (first, *more) if row.item is not None)
        question = Question(first.type, first.key, items, first.payload)
        stored = dict(zip(_STORED, first, strict=False))
        loaded.append(
            Task(**stored, question=question, answer_id=first.answer_id, value=first.value)
        )
    return loaded


def _set(books: Books, task: Task, **columns: Any) -> None:
    books.connection.execute(_UPDATE_TASK, {"task": task.id, **columns})
    vars(task).update(columns)


def _set_open(books: Books, task: Task, changed_at: float) -> None:
    expires_at = books.now + books.settings.task_seconds
    _set(books, task, state=TaskState.OPEN, changed_at=changed_at, expires_at=expires_at)


def _hold(books: Books, task: Task, happening: Happening, **details: Any) -> None:
    books.reserved += task.price
    books.next_expiry = min(books.next_expiry, task.expires_at) if books.n_open else task.expires_at
    books.n_open += 1
    books.record(_event(books, task, happening, details))


def _free(books: Books, task: Task, happening: Happening, **details: Any) -> None:
    books.reserved -= task.price
    books.n_open -= 1
    books.record(_event(books, task, happening, details))


def _event(books: Books, task: Task, happening: Happening, details: dict[str, Any]) -> Event:
    return Event(
        happening, task.question, task.annotator, books.now, at_random=task.at_random, **details
    )
