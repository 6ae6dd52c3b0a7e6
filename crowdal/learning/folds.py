"""A linear support vector machine trained in folds, in time linear in the number of examples."""

from itertools import cycle, islice
from typing import Self

import numpy as np

from crowdal.arrays import Floats
from crowdal.learning.examples import Examples
from crowdal.learning.randomness import stream
from crowdal.learning.view import View

_FOLDS = 5
_COLD_STEPS = 10
_WARM_STEPS = 3
# Growth in the number of examples past which the last weights are a poor start.
_FRESH_START = 1.5
# Multiplications per step that a warm fit may spend. Past it, the folds take turns.
_WARM_WORK = 200_000_000
# Per fold. With hundreds of classes, the rarest features are dropped to stay under it.
_MOST_WEIGHTS = 20_000_000
# The intercept's feature: about as large as the commonest word's, so that it converges as fast.
_INTERCEPT = 0.2
_TINY = np.float32(1e-20)


class CrossFittedSvm:
    """One machine per fold, each blind to its own fold. A refit starts from the last weights.

    An item stays in its fold for good, so its score is left out however far training has got.
    """

    def __init__(self, view: View, n_classes: int, seed: int) -> None:
        most = _MOST_WEIGHTS // n_classes
        self._columns = view.weightiest_columns(most) if view.width > most else None
        self._view = view.narrowed(self._columns)
        self._folds = stream(seed, "folds").integers(_FOLDS, size=len(view))
        # The last row of each fold's weights is its intercept.
        self._weights = np.zeros((_FOLDS, self._view.width + 1, n_classes), np.float32)
        self._has_taught = np.zeros(len(view), bool)
        self._turns = cycle(range(_FOLDS))

    def fit(self, examples: Examples) -> Self:
        """Sets `left_out_`: scores for the whole view, no item's from its own answers."""
        signs, trust = examples.signs(), 1 / examples.noise(self._view.noise)
        steps, n_folds = self._effort(examples)
        for fold in islice(self._turns, n_folds):
            rest = self._folds[examples.items] != fold
            taught = self._view.take(examples.items[rest])
            _descend(self._weights[fold], taught, signs[rest], trust[rest], steps)

        self._mean_weights = self._weights.mean(axis=0)
        self.left_out_ = _scores(self._view, self._mean_weights)
        # Items whose answers are too weak to teach now may have taught the starting weights.
        self._has_taught[examples.items] = True
        for fold, weights in enumerate(self._weights):
            items = np.flatnonzero(self._has_taught & (self._folds == fold))
            self.left_out_[items] = _scores(self._view.take(items), weights)
        return self

    def decision_function(self, view: View) -> Floats:
        return _scores(view.narrowed(self._columns), self._mean_weights)

    def _effort(self, examples: Examples) -> tuple[int, int]:
        """How many steps to take, and in how many of the folds."""
        if len(examples) > _FRESH_START * self._has_taught.sum():
            return _COLD_STEPS, _FOLDS
        cells = self._view.rows.size * len(examples) / len(self._view) + self._view.basis.size
        # Reading a cell takes about as long as multiplying it for ten classes.
        work = cells * (examples.evidence.shape[1] + 10)
        return _WARM_STEPS, int(np.clip(_WARM_WORK // work, 1, _FOLDS))


def _scores(view: View, weights: Floats) -> Floats:
    scores = view.dot(weights[:-1])
    scores += _INTERCEPT * weights[-1]
    return scores


def _descend(weights: Floats, view: View, signs: Floats, trust: Floats, steps: int) -> None:
    """Conjugate gradients on the squared hinge loss, for every class at once, in place."""
    # As in ridge, a score is a probability less chance; only overshooting 0 or 1 is free.
    shortfall = 0.5 - signs * (_scores(view, weights) + (1 / signs.shape[1] - 0.5))
    signed_trust = signs * trust[:, None]
    direction, downhill = np.zeros_like(weights), np.empty_like(weights)
    last_steepness = np.full(weights.shape[1], np.inf, np.float32)
    for _ in range(steps):
        pulls = signed_trust * np.maximum(shortfall, 0)
        np.subtract(view.transposed_dot(pulls), weights[:-1], out=downhill[:-1])
        downhill[-1] = _INTERCEPT * pulls.sum(axis=0) - weights[-1]
        steepness = _by_class(downhill, downhill) + _TINY
        direction *= steepness / last_steepness
        direction += downhill
        last_steepness = steepness
        gains = signs * _scores(view, direction)
        step = _best_step(weights, direction, shortfall, gains, trust)
        weights += step * direction
        shortfall -= step * gains


def _best_step(
    weights: Floats, direction: Floats, shortfall: Floats, gains: Floats, trust: Floats
) -> Floats:
    """Two rounds of Newton's method along one direction per class."""
    slope, curvature = _by_class(weights, direction), _by_class(direction, direction) + _TINY
    trusted_gains = gains * trust[:, None]
    step = np.zeros_like(slope)
    for _ in range(2):
        remaining = shortfall - step * gains
        active = trusted_gains * (remaining > 0)
        pull = _by_class(active, remaining) - slope - step * curvature
        step += pull / (_by_class(active, gains) + curvature)
    return step


def _by_class(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("ik,ik->k", left, right))
