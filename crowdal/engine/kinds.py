"""The beliefs that serve each label type. This is all that the loop knows of label types."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

import numpy as np

from crowdal.engine.plan import Arrays
from crowdal.engine.policy import Policy
from crowdal.questions.label_type import LabelType
from crowdal.questions.single_choice import SingleChoice
from crowdal.selection.beliefs import Beliefs
from crowdal.selection.choice_beliefs import FLOOR, ChoiceBeliefs

if TYPE_CHECKING:
    from crowdal.questions.fit import Fit


class BeliefMaker(Protocol):
    # Millionths that one unit of loss costs; None if the operator has put no price on mistakes.
    mistake_price: float | None

    def blank(self) -> Beliefs:
        """Beliefs about no items, before any fit."""

    def from_fit(self, fit: Fit) -> Beliefs: ...

    def from_arrays(self, arrays: Arrays) -> Beliefs: ...


class _ChoiceMaker:
    def __init__(self, label_type: LabelType, policy: Policy) -> None:
        self._n_classes = len(label_type.classes)
        self._costs = None
        self.mistake_price: float | None = None
        if policy.mistake_costs:
            costs = label_type.cost_matrix(policy.mistake_costs)
            self.mistake_price = float(costs[~np.eye(self._n_classes, dtype=bool)].mean())
            self._costs = costs / max(self.mistake_price, 1)

    def blank(self) -> Beliefs:
        return ChoiceBeliefs.blank(self._n_classes, self._costs)

    def from_fit(self, fit: Fit) -> Beliefs:
        """Leaves out the fit's allowance for shared errors, since no answer can remove that."""
        beliefs = fit.crowd.plain_evidence_ * (fit.prior + FLOOR)
        beliefs /= beliefs.sum(1, keepdims=True)
        known = fit.confidence == 1
        beliefs[known] = fit.probabilities[known]
        class_prior = fit.crowd.class_prior_
        return ChoiceBeliefs.from_probabilities(beliefs, class_prior, fit.skills, self._costs)

    def from_arrays(self, arrays: Arrays) -> Beliefs:
        return ChoiceBeliefs.from_arrays(arrays, self._costs)


_MAKERS = {SingleChoice.kind: _ChoiceMaker}


def belief_maker(label_type: LabelType, policy: Policy) -> BeliefMaker:
    return _MAKERS[label_type.kind](label_type, policy)
