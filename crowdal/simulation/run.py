"""One run of crowdal's own engine and scheduler, in memory."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.engine.decisions import Arrival, NoTask, Pick
from crowdal.engine.events import Event
from crowdal.engine.policy import Policy
from crowdal.engine.refresh import Engine, Outcome
from crowdal.engine.scheduler import Progress, Scheduler
from crowdal.learning.features import Features
from crowdal.questions.fit import Fit
from crowdal.questions.label_type import LabelType
from crowdal.simulation.books import Books
from crowdal.simulation.loop import Loop
from crowdal.simulation.source import Source

# A plan arrives late, as it does live: by a fixed wait plus a time per item and answer. The
# measured time would make a run depend on the machine.
LAG_SECONDS = 1.0
LAG_SECONDS_PER_ROW = 1.25e-5

# Called with each new fit. Returning True ends the run.
Watch = Callable[[Books, Fit], bool | None]


@dataclass(frozen=True)
class Setup:
    """What the operator knows and chooses. The budget is in millionths."""

    label_type: LabelType
    budget: int
    policy: Policy = field(default_factory=Policy)
    features: Features | None = None
    gold: Mapping[int, Any] = field(default_factory=dict)
    sizes: Floats | None = None
    # When an abandoned task frees its slot and its money.
    task_seconds: float = 600


@dataclass(frozen=True)
class Moment:
    """What a method believed after its first `answers` answers."""

    answers: int
    spent: int
    labels: Ints
    accuracy_now: Floats
    paused: Mapping[int, str] = field(default_factory=dict)
    progress: Progress | None = None

    @classmethod
    def of(cls, fit: Fit, answers: int, spent: int, **scheduling: Any) -> "Moment":
        labels = fit.labels.astype(np.int16)
        return cls(answers, spent, labels, fit.skills.accuracy_now.copy(), **scheduling)


@dataclass(frozen=True)
class Run:
    books: Books
    fit: Fit
    # In order; the last is the final state.
    moments: list[Moment]
    stop_reason: str
    # Requests for a task, and those refused because of a pause or because others do better.
    arrivals: int
    turned_away: int

    @property
    def seconds(self) -> float:
        """Calendar time to the last answer."""
        return self.books.time[-1] if self.books else 0.0


def run(source: Source, setup: Setup, watch: Watch | None = None) -> Run:
    books = Books(source.n_items, source.members, setup.budget, setup.gold)
    method = _Crowdal(setup, books, watch)
    loop = Loop(source, books, method, setup.task_seconds)
    reason = loop.play()
    return Run(
        books, method.finish(loop.now), method.moments, reason, loop.arrivals, loop.turned_away
    )


class _Crowdal:
    """Does for the engine what a server and its refresh process do."""

    def __init__(self, setup: Setup, books: Books, watch: Watch | None) -> None:
        self._setup, self._books, self._watch = setup, books, watch
        self._engine = Engine(setup.label_type, setup.policy)
        self._paused: Mapping[int, str] = {}
        self._watcher_stopped = False
        self._said_done = False
        self.moments: list[Moment] = []
        # The first plan is made when the campaign is created, before anyone comes.
        self._refresh(0.0)
        self._install()

    def pick(self, arrival: Arrival) -> Pick | NoTask:
        if self._watcher_stopped:
            return NoTask("done", "The run was stopped.")
        decision = self._scheduler.pick(arrival)
        self._said_done = isinstance(decision, NoTask) and decision.status == "done"
        return decision

    def apply(self, event: Event) -> None:
        self._scheduler.apply(event)
        self._since_snapshot.append(event)

    def advance(self, now: float) -> bool:
        if self._coming is None:
            if self._is_stale():
                self._refresh(now)
            return False
        if now < self._due:
            return False
        self._install()
        return True

    def is_busy(self) -> bool:
        return self._coming is not None or self._is_stale()

    def stop_reason(self, now: float) -> str | None:
        if self._watcher_stopped:
            return "watch"
        if not self._said_done or self.is_busy():
            return None
        self._said_done = False
        return self._progress(self._scheduler, now).stop_reason

    def finish(self, now: float) -> Fit:
        if self.moments[-1].answers < len(self._books):
            self._refresh(now)
        return self._outcome.fit

    def _is_stale(self) -> bool:
        # With nothing new, another refresh would only make the same plan, for ever.
        return bool(self._since_snapshot) and self._scheduler.staleness >= 1

    def _refresh(self, now: float) -> None:
        setup, books = self._setup, self._books
        snapshot = books.snapshot(now, self._paused, setup.sizes)
        outcome = self._engine.refresh(snapshot, setup.features)
        self._outcome: Outcome = outcome
        self._paused = outcome.paused
        self._since_snapshot: list[Event] = []
        coming = Scheduler(setup.label_type, setup.policy, outcome.plan, books.n_items)
        self._coming: Scheduler | None = coming
        self._due = now + LAG_SECONDS + LAG_SECONDS_PER_ROW * (books.n_items + len(books))
        progress = self._progress(coming, now)
        self.moments.append(
            Moment.of(outcome.fit, len(books), books.spent, paused=self._paused, progress=progress)
        )
        if self._watch and self._watch(books, outcome.fit):
            self._watcher_stopped = True

    def _install(self) -> None:
        assert self._coming is not None
        self._scheduler: Scheduler = self._coming
        self._coming = None
        for event in self._since_snapshot:
            self._scheduler.apply(event)

    def _progress(self, scheduler: Scheduler, now: float) -> Progress:
        return scheduler.progress(self._books.members, self._books.money_left, now)
