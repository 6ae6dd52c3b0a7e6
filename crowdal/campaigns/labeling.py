"""The fast path: what an annotator can do, each in one short transaction."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, delete, insert

from crowdal.campaigns import leases
from crowdal.campaigns.assignment import barred, is_overdue, keep_plan_fresh, new_task, renew
from crowdal.campaigns.books import Books
from crowdal.campaigns.leases import Task
from crowdal.campaigns.members import Caller, caller_row
from crowdal.campaigns.service import Service
from crowdal.campaigns.settings import checked_text
from crowdal.campaigns.views import progress_view, task_view
from crowdal.engine.decisions import NoTask
from crowdal.errors import AccessError, ConflictError, ExpiredError, InputError, NotFoundError
from crowdal.store.tables import TaskState, flags

LONGEST_COMMENT = 2_000
# Undoing opens tasks beside the one in hand, and each holds a slot and money.
MOST_OPEN = 5
# An undone answer stays paid, so only so many may be left without a new one: a few, and a share.
WITHDRAWALS, WITHDRAWN_SHARE = 3, 0.05


@dataclass(frozen=True)
class Reply:
    # As the HTTP API sends it.
    body: dict[str, Any]
    refresh_owed: bool
    # Whether the plan is so far past its life that fast annotators should let the refresh catch up.
    plan_overdue: bool


# What to do with one of the annotator's tasks. If it returns the task, that is shown next.
Step = Callable[[Books, Task, Row[Any]], Task | None]


class Labeling:
    """One annotator's side of a campaign. Media links start with `base_url`."""

    def __init__(self, service: Service, caller: Caller, base_url: str) -> None:
        self._service = service
        self._caller = caller
        self._base_url = base_url

    def next_task(self) -> Reply:
        return self._run(None)

    def answer(self, task_id: str, label: object, *, lease_next: bool = True) -> Reply:
        def step(books: Books, task: Task, annotator: Row[Any]) -> None:
            value = books.settings.label_type.parse(label)
            if task.state == TaskState.SKIPPED:
                raise ConflictError("This task was skipped; undo that before answering it.")
            if task.state == TaskState.ANSWERED:
                if task.value != value:
                    raise ConflictError("This task has a different answer; undo that first.")
                return
            if task.state != TaskState.OPEN and not leases.reopen(books, task, restart_clock=False):
                raise ExpiredError(
                    "This task ran out of time and its place has been taken, "
                    "so the answer was not saved."
                )
            leases.accept(books, task, value, leases.charge_for(books, task, annotator.paid_until))

        return self._run((task_id, step), lease_next)

    def skip(self, task_id: str, *, lease_next: bool = True) -> Reply:
        def step(books: Books, task: Task, annotator: Row[Any]) -> None:
            if task.state == TaskState.ANSWERED:
                raise ConflictError("This task has an answer; undo that before skipping it.")
            if task.state != TaskState.SKIPPED:
                leases.close(books, task, TaskState.SKIPPED)

        return self._run((task_id, step), lease_next)

    def undo(self, task_id: str) -> Reply:
        def step(books: Books, task: Task, annotator: Row[Any]) -> Task:
            if task.state != TaskState.OPEN:
                _check_undo(books, task, annotator)
            if task.state == TaskState.ANSWERED:
                leases.retract(books, task)
            elif task.state != TaskState.OPEN and not leases.reopen(books, task):
                raise ExpiredError("This task's place has been taken, so it cannot be reopened.")
            return task

        return self._run((task_id, step))

    def flag(self, task_id: str, comment: str) -> Reply:
        def step(books: Books, task: Task, annotator: Row[Any]) -> None:
            row = {"comment": checked_text(comment, "comment", LONGEST_COMMENT), "time": books.now}
            books.connection.execute(delete(flags).where(flags.c.task_id == task.id))
            books.connection.execute(
                insert(flags).values(task_id=task.id, campaign_id=books.id, **row)
            )

        return self._run((task_id, step), lease_next=False)

    def _run(self, action: tuple[str, Step] | None, lease_next: bool = True) -> Reply:
        with self._service.change(self._caller.campaign_id) as books:
            annotator = caller_row(books.connection, self._caller)
            leases.expire_overdue(books)
            unfinished = leases.unfinished_tasks(books, annotator.number)
            answers, spent, reopened = books.n_answers, books.spent, None
            if action is not None:
                task_id, step = action
                reopened = step(books, self._own_task(books, task_id, unfinished), annotator)
            body: dict[str, Any] = {"status": "saved"}
            if lease_next:
                progress = progress_view(
                    annotator.n_answers + books.n_answers - answers,
                    annotator.earned + books.spent - spent,
                )
                work = reopened or self._find_work(books, annotator, unfinished)
                body = {**self._describe(books, work), "progress": progress}
            staleness = keep_plan_fresh(self._service, books, annotator)
            return Reply(body, books.refresh_owed, is_overdue(books, staleness))

    def _own_task(self, books: Books, task_id: str, unfinished: list[Task]) -> Task:
        task = next((task for task in unfinished if task.id == task_id), None)
        if task is None and re.fullmatch("[0-9a-f]{32}", task_id):
            task = leases.find_task(books, self._caller.number, task_id)
        if task is None:
            raise NotFoundError("You have no task with this id.")
        return task

    def _find_work(
        self, books: Books, annotator: Row[Any], unfinished: list[Task]
    ) -> Task | NoTask:
        if refusal := barred(books, annotator):
            return refusal
        for task in unfinished:
            if task.state == TaskState.OPEN:
                return task
        return renew(books, annotator, unfinished) or new_task(self._service, books, annotator)

    def _describe(self, books: Books, work: Task | NoTask) -> dict[str, Any]:
        if isinstance(work, Task):
            return {"status": "task", "task": task_view(books, work, self._base_url)}
        body: dict[str, Any] = {"status": work.status, "reason": work.reason}
        if work.retry_after is not None:
            body["retry_after"] = work.retry_after
        return body


def together(
    service: Service, campaign_id: int, actions: Sequence[Callable[[], Reply]]
) -> list[Reply | Exception]:
    """Run several annotators' actions in one transaction.

    An action is refused before it changes anything, so a refusal need not undo the others.
    """
    results: list[Reply | Exception] = []
    with service.change(campaign_id):
        for action in actions:
            try:
                results.append(action())
            except (AccessError, ConflictError, ExpiredError, InputError, NotFoundError) as refusal:
                results.append(refusal)
    return results


def _check_undo(books: Books, task: Task, annotator: Row[Any]) -> None:
    unfinished = leases.unfinished_tasks(books, annotator.number)
    if sum(held.state == TaskState.OPEN for held in unfinished) >= MOST_OPEN:
        raise ConflictError("Finish the tasks that you have open before undoing another.")
    if task.state != TaskState.ANSWERED:
        # Reopening this would be new paid work.
        if refusal := barred(books, annotator):
            raise ConflictError(refusal.reason)
        if annotator.pause_reason:
            raise ConflictError(annotator.pause_reason)
    elif leases.count_withdrawn(books, annotator.number) >= (
        WITHDRAWALS + WITHDRAWN_SHARE * annotator.n_answers
    ):
        raise ConflictError("Too many of your undone answers are still without a new one.")
