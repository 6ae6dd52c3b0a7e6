"""Copying items, their files and their gold labels into a campaign."""

import hashlib
import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from sqlalchemy import select

from crowdal.campaigns.books import Books
from crowdal.campaigns.jobs import add_job
from crowdal.campaigns.service import Service
from crowdal.campaigns.settings import Settings
from crowdal.campaigns.truths import write_truths
from crowdal.errors import InputError
from crowdal.formats.items import Items, read_items
from crowdal.store.bulk import batches, insert_rows, rows_matching
from crowdal.store.tables import items, media

ITEMS_PER_CHUNK, FILES_PER_CHUNK = 20_000, 500
LONE_CHUNK_DELAY = 60

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


@dataclass(frozen=True)
class Added:
    """How many rows an import stored, and how many the campaign already had."""

    new: int
    repeated: int


@dataclass(frozen=True)
class _SpooledFile:
    row: int
    column: str
    mime: str
    offset: int
    size: int


@dataclass(frozen=True)
class StagedItems:
    """Items that have been checked and fetched, so that storing them is quick and cannot fail."""

    source: Items
    contents: list[str]
    digests: list[int]
    gold: dict[int, Any]
    files: list[_SpooledFile]
    spool: IO[bytes]


def add_items(service: Service, campaign_id: int, source: Any) -> Added:
    settings = service.settings(campaign_id)
    new_items = read_items(source)
    if settings.gold_column in new_items.columns:
        new_items = read_items(source, settings.gold_column)
    with staged(new_items, settings) as stage, service.change(campaign_id, bulk=True) as books:
        return store_items(books, stage)


@contextmanager
def staged(source: Items, settings: Settings) -> Iterator[StagedItems]:
    """Do the slow part of an import before any lock is taken."""
    for column in (*settings.show, *settings.features):
        if column not in source.columns:
            raise InputError(
                f"The items have no column {column!r}, which this campaign uses; "
                f"they have: {', '.join(source.columns)}."
            )
    gold = {
        row: parse_at(settings, cell, partial(source.where, row))
        for row, cell in enumerate(source.gold or ())
        if cell
    }
    names = sorted(source.columns)
    cells = zip(*(source.columns[name] for name in names), strict=True)
    contents = [_encode(dict(zip(names, row, strict=True))) for row in cells]
    digests = [_digest(content.encode()) for content in contents]
    with tempfile.TemporaryFile() as spool:
        files = []
        for column in settings.media:
            for row, file in enumerate(source.media(column)):
                if file is not None:
                    files.append(_SpooledFile(row, column, file.mime, spool.tell(), len(file.data)))
                    spool.write(file.data)
                    digests[row] = _digest(b"%d " % digests[row] + file.data)
        yield StagedItems(source, contents, digests, gold, files, spool)


def parse_at(settings: Settings, cell: object, where: Callable[[], str]) -> Any:
    """Parse a label from a file, naming its place if it is refused."""
    try:
        return settings.label_type.parse(cell)
    except InputError as error:
        raise InputError(f"{where()}: {error}") from None


def store_items(books: Books, stage: StagedItems) -> Added:
    ids = stage.source.ids
    rows = _new_rows_by_id(books, stage, ids) if ids else _new_rows_by_content(books, stage)
    names = [ids[row] for row in rows] if ids else _next_names(books, len(rows))
    numbers = {row: number for number, row in enumerate(rows, books.n_items)}
    connection, campaign_id = books.connection, books.id
    insert_rows(
        connection,
        items,
        ("campaign_id", "number", "name", "content", "digest"),
        (
            (campaign_id, numbers[row], name, stage.contents[row], stage.digests[row])
            for row, name in zip(rows, names, strict=True)
        ),
    )
    for batch in batches((file for file in stage.files if file.row in numbers), size=16):
        insert_rows(
            connection,
            media,
            ("campaign_id", "item", "field", "mime", "data"),
            [(campaign_id, numbers[f.row], f.column, f.mime, _read(stage, f)) for f in batch],
        )
    if rows:
        _add_feature_jobs(books, books.n_items, books.n_items + len(rows))
        books.n_items += len(rows)
        books.outdate_plan()
    _store_gold(books, stage, numbers)
    return Added(len(rows), len(stage.contents) - len(rows))


def item_numbers(books: Books, names: list[str]) -> dict[str, int]:
    """The numbers of those of the named items that the campaign has."""
    return dict(_look_up(books, "name", names, "number"))


def _add_feature_jobs(books: Books, start: int, stop: int) -> None:
    features, files = books.settings.features, books.settings.media
    size = FILES_PER_CHUNK if any(column in files for column in features) else ITEMS_PER_CHUNK
    # The refresh does a lone chunk itself, sooner than another process could start.
    delay = LONE_CHUNK_DELAY if stop - start <= size else 0
    for first in range(start, stop, size) if features else ():
        add_job(books, "featurize", str(first), [first, min(first + size, stop)], delay)


def _store_gold(books: Books, stage: StagedItems, numbers: dict[int, int]) -> None:
    """Store the gold of the new rows, and of stored items that the file names by id."""
    if ids := stage.source.ids:
        by_name = item_numbers(books, [ids[row] for row in stage.gold])
        numbers = {row: by_name[ids[row]] for row in stage.gold}
    gold = {numbers[row]: value for row, value in stage.gold.items() if row in numbers}
    write_truths(books, "gold", gold)


def _new_rows_by_id(books: Books, stage: StagedItems, ids: list[str]) -> list[int]:
    stored = dict(_look_up(books, "name", ids, "digest"))
    for row, name in enumerate(ids):
        if stored.get(name, stage.digests[row]) != stage.digests[row]:
            raise InputError(
                f"{stage.source.where(row)}: the campaign already has an item {name!r}, "
                "with different content; give this one another id."
            )
    return [row for row, name in enumerate(ids) if name not in stored]


def _new_rows_by_content(books: Books, stage: StagedItems) -> list[int]:
    """Without ids, a row is new unless it matches a stored item that no earlier row matched."""
    distinct = list(set(stage.digests))
    unmatched = Counter(digest for digest, _ in _look_up(books, "digest", distinct, "number"))
    rows = []
    for row, digest in enumerate(stage.digests):
        if unmatched.get(digest):
            unmatched[digest] -= 1
        else:
            rows.append(row)
    return rows


def _next_names(books: Books, count: int) -> list[str]:
    """Number on from the last item, passing over numbers that are in use as ids."""
    last = books.connection.scalar(
        select(items.c.name).filter_by(campaign_id=books.id, number=books.n_items - 1)
    )
    start = int(last) if last and last.isdecimal() and len(last) < 19 else books.n_items
    names: list[str] = []
    while missing := count - len(names):
        candidates = [str(number) for number in range(start + 1, start + missing + 1)]
        taken = item_numbers(books, candidates)
        names += [name for name in candidates if name not in taken]
        start += missing
    return names


def _look_up(books: Books, key: str, values: list[Any], wanted: str) -> Iterator[tuple[Any, Any]]:
    found = select(items.c[key], items.c[wanted]).where(items.c.campaign_id == books.id)
    return rows_matching(books.connection, found, items.c[key], values if books.n_items else ())


def _digest(data: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)


def _read(stage: StagedItems, file: _SpooledFile) -> bytes:
    stage.spool.seek(file.offset)
    return stage.spool.read(file.size)
