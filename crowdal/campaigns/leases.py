"""The life of a task. Each step keeps the rows, the totals and the event log in agreement."""

import secrets
from dataclasses import dataclass, fields
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam, insert, select, update

from crowdal.campaigns.books import Books
from crowdal.campaigns.question_rows import has_room, load_question
from crowdal.engine.decisions import Pick
from crowdal.engine.events import Event, Happening
from crowdal.engine.snapshot import Member
from crowdal.money import wage_for
from crowdal.questions.question import Question
from crowdal.store.tables import TaskState, annotators, answers, ledger, tasks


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


_STORED = [field.name for field in fields(Task) if field.name != "question"]
_MINE = tasks.c.annotator == bindparam("annotator")


def _tasks_where(*conditions: ColumnElement[bool]) -> Select[Any]:
    columns = [tasks.c[name] for name in _STORED]
    return select(*columns).where(tasks.c.campaign_id == bindparam("campaign"), *conditions)


_BY_ID = _tasks_where(_MINE, tasks.c.id == bindparam("task"))
_UNFINISHED = _tasks_where(
    _MINE, tasks.c.state.in_([bindparam("open", "open"), bindparam("expired", "expired")])
).order_by(tasks.c.leased_at)
_OVERDUE = _tasks_where(tasks.c.state == TaskState.OPEN, tasks.c.expires_at <= bindparam("now"))
_INSERT_TASK = insert(tasks)
_UPDATE_TASK = update(tasks).where(tasks.c.id == bindparam("task"))
_INSERT_ANSWER = insert(answers)
_LIVE_ANSWER = select(answers.c.id, answers.c.value).where(
    answers.c.question_id == bindparam("question"),
    answers.c.annotator == bindparam("annotator"),
    answers.c.superseded_at.is_(None),
)
_INSERT_CHARGE = insert(ledger)
_CREDIT = (
    update(annotators)
    .where(
        annotators.c.campaign_id == bindparam("campaign"),
        annotators.c.number == bindparam("annotator"),
    )
    .values(
        n_answers=annotators.c.n_answers + bindparam("count"),
        earned=annotators.c.earned + bindparam("amount"),
    )
)


def find_task(books: Books, annotator: int, task_id: str) -> Task | None:
    return next(iter(_load(books, _BY_ID, annotator=annotator, task=task_id)), None)


def unfinished_tasks(books: Books, annotator: int) -> list[Task]:
    """An annotator's open and renewable tasks, oldest first."""
    return _load(books, _UNFINISHED, annotator=annotator)


def expire_overdue(books: Books) -> None:
    """Whoever touches the campaign next frees what has run out, so no timer is needed."""
    for task in _load(books, _OVERDUE, now=books.now):
        close(books, task, TaskState.EXPIRED)


def lease(books: Books, pick: Pick, question_id: int, annotator: int, member: Member) -> Task:
    task = Task(
        id=secrets.token_hex(16),
        question_id=question_id,
        annotator=annotator,
        state=TaskState.OPEN,
        at_random=bool(pick.at_random),
        price=member.price,
        wage=member.wage,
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


def close(books: Books, task: Task, state: TaskState) -> None:
    """End a task with no answer, which costs nothing."""
    if task.state == TaskState.OPEN:
        _free(books, task, Happening.RELEASED, skipped=state == TaskState.SKIPPED)
    # A task that ran out keeps its clock, so that a late answer's time is measured in full.
    changed_at = books.now if state == TaskState.SKIPPED else task.changed_at
    _set(books, task, state=state, changed_at=changed_at)


def accept(books: Books, task: Task, value: Any) -> None:
    """Store and pay for the answer to an open task."""
    seconds = max(books.now - task.changed_at, 0.0)
    amount = task.price if task.wage is None else min(task.price, wage_for(task.wage, seconds))
    # An import may have answered for this annotator while the task was open.
    replaced = _supersede(books, task) is not None
    common = {
        "campaign_id": books.id,
        "annotator": task.annotator,
        "task_id": task.id,
        "time": books.now,
    }
    books.connection.execute(
        _INSERT_ANSWER,
        {
            **common,
            "question_id": task.question_id,
            "value": value,
            "seconds": seconds,
            "at_random": task.at_random,
        },
    )
    if amount:
        books.connection.execute(_INSERT_CHARGE, {**common, "kind": "answer", "amount": amount})
    _credit(books, task, 0 if replaced else 1, amount)
    _free(books, task, Happening.ANSWERED, value=value)
    # With no price left on it, the task cannot be paid again after an undo.
    _set(books, task, state=TaskState.ANSWERED, changed_at=books.now, price=0)


def retract(books: Books, task: Task) -> None:
    """Supersede a task's answer and open the task again. The pay stands."""
    value = _supersede(books, task)
    _credit(books, task, -1, 0)
    _set_open(books, task, books.now)
    _hold(books, task, Happening.RETRACTED, value=value)


def live_answer(books: Books, task: Task) -> Any:
    """The row of the answer that counts for this task's question and annotator, or None."""
    pair = {"question": task.question_id, "annotator": task.annotator}
    return books.connection.execute(_LIVE_ANSWER, pair).first()


def _supersede(books: Books, task: Task) -> Any:
    answer = live_answer(books, task)
    if answer is None:
        return None
    books.connection.execute(
        update(answers).where(answers.c.id == answer.id).values(superseded_at=books.now)
    )
    return answer.value


def _load(books: Books, statement: Select[Any], **parameters: Any) -> list[Task]:
    rows = books.connection.execute(statement, {"campaign": books.id, **parameters}).all()
    return [
        Task(**row._asdict(), question=load_question(books.connection, row.question_id))
        for row in rows
    ]


def _set(books: Books, task: Task, **columns: Any) -> None:
    books.connection.execute(_UPDATE_TASK, {"task": task.id, **columns})
    vars(task).update(columns)


def _set_open(books: Books, task: Task, changed_at: float) -> None:
    expires_at = books.now + books.settings.task_seconds
    _set(books, task, state=TaskState.OPEN, changed_at=changed_at, expires_at=expires_at)


def _hold(books: Books, task: Task, happening: Happening, **details: Any) -> None:
    books.reserved += task.price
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


def _credit(books: Books, task: Task, count: int, amount: int) -> None:
    books.n_answers += count
    books.spent += amount
    books.connection.execute(
        _CREDIT,
        {"campaign": books.id, "annotator": task.annotator, "count": count, "amount": amount},
    )
