"""From a finished fit to what is reported about each annotator."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from crowdal.arrays import Bools, Floats, Ints
from crowdal.inference.confusions import Confusions, table_owners
from crowdal.inference.fitting import Fitting
from crowdal.inference.groups import USUAL_CORRELATION, sources
from crowdal.inference.layout import Layout
from crowdal.inference.levels import ATTENTION
from crowdal.inference.numerics import normalize
from crowdal.inference.skills import Skills
from crowdal.inference.trajectories import History, summarize

FEWEST_SOURCES = 3
# About what public crowds show between two answers' errors, where they show any.
CORRELATION_WITH_HARD_ITEMS = 0.1
# Conduct is named only when this likely.
SURE = 0.9
IDLE_ATTENTION, CONSTANT_SHARE = 0.15, 0.9
# How much more often a flipper's answers would be right if they were renamed.
RENAMING_GAIN = 0.25


def profile(fit: Fitting, identified: bool) -> Skills:
    annotators, crowd, habits, witnesses = (
        fit.annotators,
        fit.crowd,
        fit.habits,
        fit.items.witnesses,
    )
    timeline, classes, k = annotators.timeline, crowd.class_prior, fit.layout.n_classes
    # (annotators + a newcomer, levels)
    overall, now = annotators.overall(), annotators.now()
    usual = Confusions(
        mix=annotators.levels @ overall.T,
        guess=np.vstack([annotators.guess, np.full(k, 1 / k)]).astype(np.float32),
        perceived=crowd.perceived,
        owners=table_owners(timeline.count, k),
        habits=np.empty((0, k, k)) if habits is None else habits.departures(crowd),
    )
    plain = usual.by_skill_alone(usual.owners)
    own = normalize(plain * usual.habits)
    by_level = accuracy_by_level(usual, annotators.levels, classes)
    by_level[usual.owners] += (np.einsum("jkk->jk", own - plain) @ classes)[:, None]
    by_level = by_level.clip(0, 1)
    accuracy_now, low, high = summarize(now, by_level)
    renamable = np.zeros(len(now), bool)
    renamable[usual.owners] = renaming_gain(own, classes) > RENAMING_GAIN
    history = History(
        timeline.annotator, timeline.given, timeline.time, annotators.belief.T, by_level
    )
    return Skills(
        answers=timeline.count,
        accuracy=(overall * by_level).sum(axis=1)[:-1],
        accuracy_now=accuracy_now[:-1],
        low=low[:-1],
        high=high[:-1],
        conduct=np.where(identified, conduct(now, usual.guess, renamable)[:-1], ""),
        identified=identified,
        typical=float(accuracy_now[-1]),
        typical_low=float(low[-1]),
        typical_high=float(high[-1]),
        correlation=CORRELATION_WITH_HARD_ITEMS * crowd.has_hard_items,
        group_correlation=USUAL_CORRELATION if witnesses is None else witnesses.correlation,
        confusions=replace(usual, mix=annotators.levels @ now.T),
        history=history,
    )


def accuracy_by_level(confusions: Confusions, levels: Floats, classes: Floats) -> Floats:
    attending, guessing = classes @ np.diag(confusions.perceived), confusions.guess @ classes
    by_way = np.stack(np.broadcast_arrays(attending, guessing, 1.0), axis=1)
    accuracy: Floats = by_way @ levels
    return accuracy


def renaming_gain(matrices: Floats, classes: Floats) -> Floats:
    """The gain in accuracy from reading each label as its likeliest class, beyond a constant's."""
    joint = matrices * classes[:, None]
    as_given = np.maximum(np.einsum("jkk->j", joint), classes.max())
    gain: Floats = joint.max(axis=1).sum(axis=1) - as_given
    return gain


def conduct(now: Floats, guess: Floats, renamable: Bools) -> NDArray[np.str_]:
    flips = renamable | (now @ (ATTENTION < 0) > SURE)
    idle = now @ (ATTENTION <= IDLE_ATTENTION) > SURE
    constant = idle & (guess.max(axis=1) > CONSTANT_SHARE)
    return np.select([constant, flips, idle], ["constant", "flipper", "spammer"], "")


def is_identified(
    layout: Layout, known: Ints | None, groups: Ints | None, with_content: bool
) -> bool:
    """Is there gold, or do enough independent sources overlap, on items or through content?"""
    if known is not None:
        return True
    source = layout.annotator if groups is None else sources(groups)[layout.annotator]
    overlaps = np.zeros(layout.n_annotators, bool)
    for block in layout.blocks:
        present = block.of(source)
        overlaps[present[:, with_content | (present != present[0]).any(axis=0)]] = True
    return bool(overlaps.sum() >= FEWEST_SOURCES)
