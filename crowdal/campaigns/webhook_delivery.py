"""The job that delivers one event to one webhook, signed as Standard Webhooks specifies."""

import base64
import hmac
import json
import logging

import httpx
from sqlalchemy import delete, select

from crowdal.campaigns.jobs import Run
from crowdal.campaigns.webhooks import SECRET_PREFIX
from crowdal.machines.endpoint import retry_after
from crowdal.store.tables import jobs, webhooks

TIMEOUT_SECONDS = 10
# About a day in all.
RETRY_DELAYS = (1, 5, 30, 120, 600, 1800, 3600, 7200, 18000, 54000)

logger = logging.getLogger(__name__)


def deliver(run: Run) -> None:
    payload = run.row.payload
    hook = select(webhooks.c.secret).filter_by(campaign_id=run.row.campaign_id, url=payload["url"])
    with run.service.database.connect() as connection:
        secret = connection.scalar(hook)
    # A webhook that has been removed is owed nothing.
    error, asked_delay = _post(run, secret) if secret else (None, 0.0)
    with run.change() as books:
        if error is None:
            books.connection.execute(delete(jobs).filter_by(id=run.row.id))
            return
        tries = payload["tries"]
        delay = max(RETRY_DELAYS[tries], asked_delay) if tries < len(RETRY_DELAYS) else None
        run.end(books, delay, payload={**payload, "tries": tries + 1}, error=error)
    logger.warning("A webhook of %s failed: %s", books.row.name, error)


def _post(run: Run, secret: str) -> tuple[str | None, float]:
    """Return what went wrong, if anything, and how long the receiver asks to be left alone."""
    body, now = json.dumps(run.row.payload["message"]), int(run.service.clock())
    key = base64.b64decode(secret.removeprefix(SECRET_PREFIX))
    signature = hmac.digest(key, f"{run.row.key}.{now}.{body}".encode(), "sha256")
    headers = {
        "Content-Type": "application/json",
        "webhook-id": run.row.key,
        "webhook-timestamp": str(now),
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    url = run.row.payload["url"]
    try:
        # Streamed, so that the reply's body is never read.
        with httpx.stream(
            "POST", url, content=body, headers=headers, timeout=TIMEOUT_SECONDS
        ) as reply:
            return (None if reply.is_success else f"HTTP {reply.status_code}"), retry_after(reply)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return type(error).__name__, 0.0
