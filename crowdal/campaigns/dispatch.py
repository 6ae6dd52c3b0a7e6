"""The job that leases tasks for one machine, calls it, and stores what comes back.

One process at a time runs a machine's job, so its concurrency and rate limit hold across workers.
"""

import logging
import threading
import time
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Row

from crowdal.campaigns import leases
from crowdal.campaigns.assignment import barred, is_overdue, keep_plan_fresh, new_task, renew
from crowdal.campaigns.books import Books
from crowdal.campaigns.jobs import Run
from crowdal.campaigns.leases import Task
from crowdal.campaigns.machine_health import Health
from crowdal.campaigns.machine_roster import build_request
from crowdal.campaigns.members import annotator_row, update_annotator
from crowdal.engine.decisions import NoTask
from crowdal.errors import DatabaseError
from crowdal.machines.calls import Calls
from crowdal.machines.machine import Attempt, Fault, Request
from crowdal.machines.spec import spec_from_json
from crowdal.questions.question import Question
from crowdal.store.tables import TaskState

# An item that a machine fails on this often is left to others.
MOST_FAULTS = 3
# A run ends after this long, so that machines take turns where threads are short.
RUN_SECONDS = 120
# With nothing in flight, a wait longer than this is spent in the queue, not on a thread.
LONGEST_IDLE = 1.0
REFRESH_POLL_SECONDS = 0.05
GATHER_SECONDS = 0.02
# How long replies are kept in hand while the database is away.
OUTAGE_SECONDS = 300
# Beyond a call's timeout, before anyone else may take its task for lost.
GRACE_SECONDS = OUTAGE_SECONDS
# The weight of the latest call in the price by which the scheduler ranks a token-priced machine.
PRICE_SMOOTHING = 0.1

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Call:
    task_id: str
    attempt: int
    started_at: float


def dispatch(run: Run, stopping: threading.Event) -> None:
    number = int(run.row.key)
    with run.change() as books:
        annotator = annotator_row(books.connection, books.id, number)
        # These were being called when the last run died. They are charged, and tried again.
        for task in leases.unfinished_tasks(books, number):
            if task.in_flight:
                task.faults += 1
                _give_back(books, task)
    with Calls[_Call](spec_from_json(annotator.machine), books.settings.label_type) as calls:
        _Dispatcher(run, annotator, calls, stopping).work()


class _Dispatcher:
    def __init__(
        self,
        run: Run,
        annotator: Row[Any],
        calls: Calls[_Call],
        stopping: threading.Event,
    ) -> None:
        self._run, self._calls, self._spec = run, calls, spec_from_json(annotator.machine)
        self._number, self._name = annotator.number, annotator.name
        self._stopping = stopping
        self._until = time.monotonic() + RUN_SECONDS
        self._failed_at = 0.0
        self._has_answered = annotator.n_answers > 0

    def work(self) -> None:
        ended: dict[_Call, Attempt] = {}
        while (turn := self._persist(ended)) is not None:
            requests, wait = turn
            for call, request in requests.items():
                self._calls.start(call, request)
            ended = self._calls.collect(wait)
            if ended and len(self._calls):
                # A transaction costs as much as an answer, so let a few more replies share it.
                time.sleep(GATHER_SECONDS)
                ended |= self._calls.collect(0)

    def _persist(self, ended: dict[_Call, Attempt]) -> tuple[dict[_Call, Request], float] | None:
        """Replies are paid for, so they are worth holding through a restart of the database."""
        deadline, failed = time.monotonic() + OUTAGE_SECONDS, False
        while True:
            try:
                if failed:
                    self._release_uncalled(ended)
                return self._turn(ended)
            except DatabaseError:
                if time.monotonic() > deadline:
                    raise
                failed = True
                time.sleep(0.5)

    def _release_uncalled(self, ended: dict[_Call, Attempt]) -> None:
        """A turn may have committed just as the connection broke, with its calls never made."""
        called = {call.task_id for call in (*self._calls, *ended)}
        with self._run.change() as books:
            for task in leases.unfinished_tasks(books, self._number):
                if task.in_flight and task.id not in called:
                    _give_back(books, task, cost=0)

    def _turn(self, ended: dict[_Call, Attempt]) -> tuple[dict[_Call, Request], float] | None:
        """Store what has ended and lease what fits; return it with a wait, or None to end."""
        requests: dict[_Call, Request] = {}
        with self._run.change() as books:
            leases.expire_overdue(books)
            annotator = annotator_row(books.connection, books.id, self._number)
            health = Health(annotator.failures, annotator.failure, annotator.next_call_at)
            costs = [self._settle(books, *result, health) for result in ended.items()]
            staleness = keep_plan_fresh(self._run.service, books, annotator)
            wait = self._fill(books, annotator, health, staleness, requests)
            # Being told to wait can itself be a call for a refresh.
            keep_plan_fresh(self._run.service, books, annotator)
            self._save(books, annotator, health, [cost for cost in costs if cost])
            idle = not requests and not len(self._calls)
            if idle and (wait is None or wait > LONGEST_IDLE or self._is_over()):
                self._run.end(books, wait)
                return None
        return requests, LONGEST_IDLE if wait is None or self._is_over() else wait

    def _is_over(self) -> bool:
        return self._stopping.is_set() or time.monotonic() > self._until

    def _settle(self, books: Books, call: _Call, attempt: Attempt, health: Health) -> int:
        """Store and charge one call; return the cost of a usable answer."""
        task = leases.find_task(books, self._number, call.task_id)
        if task is None or not task.in_flight or task.attempts != call.attempt:
            # It was closed meanwhile, and charged then.
            return 0
        billed = task.price if attempt.cost is None else attempt.cost
        cost = min(billed, task.price + books.money_left)
        if billed > task.price:
            health.stop("A call used more tokens than were reserved; raise --file-tokens.")
        if attempt.fault is None:
            leases.accept(books, task, attempt.label, cost)
            health.note_success()
            self._has_answered = True
            return cost
        task.faults += attempt.fault is Fault.REPLY
        _give_back(books, task, cost)
        counts = call.started_at >= self._failed_at
        health.note_failure(attempt, cost, books.now, counts=counts)
        if counts:
            self._failed_at = books.now
            logger.warning("%s in %s: %s", self._name, books.row.name, attempt.cause)
        return 0

    def _fill(
        self,
        books: Books,
        annotator: Row[Any],
        health: Health,
        staleness: float,
        requests: dict[_Call, Request],
    ) -> float | None:
        """Lease into `requests`; return how long to wait for more, or None until woken."""
        if annotator.token_hash is None or health.stopped or barred(books, annotator):
            return None
        if self._is_over():
            return 0
        if is_overdue(books, staleness):
            return REFRESH_POLL_SECONDS
        # Until a call has worked, more of them would only multiply the cost of failing.
        proven = self._has_answered and not health.failures
        room = (self._spec.concurrency if proven else 1) - len(self._calls)
        retries = leases.renewable_tasks(books, self._number) if room > 0 else []
        for _ in range(room):
            if health.next_call_at > books.now:
                return health.next_call_at - books.now
            work = self._next_task(books, annotator, retries, failing=health.failures > 0)
            if isinstance(work, NoTask):
                # Only a change or a refresh, which both wake the job, can give a finished one more.
                return None if work.status == "done" else work.retry_after or 30
            leases.begin_attempt(books, work, self._spec.timeout + GRACE_SECONDS)
            request = build_request(books, self._spec, self._calls.machine, work.question, work)
            requests[_Call(work.id, work.attempts, books.now)] = request
            if self._spec.per_minute:
                health.next_call_at = books.now + 60 / self._spec.per_minute
        return LONGEST_IDLE

    def _next_task(
        self, books: Books, annotator: Row[Any], retries: list[Task], *, failing: bool
    ) -> Task | NoTask:
        def quote(question: Question) -> int:
            machine = self._calls.machine
            return machine.worst_case(build_request(books, self._spec, machine, question)) or 0

        # While it is failing, new items go first: retries would use up their chances in an outage.
        if not failing and (task := renew(books, annotator, retries)):
            return task
        work = new_task(
            self._run.service, books, annotator, quote if self._spec.token_prices else None
        )
        return work if isinstance(work, Task) else renew(books, annotator, retries) or work

    def _save(self, books: Books, annotator: Row[Any], health: Health, costs: list[int]) -> None:
        columns = asdict(health)
        if self._spec.token_prices:
            price = annotator.price
            for cost in costs:
                price += PRICE_SMOOTHING * (cost - price)
            columns["price"] = round(price)
        if any(annotator._mapping[name] != value for name, value in columns.items()):
            update_annotator(books, self._number, **columns)
        if (health.failure is None) != (annotator.failure is None):
            books.outdate_plan()


def _give_back(books: Books, task: Task, cost: int | None = None) -> None:
    state = TaskState.EXPIRED if task.faults < MOST_FAULTS else TaskState.LAPSED
    leases.close(books, task, state, cost)
