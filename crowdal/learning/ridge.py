"""Ridge regression whose leave-one-out scores come in closed form."""

from typing import Self

import numpy as np
from scipy import linalg

from crowdal.arrays import Floats
from crowdal.learning.examples import Examples
from crowdal.learning.view import View


class LeaveOneOutRidge:
    """Exact, and cubic in the number of examples: for when there are few."""

    def fit(self, view: View, examples: Examples) -> Self:
        """Sets `left_out_`: scores for the whole view, no item's from its own answers."""
        taught = view.take(examples.items)
        targets = examples.targets()
        # A constant added to the kernel is an intercept.
        kernel = taught.kernel().astype(np.float64) + 1
        kernel[np.diag_indices_from(kernel)] += examples.noise(view.noise)
        root = linalg.cholesky(kernel, lower=True, overwrite_a=True, check_finite=False)
        inverse_root, _ = linalg.lapack.dtrtri(root, lower=True, overwrite_c=True)
        pulls = (inverse_root.T @ (inverse_root @ targets)).astype(np.float32)
        self._weights = taught.transposed_dot(pulls)
        self._intercept = pulls.sum(axis=0)
        self.left_out_ = self.decision_function(view)
        precision = np.einsum("ij,ij->j", inverse_root, inverse_root)
        self.left_out_[examples.items] = targets - pulls / precision[:, None]
        return self

    def decision_function(self, view: View) -> Floats:
        return np.asarray(view.dot(self._weights) + self._intercept)
