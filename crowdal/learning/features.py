"""Turns the content of a pool of items into features, whatever its columns hold."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from crowdal.arrays import Content, Floats, Ints
from crowdal.errors import InputError
from crowdal.learning.cells import Cells
from crowdal.learning.columns import Holds, what_column_holds
from crowdal.learning.geometry import Geometry
from crowdal.learning.images import ImageEncoder
from crowdal.learning.prepared import Prepared, from_chunks, prepare, to_bytes
from crowdal.learning.randomness import stream
from crowdal.learning.table import CategoryEncoder, NumberEncoder
from crowdal.learning.text import TextEncoder, join_texts
from crowdal.learning.view import View

_SHARPNESS = 3


class Encoder:
    """Learns from a pool how to describe its items, and then describes any rows alike."""

    def fit_transform(self, pool: Prepared, seed: int) -> list[View]:
        rng = stream(seed, "features")
        holds = {name: what_column_holds(column, rng) for name, column in pool.items()}
        self._names = {kind: [name for name in holds if holds[name] is kind] for kind in Holds}
        del self._names[Holds.NOTHING]
        self._texts = [TextEncoder().fit(cells, rng) for cells in self._columns(pool, Holds.TEXT)]
        self._placers: list[NumberEncoder | CategoryEncoder | ImageEncoder] = [
            *(NumberEncoder() for _ in self._names[Holds.NUMBERS][:1]),
            *(CategoryEncoder() for _ in self._names[Holds.CATEGORIES]),
            *(ImageEncoder() for _ in self._names[Holds.IMAGES]),
        ]
        self._geometry: Geometry | None = None
        blocks = [placer.fit_transform(columns) for placer, columns in self._to_place(pool)]
        if not any(np.ptp(block, axis=0).any() for block in blocks):
            return self._text_views(pool)
        points = np.hstack(blocks)
        self._geometry = Geometry().fit(points, rng)
        return self._text_views(pool) + self._geometry.transform(points)

    def transform(self, rows: Prepared) -> list[View]:
        for kind, names in self._names.items():
            for name in names:
                if name not in rows or isinstance(rows[name], Cells) == (kind is Holds.IMAGES):
                    raise InputError(
                        f"The model reads {kind.name.lower()} from a column called {name!r}; "
                        "add it to the rows."
                    )
        if self._geometry is None:
            return self._text_views(rows)
        points = np.hstack([placer.transform(columns) for placer, columns in self._to_place(rows)])
        return self._text_views(rows) + self._geometry.transform(points)

    def _columns(self, rows: Prepared, kind: Holds) -> list[Any]:
        return [rows[name] for name in self._names[kind]]

    def _to_place(self, rows: Prepared) -> Iterable[tuple[Any, Any]]:
        """Each placer with its input. One placer takes all the numeric columns together."""
        numbers = self._columns(rows, Holds.NUMBERS)
        others = self._columns(rows, Holds.CATEGORIES) + self._columns(rows, Holds.IMAGES)
        return zip(self._placers, [numbers, *others] if numbers else others, strict=True)

    def _text_views(self, rows: Prepared) -> list[View]:
        pairs = zip(self._texts, self._columns(rows, Holds.TEXT), strict=True)
        views = [encoder.transform(cells) for encoder, cells in pairs]
        return [join_texts(views)] if len(views) > 1 else views


@dataclass(frozen=True, eq=False)
class Features:
    """A pool's items, each described in the same few views."""

    views: list[View]
    encoder: Encoder = field(repr=False)

    def __len__(self) -> int:
        return len(self.views[0])

    def of(self, content: Content) -> "Features":
        """Rows from outside the pool, in the pool's terms."""
        return Features(self.encoder.transform(prepare(content)), self.encoder)

    def similarity(self, items: Ints) -> Floats:
        """For every two of these items, how much one's label says of the other's, from 0 to 1."""
        product = np.ones((len(items), len(items)), np.float32)
        for view in self.views:
            cosines = view.kernel(items)
            scale = 1 / np.sqrt(cosines.diagonal() + 1e-12)
            cosines *= scale
            cosines *= scale[:, None]
            product *= cosines.clip(0, 1, out=cosines)
        # Only close neighbours say much.
        return product ** np.float32(_SHARPNESS / len(self.views))


def featurize(content: Content, seed: int = 0) -> Features | None:
    """None when nothing in the content tells one item from another."""
    return _featurize(prepare(content), seed)


def prepare_chunk(content: Content) -> bytes:
    """The slow work on some of a pool's items, in a form that can be stored."""
    return to_bytes(prepare(content))


def featurize_chunks(chunks: Iterable[bytes], seed: int = 0) -> Features | None:
    """What `featurize` gives for the whole pool, from its chunks in item order, however cut."""
    return _featurize(from_chunks(chunks), seed)


def _featurize(pool: Prepared, seed: int) -> Features | None:
    encoder = Encoder()
    views = encoder.fit_transform(pool, seed)
    return Features(views, encoder) if views else None
