"""Webhooks: who wants which events, and the job that notices them."""

import base64
import secrets
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import delete, func, insert, select

from crowdal.campaigns.books import Books
from crowdal.campaigns.jobs import Run, add_job
from crowdal.campaigns.leases import expire_overdue
from crowdal.campaigns.service import Service
from crowdal.campaigns.status import describe
from crowdal.campaigns.views import iso_time
from crowdal.errors import ConflictError, InputError, NotFoundError
from crowdal.machines.choices import checked_url
from crowdal.store.tables import jobs, webhooks

EVENTS = ("work.waiting", "annotator.paused", "budget.low", "campaign.done")
SECRET_PREFIX = "whsec_"
# The share of the budget that is left when it counts as low.
LOW_BUDGET = 0.1
WATCH_SECONDS = 2

_SENT_WITH_EVERY_EVENT = ("state", "stop_reason", "items", "answers", "spent", "budget", "currency")


def add_webhook(service: Service, campaign_id: int, url: str, events: Sequence[str] = ()) -> str:
    """Return the secret with which its messages will be signed."""
    if unknown := [event for event in events if event not in EVENTS]:
        raise InputError(f"There is no event {unknown[0]!r}; choose from {', '.join(EVENTS)}.")
    hook = {"campaign_id": campaign_id, "url": checked_url(url)}
    secret = SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    with service.change(campaign_id) as books:
        connection = books.connection
        if connection.scalar(select(webhooks.c.id).filter_by(**hook)):
            raise ConflictError("The campaign already has a webhook at this URL.")
        connection.execute(insert(webhooks).values(**hook, secret=secret, events=events or EVENTS))
        if not connection.scalar(select(jobs.c.id).filter_by(campaign_id=books.id, kind="watch")):
            add_job(books, "watch", "", {})
    return secret


def remove_webhook(service: Service, campaign_id: int, url: str) -> None:
    with service.change(campaign_id) as books:
        gone = delete(webhooks).filter_by(campaign_id=campaign_id, url=url)
        if not books.connection.execute(gone).rowcount:
            raise NotFoundError("The campaign has no such webhook; see `crowdal webhook list`.")
        if not _hooks(books):
            books.connection.execute(delete(jobs).filter_by(campaign_id=campaign_id, kind="watch"))


def list_webhooks(service: Service, campaign_id: int) -> list[dict[str, Any]]:
    # A delivery's row goes when it succeeds, so those that remain are pending or have failed.
    undelivered = select(func.count(), func.max(jobs.c.error)).filter_by(
        campaign_id=campaign_id, kind="webhook"
    )
    listed = []
    with service.change(campaign_id) as books:
        for hook in _hooks(books):
            to_this = undelivered.where(jobs.c.payload["url"].as_string() == hook.url)
            count, error = books.connection.execute(to_this).one()
            listed.append(
                {"url": hook.url, "events": hook.events, "undelivered": count, "error": error}
            )
    return listed


def watch(run: Run) -> None:
    """Compare the campaign with how it last stood, and queue a delivery for each difference."""
    with run.change() as books:
        expire_overdue(books)
        status = describe(books, run.service.scheduler(books))
        seen = {
            "state": status["state"],
            "items": status["items"],
            "low": books.spent > 0 and books.budget - books.spent <= LOW_BUDGET * books.budget,
            "paused": status["paused_annotators"],
        }
        common = {"campaign": status["name"], **{k: status[k] for k in _SENT_WITH_EVERY_EVENT}}
        for event, details in _differences(run.row.payload, seen):
            message = {"type": event, "timestamp": iso_time(books.now), "data": common | details}
            for hook in _hooks(books):
                if event in hook.events:
                    payload = {"url": hook.url, "message": message, "tries": 0}
                    add_job(books, "webhook", f"msg_{secrets.token_hex(12)}", payload)
        changing = status["state"] == "running" or books.n_open > 0
        run.end(books, WATCH_SECONDS if changing else None, payload=seen)


def _hooks(books: Books) -> Sequence[Any]:
    stored = select(webhooks).filter_by(campaign_id=books.id).order_by(webhooks.c.id)
    return books.connection.execute(stored).all()


def _differences(
    before: dict[str, Any], now: dict[str, Any]
) -> Iterator[tuple[str, dict[str, str]]]:
    changed = now["state"] != before.get("state")
    if now["state"] == "running" and (changed or now["items"] > before["items"]):
        yield "work.waiting", {}
    for annotator, reason in now["paused"].items():
        if annotator not in before.get("paused", {}):
            yield "annotator.paused", {"annotator": annotator, "reason": reason}
    if now["low"] and not before.get("low"):
        yield "budget.low", {}
    if now["state"] == "done" and changed:
        yield "campaign.done", {}
