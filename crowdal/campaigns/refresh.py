"""The slow path: read a campaign, run the engine with no lock held, and publish its plan."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, delete, insert, select
from threadpoolctl import ThreadpoolController

from crowdal.arrays import Floats
from crowdal.campaigns.books import Books, campaign_row
from crowdal.campaigns.claims import claim
from crowdal.campaigns.content import read_content
from crowdal.campaigns.feature_chunks import finish_chunks, read_features
from crowdal.campaigns.jobs import parts
from crowdal.campaigns.members import annotator_rows, to_member, update_annotator
from crowdal.campaigns.service import IDLE_SECONDS, Service
from crowdal.campaigns.settings import settings_from_json
from crowdal.campaigns.snapshots import read_snapshot
from crowdal.engine.refresh import Engine, Outcome
from crowdal.learning.features import Features
from crowdal.store.tables import campaigns, events, plans


@dataclass
class _Warm:
    """What one refresh of a campaign leaves for the next."""

    settings: str
    n_items: int
    engine: Engine
    features: Features | None
    sizes: Floats | None = None
    used_at: float = 0.0


class Refresher:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._warm: dict[int, _Warm] = {}
        self._thread_pools = ThreadpoolController()

    def refresh(self, campaign_id: int) -> None:
        """Refresh now, after any refresh that is already in flight."""
        while not self.try_refresh(campaign_id):
            time.sleep(0.05)

    def try_refresh(self, campaign_id: int) -> bool:
        """Refresh, unless another process is doing so."""
        with claim(self._service, campaigns, campaign_id) as plan_id:
            if plan_id is None:
                return False
            finish_chunks(self._service, campaign_id)
            with self._service.database.read() as connection:
                campaign = campaign_row(connection, campaign_id)
                read_at = self._service.clock()
                outcome = self.infer(connection, campaign)
            self._write_plan(campaign_id, plan_id, outcome.plan.to_bytes())
            with self._service.change(campaign_id) as books:
                if books.row.claim_id != plan_id:
                    return False
                _publish(books, plan_id, campaign)
                _record_pauses(books, outcome.paused, read_at)
        self._drop_old_plans(campaign_id)
        return True

    def infer(self, connection: Connection, campaign: Row[Any]) -> Outcome:
        """Run the engine on the campaign as this transaction sees it, and store nothing."""
        now = self._service.clock()
        self._warm = {k: w for k, w in self._warm.items() if now - w.used_at < IDLE_SECONDS}
        # Taken out while in use, so that a failure leaves no half-updated engine behind.
        warm = self._warm.pop(campaign.id, None)
        # The fits are many and small: more threads would only spin, and starve the server.
        with self._thread_pools.limit(limits=1):
            if warm is None or (warm.settings, warm.n_items) != (
                campaign.settings,
                campaign.n_items,
            ):
                warm = _warm_up(connection, campaign)
            if warm.sizes is None:
                warm.sizes = _sizes_if_paid_by_time(connection, campaign)
            snapshot = read_snapshot(connection, campaign, now, warm.sizes)
            outcome = warm.engine.refresh(snapshot, warm.features)
        warm.used_at = self._service.clock()
        self._warm[campaign.id] = warm
        return outcome

    def _write_plan(self, campaign_id: int, plan_id: str, data: bytes) -> None:
        for part, piece in parts(data):
            row = {"campaign_id": campaign_id, "plan_id": plan_id, "part": part, "data": piece}
            with self._service.database.write() as connection:
                # This raises if the campaign has been deleted meanwhile.
                campaign_row(connection, campaign_id)
                connection.execute(insert(plans), row)

    def _drop_old_plans(self, campaign_id: int) -> None:
        """Delete, a part at a time, the last plan and any left by a refresh that died."""
        with self._service.database.read() as connection:
            campaign = campaign_row(connection, campaign_id)
            in_use = [name for name in (campaign.plan_id, campaign.claim_id) if name]
            unused = connection.execute(
                select(plans.c.campaign_id, plans.c.plan_id, plans.c.part).where(
                    plans.c.campaign_id == campaign_id, plans.c.plan_id.not_in(in_use)
                )
            ).all()
        for part in unused:
            with self._service.database.write() as connection:
                connection.execute(delete(plans).filter_by(**part._asdict()))


def _warm_up(connection: Connection, campaign: Row[Any]) -> _Warm:
    settings = settings_from_json(campaign.settings)
    engine = Engine(settings.label_type, settings.policy)
    return _Warm(campaign.settings, campaign.n_items, engine, read_features(connection, campaign))


def _sizes_if_paid_by_time(connection: Connection, campaign: Row[Any]) -> Floats | None:
    settings = settings_from_json(campaign.settings)
    rows = annotator_rows(connection, campaign.id)
    if all(to_member(row, settings).wage is None for row in rows):
        return None
    # An image takes no longer to judge for being a larger file, but a sound does.
    timed = [column for column in settings.show if settings.media.get(column) != "image"]
    sizes = np.zeros(campaign.n_items)
    for cells in read_content(connection, campaign, timed, range(campaign.n_items)).values():
        sizes += np.fromiter(map(len, cells), float, campaign.n_items)
    return sizes


def _publish(books: Books, plan_id: str, read: Row[Any]) -> None:
    """Switch to the new plan. Events after its snapshot stay, and schedulers replay them."""
    books.update(
        plan_id=plan_id,
        plan_revision=read.revision,
        plan_settings=read.settings,
        claim_id=None,
        claimed_until=0.0,
    )
    books.wake_jobs()
    books.connection.execute(
        delete(events).where(events.c.campaign_id == books.id, events.c.revision <= read.revision)
    )


def _record_pauses(books: Books, paused: dict[int, str], read_at: float) -> None:
    for row in annotator_rows(books.connection, books.id):
        overruled = row.trusted or (row.reinstated_at or 0.0) > read_at
        reason = None if overruled else paused.get(row.number)
        if reason != row.pause_reason:
            update_annotator(books, row.number, pause_reason=reason)
