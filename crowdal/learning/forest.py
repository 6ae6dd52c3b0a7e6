"""Randomised trees, for tables in which a few columns and thresholds decide the class."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.tree import ExtraTreeRegressor

from crowdal.arrays import Floats, Ints
from crowdal.learning.examples import Examples
from crowdal.learning.randomness import stream

# A tree's time and size grow with the number of classes.
MOST_CLASSES = 50
_PAIRS_OF_TREES = 16
_MOST_PER_TREE = 3000
_LEAF = 3
_NOISE = 0.5


class OutOfBagForest:
    """Each pair of trees splits the examples in two, so half the trees are blind to each one."""

    def __init__(self, points: Floats, seed: int) -> None:
        self._points, self._seed = points, seed

    def fit(self, examples: Examples) -> Self:
        """Sets `left_out_`: scores for the whole pool, no item's from its own answers."""
        targets, trust = examples.targets(), 1 / examples.noise(_NOISE)
        self._n_classes = targets.shape[1]
        self._trees: list[Any] = []
        totals = np.zeros((len(self._points), self._n_classes), np.float32)
        taught = np.zeros(len(self._points), np.float32)
        for bag in self._bags(len(examples)):
            items = examples.items[bag]
            tree = ExtraTreeRegressor(
                min_samples_leaf=_LEAF, max_features=0.5, random_state=len(self._trees)
            )
            self._trees.append(tree.fit(self._points[items], targets[bag], trust[bag]))
            scores = _scores(tree, self._points)
            scores[items] = 0
            totals += scores
            taught[items] += 1
        self.left_out_ = totals / (len(self._trees) - taught).clip(min=1)[:, None]
        return self

    def decision_function(self, points: Floats) -> Floats:
        totals = np.zeros((len(points), self._n_classes), np.float32)
        for tree in self._trees:
            totals += _scores(tree, points) / len(self._trees)
        return totals

    def _bags(self, n_examples: int) -> Iterator[Ints]:
        rng = stream(self._seed, "forest")
        for _ in range(_PAIRS_OF_TREES if n_examples > 1 else 0):
            for half in np.array_split(rng.permutation(n_examples), 2):
                yield half[:_MOST_PER_TREE]


def _scores(tree: Any, points: Floats) -> Floats:
    by_node = tree.tree_.value[:, :, 0].astype(np.float32)
    return np.asarray(by_node[tree.apply(points, check_input=False)])
