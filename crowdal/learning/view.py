"""One way of describing the items, on which a linear model can be trained."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from crowdal.arrays import Floats, Ints

# Up to this many items, the kernel of them all is computed once and kept: 16 MB at most.
_SMALL_POOL = 2000
# A sparse column that is filled more often than this is quicker to multiply densely.
_COMMON = 1 / 25


@dataclass(frozen=True, eq=False)
class View:
    """The feature matrix `rows @ basis`, whose rows have about unit length.

    The two factors are kept apart because their product is far larger: a text has a dozen words
    but hundreds of character n-grams. Either may be sparse or dense.
    """

    rows: Any
    basis: Any
    # The ridge penalty that suits a certain label.
    noise: float
    # Whether `rows` is sparse, with a column per term and at least one term per item.
    is_text: bool = False

    def __len__(self) -> int:
        return int(self.rows.shape[0])

    @property
    def width(self) -> int:
        return int(self.basis.shape[1])

    def take(self, items: Ints) -> Self:
        return replace(self, rows=self.rows[items])

    def weightiest_columns(self, most: int) -> Ints:
        """The features that hold most of the items' length, in their own order."""
        weight = (self.rows**2).sum(axis=0) @ self.basis**2
        return np.sort(np.argsort(-weight)[:most])

    def narrowed(self, columns: Ints | None) -> Self:
        return self if columns is None else replace(self, basis=self.basis[:, columns])

    def dot(self, weights: Floats) -> Floats:
        """Scores (n_items, k) from weights (width, k)."""
        return np.asarray(self.rows @ (self.basis @ weights))

    def transposed_dot(self, per_item: Floats) -> Floats:
        """The (width, k) sums of the items' features, each times its row of `per_item`."""
        return np.asarray(self.basis.T @ (self.rows.T @ per_item))

    def kernel(self, items: Ints) -> Floats:
        """The inner product of every two of these items."""
        if len(self) <= _SMALL_POOL:
            return self._whole_kernel[items].take(items, axis=1)
        return _inner_products(self.rows[items] @ self.basis)

    @cached_property
    def _whole_kernel(self) -> Floats:
        return _inner_products(self.rows @ self.basis)


def _inner_products(features: Any) -> Floats:
    if not sparse.issparse(features):
        return np.asarray(features @ features.T)
    filled = np.bincount(features.indices, minlength=features.shape[1])
    common = filled > _COMMON * features.shape[0]
    rare = features[:, ~common]
    return np.asarray(_inner_products(features[:, common].toarray()) + (rare @ rare.T).toarray())
