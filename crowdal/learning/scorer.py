"""Scores every class for every item, with the learners that suit each view and the data's size."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self, TypeAlias

from crowdal.arrays import Floats
from crowdal.learning.examples import Examples
from crowdal.learning.features import Features
from crowdal.learning.folds import CrossFittedSvm
from crowdal.learning.forest import MOST_CLASSES, OutOfBagForest
from crowdal.learning.naive_bayes import LeaveOneOutBayes
from crowdal.learning.ridge import LeaveOneOutRidge

_MOST_FOR_RIDGE = 1000

ViewLearner: TypeAlias = LeaveOneOutRidge | CrossFittedSvm | LeaveOneOutBayes


class Scorer:
    def __init__(self, features: Features, n_classes: int, seed: int) -> None:
        self._views, self._n_classes, self._seed = features.views, n_classes, seed
        self._forest = None
        if features.table is not None and n_classes <= MOST_CLASSES:
            self._forest = OutOfBagForest(features.table, seed)

    def fit(self, examples: Examples) -> Self:
        """Sets `left_out_`: per learner, the pool's scores, no item's from its own answers."""
        linear: Sequence[ViewLearner] = (
            [LeaveOneOutRidge(view) for view in self._views]
            if len(examples) <= _MOST_FOR_RIDGE
            else self._svms
        )
        self._learners = [*enumerate(linear), *self._bayes]
        self.left_out_ = [learner.fit(examples).left_out_ for _, learner in self._learners]
        if self._forest:
            self.left_out_.append(self._forest.fit(examples).left_out_)
        return self

    def decision_function(self, rows: Features) -> list[Floats]:
        scores = [learner.decision_function(rows.views[n]) for n, learner in self._learners]
        if self._forest and rows.table is not None:
            scores.append(self._forest.decision_function(rows.table))
        return scores

    @cached_property
    def _svms(self) -> list[CrossFittedSvm]:
        return [CrossFittedSvm(view, self._n_classes, self._seed) for view in self._views]

    @cached_property
    def _bayes(self) -> list[tuple[int, ViewLearner]]:
        return [(n, LeaveOneOutBayes(view)) for n, view in enumerate(self._views) if view.is_text]
