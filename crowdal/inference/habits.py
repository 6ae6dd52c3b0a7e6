"""Each annotator's own confusion table, shrunk toward what their skill alone predicts."""

from dataclasses import dataclass

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.inference.confusions import table_owners
from crowdal.inference.crowd import Crowd
from crowdal.inference.layout import Block, Layout
from crowdal.inference.numerics import links, normalize, row_sums
from crowdal.inference.shrinkage import prior_worth

# The usual weight of what skill predicts, in answers per cell.
USUAL_WORTH = 2
# Whether someone sees hard items differently shows only if their table is free to, so with two
# kinds of item the weight is fixed, and light.
WORTH_WITH_HARD_ITEMS = 3


class HabitLearner:
    def __init__(self, layout: Layout, answers: Ints, checked: Floats) -> None:
        n_slots, k = layout.shape
        self.owners = table_owners(answers, k)
        # Everyone else shares one last table, which departs from nothing.
        owner_of = np.full(layout.n_annotators, len(self.owners), np.int32)
        owner_of[self.owners] = np.arange(len(self.owners))
        self._owner = owner_of[layout.annotator]
        self._checked = np.append(checked[self.owners], 1)[:, None]
        self._cell = self._owner * k + layout.label
        self._by_owner = links(self._owner, layout.slot, (len(self.owners) + 1, n_slots))
        self._by_cell = links(self._cell, layout.slot, ((len(self.owners) + 1) * k, n_slots))

    def update(
        self, crowd: Crowd, belief: Floats, attends: Floats, idle: Floats
    ) -> "Habits | None":
        """Takes what `CrowdLearner.update` takes."""
        n, k = len(self.owners), idle.shape[1]
        if not n:
            return None
        counts = np.ascontiguousarray((self._by_cell @ belief).T).reshape(-1, n + 1, k)
        expected = np.ones_like(counts)
        attention = self._attention(belief, attends, row_sums(counts))[:, :n, None]
        looks = crowd.patterns.reshape(-1, 1, k)
        expected[:, :n] = np.maximum(attention * looks + (1 - attention) * idle[self.owners], 1e-6)
        worth: float = WORTH_WITH_HARD_ITEMS * k
        if not crowd.has_hard_items:
            sharpness = float(np.vdot(belief, belief)) / len(belief)
            worth = prior_worth(counts[:, :n], expected[:, :n], sharpness, USUAL_WORTH)
        counts += (worth / self._checked).astype(np.float32) * expected
        totals = row_sums(counts)
        # So large that leaving an answer out does not move their ratio from one.
        counts[:, n], totals[:, n] = 1e9, 1e9
        return Habits(self._owner, self._cell, expected, counts, totals)

    def _attention(self, belief: Floats, attends: Floats, met: Floats) -> Floats:
        """(states, owners + 1), since one state's items may have come at someone's worst time."""
        self._by_owner.data = attends
        attended = (self._by_owner @ belief).T
        overall = attended.sum(axis=0) / (met.sum(axis=0) + 1e-9)
        attention: Floats = (attended + overall) / (met + 1)
        return attention


@dataclass(frozen=True)
class Habits:
    # By answer.
    owner: Ints
    cell: Ints
    # (states, owners + 1, K): what skill alone predicts; and the counts, with that as their prior.
    expected: Floats
    counts: Floats
    totals: Floats

    def apply(self, message: Floats, block: Block, belief: Floats) -> None:
        """Scale each answer's message by how its author's table, less that answer, departs."""
        owner, cell = block.of(self.owner), block.of(self.cell)
        counts = self.counts.reshape(len(belief), -1).take(cell, axis=1, mode="clip")
        counts -= belief[:, None]
        message *= np.maximum(counts, 1e-6, out=counts)
        totals = self.totals.take(owner, axis=1, mode="clip")
        totals -= belief[:, None]
        totals *= self.expected.reshape(len(belief), -1).take(cell, axis=1, mode="clip")
        message /= totals

    def departures(self, crowd: Crowd) -> Floats:
        """(owners, true, given): own tables over the prediction, on a random item."""
        shape = (*crowd.patterns.shape[:2], *self.counts.shape[1:])
        own, expected = (
            np.einsum("m,mkjl->jkl", crowd.shares, normalize(table).reshape(shape))[:-1]
            for table in (self.counts, self.expected)
        )
        ratio: Floats = (own / expected).astype(np.float32)
        return ratio
