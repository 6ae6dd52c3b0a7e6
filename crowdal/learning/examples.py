"""What the answers teach the model."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from crowdal.arrays import Floats, Ints

# Answers weaker than this would cost time and teach nothing.
_LEAST_RELIABILITY = 0.01


@dataclass(frozen=True)
class Examples:
    """The items whose answers say something.

    They are read from the answers alone. Training on beliefs that already include the model's
    opinion would let an item's answer come back to it through its neighbours.
    """

    items: Ints
    # (n_examples, n_classes): the likelihood of each class; rows sum to one.
    evidence: Floats
    # The share of the doubt about the class that the answers remove: 1 for a certain label.
    reliability: Floats

    @classmethod
    def from_evidence(cls, evidence: Floats) -> Self:
        chance = 1 / evidence.shape[1]
        reliability = (np.einsum("ik,ik->i", evidence, evidence) - chance) / (1 - chance)
        items = np.flatnonzero(reliability > _LEAST_RELIABILITY)
        return cls(items, evidence[items].astype(np.float32), reliability[items].astype(np.float32))

    def __len__(self) -> int:
        return len(self.items)

    def targets(self) -> Floats:
        """The true class, one-hot less chance, plus noise whose mean is about zero."""
        centred = self.evidence - np.float32(1 / self.evidence.shape[1])
        return np.asarray(centred / self.reliability[:, None])

    def signs(self) -> Floats:
        """+1 for the classes that the answers favour, -1 for the rest."""
        bar = np.maximum(self.evidence.max(axis=1, keepdims=True) / 2, 1 / self.evidence.shape[1])
        return np.where(self.evidence > bar, np.float32(1), np.float32(-1))

    def noise(self, floor: float) -> Floats:
        """The variance of the targets' noise, given what a certain label has."""
        return np.asarray(floor + (1 - self.reliability).clip(min=0) / self.reliability)


def with_known(evidence: Floats, known: Ints) -> Floats:
    """A copy in which each item whose class is known, not -1, is certain of it."""
    rows = np.flatnonzero(known >= 0)
    certain = evidence.copy()
    certain[rows] = 0
    certain[rows, known[rows]] = 1
    return certain
