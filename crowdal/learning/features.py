"""Turns the content of a pool of items into features, whatever its columns hold."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from crowdal.arrays import Content, Floats, Ints
from crowdal.learning.encoder import Encoder
from crowdal.learning.prepared import Prepared, from_chunks, prepare, to_bytes
from crowdal.learning.view import View

_SHARPNESS = 3


@dataclass(frozen=True, eq=False)
class Features:
    """A pool's items, each described in the same few views."""

    views: list[View]
    table: Floats | None
    encoder: Encoder = field(repr=False)

    def __len__(self) -> int:
        return len(self.views[0])

    def of(self, content: Content) -> "Features":
        """Rows from outside the pool, in the pool's terms."""
        return Features(*self.encoder.transform(prepare(content)), self.encoder)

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
    views, table = encoder.fit_transform(pool, seed)
    return Features(views, table, encoder) if views else None
