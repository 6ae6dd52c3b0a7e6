"""Prometheus metrics: this process's requests, and the state of the jobs and the campaigns."""

import logging
import os
import secrets
import time
from collections.abc import Iterator
from dataclasses import dataclass
from http import HTTPMethod

from fastapi import FastAPI, Request, Response
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from sqlalchemy import select
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crowdal.campaigns.jobs import QUEUES, due_jobs, served_queues
from crowdal.campaigns.service import Service
from crowdal.errors import AccessError, DatabaseError
from crowdal.money import UNIT
from crowdal.store.tables import campaigns

_BUCKET_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_METHODS = frozenset(HTTPMethod)
# Each is a metric's name, its help, its column, and what the column is divided by.
_CAMPAIGN_GAUGES = (
    ("items", "Items in the pool.", "n_items", 1),
    ("answers", "Answers that count.", "n_answers", 1),
    ("open_tasks", "Tasks that are leased and unanswered.", "n_open", 1),
    ("annotators", "People and machines on the roster.", "n_annotators", 1),
    ("paused", "1 if the operator has paused the campaign.", "paused", 1),
    ("budget", "The budget, in the campaign's unit.", "budget", UNIT),
    ("spent", "Money paid, in the campaign's unit.", "spent", UNIT),
    ("reserved", "Money held for open tasks, in the campaign's unit.", "reserved", UNIT),
)

logger = logging.getLogger(__name__)


def install_metrics(app: FastAPI) -> None:
    """Measure every request, and serve /metrics."""
    disable_created_metrics()  # type: ignore[no-untyped-call]
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    app.add_middleware(_Measured, registry=registry)

    @app.get("/metrics", include_in_schema=False)
    def metrics(request: Request) -> Response:
        stored = _Stored(request.app.state.service, with_campaigns=_shows_token(request))
        body = generate_latest(registry) + generate_latest(stored)
        return Response(body, media_type=CONTENT_TYPE_PLAIN_0_0_4)


class _Measured:
    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._requests = Counter(
            "crowdal_http_requests",
            "Requests that this process has answered.",
            ["method", "route", "status"],
            registry=registry,
        )
        self._seconds = Histogram(
            "crowdal_http_request_duration_seconds",
            "How long this process took over a request.",
            ["route"],
            buckets=_BUCKET_SECONDS,
            registry=registry,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        # What the server replies if the application raises.
        status = 500

        async def noting_send(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        start = time.perf_counter()
        try:
            return await self._app(scope, receive, noting_send)
        finally:
            # Labels come from fixed sets: a path would leak names, and grow without bound.
            route = getattr(scope.get("route"), "path", "other")
            method = scope["method"] if scope["method"] in _METHODS else "other"
            self._seconds.labels(route).observe(time.perf_counter() - start)
            self._requests.labels(method, route, status).inc()


def _shows_token(request: Request) -> bool:
    """A wrong token is refused, so that a scraper does not quietly go without the campaigns."""
    shown = request.headers.get("Authorization")
    if shown is None:
        return False
    scheme, _, given = shown.encode("latin-1").partition(b" ")
    token = os.fsencode(os.environ.get("CROWDAL_METRICS_TOKEN", ""))
    if not token or scheme.lower() != b"bearer" or not secrets.compare_digest(given, token):
        raise AccessError("This is not the server's CROWDAL_METRICS_TOKEN.")
    return True


@dataclass
class _Stored:
    """What the database says, which is the same through every web process."""

    service: Service
    with_campaigns: bool

    def collect(self) -> Iterator[Metric]:
        up = True
        try:
            yield from self._queues()
            if self.with_campaigns:
                yield from self._campaigns()
        except DatabaseError as error:
            logger.error("%s", error)
            up = False
        yield GaugeMetricFamily("crowdal_database_up", "1 if the database answers.", value=up)

    def _queues(self) -> Iterator[Metric]:
        due = [job.queue for job in due_jobs(self.service)]
        served = served_queues(self.service)
        yield _gauge("jobs_due", "Jobs waiting to run.", "queue", {q: due.count(q) for q in QUEUES})
        yield _gauge(
            "queue_served",
            "1 if a worker or a local server has lately served the queue.",
            "queue",
            {queue: queue in served for queue in QUEUES},
        )

    def _campaigns(self) -> Iterator[Metric]:
        with self.service.database.connect() as connection:
            rows = connection.execute(select(campaigns)).mappings().all()
        for name, meaning, column, unit in _CAMPAIGN_GAUGES:
            values = {row["name"]: row[column] / unit for row in rows}
            yield _gauge(f"campaign_{name}", meaning, "campaign", values)


def _gauge(name: str, meaning: str, label: str, values: dict[str, float]) -> Metric:
    family = GaugeMetricFamily(f"crowdal_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
