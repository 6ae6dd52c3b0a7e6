"""Majority vote and classic Dawid-Skene, behind the default's interface."""

from typing import Self

import numpy as np
from scipy import sparse

from crowdal.arrays import Floats, Ints
from crowdal.inference.answers import Answers
from crowdal.inference.numerics import normalize, softmax
from crowdal.inference.skills import Skills


class MajorityVote:
    """Probabilities are shares of the votes. A prior breaks ties and labels unanswered items."""

    def __init__(self, random_state: int = 0, warm_start: bool = False) -> None:
        self.random_state = random_state
        self.warm_start = warm_start

    def fit(
        self,
        answers: Answers,
        prior: Floats | None = None,
        known: Ints | None = None,
        groups: Ints | None = None,
    ) -> Self:
        votes = vote_counts(answers)
        self.class_prior_ = normalize(votes.sum(axis=0) + 1)
        self.evidence_ = normalize(votes + 1e-9)
        belief = self.evidence_ if prior is None else normalize(votes + 1e-6 * prior)
        self._finish(answers, pin(belief, known))
        return self

    def _finish(self, answers: Answers, belief: Floats) -> None:
        n, k = answers.n_annotators, answers.n_classes
        count = np.bincount(answers.annotator, minlength=n)
        hits = np.bincount(answers.annotator, belief[answers.item, answers.label], n)
        accuracy = (hits + 1) / (count + 2)
        margin = 1.645 * np.sqrt(accuracy * (1 - accuracy) / (count + 3))
        typical = float((hits.sum() + 1) / (count.sum() + 2))
        hit = np.append(accuracy, typical)[:, None, None]
        self.probabilities_ = belief
        self.ambiguous_ = np.zeros(answers.n_items, bool)
        self.skills_ = Skills(
            answers=count,
            accuracy=accuracy,
            accuracy_now=accuracy,
            low=np.maximum(accuracy - margin, 0),
            high=np.minimum(accuracy + margin, 1),
            conduct=np.full(n, ""),
            identified=False,
            typical=typical,
            correlation=0.0,
            group_correlation=0.0,
            matrices=np.where(np.eye(k, dtype=bool), hit, (1 - hit) / (k - 1)),
            history=np.empty((0, 6)),
        )


class DawidSkene(MajorityVote):
    """Dawid and Skene (1979): unsmoothed confusion matrices by EM, started from the vote."""

    def fit(
        self,
        answers: Answers,
        prior: Floats | None = None,
        known: Ints | None = None,
        groups: Ints | None = None,
    ) -> Self:
        n, k = answers.n_annotators, answers.n_classes
        cell = answers.annotator * k + answers.label
        given = sparse.csr_array(
            (np.ones(len(answers)), (answers.item, cell)), shape=(answers.n_items, n * k)
        )
        votes = vote_counts(answers)
        answered = votes.any(axis=1)
        belief = pin(normalize(votes + 1e-9), known)
        for _ in range(100):
            self.class_prior_ = normalize(answered @ belief + 1e-9)
            counts = np.maximum(given.T @ belief, 1e-10).reshape(n, k, k)
            evidence = given @ np.log(counts / counts.sum(axis=1, keepdims=True)).reshape(n * k, k)
            base = np.log(self.class_prior_ if prior is None else prior + 1e-12)
            before, belief = belief, pin(softmax(evidence + base), known)
            if np.abs(belief - before).sum() <= 1e-4 * len(belief):
                break
        self.evidence_ = softmax(evidence)
        self._finish(answers, belief)
        return self


def vote_counts(answers: Answers) -> Floats:
    cell, k = answers.item * answers.n_classes + answers.label, answers.n_classes
    return np.bincount(cell, minlength=answers.n_items * k).reshape(-1, k).astype(float)


def pin(belief: Floats, known: Ints | None) -> Floats:
    if known is None:
        return belief
    return np.where(known[:, None] < 0, belief, known[:, None] == np.arange(belief.shape[1]))
