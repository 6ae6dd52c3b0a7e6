"""Reading a campaign's stored items back, for the model and for exports."""

import json
from collections.abc import Sequence
from typing import Any, overload

from sqlalchemy import Connection, Row, select

from crowdal.arrays import Content
from crowdal.campaigns.service import Service
from crowdal.campaigns.settings import settings_from_json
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
    connection: Connection, campaign_id: int, columns: Sequence[str], numbers: range
) -> dict[str, list[str]]:
    """The given columns as typed, in item order."""
    cells: dict[str, list[str]] = {column: [] for column in columns}
    if not cells:
        return cells
    contents = select(items.c.content).where(
        items.c.campaign_id == campaign_id, items.c.number.between(numbers.start, numbers.stop - 1)
    )
    for batch in connection.scalars(contents.order_by(items.c.number)).partitions(10_000):
        rows = json.loads(f"[{','.join(batch)}]")
        for column, values in cells.items():
            values += [row[column] for row in rows]
    return cells


def read_content(
    connection: Connection, campaign: Row[Any], columns: Sequence[str], numbers: range
) -> Content:
    """The given columns, with files' bytes in place of their paths; valid while connected."""
    files = settings_from_json(campaign.settings).media
    cells = read_cells(connection, campaign.id, [c for c in columns if c not in files], numbers)
    return {
        column: _StoredFiles(connection, campaign.id, column, numbers)
        if column in files
        else cells[column]
        for column in columns
    }


class _StoredFiles(Sequence[bytes]):
    """A media column, fetched a file at a time, as a pool's files may not fit in memory."""

    def __init__(
        self, connection: Connection, campaign_id: int, column: str, numbers: range
    ) -> None:
        self._connection = connection
        self._items = numbers
        self._files = select(media.c.data).filter_by(campaign_id=campaign_id, field=column)

    def __len__(self) -> int:
        return len(self._items)

    @overload
    def __getitem__(self, index: int) -> bytes: ...
    @overload
    def __getitem__(self, index: slice) -> list[bytes]: ...
    def __getitem__(self, index: int | slice) -> bytes | list[bytes]:
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        return self._connection.scalar(self._files.where(media.c.item == self._items[index])) or b""
