"""The fast path: what an annotator can do, each in one short transaction."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, delete, insert

from crowdal.campaigns import leases
from crowdal.campaigns.assignment import barred, is_overdue, keep_plan_fresh, new_task
from crowdal.campaigns.books import Books
from crowdal.campaigns.leases import Task
from crowdal.campaigns.members import Caller, caller_row
from crowdal.campaigns.service import Service
from crowdal.campaigns.settings import checked_text
from crowdal.campaigns.views import progress_view, task_view
from crowdal.engine.decisions import NoTask
from crowdal.errors import ConflictError, ExpiredError, NotFoundError
from crowdal.store.tables import TaskState, flags

LONGEST_COMMENT = 2_000


@dataclass(frozen=True)
class Reply:
    # As the HTTP API sends it.
    body: dict[str, Any]
    refresh_owed: bool
    # Whether the plan is so far past its life that fast annotators should let the refresh catch up.
    plan_overdue: bool


Step = Callable[[Books], Task | None]


class Labeling:
    """One annotator's side of a campaign. Media links start with `base_url`."""

    def __init__(self, service: Service, caller: Caller, base_url: str) -> None:
        self._service = service
        self._caller = caller
        self._base_url = base_url

    def next_task(self) -> Reply:
        return self._run(lambda books: None)

    def answer(self, task_id: str, label: object, *, lease_next: bool = True) -> Reply:
        def step(books: Books) -> None:
            task = self._own_task(books, task_id)
            value = books.settings.label_type.parse(label)
            if task.state == TaskState.SKIPPED:
                raise ConflictError("This task was skipped; undo that before answering it.")
            if task.state == TaskState.ANSWERED:
                if leases.live_answer(books, task).value != value:
                    raise ConflictError("This task has a different answer; undo that first.")
                return
            if task.state != TaskState.OPEN and not leases.reopen(books, task, restart_clock=False):
                raise ExpiredError(
                    "This task ran out of time and its place has been taken, "
                    "so the answer was not saved."
                )
            leases.accept(books, task, value)

        return self._run(step, lease_next)

    def skip(self, task_id: str, *, lease_next: bool = True) -> Reply:
        def step(books: Books) -> None:
            task = self._own_task(books, task_id)
            if task.state == TaskState.ANSWERED:
                raise ConflictError("This task has an answer; undo that before skipping it.")
            if task.state != TaskState.SKIPPED:
                leases.close(books, task, TaskState.SKIPPED)

        return self._run(step, lease_next)

    def undo(self, task_id: str) -> Reply:
        def step(books: Books) -> Task:
            task = self._own_task(books, task_id)
            if task.state == TaskState.ANSWERED:
                leases.retract(books, task)
            elif task.state != TaskState.OPEN and not leases.reopen(books, task):
                raise ExpiredError("This task's place has been taken, so it cannot be reopened.")
            return task

        return self._run(step)

    def flag(self, task_id: str, comment: str) -> Reply:
        def step(books: Books) -> None:
            task = self._own_task(books, task_id)
            row = {"comment": checked_text(comment, "comment", LONGEST_COMMENT), "time": books.now}
            books.connection.execute(delete(flags).where(flags.c.task_id == task.id))
            books.connection.execute(
                insert(flags).values(task_id=task.id, campaign_id=books.id, **row)
            )

        return self._run(step, lease_next=False)

    def _run(self, step: Step, lease_next: bool = True) -> Reply:
        with self._service.change(self._caller.campaign_id) as books:
            leases.expire_overdue(books)
            reopened = step(books)
            # Read after the step, for the new totals; a revoked token rolls the step back.
            annotator = caller_row(books.connection, self._caller)
            body: dict[str, Any] = {"status": "saved"}
            if lease_next:
                body = self._describe(books, reopened or self._find_work(books, annotator))
                body["progress"] = progress_view(annotator)
            staleness = keep_plan_fresh(self._service, books, annotator)
            return Reply(body, books.refresh_owed, is_overdue(books, staleness))

    def _own_task(self, books: Books, task_id: str) -> Task:
        well_formed = re.fullmatch("[0-9a-f]{32}", task_id)
        task = leases.find_task(books, self._caller.number, task_id) if well_formed else None
        if task is None:
            raise NotFoundError("You have no task with this id.")
        return task

    def _find_work(self, books: Books, annotator: Row[Any]) -> Task | NoTask:
        return (
            barred(books, annotator)
            or self._held_task(books, annotator)
            or new_task(self._service, books, annotator)
        )

    def _held_task(self, books: Books, annotator: Row[Any]) -> Task | None:
        unfinished = leases.unfinished_tasks(books, annotator.number)
        for task in unfinished:
            if task.state == TaskState.OPEN:
                return task
        # Nobody gets a question twice, so without renewal a lone annotator's break would leave
        # an item unanswered for good.
        for task in unfinished:
            if annotator.pause_reason is None and leases.reopen(books, task):
                return task
            leases.close(books, task, TaskState.LAPSED)
        return None

    def _describe(self, books: Books, work: Task | NoTask) -> dict[str, Any]:
        if isinstance(work, Task):
            return {"status": "task", "task": task_view(books, work, self._base_url)}
        body: dict[str, Any] = {"status": work.status, "reason": work.reason}
        if work.retry_after is not None:
            body["retry_after"] = work.retry_after
        return body
