"""Turns the content of a pool of items into features, whatever its columns hold."""

from dataclasses import dataclass, field
from typing import cast

import numpy as np

from crowdal.arrays import Content, Floats, Ints
from crowdal.errors import InputError
from crowdal.learning.columns import Holds, what_column_holds
from crowdal.learning.geometry import Geometry
from crowdal.learning.images import ImageEncoder
from crowdal.learning.randomness import stream
from crowdal.learning.table import CategoryEncoder, NumberEncoder
from crowdal.learning.text import TextEncoder, join_texts
from crowdal.learning.view import View

_SHARPNESS = 3


class Encoder:
    """Learns from a pool how to describe its items, and then describes any rows alike."""

    def fit_transform(self, content: Content, seed: int) -> list[View]:
        rng = stream(seed, "features")
        holds = {name: what_column_holds(cells, rng) for name, cells in content.items()}
        named = {kind: [name for name in holds if holds[name] is kind] for kind in Holds}
        self._names = [name for name in holds if holds[name] is not Holds.NOTHING]
        self._texts = {
            name: TextEncoder().fit(cast("list[str]", content[name]), rng)
            for name in named[Holds.TEXT]
        }
        self._placers: list[NumberEncoder | CategoryEncoder | ImageEncoder] = [
            *([NumberEncoder(named[Holds.NUMBERS])] if named[Holds.NUMBERS] else []),
            *map(CategoryEncoder, named[Holds.CATEGORIES]),
            *map(ImageEncoder, named[Holds.MEDIA]),
        ]
        self._geometry: Geometry | None = None
        if not self._placers:
            return self._text_views(content)
        points = np.hstack([placer.fit_transform(content) for placer in self._placers])
        if not np.ptp(points, axis=0).any():
            return self._text_views(content)
        self._geometry = Geometry().fit(points, rng)
        return self._text_views(content) + self._geometry.transform(points)

    def transform(self, content: Content) -> list[View]:
        for name in self._names:
            if name not in content:
                raise InputError(f"The model reads a column called {name!r}; add it to the rows.")
        if self._geometry is None:
            return self._text_views(content)
        points = np.hstack([placer.transform(content) for placer in self._placers])
        return self._text_views(content) + self._geometry.transform(points)

    def _text_views(self, content: Content) -> list[View]:
        views = [
            encoder.transform(cast("list[str]", content[name]))
            for name, encoder in self._texts.items()
        ]
        return [join_texts(views)] if views else []


@dataclass(frozen=True, eq=False)
class Features:
    """A pool's items, each described in the same few views."""

    views: list[View]
    encoder: Encoder = field(repr=False)

    def __len__(self) -> int:
        return len(self.views[0])

    def of(self, content: Content) -> "Features":
        """Rows from outside the pool, in the pool's terms."""
        return Features(self.encoder.transform(content), self.encoder)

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
    encoder = Encoder()
    views = encoder.fit_transform(content, seed)
    return Features(views, encoder) if views else None
