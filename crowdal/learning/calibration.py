"""Blends the views' scores into probabilities, trusting each as far as the answers bear it out."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from crowdal.arrays import Floats
from crowdal.learning.examples import Examples

P = dict(sd=10.0, floor=1.0)
_MOST_CELLS = 400_000
_FEWEST_EXAMPLES = 2000


class Calibration:
    """Softmax of a weighted sum of scores, fitted to the likelihood of the answers.

    No weight may be negative, so a useless view drops out. `gain_` is the log-likelihood that the
    scores add to the class rates alone.
    """

    def fit(self, left_out: Sequence[Floats], examples: Examples) -> Self:
        """`left_out` holds each view's scores for the whole pool."""
        n_classes = examples.evidence.shape[1]
        counts = examples.evidence.sum(axis=0) + 1
        self._log_rates = np.log(counts / counts.sum())
        self._doubt = P["floor"] / (len(examples) + 2)

        most = max(_MOST_CELLS // n_classes, _FEWEST_EXAMPLES)
        rows = np.random.default_rng(0).permutation(len(examples))[:most]
        evidence = examples.evidence[rows]
        scores = [view[examples.items[rows]] for view in left_out]
        terms = np.array([np.log(counts - evidence), *scores], np.float64)
        terms -= terms.mean(axis=2, keepdims=True)
        self._weights, self._offsets, loss = _fit_softmax(terms, evidence)
        self.gain_ = _fit_softmax(terms[:1], evidence)[2] - loss
        return self

    def predict_proba(self, scores: Sequence[Floats]) -> Floats:
        rates_weight, *weights = self._weights.tolist()
        logits = (rates_weight * self._log_rates + self._offsets).astype(np.float32)
        for weight, view in zip(weights, scores, strict=True):
            logits = logits + weight * view
        probabilities = softmax(logits, axis=1)
        # However well it has done, the model may yet be flatly wrong about the next item.
        probabilities *= 1 - self._doubt
        probabilities += self._doubt * np.exp(self._log_rates)
        return np.asarray(probabilities)


def _fit_softmax(terms: Floats, evidence: Floats) -> tuple[Floats, Floats, float]:
    """A weight per term, an offset per class, and the penalised loss that they reach."""
    n_terms, _, n_classes = terms.shape
    flat = terms.reshape(n_terms, -1)
    spread = np.r_[1.0, np.full(n_terms - 1, P["sd"]), np.full(n_classes, 2 / np.sqrt(n_classes))]
    expected = np.r_[0.5, np.ones(n_terms - 1), np.zeros(n_classes)] / spread
    evidence = evidence + 1e-9

    def loss_and_gradient(standard: Floats) -> tuple[float, Floats]:
        weights, offsets = np.split(standard * spread, [n_terms])
        prior = softmax((weights @ flat).reshape(evidence.shape) + offsets, axis=1)
        joint = prior * evidence
        likelihood = joint.sum(axis=1, keepdims=True)
        excess = prior - joint / likelihood
        gradient = np.r_[flat @ excess.ravel(), excess.sum(axis=0)] * spread
        surprise = standard - expected
        return surprise @ surprise / 2 - np.log(likelihood).sum(), gradient + surprise

    bounds = [(0, None)] * n_terms + [(None, None)] * n_classes
    best = minimize(
        loss_and_gradient, expected, jac=True, bounds=bounds, options={"ftol": 1e-5, "maxiter": 40}
    )
    weights, offsets = np.split(best.x * spread, [n_terms])
    return weights, offsets, float(best.fun)
