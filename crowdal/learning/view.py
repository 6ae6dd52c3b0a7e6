"""One way of describing the items, on which a linear model can be trained."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.utils.extmath import safe_sparse_dot

from crowdal.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class View:
    """The feature matrix `rows @ basis`, whose rows have about unit length.

    The two factors are kept apart because their product is far larger: a text has a dozen words
    but hundreds of character n-grams. Either may be sparse or dense.
    """

    rows: Any
    # Its columns come most useful first.
    basis: Any
    # The ridge penalty that suits a certain label.
    noise: float

    def __len__(self) -> int:
        return int(self.rows.shape[0])

    @property
    def width(self) -> int:
        return int(self.basis.shape[1])

    def take(self, items: Ints) -> Self:
        return replace(self, rows=self.rows[items])

    def narrowed(self, width: int) -> Self:
        return self if width >= self.width else replace(self, basis=self.basis[:, :width])

    def dot(self, weights: Floats) -> Floats:
        """Scores (n_items, k) from weights (width, k)."""
        return np.asarray(self.rows @ (self.basis @ weights))

    def transposed_dot(self, per_item: Floats) -> Floats:
        """The (width, k) sums of the items' features, each times its row of `per_item`."""
        return np.asarray(self.basis.T @ (self.rows.T @ per_item))

    def expanded(self) -> Any:
        return self.rows @ self.basis

    def kernel(self) -> Floats:
        """The inner product of every two items."""
        features = self.expanded()
        return np.asarray(safe_sparse_dot(features, features.T, dense_output=True))
