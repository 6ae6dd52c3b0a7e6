"""Predicts an item's class from its content: one more witness beside the annotators."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from crowdal.arrays import Content, Floats
from crowdal.learning.calibration import Calibration
from crowdal.learning.examples import Examples
from crowdal.learning.features import Features
from crowdal.learning.scorer import Scorer

# In nats: more than useless content gains by chance in all but a few pools in a hundred.
_LEAST_GAIN = 3.0


@dataclass(frozen=True)
class MainTeacher:
    """An annotator, or a group of them, who supplied most of what the model learns."""

    accuracy: float
    # Both (n_items, n_classes): the likelihood of their answers, and of everyone else's.
    evidence: Floats
    others_evidence: Floats


class ContentClassifier:
    """A few learners on one pool, blended and calibrated on the answers.

    Attributes:
        left_out_: (n_items, n_classes) probabilities, each learned without the item's own answers.
        prior_: what inference should take as each item's prior; None until content has been shown
            to predict the answers.
    """

    def __init__(self, features: Features, n_classes: int, seed: int = 0) -> None:
        self.features = features
        self.prior_: Floats | None = None
        self._scorer = Scorer(features, n_classes, seed)
        self._others_scorer = Scorer(features, n_classes, seed)

    def fit(self, evidence: Floats, teacher: MainTeacher | None = None) -> Self:
        """`evidence` is the likelihood of each class for each item; uniform where unanswered."""
        examples = Examples.from_evidence(evidence)
        scores = self._scorer.fit(examples).left_out_
        self._calibration = Calibration().fit(scores, examples)
        self._ceiling = 1.0 if teacher is None else teacher.accuracy
        self.left_out_ = self._probabilities(scores)
        if self._calibration.gain() < _LEAST_GAIN:
            self.prior_ = None
        else:
            self.prior_ = self.left_out_ if teacher is None else self._prior_beside(teacher, scores)
        return self

    def predict_proba(self, rows: Content | Features) -> Floats:
        """For rows outside the pool. To predict them often, keep `features.of(rows)`."""
        features = rows if isinstance(rows, Features) else self.features.of(rows)
        return self._probabilities(self._scorer.decision_function(features))

    def _prior_beside(self, teacher: MainTeacher, scores: list[Floats]) -> Floats | None:
        """A model learns its main teacher's habits, so agreeing with them proves nothing.

        It counts only as far as it predicts what *others* say beyond the teacher's
        answer, helped by a second model that the teacher had no part in.
        """
        others = Examples.from_evidence(teacher.others_evidence)
        if not len(others):
            return None
        both = [*scores, *self._others_scorer.fit(others).left_out_]
        beside = Calibration().fit(both, others, given=teacher.evidence)
        return beside.predict_proba(both)

    def _probabilities(self, scores: list[Floats]) -> Floats:
        """Never surer than a main teacher is accurate, since it may be a copy of them."""
        probabilities = self._calibration.predict_proba(scores)
        chance = 1 / probabilities.shape[1]
        kept = np.clip((self._ceiling - chance) / (1 - chance), 0.5, 1)
        probabilities *= kept
        probabilities += (1 - kept) * chance
        return probabilities
