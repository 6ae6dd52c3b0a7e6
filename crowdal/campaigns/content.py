"""Reading a campaign's stored items back, for the model and for exports."""

import json
from collections.abc import Sequence
from typing import Any, overload

from sqlalchemy import Connection, Row, select

from crowdal.arrays import Content
from crowdal.campaigns.service import Service
from crowdal.errors import NotFoundError
from crowdal.store.tables import items, media, question_items, tasks


def item_names(connection: Connection, campaign_id: int) -> list[str]:
    names = select(items.c.name).where(items.c.campaign_id == campaign_id)
    return list(connection.scalars(names.order_by(items.c.number)))


def item_of_task(service: Service, campaign_id: int, task_id: str) -> str:
    name = (
        select(items.c.name)
        .join_from(items, question_items)
        .join(tasks, tasks.c.question_id == question_items.c.question_id)
        .where(tasks.c.campaign_id == campaign_id, tasks.c.id == task_id)
    )
    with service.database.connect() as connection:
        found: str | None = connection.scalar(name)
    if found is None:
        raise NotFoundError("This campaign has no task with this id.")
    return found


def read_cells(
    connection: Connection, campaign_id: int, columns: Sequence[str]
) -> dict[str, list[str]]:
    """The given columns as typed, in item order."""
    cells: dict[str, list[str]] = {column: [] for column in columns}
    if not cells:
        return cells
    contents = select(items.c.content).where(items.c.campaign_id == campaign_id)
    for batch in connection.scalars(contents.order_by(items.c.number)).partitions(10_000):
        rows = json.loads(f"[{','.join(batch)}]")
        for column, values in cells.items():
            values += [row[column] for row in rows]
    return cells


def read_content(
    connection: Connection, campaign: Row[Any], columns: Sequence[str], media_columns: Sequence[str]
) -> Content:
    """The given columns, with files' bytes in place of their paths; valid while connected."""
    cells = read_cells(connection, campaign.id, [c for c in columns if c not in media_columns])
    return {
        column: cells[column] if column in cells else _StoredFiles(connection, campaign, column)
        for column in columns
    }


class _StoredFiles(Sequence[bytes]):
    """A media column, fetched a file at a time, as a pool's files may not fit in memory."""

    def __init__(self, connection: Connection, campaign: Row[Any], column: str) -> None:
        self._connection = connection
        self._items = range(campaign.n_items)
        self._files = select(media.c.data).filter_by(campaign_id=campaign.id, field=column)

    def __len__(self) -> int:
        return len(self._items)

    @overload
    def __getitem__(self, index: int) -> bytes: ...
    @overload
    def __getitem__(self, index: slice) -> list[bytes]: ...
    def __getitem__(self, index: int | slice) -> bytes | list[bytes]:
        if isinstance(index, slice):
            return [self[item] for item in self._items[index]]
        return self._connection.scalar(self._files.where(media.c.item == self._items[index])) or b""
