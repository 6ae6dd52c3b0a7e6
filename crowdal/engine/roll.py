"""Which items each annotator, or each group of them, has had."""

from typing import Self

import numpy as np

from crowdal.arrays import Ints
from crowdal.engine.plan import Arrays


class Roll:
    """A sorted list of items per owner, at four bytes an entry. An item may repeat."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self._lists: dict[int, Ints] = {}

    @classmethod
    def of(cls, items: Ints, owners: Ints) -> Self:
        keys = np.sort(owners.astype(np.int64) << 32 | items)
        starts = np.append(0, np.bincount(owners).cumsum())
        return cls({"items": (keys & 0xFFFFFFFF).astype(np.int32), "starts": starts})

    def items(self, owner: int) -> Ints:
        if owner not in self._lists:
            starts = self.arrays["starts"]
            start, stop = starts[owner : owner + 2] if owner + 1 < len(starts) else (0, 0)
            self._lists[owner] = self.arrays["items"][start:stop]
        return self._lists[owner]

    def count(self, owner: int, items: Ints) -> Ints:
        had = self.items(owner)
        # Searching for another integer type would convert the whole list first.
        items = items.astype(had.dtype)
        return had.searchsorted(items, "right") - had.searchsorted(items)

    def has(self, owner: int, item: int) -> bool:
        return bool(self.count(owner, np.array([item]))[0])

    def add(self, owner: int, item: int) -> None:
        had = self.items(owner)
        entry = np.array([item], had.dtype)
        at = had.searchsorted(entry)[0]
        self._lists[owner] = np.concatenate([had[:at], entry, had[at:]])

    def remove(self, owner: int, item: int) -> None:
        had = self.items(owner)
        self._lists[owner] = np.delete(had, np.flatnonzero(had == item)[:1])
