"""The default aggregator."""

from typing import Self

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.inference.answers import Answers
from crowdal.inference.doubt import find_ambiguous, with_doubt
from crowdal.inference.estimator import Aggregator
from crowdal.inference.fitting import Fitting
from crowdal.inference.numerics import normalize, pin
from crowdal.inference.profile import is_identified, profile

# A warm start is dropped once the answers have grown this much since the last cold one, so that
# no early accident lasts and hard items are looked for again.
GROWTH_BETWEEN_COLD_STARTS = 2


class CrowdModel(Aggregator):
    """Drifting skill, shrunk confusion tables, hard items and shared errors, in one model.

    Every answer is judged against the belief without it, and weighed by its author's skill judged
    without it, so that no annotator vouches for themselves.
    """

    _last: Fitting | None = None
    _answers_when_cold = 0

    def fit(
        self,
        answers: Answers,
        prior: Floats | None = None,
        known: Ints | None = None,
        groups: Ints | None = None,
    ) -> Self:
        last = self._last if self._can_resume(answers) else None
        if last is None:
            self._answers_when_cold = len(answers)
        fit = Fitting(answers, prior, known, groups, last)
        self._last = fit if self.warm_start else None
        self.n_iter_, self.converged_ = fit.passes, fit.settled
        self.class_prior_ = fit.crowd.class_prior
        self.skills_ = profile(fit, is_identified(fit.layout, fit.known, groups, prior is not None))
        self._describe_items(fit, answers.n_items, prior, known)
        return self

    @property
    def plain_evidence_(self) -> Floats:
        answered, likelihood = self._plain
        evidence = np.full_like(self.evidence_, 1 / likelihood.shape[1])
        evidence[answered] = normalize(likelihood.astype(float))
        return evidence

    def _can_resume(self, answers: Answers) -> bool:
        if self._last is None or not self.warm_start:
            return False
        before = self._last.layout
        return (
            answers.n_classes == before.n_classes
            and answers.n_annotators >= before.n_annotators
            and len(answers) <= GROWTH_BETWEEN_COLD_STARTS * self._answers_when_cold
        )

    def _describe_items(
        self, fit: Fitting, n_items: int, prior: Floats | None, known: Ints | None
    ) -> None:
        answered, k = fit.layout.items, fit.layout.n_classes
        self._plain = answered, fit.items.likelihood
        classes, accuracy = self.class_prior_, self.skills_.accuracy
        by_answers = normalize(fit.items.likelihood * classes)
        ambiguous = find_ambiguous(by_answers, fit)
        posterior = with_doubt(by_answers, fit, accuracy, ambiguous)
        self.evidence_ = np.full((n_items, k), 1 / k)
        self.evidence_[answered] = normalize(posterior / classes)
        if prior is not None:
            # A content model learns from this crowd, so it shares the crowd's errors in part: the
            # more answers an item has, the less it adds. Nor may it win through their doubt.
            say = 0.5 + 0.5 / (fit.layout.overlap[:, None] + 1)
            both = normalize(by_answers * (prior[answered] / classes + 1e-12) ** say)
            posterior = with_doubt(both, fit, accuracy, ambiguous)
        probabilities = (
            np.tile(classes, (n_items, 1)) if prior is None else normalize(prior.astype(float))
        )
        probabilities[answered] = posterior
        self.probabilities_ = pin(probabilities, known)
        self.ambiguous_ = np.zeros(n_items, bool)
        self.ambiguous_[answered] = (
            ambiguous if known is None else ambiguous & (known[answered] < 0)
        )
        self.hardness_ = np.full(n_items, fit.crowd.shares[1:].sum())
        self.hardness_[answered] = fit.items.belief[:, k:].sum(axis=1)
