"""Blends the views' scores into probabilities, trusting each as far as the answers bear it out."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.optimize import minimize

from crowdal.arrays import Floats
from crowdal.learning.examples import Examples
from crowdal.learning.randomness import stream

# Scores run from about 0 to 1, and a model that is nearly always right earns a weight near this.
_WEIGHT_SPREAD = 10.0
# A handful of weights needs no more than a sample of the examples.
_MOST_CELLS = 300_000
_FEWEST_EXAMPLES = 1000
# However well it has done, the model is taken to have been flatly wrong on this many examples.
_DOUBT = 0.25
_IMPOSSIBLE = 1e-9


class Calibration:
    """Softmax of a weighted sum of scores, fitted to the likelihood of the answers.

    No weight may be negative, so a useless view drops out and leaves the class rates.
    """

    def fit(
        self, left_out: Sequence[Floats], examples: Examples, given: Floats | None = None
    ) -> Self:
        """`left_out` holds each view's scores for the whole pool.

        `given` is the pool's likelihood from a witness who is not in `examples`. The scores then
        earn weight only for what they add to that witness.
        """
        counts = examples.evidence.sum(axis=0) + 1
        self._rates = counts / counts.sum()
        self._doubt = _DOUBT / (len(examples) + 2)

        most = max(_MOST_CELLS // len(counts), _FEWEST_EXAMPLES)
        rows = stream(0, "calibration").permutation(len(examples))[:most]
        items, evidence = examples.items[rows], examples.evidence[rows]
        left_out_rates = np.log(np.maximum(counts - evidence, 1))
        # Classes come before items, since NumPy sums a short last axis slowly.
        terms = np.array([left_out_rates.T, *(view[items].T for view in left_out)], np.float64)
        self._terms = terms - terms.mean(axis=1, keepdims=True)
        self._evidence = np.ascontiguousarray(evidence.T) + _IMPOSSIBLE
        self._given = 0.0 if given is None else np.log(given[items].T + _IMPOSSIBLE)
        # Until answers say otherwise, scores count a little alone and not at all beside a witness.
        self._first_weight = float(given is None)
        self._weights, self._offsets, self._loss = self._minimize(self._terms)
        return self

    def gain(self) -> float:
        """The log-likelihood that the scores add to the class rates alone."""
        return self._minimize(self._terms[:1])[2] - self._loss

    def predict_proba(self, scores: Sequence[Floats]) -> Floats:
        rates_weight, *weights = self._weights.tolist()
        logits = (rates_weight * np.log(self._rates) + self._offsets).astype(np.float32)
        for weight, view in zip(weights, scores, strict=True):
            logits = logits + weight * view
        probabilities = _softmax(logits, axis=1).astype(np.float64)
        probabilities += self._doubt * self._rates
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities

    def _minimize(self, terms: Floats) -> tuple[Floats, Floats, float]:
        """A weight per term, an offset per class, and the penalised loss that they reach."""
        n_terms, n_classes, _ = terms.shape
        flat = terms.reshape(n_terms, -1)
        # With many classes an offset rests on few answers, the item's own among them.
        offset_spread = np.full(n_classes, 2 / np.sqrt(n_classes))
        spread = np.r_[1.0, np.full(n_terms - 1, _WEIGHT_SPREAD), offset_spread]
        expected = (
            np.r_[0.5, np.full(n_terms - 1, self._first_weight), np.zeros(n_classes)] / spread
        )

        def loss_and_gradient(standard: Floats) -> tuple[float, Floats]:
            weights, offsets = np.split(standard * spread, [n_terms])
            logits = (weights @ flat).reshape(terms.shape[1:]) + offsets[:, None] + self._given
            prior = _softmax(logits, axis=0)
            joint = prior * self._evidence
            likelihood = joint.sum(axis=0)
            excess = prior - joint / likelihood
            gradient = np.concatenate([flat @ excess.ravel(), excess.sum(axis=1)]) * spread
            surprise = standard - expected
            return surprise @ surprise / 2 - np.log(likelihood).sum(), gradient + surprise

        bounds = [(0, None)] * n_terms + [(None, None)] * n_classes
        options = {"ftol": 1e-5, "maxiter": 40}
        best = minimize(loss_and_gradient, expected, jac=True, bounds=bounds, options=options)
        weights, offsets = np.split(best.x * spread, [n_terms])
        return weights, offsets, float(best.fun)


def _softmax(logits: Floats, axis: int) -> Floats:
    """In place."""
    logits -= logits.max(axis=axis, keepdims=True)
    np.exp(logits, out=logits)
    logits /= logits.sum(axis=axis, keepdims=True)
    return logits
