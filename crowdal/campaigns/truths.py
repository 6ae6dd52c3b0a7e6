"""What the operator holds to be true of items: gold labels and review verdicts."""

import json
from collections.abc import Mapping
from typing import Any, Literal

from sqlalchemy import Connection, delete, select

from crowdal.campaigns.books import Books
from crowdal.store.bulk import batches, insert_rows
from crowdal.store.tables import truths

TruthSource = Literal["gold", "review"]


def read_truths(connection: Connection, campaign_id: int, source: TruthSource) -> dict[int, Any]:
    known = select(truths.c.item, truths.c.value).filter_by(campaign_id=campaign_id, source=source)
    return {row.item: row.value for row in connection.execute(known)}


def write_truths(books: Books, source: TruthSource, values: Mapping[int, Any]) -> None:
    earlier = delete(truths).filter_by(campaign_id=books.id, source=source)
    for batch in batches(values):
        books.connection.execute(earlier.where(truths.c.item.in_(batch)))
    rows = [(books.id, item, source, json.dumps(value)) for item, value in values.items()]
    insert_rows(books.connection, truths, ("campaign_id", "item", "source", "value"), rows)
    if values:
        books.outdate_plan()
