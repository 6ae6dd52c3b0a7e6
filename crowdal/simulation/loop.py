"""The clock of a run: annotators arrive, a method decides, and the books record it."""

import heapq
from typing import Protocol

from crowdal.engine.decisions import Arrival, NoTask, Pick
from crowdal.engine.events import Event
from crowdal.simulation.books import Books
from crowdal.simulation.source import HOUR, Reply, Source

# A run has stalled when nobody gets a task for this long, and for this many refusals: either
# alone could be the lull of a very fast or a very slow crowd.
STALL_SECONDS = HOUR
STALL_REFUSALS = 2000


class Method(Protocol):
    """A way of spending a budget. It is given the books and never the source."""

    def pick(self, arrival: Arrival) -> Pick | NoTask: ...

    def apply(self, event: Event) -> None: ...

    def advance(self, now: float) -> bool:
        """Do the background work that is due. True if "done" may no longer hold for someone."""

    def is_busy(self) -> bool:
        """Whether background work that is under way or due may yet open items."""

    def stop_reason(self, now: float) -> str | None: ...


class Loop:
    def __init__(self, source: Source, books: Books, method: Method, task_seconds: float) -> None:
        self._source, self._books, self._method = source, books, method
        self._task_seconds = task_seconds
        self._closing: list[tuple[float, int, Reply | None]] = []
        # Annotators who might still take a task, and those of them last told "done" or "paused".
        self._present = {a for a in range(len(source.members)) if self._can_return(a)}
        self._done: set[int] = set()
        self._paused: set[int] = set()
        self._last_task = 0.0
        self._refusals = 0
        self.now = 0.0
        self.arrivals = 0
        self.turned_away = 0

    def play(self) -> str:
        """Run to the end, and say why it ended."""
        arrivals = self._source.arrivals()
        reason = None
        while reason is None:
            self.now, annotator = next(arrivals)
            reopened = self._close_tasks()
            if self._method.advance(self.now) or reopened:
                self._done.clear()
                self._paused.clear()
            if self._is_free(annotator):
                self._serve(annotator)
            if not self._closing:
                reason = self._ending()
        return reason

    def _close_tasks(self) -> bool:
        """Close the tasks that are due. True if one ran out, which frees its slot."""
        ran_out = False
        while self._closing and self._closing[0][0] <= self.now:
            time, annotator, reply = heapq.heappop(self._closing)
            self._method.apply(self._books.close(annotator, reply, time))
            ran_out |= reply is None
        return ran_out

    def _can_return(self, annotator: int) -> bool:
        books = self._books
        affordable = books.members[annotator].price <= books.budget - books.spent
        return affordable and not self._source.has_left(annotator, books.answered[annotator])

    def _is_free(self, annotator: int) -> bool:
        if annotator in self._books.open or annotator in self._done:
            return False
        if not self._can_return(annotator):
            self._present.discard(annotator)
            self._paused.discard(annotator)
            return False
        return self._books.members[annotator].price <= self._books.money_left

    def _serve(self, annotator: int) -> None:
        books, source, now = self._books, self._source, self.now
        decision = self._method.pick(
            Arrival(
                annotator,
                books.members[annotator],
                now,
                books.money_left,
                source.answerable(annotator),
            )
        )
        self.arrivals += 1
        self._paused.discard(annotator)
        if isinstance(decision, NoTask):
            self._refuse(annotator, decision)
            return
        self._last_task, self._refusals = now, 0
        self._method.apply(books.lease(annotator, decision, now))
        reply = source.reply(annotator, decision.question.items[0], books.answered[annotator], now)
        delay = self._task_seconds if reply is None else reply.delay
        heapq.heappush(self._closing, (now + delay, annotator, reply))

    def _refuse(self, annotator: int, refusal: NoTask) -> None:
        self._refusals += 1
        self.turned_away += refusal.turned_away or refusal.status == "paused"
        if refusal.status == "done":
            self._done.add(annotator)
        elif refusal.status == "paused":
            self._paused.add(annotator)

    def _ending(self) -> str | None:
        if reason := self._method.stop_reason(self.now):
            return reason
        idle = len(self._done) + len(self._paused) == len(self._present)
        if (idle and not self._method.is_busy()) or not self._anyone_affordable():
            return self._why_nobody_works()
        if self._refusals >= STALL_REFUSALS and self.now - self._last_task >= STALL_SECONDS:
            return "stalled"
        return None

    def _anyone_affordable(self) -> bool:
        books = self._books
        return any(books.members[a].price <= books.money_left for a in self._present)

    def _why_nobody_works(self) -> str:
        books = self._books
        priced_out = any(member.price > books.money_left for member in books.members)
        return "budget" if priced_out else "crowd-exhausted"
