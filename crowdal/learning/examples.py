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
        return cls(
            items, evidence[items].astype(np.float32), reliability[items].astype(np.float32)
        )

    def __len__(self) -> int:
        return len(self.items)

    def targets(self) -> Floats:
        """The true class, one-hot less chance, plus noise whose mean is about zero."""
        centred = self.evidence - np.float32(1 / self.evidence.shape[1])
        return centred / self.reliability[:, None]

    def noise(self, floor: float) -> Floats:
        """The variance of that noise, given what a certain label has."""
        return floor + (1 - self.reliability).clip(min=0) / self.reliability
