"""Keeps the order of the classes from passing for a change of skill.

Where items come sorted by class, a good annotator gives one label for a long while, just as a
constant clicker does.
"""

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.inference.numerics import links
from crowdal.inference.timeline import Timeline

# Correlations between the classes of successive items at which the remedy starts, and is whole.
SLIGHT, STRONG = 0.1, 0.3
PAIRS_SAMPLED = 2000


def class_clustering(timeline: Timeline, slot: Ints, belief: Floats) -> float:
    """From 0 to 1: how far annotators met items of one class in a row. `slot` is by answer."""
    later = np.flatnonzero(timeline.before)
    later = later[:: 1 + len(later) // PAIRS_SAMPLED]
    if not len(later):
        return 0.0
    these, previous = belief[slot[later]], belief[slot[later - 1]]
    these = these - these.mean(axis=0)
    correlation = np.vdot(these, previous) / (np.vdot(these, these) + 1)
    return float(np.interp(correlation - 2 / np.sqrt(len(later)), [SLIGHT, STRONG], [0, 1]))


def evened_out(by_run: Floats, timeline: Timeline) -> Floats:
    """Spread each annotator's total of a (levels, runs) table over their runs, by size."""
    who = timeline.annotator
    totals = links(who, np.arange(len(who)), (len(timeline.count), len(who))) @ by_run.T
    spread: Floats = totals[who].T * (timeline.size / timeline.count[who])
    return spread
