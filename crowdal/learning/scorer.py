"""Scores every class for every item, once per view, with the learner that suits the data's size."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

from crowdal.arrays import Floats
from crowdal.learning.examples import Examples
from crowdal.learning.folds import CrossFittedSvm
from crowdal.learning.ridge import LeaveOneOutRidge
from crowdal.learning.view import View

_MOST_FOR_RIDGE = 1000


class Scorer:
    def __init__(self, views: Sequence[View], n_classes: int, seed: int) -> None:
        self._views, self._n_classes, self._seed = views, n_classes, seed

    def fit(self, examples: Examples) -> Self:
        """Sets `left_out_`: per view, the pool's scores, no item's from its own answers."""
        self._learners: Sequence[LeaveOneOutRidge | CrossFittedSvm] = (
            [LeaveOneOutRidge(view) for view in self._views]
            if len(examples) <= _MOST_FOR_RIDGE
            else self._svms
        )
        self.left_out_ = [learner.fit(examples).left_out_ for learner in self._learners]
        return self

    def decision_function(self, views: Sequence[View]) -> list[Floats]:
        pairs = zip(self._learners, views, strict=True)
        return [learner.decision_function(view) for learner, view in pairs]

    @cached_property
    def _svms(self) -> list[CrossFittedSvm]:
        return [CrossFittedSvm(view, self._n_classes, self._seed) for view in self._views]
