"""What one process holds in order to work on campaigns."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

from sqlalchemy import select

from crowdal.campaigns.books import Books, campaign_row
from crowdal.campaigns.follower import Follower
from crowdal.campaigns.settings import Settings, checked_name, settings_from_json
from crowdal.engine.scheduler import Scheduler
from crowdal.errors import NotFoundError
from crowdal.store.database import Database
from crowdal.store.tables import campaigns

DEFAULT_ADDRESS = "http://127.0.0.1:8000"
# A scheduler that nobody has used for this long gives its memory back.
IDLE_SECONDS = 900
# The plan of a pool this large is loaded beside the requests, which go on with the old one.
SLOW_TO_LOAD_ITEMS = 100_000


def public_url(fallback: str = DEFAULT_ADDRESS) -> str:
    return (os.environ.get("CROWDAL_PUBLIC_URL") or fallback).rstrip("/")


@dataclass
class _Seat:
    lock: "threading.RLock" = field(default_factory=threading.RLock)
    # The transaction of the thread that holds the lock.
    books: Books | None = None
    follower: Follower | None = None
    # The follower of a newer plan, while it is being loaded.
    successor: Future[Follower] | None = None
    used_at: float = 0.0


class Service:
    """A database, a notifier to call when a job falls due, and a scheduler per campaign."""

    def __init__(
        self,
        database: Database,
        notify: Callable[[], None] = lambda: None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.database = database
        self.notify = notify
        self.clock = clock
        self._seats: dict[int, _Seat] = {}
        self._loader = ThreadPoolExecutor(1)

    def find(self, name: str) -> int:
        name = checked_name(name, "campaign's name")
        with self.database.connect() as connection:
            found = connection.scalar(select(campaigns.c.id).where(campaigns.c.name == name))
        if found is None:
            raise NotFoundError(
                f"There is no campaign {name!r} in {self.database}; see `crowdal campaign list`."
            )
        return int(found)

    def settings(self, campaign_id: int) -> Settings:
        with self.database.connect() as connection:
            return settings_from_json(campaign_row(connection, campaign_id).settings)

    @contextmanager
    def change(self, campaign_id: int, *, bulk: bool = False) -> Iterator[Books]:
        """Lock a campaign for one transaction, or join the one that this thread is in."""
        seat = self._seats.setdefault(campaign_id, _Seat())
        with seat.lock:
            if seat.books is not None:
                yield seat.books
                return
            books = None
            try:
                with self.database.write(bulk=bulk) as connection:
                    row = campaign_row(connection, campaign_id, lock=True)
                    books = seat.books = Books.open(connection, row, self.clock())
                    yield books
                    books.close()
            except BaseException:
                # The scheduler may have taken in events that were rolled back.
                if books and books.revision != books.row.revision:
                    seat.follower = None
                raise
            finally:
                seat.books = None
        if books.has_jobs:
            self.notify()

    def scheduler(self, books: Books) -> Scheduler:
        """The campaign's scheduler, up to date with this transaction."""
        seat = self._seats[books.id]
        seat.used_at = books.now
        follower, seat.follower = seat.follower, None
        if seat.successor and seat.successor.done():
            loaded, seat.successor = seat.successor, None
            if not loaded.exception() and loaded.result().follows(books.row):
                follower = loaded.result()
        if follower is None or not follower.follows(books.row):
            self._forget_idle(books.now)
            if follower and books.n_items >= SLOW_TO_LOAD_ITEMS and follower.can_go_on(books.row):
                seat.successor = seat.successor or self._loader.submit(self.follow, books.id)
            else:
                follower = Follower(books.connection, books.row)
        follower.take_in(books)
        seat.follower = follower
        return follower.scheduler

    def is_changing_plans(self, books: Books) -> bool:
        """Whether the scheduler in use is on a plan that has already been replaced."""
        follower = self._seats[books.id].follower
        return follower is not None and not follower.follows(books.row)

    def follow(self, campaign_id: int) -> Follower:
        """A new follower, built with no lock held."""
        with self.database.read() as connection:
            return Follower(connection, campaign_row(connection, campaign_id))

    def _forget_idle(self, now: float) -> None:
        for seat in list(self._seats.values()):
            if now - seat.used_at > IDLE_SECONDS:
                seat.follower = None
