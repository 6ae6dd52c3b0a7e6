"""The items' half of a pass: from the annotators' skill, to a belief about each item."""

import numpy as np

from crowdal.arrays import Bools, Floats, Ints
from crowdal.inference.checks import at_face_value, checks
from crowdal.inference.crowd import USUAL_SHARES, Crowd
from crowdal.inference.groups import Witnesses
from crowdal.inference.habits import Habits
from crowdal.inference.layout import Block, Layout
from crowdal.inference.numerics import normalize, row_maxima, tally

# An item starts out as hard when no label has this share of its votes.
UNDISPUTED = 0.75


class Items:
    """Tables are by slot, and arrays by answer are in layout order."""

    def __init__(
        self, layout: Layout, prior: Floats | None, known: Ints | None, witnesses: Witnesses | None
    ) -> None:
        self.layout, self.witnesses = layout, witnesses
        self._prior = None if prior is None else prior[layout.items].T.astype(np.float32) + 1e-9
        self._known = None if known is None else known[layout.items]
        self.alone, self.checked = checks(layout, self.leading, self._prior, self._known)
        self._unchecked = (1 - self.checked).astype(np.float32)[layout.annotator]
        # P(state), and the likelihood of each class from the answers alone.
        self.belief = np.zeros(layout.shape, np.float32)
        self.likelihood = np.ones(layout.shape, np.float32)
        # P(an attentive annotator gives this answer | all else that is known of its item).
        self.support = np.empty(len(layout.slot), np.float32)

    @property
    def posterior(self) -> Floats:
        """P(class)."""
        k = self.layout.n_classes
        return self.belief if self.belief.shape[1] == k else self.belief[:, :k] + self.belief[:, k:]

    @property
    def leading(self) -> Bools:
        """Is the answer the only one from its group on its item, or the first?"""
        return (
            np.ones(len(self.layout.slot), bool)
            if self.witnesses is None
            else self.witnesses.leading
        )

    @property
    def weight(self) -> Floats:
        """How much of an independent answer each answer is."""
        return np.ones_like(self.support) if self.witnesses is None else self.witnesses.weight

    def split_by_dispute(self, attends: Floats) -> None:
        """Go from one kind of item to two: hard where the attentive disagree, and else clear.

        Hard items restart from the plain vote. With one kind, a clique that shares a mistake on
        them looks like a set of experts, and the fit would never leave that explanation.
        """
        layout = self.layout
        votes, heeded = (
            normalize(tally(layout.slot, layout.label, layout.shape, weight))
            for weight in (self.weight, self.weight * np.maximum(attends, 0.02))
        )
        disputed = row_maxima(heeded)[:, None] < UNDISPUTED
        classes, hard = np.where(disputed, votes, self.belief), np.where(disputed, 0.95, 0.05)
        hard[layout.overlap == 1] = USUAL_SHARES[1]
        self.belief = np.hstack([classes * (1 - hard), classes * hard]).astype(np.float32)

    def resume(self, last: "Items") -> None:
        _, here, there = np.intersect1d(
            self.layout.items, last.layout.items, assume_unique=True, return_indices=True
        )
        self.belief = np.zeros((len(self.belief), last.belief.shape[1]), np.float32)
        self.belief[here] = last.belief[there]

    def update(self, crowd: Crowd, attends: Floats, rest: Floats, habits: Habits | None) -> float:
        """An answer has probability `attends` * pattern + `rest`. Returns how far beliefs moved."""
        patterns = crowd.patterns.reshape(-1, self.layout.n_classes).astype(np.float32)
        weight = None if self.witnesses is None else self.witnesses.weight
        moved = 0.0
        for block in self.layout.blocks:
            label = block.of(self.layout.label)
            looks = patterns.take(label, axis=1, mode="clip")
            message = looks * block.of(attends)
            message += block.of(rest)
            before = np.ascontiguousarray(self.belief[block.items].T)
            if habits is not None:
                habits.apply(message, block, before)
            if (unchecked := block.of(self._unchecked)).any():
                message += unchecked * (at_face_value(crowd, label, block.of(attends)) - message)
            logs = np.log(message)
            if weight is not None:
                logs *= block.of(weight)
            belief = self._believe(crowd, block, logs.sum(axis=1))
            moved += float(np.abs(belief - before).sum()) / 2
            # Dividing an answer out, or its whole group, leaves what the others say.
            if self.witnesses is not None:
                message = np.exp(np.clip(self.witnesses.pool(logs, block), -50, 20), order="C")
            others = np.divide(belief[:, None], message, out=message)
            block.of(self.support)[:] = np.einsum("sai,sai->ai", others, looks) / others.sum(axis=0)
        return moved / max(len(self.belief), 1)

    def _believe(self, crowd: Crowd, block: Block, logs: Floats) -> Floats:
        fit = np.exp(np.maximum(logs - logs.max(axis=0), -30)).reshape(
            *crowd.patterns.shape[:2], -1
        )
        fit *= crowd.shares.astype(np.float32)[:, None, None]
        self.likelihood[block.items] = fit.sum(axis=0).T
        belief: Floats = (fit * self._class_prior(crowd, block)).reshape(logs.shape)
        belief /= belief.sum(axis=0)
        self.belief[block.items] = belief.T
        return belief

    def _class_prior(self, crowd: Crowd, block: Block) -> Floats:
        """A content prior already holds the classes' frequencies, so it replaces them."""
        prior = crowd.class_prior.astype(np.float32)[:, None]
        if self._prior is not None:
            prior = self._prior[:, block.items]
        if self._known is None:
            return prior
        known = self._known[block.items]
        return np.where(known < 0, prior, known == np.arange(len(prior))[:, None])
