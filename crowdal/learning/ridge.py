"""Ridge regression whose leave-one-out scores come in closed form."""

from typing import Self

import numpy as np
from scipy import linalg

from crowdal.arrays import Floats
from crowdal.learning.examples import Examples
from crowdal.learning.view import View


class LeaveOneOutRidge:
    """Exact, and cubic in the number of examples: for when there are few."""

    def __init__(self, view: View) -> None:
        self._view = view

    def fit(self, examples: Examples) -> Self:
        """Sets `left_out_`: scores for the whole view, no item's from its own answers."""
        # A constant added to the kernel is an intercept.
        kernel = self._view.kernel(examples.items).astype(np.float64) + 1
        kernel[np.diag_indices_from(kernel)] += examples.noise(self._view.noise)
        inverse = linalg.inv(kernel, assume_a="pos", overwrite_a=True, check_finite=False)
        targets = examples.targets()
        pulls = (inverse @ targets).astype(np.float32)
        self._weights = self._view.take(examples.items).transposed_dot(pulls)
        self._intercept = pulls.sum(axis=0)
        self.left_out_ = self.decision_function(self._view)
        self.left_out_[examples.items] = targets - pulls / inverse.diagonal()[:, None]
        return self

    def decision_function(self, view: View) -> Floats:
        return np.asarray(view.dot(self._weights) + self._intercept)
