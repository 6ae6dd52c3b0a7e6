"""A random order of the items that depends only on the seed, not on how many there are."""

import numpy as np

from crowdal.arrays import Floats, Ints

SLICE_SHARE = 0.1
SMALLEST_SLICE = 30


def lots(items: Ints, seed: int) -> Floats:
    """A uniform draw from [0, 1) for each item, by the SplitMix64 hash."""
    start = (seed + 1) * 0xD1342543DE82EF95 % 2**64
    bits = items.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(start)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    drawn: Floats = ((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) / 2.0**53
    return drawn


def random_items(n_items: int, count: int, seed: int, share: float = 0.0) -> Ints:
    """The first `count` items of the random order, or about `share` of them if that is more."""
    if not n_items or not (count or share):
        return np.empty(0, np.int64)
    drawn = lots(np.arange(n_items), seed)
    count = min(n_items, max(count, int((drawn < share).sum())))
    first = np.argpartition(drawn, count - 1)[:count]
    return first[np.argsort(drawn[first])]


def random_slice(n_items: int, seed: int) -> Ints:
    """A tenth of the items, in an order of which every prefix is a uniform sample.

    Adding items never removes one, except from a pool so small that its slice was topped up.
    """
    return random_items(n_items, SMALLEST_SLICE, seed, SLICE_SHARE)
