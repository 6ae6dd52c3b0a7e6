"""Answers that nothing checks.

They cannot tell a constant clicker from a batch that is all of one class, nor a rare class from a
slip. So the less an annotator has been checked, the more their labels are taken at face value.
"""

import numpy as np

from crowdal.arrays import Bools, Floats, Ints
from crowdal.inference.crowd import Crowd
from crowdal.inference.layout import Layout
from crowdal.inference.numerics import sum_by

# An annotator is fully checked while their lone answers are at most this many per checked one.
LONE_PER_CHECKED = 10


def checks(
    layout: Layout, leading: Bools, prior: Floats | None, known: Ints | None
) -> tuple[Bools, Floats]:
    """Which answers have no independent answer or known label beside them; and how far, from 0 to
    1, each annotator is checked. `prior` is (K, slots), and `known` is by slot."""
    lonely = np.bincount(layout.slot, leading) == 1
    if known is not None:
        lonely &= known < 0
    alone = lonely[layout.slot]
    lone = sum_by(layout.annotator, alone, layout.n_annotators) * (1 - sharpness(prior))
    checked = sum_by(layout.annotator, None, layout.n_annotators) - lone
    share = np.clip(LONE_PER_CHECKED * checked / (lone + 1e-9), 1e-3, 1)
    return alone, np.where(lone > 0, share, 1)


def sharpness(prior: Floats | None) -> float:
    """How much of a check content is: 0 if it gives all items the same odds, 1 if certain."""
    if prior is None or not prior.size:
        return 0.0
    mean = prior.mean(axis=1)
    return float(prior.var(axis=1).sum() / (mean @ (1 - mean) + 1e-6))


def at_face_value(crowd: Crowd, label: Ints, attends: Floats) -> Floats:
    """P(label | state) for one who knows the class, or else draws one as often as it occurs."""
    n_kinds, k = crowd.patterns.shape[:2]
    knows = np.maximum(attends, 0) * np.float32(np.trace(crowd.perceived) / k)
    named = np.tile(np.arange(k), n_kinds)[:, None, None] == label
    message: Floats = named * knows + (1 - knows) * crowd.class_prior.astype(np.float32)[label]
    return message
