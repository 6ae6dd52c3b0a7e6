"""What known labels may teach about the annotators."""

import numpy as np

from crowdal.arrays import Ints
from crowdal.inference.layout import Layout
from crowdal.inference.numerics import sum_by

# Standard errors by which someone must beat guessing on the known labels to be shown good.
CONVINCING = 3
# Known labels are corrections if fewer of them than this have the backing of most answers.
FEWEST_BACKED = 0.25


def shows_someone_good(layout: Layout, known: Ints | None) -> bool:
    """`known` is by item."""
    if known is None:
        return False
    truth, chance = known[layout.items][layout.slot], 1 / layout.n_classes
    tests, hits = (sum_by(layout.annotator, kind) for kind in (truth >= 0, truth == layout.label))
    # Not less than half: where most were wrong, an ordinary annotator still beats a blind guess.
    bar = max(chance, 0.5)
    return bool((hits - bar * tests > CONVINCING * np.sqrt(bar * (1 - bar) * tests)).any())


def instructive(layout: Layout, known: Ints | None) -> Ints | None:
    """None if the known labels contradict nearly everyone.

    Then they are a list of corrections, chosen because the crowd was wrong. Taken as a fair test
    they would show the whole crowd to be wrong, and turn every other label over.
    """
    if known is None or not (tested := known[layout.items] >= 0).any():
        return None
    backers = sum_by(layout.slot, known[layout.items][layout.slot] == layout.label)
    backed = np.mean((2 * backers >= layout.overlap)[tested])
    return known if backed >= FEWEST_BACKED or shows_someone_good(layout, known) else None
