"""Joins the crowd's answers and the items' content: infer, train on the result, infer again."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from crowdal.arrays import Bools, Floats, Ints
from crowdal.errors import InputError
from crowdal.inference.answers import Answers
from crowdal.inference.baselines import DawidSkene, MajorityVote
from crowdal.inference.crowd_model import CrowdModel
from crowdal.learning.examples import with_known
from crowdal.questions.fit import NO_LABEL, SOURCES, Fit

if TYPE_CHECKING:
    from crowdal.learning.classifier import ContentClassifier
    from crowdal.learning.features import Features

METHODS = ("crowdal", "majority", "dawid-skene")
# Where items have single answers, skill and the model pin each other down only round by round.
_MOST_COLD_ROUNDS = 6
_SETTLED_ACCURACY = 0.003


class SingleChoiceFitter:
    def __init__(
        self, classes: tuple[str, ...], method: str, seed: int, costs: Floats | None
    ) -> None:
        self._classes = classes
        self._seed = seed
        self._costs = costs
        self._crowd = _estimator(method, seed)
        self._classifier: ContentClassifier | None = None

    def fit(
        self,
        answers: Answers,
        features: Features | None = None,
        gold: Ints | None = None,
        reviewed: Ints | None = None,
        groups: Ints | None = None,
    ) -> Fit:
        unknown = np.full(answers.n_items, NO_LABEL)
        gold = unknown if gold is None else gold
        reviewed = unknown if reviewed is None else reviewed
        known = np.where(gold >= 0, gold, reviewed)
        counts = np.bincount(answers.item, minlength=answers.n_items)
        seen = (counts > 0) | (known >= 0)

        if features is None or not seen.any():
            self._classifier = None
            self._crowd.fit(answers, known=known, groups=groups)
        else:
            self._infer_with_content(answers, features, known, groups)

        model = self._classifier.left_out_ if self._classifier else None
        probabilities = self._crowd.probabilities_
        if model is not None:
            probabilities = np.where(seen[:, None], probabilities, model)
        grounds = {
            "gold": gold >= 0,
            "review": reviewed >= 0,
            "crowd": counts > 0,
            "model": np.full(answers.n_items, model is not None),
        }
        sources = np.select(list(grounds.values()), [SOURCES.index(name) for name in grounds])
        return Fit(
            classes=self._classes,
            probabilities=probabilities,
            labels=np.where(sources > 0, self._decide(probabilities, known), NO_LABEL),
            sources=sources,
            answer_counts=counts,
            ambiguous=self._crowd.ambiguous_,
            crowd=self._crowd,
            skills=self._crowd.skills_,
            model=model,
            prior=self._prior(model, seen),
            classifier=self._classifier,
        )

    def _infer_with_content(
        self, answers: Answers, features: Features, known: Ints, groups: Ints | None
    ) -> None:
        # Imported here so that a fit without content never waits for scikit-learn to load.
        from crowdal.learning.classifier import ContentClassifier
        from crowdal.questions.main_teacher import find_main_teacher

        rounds = 1
        if self._classifier is None or self._classifier.features is not features:
            self._classifier = ContentClassifier(features, answers.n_classes, self._seed)
            rounds = _MOST_COLD_ROUNDS
        prior = self._classifier.prior_
        self._crowd.fit(answers, prior=prior, known=known, groups=groups)
        for _ in range(rounds):
            skills = self._crowd.skills_
            teacher = find_main_teacher(answers, skills, known, groups)
            self._classifier.fit(with_known(self._crowd.plain_evidence_, known), teacher)
            if prior is None and self._classifier.prior_ is None:
                # Content that has not helped leaves the fit exactly as it would be without it.
                return
            prior = self._classifier.prior_
            self._crowd.fit(answers, prior=prior, known=known, groups=groups)
            moved = np.abs(self._crowd.skills_.accuracy - skills.accuracy) @ skills.answers
            if moved <= _SETTLED_ACCURACY * len(answers):
                return

    def _prior(self, model: Floats | None, seen: Bools) -> Floats:
        counted = self._classifier.prior_ if self._classifier else None
        if counted is None:
            counted = self._crowd.class_prior_
        return (
            counted
            if model is None or counted is model
            else np.where(seen[:, None], counted, model)
        )

    def _decide(self, probabilities: Floats, known: Ints) -> Ints:
        """The class with the least expected cost; a known class stands whatever the costs."""
        merit = probabilities if self._costs is None else -probabilities @ self._costs
        return np.where(known >= 0, known, merit.argmax(axis=1))


def _estimator(method: str, seed: int) -> Any:
    if method not in METHODS:
        raise InputError(f"There is no method called {method!r}; use {', '.join(METHODS)}.")
    if method == "crowdal":
        return CrowdModel(random_state=seed, warm_start=True)
    return MajorityVote() if method == "majority" else DawidSkene()
