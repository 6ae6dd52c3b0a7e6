"""Array helpers. Rows are often short, where NumPy's own reductions are slow."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crowdal.arrays import Floats, Ints


def row_sums(table: Floats) -> Floats:
    return table @ np.ones(table.shape[-1], table.dtype)


def row_maxima(table: Floats) -> Floats:
    maxima: Floats = (np.asfortranarray(table) if table.shape[1] <= 16 else table).max(axis=1)
    return maxima


def normalize(table: Floats) -> Floats:
    """Scale the last axis to sum to one."""
    return table / row_sums(table)[..., None]


def softmax(logs: Floats) -> Floats:
    """Rows proportional to exp(logs), with no entry so small that it loses precision."""
    table = logs - row_maxima(logs)[:, None]
    np.exp(np.maximum(table, -40, out=table), out=table)
    table /= row_sums(table)[:, None]
    return table


def stable_order(keys: Ints) -> Ints:
    """A stable argsort of keys from 0 to 2**31, several times faster than NumPy's."""
    packed = keys.astype(np.int64) << 32 | np.arange(len(keys))
    packed.sort()
    # Narrowing keeps the low half, which is the position.
    return packed.astype(np.int32)


def sum_by(group: Ints, values: NDArray[Any] | None, n_groups: int = 0) -> Floats:
    """Floats even with no entries, where `bincount` gives integers."""
    return np.bincount(group, values, n_groups).astype(float, copy=False)


def tally(row: Ints, column: Ints, shape: tuple[int, int], weight: Floats | None = None) -> Floats:
    """A dense table that sums the weights, by default ones, at each (row, column)."""
    return sum_by(row * np.int64(shape[1]) + column, weight, shape[0] * shape[1]).reshape(shape)


def links(
    row: Ints, column: Ints, shape: tuple[int, int], weight: Floats | None = None
) -> sparse.coo_array:
    """The sparse form of `tally`, for multiplying."""
    data = np.ones(len(row), np.float32) if weight is None else weight
    places = (np.asarray(row, np.int32), np.asarray(column, np.int32))
    return sparse.coo_array((data, places), shape=shape)


def one_coin(accuracy: Floats, n_classes: int) -> Floats:
    """For each accuracy, the confusion matrix that spreads mistakes evenly."""
    hit = accuracy[:, None, None]
    return np.where(np.eye(n_classes, dtype=bool), hit, (1 - hit) / max(n_classes - 1, 1))


def pin(belief: Floats, known: Ints | None) -> Floats:
    """Make the rows whose class is known certain, in place."""
    if known is not None:
        rows = np.flatnonzero(known >= 0)
        belief[rows] = 0
        belief[rows, known[rows]] = 1
    return belief
