"""What the whole crowd shares: which classes occur, and which are taken for which.

An item's state is its kind and its class, in that order. There is either one kind of item, or
two: clear and hard.
"""

from dataclasses import dataclass

import numpy as np

from crowdal.arrays import Floats
from crowdal.inference.layout import Layout
from crowdal.inference.leaning import lopsidedness
from crowdal.inference.numerics import links, normalize, one_coin, sum_by

# Before the answers say otherwise, for clear items and hard ones: their shares, and how often an
# attentive annotator knows their class. And how many items or answers those beliefs are worth.
USUAL_SHARES, USUAL_KNOWN, USUAL_WORTH = np.array([0.75, 0.25]), np.array([0.97, 0.5]), 10
# What the belief that classes are equally common is worth, beyond one item in each.
EVEN_ITEMS = 4
# Which classes are confused is learned only this far, however many the answers. The rest stays
# even, or a rare class could turn into a bin for all the hard items.
PATTERN_TRUST = 0.75
# What the other classes' hit rate is worth to a class, in answers; and an even spread of mistakes,
# in answers per cell.
CLASS_WORTH, MISTAKE_WORTH = 20, 2


@dataclass(frozen=True)
class Crowd:
    class_prior: Floats
    # P(kind). The same in every class: else the hard items all drift to one of them.
    shares: Floats
    # (kinds, K, K): P(the class it looks like | kind, true class)
    patterns: Floats

    @classmethod
    def usual(cls, n_classes: int, n_kinds: int) -> "Crowd":
        shares = normalize(USUAL_SHARES[:n_kinds])
        hits = USUAL_KNOWN[:n_kinds] + (1 - USUAL_KNOWN[:n_kinds]) / n_classes
        return cls(np.full(n_classes, 1 / n_classes), shares, one_coin(hits, n_classes))

    @property
    def has_hard_items(self) -> bool:
        return len(self.shares) > 1

    @property
    def perceived(self) -> Floats:
        """The pattern on a random item."""
        return np.tensordot(self.shares, self.patterns, 1)


class CrowdLearner:
    def __init__(self, layout: Layout, checked: Floats) -> None:
        self.layout, self._checked = layout, checked.astype(np.float32)[layout.annotator]
        n_slots, k = layout.shape
        self._by_annotator = links(layout.annotator, layout.slot, (layout.n_annotators, n_slots))
        self._lopsided = lopsidedness(layout.label, k)
        self._by_label = links(layout.label, layout.slot, (k, n_slots))

    def update(self, crowd: Crowd, belief: Floats, attends: Floats, idle: Floats) -> Crowd:
        """From P(state) by slot, attention by answer, and what each annotator says when idle."""
        n_kinds, k = crowd.patterns.shape[:2]
        usual = Crowd.usual(k, n_kinds)
        counts = (np.ones(len(belief), np.float32) @ belief).astype(float).reshape(n_kinds, k)
        shares = normalize(counts.sum(axis=1) + USUAL_WORTH * usual.shares)
        classes = normalize(counts.sum(axis=0) + 1 + EVEN_ITEMS / k)
        patterns = shrunk_patterns(
            self._attended(crowd, belief, attends, idle), usual.patterns, self._lopsided
        )
        return Crowd(classes, shares, patterns)

    def _attended(self, crowd: Crowd, belief: Floats, attends: Floats, idle: Floats) -> Floats:
        """Counts of attentive answers, shaped as the patterns. The attentive are heeded most."""
        attends = np.maximum(attends, 0)
        heed = attends * self._checked
        self._by_label.data, self._by_annotator.data = heed, heed * (1 - attends)
        observed = (self._by_label @ belief).T
        attention = sum_by(self.layout.slot, heed * attends, len(belief)).astype(np.float32)
        attentive = (attention @ belief)[:, None] * crowd.patterns.reshape(observed.shape)
        otherwise = (self._by_annotator @ belief).T @ idle
        counts: Floats = observed * attentive / (attentive + otherwise + 1e-12)
        return counts.reshape(crowd.patterns.shape)


def shrunk_patterns(counts: Floats, usual: Floats, lopsided: float) -> Floats:
    """Each class's hit rate leans on all classes', and its mistakes on an even spread."""
    k = counts.shape[-1]
    hits, seen, wrong = np.einsum("mkk->mk", counts), counts.sum(axis=2), 1 - np.eye(k)
    overall = (hits.sum(axis=1) + USUAL_WORTH * usual[:, 0, 0]) / (seen.sum(axis=1) + USUAL_WORTH)
    hit = ((hits + CLASS_WORTH * overall[:, None]) / (seen + CLASS_WORTH))[:, :, None]
    hit += lopsided * (overall[:, None, None] - hit)
    mistakes = normalize((counts + MISTAKE_WORTH) * wrong + 1e-12)
    learned = np.where(wrong, (1 - hit) * mistakes, hit)
    return normalize(PATTERN_TRUST * learned + (1 - PATTERN_TRUST) * one_coin(overall, k))
