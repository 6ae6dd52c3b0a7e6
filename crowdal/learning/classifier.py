"""Predicts an item's class from its content: one more witness beside the annotators."""

from typing import Self

import numpy as np

from crowdal.arrays import Content, Floats
from crowdal.learning.calibration import Calibration
from crowdal.learning.examples import Examples
from crowdal.learning.features import Features
from crowdal.learning.folds import CrossFittedSvm
from crowdal.learning.ridge import LeaveOneOutRidge

# In nats. Useless content gains this much by chance about once in a hundred pools.
_LEAST_GAIN = 3.0
_MOST_FOR_RIDGE = 1000


class ContentClassifier:
    """A linear model per view of one pool, blended and calibrated on the answers.

    Attributes:
        left_out_: (n_items, n_classes) probabilities, each learned without the item's own answers.
        helps_: whether content has been shown to predict the answers.
    """

    def __init__(self, features: Features, seed: int = 0) -> None:
        self.features = features
        self._seed = seed
        self._svms: list[CrossFittedSvm] = []
        self.helps_ = False

    def fit(self, evidence: Floats) -> Self:
        """`evidence` is the likelihood of each class for each item; uniform where unanswered."""
        examples = Examples.from_evidence(evidence)
        if not len(examples):
            examples = Examples(np.arange(1), evidence[:1].astype(np.float32), np.full(1, 0.01))
        views = self.features.views
        if len(examples) <= _MOST_FOR_RIDGE:
            learners = [LeaveOneOutRidge() for _ in views]
        else:
            self._svms = self._svms or [CrossFittedSvm(v, evidence.shape[1], self._seed) for v in views]
            learners = self._svms
        self._models = [m.fit(view, examples) for m, view in zip(learners, views, strict=True)]
        scores = [model.left_out_ for model in self._models]
        self._calibration = Calibration().fit(scores, examples)
        self.left_out_ = self._calibration.predict_proba(scores)
        self.helps_ = self._calibration.gain_ > _LEAST_GAIN
        return self

    def prior(self) -> Floats | None:
        """What inference should take as each item's prior; None until content has earned it."""
        return self.left_out_ if self.helps_ else None

    def predict_proba(self, rows: Content | Features) -> Floats:
        """For rows outside the pool. To predict them often, keep `features.of(rows)`."""
        features = rows if isinstance(rows, Features) else self.features.of(rows)
        pairs = zip(self._models, features.views, strict=True)
        return self._calibration.predict_proba([m.decision_function(view) for m, view in pairs])
