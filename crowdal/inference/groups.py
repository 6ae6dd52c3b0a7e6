"""Annotators declared as one group are not independent witnesses."""

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.inference.layout import Block, Layout
from crowdal.inference.numerics import links

# How much of their answers group mates share, before the answers say otherwise; and how many
# answers that belief is worth. Declaring a group means something, hence the floor.
USUAL_CORRELATION, USUAL_WORTH, LEAST_CORRELATION = 0.8, 20, 0.3


class Witnesses:
    """A witness is one group, or one annotator outside any, on one item."""

    def __init__(self, layout: Layout, groups: Ints) -> None:
        self._n_classes = layout.n_classes
        source = sources(groups)[layout.annotator]
        _, first, self._witness, size = np.unique(
            layout.slot * np.int64(layout.n_annotators) + source,
            return_index=True,
            return_inverse=True,
            return_counts=True,
        )
        _, claim, backers = np.unique(
            self._witness * layout.n_classes + layout.label, return_inverse=True, return_counts=True
        )
        # By answer: the group's other answers on its item, and those of them that agree with it.
        self._mates, self._agreeing = size[self._witness] - 1, backers[claim] - 1
        self.leading = first[self._witness] == np.arange(len(source))
        self.correlation = USUAL_CORRELATION

    @property
    def weight(self) -> Floats:
        """How much of an independent answer each answer is."""
        return (1 / (1 + self.correlation * self._mates)).astype(np.float32)

    def learn(self, accuracy: Floats) -> None:
        """From how far mates agree beyond what each answer's `accuracy` explains."""
        shared = self._mates > 0
        total = np.bincount(self._witness, accuracy)[self._witness]
        own, mates = accuracy[shared], (total - accuracy)[shared] / self._mates[shared]
        chance = own * mates + (1 - own) * (1 - mates) / max(self._n_classes - 1, 1)
        excess = (self._agreeing[shared] / self._mates[shared] - chance).sum()
        estimate = (excess + USUAL_WORTH * USUAL_CORRELATION) / ((1 - chance).sum() + USUAL_WORTH)
        self.correlation = float(np.clip(estimate, LEAST_CORRELATION, 1))

    def pool(self, logs: Floats, block: Block) -> Floats:
        """Replace each answer's column of `logs` by the sum over its witness."""
        witness = self._witness[block.answers]
        witness = witness - witness.min()
        by_witness = links(witness, np.arange(len(witness)), (witness.max() + 1, len(witness)))
        sums = by_witness @ logs.reshape(len(logs), -1).T
        pooled: Floats = sums.reshape(-1, len(logs))[witness].T.reshape(logs.shape)
        return pooled


def sources(groups: Ints) -> Ints:
    """Number the annotators so that exactly those in one group share a number."""
    keys = np.where(groups >= 0, groups, -1 - np.arange(len(groups)))
    return np.unique(keys, return_inverse=True)[1]
