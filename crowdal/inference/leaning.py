"""Keeps a rare class rare.

Where most answers name one class, they fit a rare class with even errors about as well as a
commoner class that everyone tends to miss; and hard items, on which annotators slip together,
tip the fit toward the second. So there the crowd as a whole is presumed not to lean. One
annotator may still lean against the others.
"""

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.inference.numerics import normalize

# The commonest label's excess over an even share at which the presumption starts, and is whole.
SLIGHT, STRONG = 0.25, 0.45
# How much of the crowd's common leaning is then taken out of each annotator's guesses.
EVENING = 0.75


def lopsidedness(label: Ints, n_classes: int) -> float:
    """From 0 to 1."""
    shares = normalize(np.bincount(label, minlength=n_classes) + 1.0)
    excess = (shares.max() * n_classes - 1) / max(n_classes - 1, 1)
    return float(np.interp(excess, [SLIGHT, STRONG], [0, 1]))


def without_common_leaning(guess: Floats, heed: Floats, lopsided: float) -> Floats:
    """`guess` is (annotators, K), and `heed` weighs the annotators."""
    common = normalize(heed @ guess + 1e-9)
    return normalize(guess * common ** (-EVENING * lopsided))
