"""Skill over time: one hidden Markov chain per annotator, over the levels of skill.

Skill creeps to a neighbouring level (fatigue, learning) or jumps to any (collapse, recovery).
How often is learned, for the crowd and for each annotator, so a steady record stays flat.
"""

import numpy as np

from crowdal.arrays import Floats
from crowdal.inference.levels import ATTENTION, USUAL
from crowdal.inference.numerics import sum_by
from crowdal.inference.timeline import Timeline

# Jumps per answer, before the answers say otherwise.
USUAL_HAZARD = 1 / 1000
# How many jumps that belief is worth, for the crowd; and the crowd's rate, for an annotator.
CROWD_JUMPS, OWN_JUMPS = 1.0, 0.5
CREEPS_PER_JUMP = 5
# Someone who is away may come back changed: at most this likely, and half of that after a month.
CHANGED_BY_ABSENCE, MONTH = 0.3, 30 * 24 * 3600


class Chain:
    """Tables are of shape (levels, runs)."""

    def __init__(self, population: Floats) -> None:
        self.population = population.astype(np.float32)[:, None]
        # A collapse must stay plausible in a crowd that has had no spammer yet.
        landing = population / 2 + USUAL / 4 + (ATTENTION == 0) / 8
        self.landing = landing.astype(np.float32)[:, None]
        neighbours = np.eye(len(USUAL), k=1) + np.eye(len(USUAL), k=-1)
        self.creep = ((neighbours - np.diag(neighbours.sum(axis=0))) / 2).astype(np.float32)

    def advance(self, belief: Floats, creep: Floats, jump: Floats) -> Floats:
        moved: Floats = belief + creep * (self.creep @ belief)
        moved += jump * (self.landing - moved)
        return moved

    def smooth(self, timeline: Timeline, fit: Floats, hazard: Floats) -> tuple[Floats, Floats]:
        """P(level) in each run, given its `fit` to each; and each annotator's expected jumps."""
        runs = timeline.aligned
        fit = fit.take(runs, axis=1)
        exposure = hazard[timeline.annotator] * timeline.size
        creep, jump = (chance[runs] for chance in chances(exposure, timeline.gap))
        belief, landed = np.empty_like(fit), np.zeros(len(runs), np.float32)
        before = fit[:, :0]
        for step in reversed(timeline.steps):
            here, old = belief[:, step], slice(step.start, step.start + before.shape[1])
            here[:, before.shape[1] :] = self.population
            belief[:, old] = self.advance(before, creep[old], jump[old])
            here *= fit[:, step]
            total = here.sum(axis=0)
            here /= total
            fit[:, step] /= total
            before = here
        # With `fit` scaled by those totals, the backward message needs no normalizing.
        after = np.ones_like(before)
        for step in timeline.steps:
            after = after[:, : step.stop - step.start]
            belief[:, step] *= after
            after = after * fit[:, step]
            landed[step] = jump[step] * (self.landing[:, 0] @ after)
            after *= 1 - jump[step]
            after += creep[step] * (self.creep @ after) + landed[step]
        # A first run follows no jump, and a jump after an absence is not the hazard's doing.
        at_work = timeline.follows * -np.expm1(-exposure)
        jumps = (landed / jump)[timeline.place] * at_work
        belief /= belief.sum(axis=0)
        by_annotator = sum_by(timeline.annotator, jumps, len(timeline.count))
        return belief.take(timeline.place, axis=1), by_annotator


def chances(exposure: Floats, gap: Floats) -> tuple[Floats, Floats]:
    """Of a creep and of a jump, over `exposure` expected jumps and `gap` seconds away."""
    stays = np.exp(-exposure) * (1 - CHANGED_BY_ABSENCE * gap / (gap + MONTH))
    creep = -np.expm1(-CREEPS_PER_JUMP * exposure) / 2
    return creep.astype(np.float32), (1 - stays).astype(np.float32)


def hazards(jumps: Floats, timeline: Timeline) -> Floats:
    """Each annotator's jumps per answer, shrunk toward the crowd's."""
    answers = sum_by(timeline.annotator, timeline.size * timeline.follows, len(jumps))
    crowd = (jumps.sum() + CROWD_JUMPS) / (answers.sum() + CROWD_JUMPS / USUAL_HAZARD)
    rates: Floats = (jumps + OWN_JUMPS) / (answers + OWN_JUMPS / crowd)
    return rates
