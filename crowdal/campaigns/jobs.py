"""Background work as rows: what is due, who runs it, and how a run begins and ends."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, bindparam, delete, insert, or_, select, update

from crowdal.campaigns.books import Books
from crowdal.campaigns.claims import LostClaimError, claim
from crowdal.campaigns.service import Service
from crowdal.store.tables import campaigns, job_files, jobs, runners

# Separate queues, so that a slow annotator, receiver or import never holds up a refresh.
QUEUE_OF = {
    "refresh": "refresh",
    "featurize": "bulk",
    "add-items": "bulk",
    "import": "bulk",
    "export": "bulk",
    "dispatch": "dispatch",
    "watch": "webhooks",
    "webhook": "webhooks",
}
QUEUES = tuple(dict.fromkeys(QUEUE_OF.values()))
HEARTBEAT_SECONDS = 5
# Large values are stored in parts, so that no single row holds up the database.
PART_BYTES = 1 << 20

_NOW = bindparam("now", type_=jobs.c.due_at.type)
_OWED_REFRESHES = select(campaigns.c.id, campaigns.c.plan_revision).where(
    campaigns.c.wanted_revision > campaigns.c.plan_revision, campaigns.c.claimed_until <= _NOW
)
_DUE = (
    select(jobs.c.kind, jobs.c.id, jobs.c.due_at)
    .where(jobs.c.due_at <= _NOW, jobs.c.claimed_until <= _NOW)
    .order_by(jobs.c.due_at)
)
_HOLDER = select(jobs.c.claim_id).where(jobs.c.id == bindparam("job"))


class Job(NamedTuple):
    kind: str
    # Of its row in `jobs`; for a refresh, of its campaign.
    id: int
    # Tells one time that the job falls due from the next.
    round: float = 0

    @property
    def queue(self) -> str:
        return QUEUE_OF[self.kind]


@dataclass(frozen=True)
class Run:
    """A job that this process has claimed."""

    service: Service
    row: Row[Any]

    @contextmanager
    def change(self) -> Iterator[Books]:
        """Lock the job's campaign, provided that the job is still this process's."""
        with self.service.change(self.row.campaign_id) as books:
            if books.connection.scalar(_HOLDER, {"job": self.row.id}) != self.row.claim_id:
                raise LostClaimError
            yield books

    def end(self, books: Books, again_in: float | None = None, **columns: Any) -> None:
        due_at = None if again_in is None else books.now + again_in
        books.connection.execute(
            update(jobs)
            .filter_by(id=self.row.id)
            .values(due_at=due_at, claim_id=None, claimed_until=0.0, starts=0, **columns)
        )
        books.has_jobs |= again_in == 0


def add_job(books: Books, kind: str, key: str, payload: Any, delay: float = 0) -> int:
    row = {"campaign_id": books.id, "kind": kind, "key": key, "payload": payload}
    books.has_jobs = True
    added = insert(jobs).values(**row, created_at=books.now, due_at=books.now + delay)
    job_id: int = books.connection.execute(added.returning(jobs.c.id)).scalar_one()
    return job_id


@contextmanager
def begin(service: Service, job_id: int, *, early: bool = False) -> Iterator[Run | None]:
    """Claim a job; None if it is not due or is being run, as when a message comes twice."""
    due = jobs.c.due_at.is_not(None) if early else jobs.c.due_at <= service.clock()
    with claim(service, jobs, job_id, due, starts=jobs.c.starts + 1) as claim_id:
        row = None
        if claim_id is not None:
            with service.database.connect() as connection:
                mine = select(jobs).filter_by(id=job_id, claim_id=claim_id)
                row = connection.execute(mine).first()
        yield None if row is None else Run(service, row)


def owed_refreshes(service: Service) -> list[int]:
    """The campaigns that want a refresh and are not having one."""
    with service.database.connect() as connection:
        return list(connection.scalars(_OWED_REFRESHES, {"now": service.clock()}))


def due_jobs(service: Service) -> list[Job]:
    now = {"now": service.clock()}
    with service.database.connect() as connection:
        refreshes = [Job("refresh", *row) for row in connection.execute(_OWED_REFRESHES, now)]
        return refreshes + [Job(*row) for row in connection.execute(_DUE, now)]


def parts(data: bytes) -> Iterator[tuple[int, bytes]]:
    return enumerate(data[start : start + PART_BYTES] for start in range(0, len(data), PART_BYTES))


def write_file(books: Books, job_id: int, data: bytes) -> None:
    """Replace a job's file."""
    books.connection.execute(delete(job_files).filter_by(job_id=job_id))
    for part, piece in parts(data):
        row = {"job_id": job_id, "part": part, "campaign_id": books.id, "data": piece}
        books.connection.execute(insert(job_files), row)


def read_file(connection: Connection, job_id: int) -> bytes:
    stored = select(job_files.c.data).filter_by(job_id=job_id).order_by(job_files.c.part)
    return b"".join(connection.scalars(stored))


def show_life(service: Service, runner_id: str, queues: Iterable[str]) -> None:
    now = service.clock()
    outdated = or_(runners.c.id == runner_id, runners.c.seen_at < now - 3600)
    with service.database.write() as connection:
        connection.execute(delete(runners).where(outdated))
        connection.execute(insert(runners).values(id=runner_id, queues=list(queues), seen_at=now))


def served_queues(service: Service) -> set[str]:
    """The queues for which some worker or local server has lately shown life."""
    lately = runners.c.seen_at > service.clock() - 3 * HEARTBEAT_SECONDS
    with service.database.connect() as connection:
        return set().union(*connection.scalars(select(runners.c.queues).where(lately)))


def is_neglected(service: Service, campaign_id: int) -> bool:
    """Whether a campaign has a job due that nobody is there to run.

    A refresh and its features do not count: whoever needs them can make them on the spot.
    """
    due = (
        select(jobs.c.kind)
        .distinct()
        .where(
            jobs.c.campaign_id == campaign_id,
            jobs.c.due_at <= service.clock(),
            jobs.c.kind != "featurize",
        )
    )
    with service.database.connect() as connection:
        waiting = {QUEUE_OF[kind] for kind in connection.scalars(due)}
    return bool(waiting and waiting - served_queues(service))
