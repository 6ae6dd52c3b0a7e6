"""Majority vote and classic Dawid-Skene, behind the default's interface. Both always start cold."""

from abc import abstractmethod
from typing import Self

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.inference.answers import Answers
from crowdal.inference.confusions import Confusions, table_owners
from crowdal.inference.estimator import Aggregator
from crowdal.inference.numerics import links, normalize, one_coin, pin, softmax, tally
from crowdal.inference.skills import Skills

MOST_ITERATIONS, TOLERANCE = 100, 1e-3
Z_90 = 1.645


class Baseline(Aggregator):
    """Takes every annotator to be steady and independent, so it ignores times and groups."""

    def fit(
        self,
        answers: Answers,
        prior: Floats | None = None,
        known: Ints | None = None,
        groups: Ints | None = None,
    ) -> Self:
        self.probabilities_ = self._infer(answers, prior, known)
        self.ambiguous_ = np.zeros(answers.n_items, bool)
        self.hardness_ = np.zeros(answers.n_items)
        self.skills_ = steady_skills(answers, self.probabilities_)
        return self

    @abstractmethod
    def _infer(self, answers: Answers, prior: Floats | None, known: Ints | None) -> Floats:
        """Return the probabilities, and set the other attributes that the method itself yields."""


class MajorityVote(Baseline):
    """Probabilities are shares of the votes. A prior breaks ties and labels unanswered items."""

    def _infer(self, answers: Answers, prior: Floats | None, known: Ints | None) -> Floats:
        votes = vote_counts(answers)
        self.class_prior_ = normalize(votes.sum(axis=0) + 1)
        self.evidence_ = normalize(votes + 1e-9)
        self.n_iter_, self.converged_ = 1, True
        return pin(normalize(votes + (1e-9 if prior is None else 1e-6 * prior)), known)


class DawidSkene(Baseline):
    """Dawid and Skene (1979): unsmoothed confusion matrices by EM, started from the vote."""

    def _infer(self, answers: Answers, prior: Floats | None, known: Ints | None) -> Floats:
        k = answers.n_classes
        # A cell is an annotator and a label that they used; no other part of a matrix is read.
        cell = answers.annotator * k + answers.label
        used = np.bincount(cell, minlength=answers.n_annotators * k) > 0
        author = np.flatnonzero(used) // k
        given = links(answers.item, np.cumsum(used)[cell] - 1, (answers.n_items, len(author)))
        by_author = links(author, np.arange(len(author)), (answers.n_annotators, len(author)))
        votes = vote_counts(answers)
        answered = (np.bincount(answers.item, minlength=answers.n_items) > 0).astype(np.float32)
        belief = pin(normalize(votes + 1e-9), known).astype(np.float32)
        self.n_iter_, self.converged_ = 0, False
        while self.n_iter_ < MOST_ITERATIONS and not self.converged_:
            self.class_prior_ = normalize((answered @ belief).astype(float) + 1e-9)
            counts = np.maximum(given.T @ belief, 1e-10)
            evidence = given @ np.log(counts / (by_author @ counts)[author])
            base = np.log(self.class_prior_ if prior is None else prior + 1e-12, dtype=np.float32)
            before, belief = belief, pin(softmax(evidence + base), known)
            self.n_iter_ += 1
            self.converged_ = bool(np.abs(belief - before).sum() <= TOLERANCE * answered.sum())
        self.evidence_ = softmax(evidence.astype(float))
        return normalize(belief.astype(float))


def vote_counts(answers: Answers) -> Floats:
    return tally(answers.item, answers.label, (answers.n_items, answers.n_classes))


def steady_skills(answers: Answers, belief: Floats) -> Skills:
    """Agreement with the belief, taken at face value and as constant over time."""
    n = answers.n_annotators
    count = np.bincount(answers.annotator, minlength=n)
    hits = np.bincount(answers.annotator, belief[answers.item, answers.label], n)
    typical = (hits.sum() + 1) / (count.sum() + 2)
    accuracy = np.append((hits + 2 * typical) / (count + 2), typical)
    margin = Z_90 * np.sqrt(accuracy * (1 - accuracy) / (np.append(count, 0) + 3))
    low, high = np.maximum(accuracy - margin, 0), np.minimum(accuracy + margin, 1)
    return Skills(
        answers=count,
        accuracy=accuracy[:-1],
        accuracy_now=accuracy[:-1],
        low=low[:-1],
        high=high[:-1],
        conduct=np.full(n, ""),
        identified=False,
        typical=float(typical),
        typical_low=float(low[-1]),
        typical_high=float(high[-1]),
        correlation=0.0,
        group_correlation=0.0,
        confusions=counted_confusions(answers, belief, accuracy, count),
    )


def counted_confusions(
    answers: Answers, belief: Floats, accuracy: Floats, count: Ints
) -> Confusions:
    k = answers.n_classes
    owners = table_owners(count, k)
    place = np.full(answers.n_annotators, len(owners))
    place[owners] = np.arange(len(owners))
    cell = place[answers.annotator] * k + answers.label
    counts = links(cell, answers.item, ((len(owners) + 1) * k, answers.n_items)) @ belief
    plain = one_coin(accuracy[owners], k)
    own = normalize(counts.reshape(-1, k, k)[:-1].transpose(0, 2, 1) + plain)
    guessing = (1 - accuracy) * k / max(k - 1, 1)
    mix = np.stack([1 - guessing, guessing, np.zeros_like(guessing)])
    return Confusions(mix, np.full((len(accuracy), k), 1 / k), np.eye(k), owners, own / plain)
