"""Sends each column to the encoder that suits it, and gathers the views."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from crowdal.arrays import Floats
from crowdal.errors import InputError
from crowdal.learning.cells import Cells
from crowdal.learning.columns import Holds, what_column_holds
from crowdal.learning.geometry import Geometry
from crowdal.learning.images import ImageEncoder
from crowdal.learning.prepared import Prepared
from crowdal.learning.randomness import stream
from crowdal.learning.table import CategoryEncoder, NumberEncoder
from crowdal.learning.text import TextEncoder, join_texts
from crowdal.learning.view import View


class Described(NamedTuple):
    views: list[View]
    # The numeric and categorical columns side by side, unless they are pixels or an embedding.
    table: Floats | None = None


class Encoder:
    """Learns from a pool how to describe its items, and then describes any rows alike."""

    def fit_transform(self, pool: Prepared, seed: int) -> Described:
        rng = stream(seed, "features")
        holds = {name: what_column_holds(column, rng) for name, column in pool.items()}
        self._names = {kind: [name for name in holds if holds[name] is kind] for kind in Holds}
        del self._names[Holds.NOTHING]
        self._texts = [TextEncoder().fit(cells, rng) for cells in self._columns(pool, Holds.TEXT)]
        # A placer gives each item some coordinates of a point.
        self._placers: list[NumberEncoder | CategoryEncoder | ImageEncoder] = [
            *([NumberEncoder()] if self._names[Holds.NUMBERS] else []),
            *(CategoryEncoder() for _ in self._names[Holds.CATEGORIES]),
            *(ImageEncoder() for _ in self._names[Holds.IMAGES]),
        ]
        self._geometry: Geometry | None = None
        blocks = [placer.fit_transform(columns) for placer, columns in self._to_place(pool)]
        if any(np.ptp(block, axis=0).any() for block in blocks):
            self._geometry = Geometry().fit(np.hstack(blocks), rng)
        return self._describe(pool, blocks)

    def transform(self, rows: Prepared) -> Described:
        for kind, names in self._names.items():
            for name in names:
                if name not in rows or isinstance(rows[name], Cells) == (kind is Holds.IMAGES):
                    raise InputError(
                        f"The model reads {kind.name.lower()} from a column called {name!r}; "
                        "add it to the rows."
                    )
        blocks = [placer.transform(columns) for placer, columns in self._to_place(rows)]
        return self._describe(rows, blocks)

    def _describe(self, rows: Prepared, blocks: list[Floats]) -> Described:
        if self._geometry is None:
            return Described(self._text_views(rows))
        views = self._text_views(rows) + self._geometry.transform(np.hstack(blocks))
        pairs = zip(self._placers, blocks, strict=True)
        tabular = [block for placer, block in pairs if placer.is_tabular]
        return Described(views, np.hstack(tabular) if tabular else None)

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
