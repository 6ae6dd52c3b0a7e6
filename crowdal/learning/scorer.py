"""Scores every class for every item, with the learners that suit each view and the data's size."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol, Self

from crowdal.arrays import Floats
from crowdal.learning.examples import Examples
from crowdal.learning.folds import CrossFittedSvm
from crowdal.learning.naive_bayes import LeaveOneOutBayes
from crowdal.learning.ridge import LeaveOneOutRidge
from crowdal.learning.view import View

_MOST_FOR_RIDGE = 1000


class Learner(Protocol):
    """Is made for one view of one pool."""

    left_out_: Floats

    def fit(self, examples: Examples) -> Self: ...

    def decision_function(self, view: View) -> Floats: ...


class Scorer:
    def __init__(self, views: Sequence[View], n_classes: int, seed: int) -> None:
        self._views, self._n_classes, self._seed = views, n_classes, seed

    def fit(self, examples: Examples) -> Self:
        """Sets `left_out_`: per learner, the pool's scores, no item's from its own answers."""
        linear: Sequence[Learner] = (
            [LeaveOneOutRidge(view) for view in self._views]
            if len(examples) <= _MOST_FOR_RIDGE
            else self._svms
        )
        self._learners = [*enumerate(linear), *self._bayes]
        self.left_out_ = [learner.fit(examples).left_out_ for _, learner in self._learners]
        return self

    def decision_function(self, views: Sequence[View]) -> list[Floats]:
        return [learner.decision_function(views[number]) for number, learner in self._learners]

    @cached_property
    def _svms(self) -> list[CrossFittedSvm]:
        return [CrossFittedSvm(view, self._n_classes, self._seed) for view in self._views]

    @cached_property
    def _bayes(self) -> list[tuple[int, Learner]]:
        return [(n, LeaveOneOutBayes(view)) for n, view in enumerate(self._views) if view.is_text]
