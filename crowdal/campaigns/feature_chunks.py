"""The slow part of featurising, as a job per chunk of items, whose result is kept in SQL."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, select

from crowdal.campaigns.books import campaign_row
from crowdal.campaigns.content import read_content
from crowdal.campaigns.jobs import Run, begin, read_file, write_file
from crowdal.campaigns.service import Service
from crowdal.campaigns.settings import settings_from_json
from crowdal.learning.features import Features, featurize_chunks, prepare_chunk
from crowdal.store.tables import jobs


def featurize_chunk(run: Run) -> None:
    with run.service.database.read() as connection:
        data = _prepare(connection, campaign_row(connection, run.row.campaign_id), run.row)
    with run.change() as books:
        write_file(books, run.row.id, data)
        run.end(books)


def finish_chunks(service: Service, campaign_id: int) -> None:
    """Run the chunks that no worker has begun, from the end that workers reach last."""
    with service.database.connect() as connection:
        pending = _chunks(connection, campaign_id, jobs.c.due_at.is_not(None))
    for chunk in reversed(pending):
        with begin(service, chunk.id, early=True) as run:
            if run is not None:
                featurize_chunk(run)


def read_features(connection: Connection, campaign: Row[Any]) -> Features | None:
    """The pool's features. A chunk that is not stored yet is prepared on the spot."""
    chunks = _chunks(connection, campaign.id)
    prepared: Iterator[bytes] = (
        read_file(connection, chunk.id) or _prepare(connection, campaign, chunk) for chunk in chunks
    )
    seed = settings_from_json(campaign.settings).policy.seed
    return featurize_chunks(prepared, seed) if chunks else None


def _chunks(
    connection: Connection, campaign_id: int, *conditions: ColumnElement[bool]
) -> list[Row[Any]]:
    stored = select(jobs).filter_by(campaign_id=campaign_id, kind="featurize").where(*conditions)
    return list(connection.execute(stored.order_by(jobs.c.id)))


def _prepare(connection: Connection, campaign: Row[Any], chunk: Row[Any]) -> bytes:
    columns = settings_from_json(campaign.settings).features
    return prepare_chunk(read_content(connection, campaign, columns, range(*chunk.payload)))
