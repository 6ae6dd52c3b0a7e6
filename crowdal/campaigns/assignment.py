"""Finding a new task for an annotator, person or machine."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import Row

from crowdal.campaigns.books import Books
from crowdal.campaigns.leases import Task, close, lease, reopen
from crowdal.campaigns.members import to_member, update_annotator
from crowdal.campaigns.question_rows import admit
from crowdal.campaigns.service import Service
from crowdal.engine.decisions import RETRY_SECONDS, Arrival, NoTask
from crowdal.engine.events import Event, Happening
from crowdal.questions.question import Question
from crowdal.store.tables import TaskState

# How many of the scheduler's picks the store may refuse before the annotator is told to wait.
MOST_REFUSALS = 50
# Answers since the plan, over the number that it was meant to last.
OVERDUE = 1.5

_CAMPAIGN_PAUSED = NoTask("paused", "The operator has paused this campaign.")
_ANNOTATOR_PAUSED = NoTask("paused", "The operator has paused your work on this campaign.")
_BUDGET_SPENT = NoTask("done", "The campaign's budget is spent.")
_BUDGET_HELD = NoTask(
    "wait", "The rest of the budget is held for tasks that others have open.", RETRY_SECONDS
)
_PLAN_OUTDATED = NoTask("wait", "The campaign has just changed; more work may follow.", 1)


def barred(books: Books, annotator: Row[Any]) -> NoTask | None:
    if books.row.paused:
        return _CAMPAIGN_PAUSED
    return _ANNOTATOR_PAUSED if annotator.suspended else None


def renew(books: Books, annotator: Row[Any], tasks: list[Task]) -> Task | None:
    """Reopen the first of the annotator's expired tasks that still fits, giving up on earlier ones.

    Nobody gets a question twice, so without this a lone annotator's break would leave an item
    unanswered for good.
    """
    for task in tasks:
        if task.state == TaskState.EXPIRED:
            if annotator.pause_reason is None and reopen(books, task):
                return task
            close(books, task, TaskState.LAPSED)
    return None


def new_task(
    service: Service,
    books: Books,
    annotator: Row[Any],
    quote: Callable[[Question], int] | None = None,
) -> Task | NoTask:
    """`quote` gives the most that a question can cost, where that depends on the question."""
    member = to_member(annotator, books.settings)
    if member.price > books.money_left:
        return _short_of(books, member.price)
    scheduler = service.scheduler(books)
    arrival = Arrival(annotator.number, member, books.now, books.money_left)
    for _ in range(MOST_REFUSALS):
        pick = scheduler.pick(arrival)
        if isinstance(pick, NoTask):
            unsure = books.plan_outdated or service.is_changing_plans(books)
            return _PLAN_OUTDATED if pick.status == "done" and unsure else pick
        price = quote(pick.question) if quote else member.price
        if price > books.money_left:
            update_annotator(books, annotator.number, needs=price)
            return _short_of(books, price)
        question_id = admit(books, pick.question, annotator.number)
        if question_id is not None:
            return lease(books, pick, question_id, annotator.number, price, member.wage)
        # The plan predates an import or a reinstatement. Until the next one, this process's
        # scheduler treats the question as passed over by this annotator.
        for happening in (Happening.LEASED, Happening.RELEASED):
            scheduler.apply(Event(happening, pick.question, annotator.number, books.now))
    return _PLAN_OUTDATED


def keep_plan_fresh(service: Service, books: Books, annotator: Row[Any]) -> float:
    """Ask for a refresh if one is due after this annotator's turn; return the plan's staleness."""
    scheduler = service.scheduler(books)
    staleness = 0.0 if service.is_changing_plans(books) else scheduler.staleness
    price = max(to_member(annotator, books.settings).price, annotator.needs)
    # The last answers that the budget buys would otherwise never reach the estimates.
    last_paid = books.spent > books.row.spent and price > books.budget - books.spent
    if last_paid or (staleness >= 1 and not books.refresh_owed):
        books.want_refresh()
    return staleness


def is_overdue(books: Books, staleness: float) -> bool:
    """Whether choices are being made on a plan that is well past its life."""
    return staleness >= OVERDUE and books.refresh_owed and books.settings.policy.overlap is None


def _short_of(books: Books, price: int) -> NoTask:
    return _BUDGET_SPENT if price > books.budget - books.spent else _BUDGET_HELD
