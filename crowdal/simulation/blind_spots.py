"""Mistakes that an annotator repeats, as a machine does: on certain classes, or certain content."""

from dataclasses import dataclass

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.learning.features import Features

REGIONS = 40
# How far an item's class or region, rather than the item itself, decides whether it goes wrong.
_SYSTEMATIC = 0.7
_ITEMS_PER_COMPARISON = 200


@dataclass(frozen=True)
class BlindSpots:
    # Each item's place from 0, the easiest, to 1; an annotator of accuracy A gets those below A.
    rank: Floats
    # What they say otherwise.
    wrong_label: Ints

    @classmethod
    def draw(
        cls, kinds: Ints, truth: Ints, n_classes: int, rng: np.random.Generator
    ) -> "BlindSpots":
        """Items of one kind tend to go wrong together, and in the same way."""
        n_kinds = int(kinds.max()) + 1
        of_kind, own = rng.standard_normal(n_kinds)[kinds], rng.standard_normal(len(truth))
        trouble = _SYSTEMATIC**0.5 * of_kind + (1 - _SYSTEMATIC) ** 0.5 * own
        rank = (trouble.argsort().argsort() + 0.5) / len(truth)
        return cls(rank, (truth + rng.integers(1, n_classes, n_kinds)[kinds]) % n_classes)


def content_regions(features: Features, rng: np.random.Generator) -> Ints:
    """Each item's nearest among a few random items.

    These are the model's own features, so it can learn such mistakes as easily as the truth.
    """
    centres = rng.permutation(len(features))[:REGIONS]
    regions = []
    for start in range(0, len(features), _ITEMS_PER_COMPARISON):
        items = np.arange(start, min(start + _ITEMS_PER_COMPARISON, len(features)))
        both = features.similarity(np.concatenate([centres, items]))
        regions.append(both[len(centres) :, : len(centres)].argmax(axis=1))
    return np.concatenate(regions)
