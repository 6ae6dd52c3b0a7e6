"""The slow work on each item, which needs no other item and so can be done in chunks and kept."""

import json
from collections.abc import Iterable, Sequence
from io import BytesIO
from typing import Any, TypeAlias, cast

import numpy as np

from crowdal.arrays import Content, Floats
from crowdal.learning.cells import Cells
from crowdal.learning.images import describe_images

# By column: its cells, or for a media column the description of each image.
Prepared: TypeAlias = dict[str, Cells | Floats]

_CELL_ARRAYS = ("numbers", "gaps", "lengths", "tokens")


def prepare(content: Content) -> Prepared:
    """Reads each column once, in order."""
    return {name: _prepare_column(cells) for name, cells in content.items()}


def to_bytes(prepared: Prepared) -> bytes:
    arrays: dict[str, Any] = {}
    words_by_column: dict[str, list[str] | None] = {}
    for place, (name, column) in enumerate(prepared.items()):
        if isinstance(column, Cells):
            words_by_column[name] = column.words
            arrays |= {f"{place}.{part}": getattr(column, part) for part in _CELL_ARRAYS}
        else:
            words_by_column[name] = None
            arrays[f"{place}.images"] = column
    file = BytesIO()
    columns = np.frombuffer(json.dumps(words_by_column).encode(), np.uint8)
    np.savez_compressed(file, columns=columns, **arrays)
    return file.getvalue()


def from_chunks(chunks: Iterable[bytes]) -> Prepared:
    """Joins what `to_bytes` made of consecutive rows of the same columns."""
    parts: dict[str, list[Any]] = {}
    for chunk in chunks:
        for name, column in _from_bytes(chunk).items():
            if len(column):
                parts.setdefault(name, []).append(column)
    return {name: _concatenate(parts.pop(name)) for name in list(parts)}


def _prepare_column(cells: Sequence[str | bytes]) -> Cells | Floats:
    if len(cells) and isinstance(cells[0], bytes):
        return describe_images(cells)
    return Cells.read(cast("list[str]", list(cells)))


def _from_bytes(chunk: bytes) -> Prepared:
    with np.load(BytesIO(chunk)) as arrays:
        words_by_column = json.loads(arrays["columns"].tobytes())
        return {
            name: arrays[f"{place}.images"]
            if words is None
            else Cells(words=words, **{part: arrays[f"{place}.{part}"] for part in _CELL_ARRAYS})
            for place, (name, words) in enumerate(words_by_column.items())
        }


def _concatenate(parts: list[Any]) -> Cells | Floats:
    return Cells.concatenate(parts) if isinstance(parts[0], Cells) else np.concatenate(parts)
