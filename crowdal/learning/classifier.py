"""Predicts an item's class from its content: one more witness beside the annotators."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from crowdal.arrays import Content, Floats, Ints
from crowdal.learning.calibration import Calibration
from crowdal.learning.examples import Examples
from crowdal.learning.features import Features
from crowdal.learning.scorer import Scorer

# In nats: more than useless content gains by chance in all but a few pools in a hundred.
_LEAST_GAIN = 3.0


@dataclass(frozen=True)
class MainTeacher:
    """An annotator, or a group of them, who supplied most of what the model learns."""

    items: Ints
    accuracy: float
    # Both (n_items, n_classes): the likelihood of their answers, and of everyone else's.
    evidence: Floats
    others_evidence: Floats


class ContentClassifier:
    """A linear model per view of one pool, blended and calibrated on the answers.

    Attributes:
        left_out_: (n_items, n_classes) probabilities, each learned without the item's own answers.
        helps_: whether content has been shown to predict the answers.
    """

    def __init__(self, features: Features, n_classes: int, seed: int = 0) -> None:
        self.features = features
        self.helps_ = False
        self._scorer = Scorer(features.views, n_classes, seed)
        self._others_scorer = Scorer(features.views, n_classes, seed)

    def fit(self, evidence: Floats, teacher: MainTeacher | None = None) -> Self:
        """`evidence` is the likelihood of each class for each item; uniform where unanswered."""
        examples = Examples.from_evidence(evidence)
        scores = self._scorer.fit(examples).left_out_
        self._calibration = Calibration().fit(scores, examples)
        self.helps_ = self._calibration.gain() > _LEAST_GAIN
        self._ceiling = 1.0
        if teacher is None:
            self.left_out_ = self._probabilities(scores)
        else:
            self._fit_beside(teacher, scores)
        return self

    def prior(self) -> Floats | None:
        """What inference should take as each item's prior; None until content has earned it."""
        return self.left_out_ if self.helps_ else None

    def predict_proba(self, rows: Content | Features) -> Floats:
        """For rows outside the pool. To predict them often, keep `features.of(rows)`."""
        features = rows if isinstance(rows, Features) else self.features.of(rows)
        return self._probabilities(self._scorer.decision_function(features.views))

    def _fit_beside(self, teacher: MainTeacher, scores: list[Floats]) -> None:
        """A model learns its main teacher's habits, so agreeing with them proves nothing.

        On their items it counts only as far as it predicts what *others* say beyond the teacher's
        answer, helped by a second model that the teacher had no part in. On the remaining items
        it is never surer than the teacher is accurate.
        """
        others = Examples.from_evidence(teacher.others_evidence)
        both = [*scores, *self._others_scorer.fit(others).left_out_]
        beside = Calibration().fit(both, others, given=teacher.evidence)
        self._ceiling = teacher.accuracy
        self.left_out_ = self._probabilities(scores)
        self.left_out_[teacher.items] = beside.predict_proba([s[teacher.items] for s in both])

    def _probabilities(self, scores: list[Floats]) -> Floats:
        probabilities = self._calibration.predict_proba(scores)
        chance = 1 / probabilities.shape[1]
        kept = np.clip((self._ceiling - chance) / (1 - chance), 0.5, 1)
        probabilities *= kept
        probabilities += (1 - kept) * chance
        return probabilities
