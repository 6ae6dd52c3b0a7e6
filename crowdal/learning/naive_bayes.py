"""Naive Bayes on the terms of a text, whose leave-one-out scores come from subtracting counts."""

from typing import Any, Self

import numpy as np

from crowdal.arrays import Floats
from crowdal.learning.examples import Examples
from crowdal.learning.view import View

# Each class starts from an even spread of terms, this large beside an average class's own count.
_SMOOTHING = 0.5
# Brings the scores to about the range of the other learners'.
_SCALE = 0.25
_ITEMS_AT_ONCE = 20_000


class LeaveOneOutBayes:
    """Weaker alone than the linear model, but it errs differently and shrugs off wrong labels."""

    def __init__(self, view: View) -> None:
        self._terms = view.rows.sign()

    def fit(self, examples: Examples) -> Self:
        """Sets `left_out_`: scores for the whole view, no item's from its own answers."""
        (n_items, n_terms), n_classes = self._terms.shape, examples.evidence.shape[1]
        per_class = self._terms.nnz / n_items * (len(examples) / n_classes + 1)
        self._smoothing = _SMOOTHING * per_class

        example, label = np.nonzero(examples.signs() > 0)
        items = examples.items[example]
        votes = np.zeros((n_items, n_classes), np.float32)
        votes[items, label] = examples.reliability[example]
        counts = self._terms.T @ votes
        totals = counts.sum(axis=0)
        self._term_weights, self._total_weights = self._log(counts * n_terms), self._log(totals)

        self.left_out_ = self._scores(self._terms)
        # An item's answers move only its score for the class that they favour.
        for start in range(0, len(items), _ITEMS_AT_ONCE):
            at = items[start : start + _ITEMS_AT_ONCE], label[start : start + _ITEMS_AT_ONCE]
            terms = self._terms[at[0]]
            lengths = np.diff(terms.indptr)
            others = counts[terms.indices, at[1].repeat(lengths)] - votes[at].repeat(lengths)
            own = np.add.reduceat(self._log(others * n_terms), terms.indptr[:-1])
            own -= lengths * self._log(totals[at[1]] - votes[at] * lengths)
            self.left_out_[at] = own * _damping(lengths)
        return self

    def decision_function(self, view: View) -> Floats:
        return self._scores(view.rows.sign())

    def _scores(self, terms: Any) -> Floats:
        lengths = np.diff(terms.indptr).astype(np.float32)[:, None]
        scores = terms @ self._term_weights - lengths * self._total_weights
        return np.asarray(scores * _damping(lengths))

    def _log(self, counts: Any) -> Floats:
        return np.asarray(np.log1p(np.maximum(counts, 0) / self._smoothing))


def _damping(lengths: Any) -> Any:
    """Terms are far from independent, so a long text must not be as sure as their sum."""
    return _SCALE / np.sqrt(lengths)
