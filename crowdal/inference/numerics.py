"""Array helpers. Rows are often short, where NumPy's own reductions are slow."""

import numpy as np
from scipy import sparse

from crowdal.arrays import Floats, Ints


def row_sums(table: Floats) -> Floats:
    return table @ np.ones(table.shape[-1], table.dtype)


def normalize(table: Floats) -> Floats:
    """Scale the last axis to sum to one."""
    return table / row_sums(table)[..., None]


def softmax(logs: Floats) -> Floats:
    """Rows proportional to exp(logs), with no entry so small that it loses precision."""
    narrow = logs.shape[1] <= 16
    peak = np.asfortranarray(logs).max(axis=1) if narrow else logs.max(axis=1)
    table = logs - peak[:, None]
    np.exp(np.maximum(table, -40, out=table), out=table)
    table /= row_sums(table)[:, None]
    return table


def summing(group: Ints, n_groups: int) -> sparse.csc_array:
    """The matrix that sums the rows of a table by group."""
    ones, starts = np.ones(len(group), np.float32), np.arange(len(group) + 1)
    return sparse.csc_array((ones, group, starts), shape=(n_groups, len(group)))
