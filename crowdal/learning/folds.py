"""A linear support vector machine trained in folds, in time linear in the number of examples."""

from typing import Self

import numpy as np

from crowdal.arrays import Floats
from crowdal.learning.examples import Examples
from crowdal.learning.view import View

P = dict(folds=5, cold=10, warm=4, off=1)
_MOST_WEIGHTS = 40_000_000
_INTERCEPT = 0.2


class CrossFittedSvm:
    """One machine per fold, each blind to its own fold. A refit starts from the last weights.

    An item stays in its fold for good, so its score is left out however far training has got.
    """

    def __init__(self, view: View, n_classes: int, seed: int) -> None:
        self._width = min(view.width, _MOST_WEIGHTS // n_classes)
        self._folds = np.random.default_rng(seed).integers(P["folds"], size=len(view))
        # The last row of each fold's weights is its intercept.
        self._weights = np.zeros((P["folds"], self._width + 1, n_classes), np.float32)
        self._taught = 0

    def fit(self, view: View, examples: Examples) -> Self:
        """Sets `left_out_`: scores for the whole view, no item's from its own answers."""
        view = view.narrowed(self._width)
        steps = P["cold"] if len(examples) > 1.5 * self._taught else P["warm"]
        self._taught = len(examples)
        evidence = examples.evidence
        positive = evidence > np.maximum(evidence.max(axis=1, keepdims=True) / 2, 1 / evidence.shape[1])
        signs = np.where(positive, np.float32(1), np.float32(-1))
        trust = 1 / examples.noise(view.noise)
        folds = self._folds[examples.items]
        for fold, weights in enumerate(self._weights):
            rest = folds != fold
            _descend(weights, view.take(examples.items[rest]), signs[rest], trust[rest], steps)

        self._mean_weights = self._weights.mean(axis=0)
        self.left_out_ = _scores(view, self._mean_weights)
        for fold, weights in enumerate(self._weights):
            items = examples.items[folds == fold]
            self.left_out_[items] = _scores(view.take(items), weights)
        return self

    def decision_function(self, view: View) -> Floats:
        return _scores(view.narrowed(self._width), self._mean_weights)


def _scores(view: View, weights: Floats) -> Floats:
    scores = view.dot(weights[:-1])
    scores += _INTERCEPT * weights[-1]
    return scores


def _descend(weights: Floats, view: View, signs: Floats, trust: Floats, steps: int) -> None:
    """Conjugate gradients on the squared hinge loss, for every class at once, in place."""
    shortfall = 0.5 - signs * (_scores(view, weights) + 1 / signs.shape[1] - 0.5)
    direction = np.zeros_like(weights)
    last = np.full(weights.shape[1], np.inf, np.float32)
    for _ in range(steps):
        pulls = trust[:, None] * signs * shortfall.clip(min=0)
        downhill = np.empty_like(weights)
        np.subtract(view.transposed_dot(pulls), weights[:-1], out=downhill[:-1])
        downhill[-1] = _INTERCEPT * pulls.sum(axis=0) - weights[-1]
        steepness = _by_class(downhill, downhill) + np.float32(1e-20)
        direction *= steepness / last
        direction += downhill
        last = steepness
        gains = signs * _scores(view, direction)
        step = _best_step(weights, direction, shortfall, gains, trust)
        weights += step * direction
        shortfall -= step * gains


def _best_step(
    weights: Floats, direction: Floats, shortfall: Floats, gains: Floats, trust: Floats
) -> Floats:
    """Newton's method along one direction per class."""
    slope, curvature = _by_class(weights, direction), _by_class(direction, direction) + 1e-20
    trusted_gains = gains * trust[:, None]
    step = np.zeros_like(slope)
    for _ in range(P.get("newton", 2)):
        remaining = shortfall - step * gains
        active = trusted_gains * (remaining > 0)
        pull = _by_class(active, remaining) - slope - step * curvature
        step += pull / (_by_class(active, gains) + curvature)
    return step


def _by_class(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("ik,ik->k", left, right))
