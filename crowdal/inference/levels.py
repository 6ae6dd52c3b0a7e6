"""The levels of skill that an annotator moves between.

A level is a mix of three ways to answer:

ATTENDS  the class that the item looks like, which the crowd's pattern of confusion gives
GUESSES  from the annotator's own favourite labels, ignoring the item
FLAT     any label; with a negative weight on ATTENDS, any label but the one it looks like
"""

import numpy as np

from crowdal.arrays import Floats

ATTENDS, GUESSES, FLAT = range(3)

# Negative for those who answer against what they see.
ATTENTION = np.array([-0.9, -0.45, 0, 0, 0.15, 0.3, 0.45, 0.58, 0.7, 0.8, 0.88, 0.94, 0.985])
# The share of annotators at each level, before the answers say otherwise.
USUAL = np.array([1, 1, 3, 5, 5, 6, 8, 11, 13, 15, 13, 11, 8]) / 100
# This level forgets the favourite labels too. Without it, a change of favourite looks like skill.
AIMLESS = 2


def level_mixes(n_classes: int) -> Floats:
    """Weights of shape (ways, levels)."""
    contrary = np.maximum(-ATTENTION, 0) / max(n_classes - 1, 1)
    ways = [np.maximum(ATTENTION, 0) - contrary, 1 - np.abs(ATTENTION), contrary]
    mixes = np.array(ways, np.float32)
    mixes[:, AIMLESS] = 0, 0, 1 / n_classes
    return mixes
