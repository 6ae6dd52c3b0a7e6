"""Everyone's confusion matrix, without an annotators x classes x classes array. NumPy only."""

from dataclasses import dataclass

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.inference.levels import ATTENDS, FLAT, GUESSES


@dataclass(frozen=True)
class Confusions:
    """The last annotator is a newcomer. Matrices are indexed [true, given]."""

    # (ways, annotators): see `levels`.
    mix: Floats
    # (annotators, K)
    guess: Floats
    # What an attentive annotator perceives on a random item.
    perceived: Floats
    # The sorted annotators who have a table of their own, and by what factors it departs.
    owners: Ints
    habits: Floats

    def of(self, annotator: int) -> Floats:
        annotator = min(annotator, len(self.guess) - 1)
        matrix: Floats = self.by_skill_alone(np.array([annotator]))[0]
        place = np.searchsorted(self.owners, annotator)
        if place < len(self.owners) and self.owners[place] == annotator:
            matrix *= self.habits[place]
        matrix /= matrix.sum(axis=1, keepdims=True)
        return matrix

    def by_skill_alone(self, annotators: Ints) -> Floats:
        mix = self.mix[:, annotators, None, None]
        attended = mix[ATTENDS] * self.perceived
        matrices: Floats = attended + mix[GUESSES] * self.guess[annotators, None] + mix[FLAT]
        return matrices


def table_owners(answers: Ints, n_classes: int) -> Ints:
    """Those with enough answers for a table of their own, so tables never outgrow the answers."""
    return np.flatnonzero(answers > n_classes**2 / 8)
