"""Beliefs about single-choice labels, in a few dozen bytes an item however many classes."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from crowdal.arrays import Floats, Ints
from crowdal.inference.skills import Skills

# Classes kept per item; the others share what is left evenly.
KEPT = 5
# No class is ruled out for good, so that an answer can always be undone.
FLOOR = 1e-9
# Before any fit, an answer is taken to be the truth this often and otherwise a guess.
ASSUMED_SKILL = 0.6
# Answers are valued on beliefs softened by this power. Skills are only estimates, and a label
# that rests on one overrated annotator would otherwise never be looked at again.
HUMILITY = 0.75
# Unless mistakes are priced, missing a class matters more the rarer it is, by this power.
RARITY, RAREST = 0.4, 0.005
_SKILLS = "skills."


class ChoiceBeliefs:
    """`costs[true, given]` is the relative cost of each mistake; None if they are all alike."""

    def __init__(
        self,
        classes: Ints,
        probabilities: Floats,
        class_prior: Floats,
        skills: Skills | None,
        costs: Floats | None,
    ) -> None:
        self._classes = classes
        self._probabilities = probabilities
        self._class_prior = class_prior
        self._skills = skills
        self._costs = costs
        self._n_classes = len(class_prior)
        # A product with these sums short rows several times faster than `sum` does.
        self._ones = np.ones(self._n_classes)
        rarity = (class_prior + RAREST) ** -RARITY
        self._rarity = rarity / (rarity @ class_prior)
        self._guess = blind_guess(class_prior)

    @classmethod
    def blank(cls, n_classes: int, costs: Floats | None) -> Self:
        uniform = np.full(n_classes, 1 / n_classes)
        return cls.from_probabilities(np.empty((0, n_classes)), uniform, None, costs)

    @classmethod
    def from_probabilities(
        cls, probabilities: Floats, class_prior: Floats, skills: Skills | None, costs: Floats | None
    ) -> Self:
        return cls(*_compress(probabilities), class_prior, skills, costs)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], costs: Floats | None) -> Self:
        skills = {k.removeprefix(_SKILLS): v for k, v in arrays.items() if k.startswith(_SKILLS)}
        return cls(
            arrays["classes"].copy(),
            arrays["probabilities"].copy(),
            arrays["class_prior"],
            Skills.from_arrays(skills) if skills else None,
            costs,
        )

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        skills = {} if self._skills is None else self._skills.to_arrays()
        return {
            "classes": self._classes,
            "probabilities": self._probabilities,
            "class_prior": self._class_prior,
        } | {_SKILLS + name: array for name, array in skills.items()}

    def grow(self, n_items: int) -> None:
        classes, probabilities = _compress(self._class_prior[None])
        added = n_items - len(self._classes)
        self._classes = np.concatenate([self._classes, classes.repeat(added, 0)])
        self._probabilities = np.concatenate([self._probabilities, probabilities.repeat(added, 0)])

    def observe(self, item: int, annotator: int, code: Any, weight: float) -> None:
        row = np.array([item])
        likelihood = np.maximum(self._confusion(annotator)[:, code], FLOOR)
        belief = self._expand(row) * likelihood**weight
        self._classes[row], self._probabilities[row] = _compress(belief / belief.sum())

    def agrees(self, item: int, code: Any) -> bool:
        return bool(self._expand(np.array([item])).argmax() == code)

    def surprise(self, item: int, annotator: int, code: Any) -> float:
        likelihood = np.maximum(self._confusion(annotator)[:, code], FLOOR)
        informed = self._expand(np.array([item]))[0] @ likelihood
        return float(self._guess @ likelihood / informed)

    def weight(self, earlier: Any, same_group: Any) -> Any:
        return 1.0 if self._skills is None else self._skills.discount(earlier, same_group)

    def gain(self, items: Ints, annotator: int) -> Floats:
        stakes = self._stakes(items)
        softened = stakes**HUMILITY
        stakes = softened * ((stakes @ self._ones) / (softened @ self._ones))[:, None]
        confusion = self._confusion(annotator)
        squares = stakes * stakes
        purity = (squares @ self._ones) / (stakes @ self._ones)
        purity_after = ((squares @ confusion**2) / (stakes @ confusion + FLOOR**2)) @ self._ones
        gain: Floats = np.maximum(purity_after - purity, 0)
        return gain

    def doubt(self, items: Ints) -> Floats:
        stakes = self._stakes(items)
        doubt: Floats = stakes.sum(1) - stakes.max(1)
        return doubt

    def certainty(self, items: Ints) -> Floats:
        apart = (self._expand(items) - self._guess) ** 2 @ self._ones
        certainty: Floats = np.minimum(apart / (1 - 1 / self._n_classes), 1)
        return certainty

    def _confusion(self, annotator: int) -> Floats:
        if self._skills is not None:
            return self._skills.confusion(annotator)
        return ASSUMED_SKILL * np.eye(self._n_classes) + (1 - ASSUMED_SKILL) / self._n_classes

    def _expand(self, items: Ints) -> Floats:
        kept = self._probabilities.take(items, 0).astype(np.float64)
        if self._n_classes <= KEPT:
            return kept
        rest = np.maximum((1 - kept.sum(1, keepdims=True)) / (self._n_classes - KEPT), FLOOR)
        beliefs: Floats = rest.repeat(self._n_classes, 1)
        beliefs[np.arange(len(items))[:, None], self._classes[items]] = kept
        return beliefs

    def _stakes(self, items: Ints) -> Floats:
        """Each class's probability, times the cost of missing it.

        The Brier loss of these peaks where the cheapest label changes, not where the likeliest
        does, so answers go to the decisions that are in doubt.
        """
        beliefs = self._expand(items)
        if self._costs is None:
            return beliefs * self._rarity
        rows = np.arange(len(items))
        risks = beliefs @ self._costs
        label = risks.argmin(1)
        risks[rows, label] = np.inf
        weights = self._costs.T[label]
        weights[rows, label] = self._costs[label, risks.argmin(1)]
        stakes: Floats = beliefs * weights + FLOOR
        return stakes


def blind_guess(class_prior: Floats) -> Floats:
    """Someone who ignores the item may pick any class, or lean to the common ones."""
    return (class_prior + 1 / len(class_prior)) / 2


def _compress(beliefs: Floats) -> tuple[Ints, Floats]:
    """Each row's likeliest classes and their probabilities. With few classes, all, in order."""
    if beliefs.shape[1] <= KEPT:
        classes = np.empty((len(beliefs), 0), np.int16)
    else:
        classes = np.argpartition(beliefs, -KEPT, axis=1)[:, -KEPT:].astype(np.int16)
        beliefs = np.take_along_axis(beliefs, classes, 1)
    return classes, np.maximum(beliefs, FLOOR).astype(np.float32)
