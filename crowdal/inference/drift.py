"""Skill over time: a hidden Markov chain over levels of skill, one chain per annotator."""

import numpy as np

from crowdal.arrays import Floats
from crowdal.inference.numerics import normalize
from crowdal.inference.timeline import Timeline

JUMP = 0.001


def smooth(timeline: Timeline, likelihood: Floats, population: Floats) -> Floats:
    """P(level) in every run, given each run's likelihood of every level."""
    jump = (1 - (1 - JUMP) ** timeline.size)[:, None]
    steps = [slice(*ends) for ends in zip(timeline.starts[:-1], timeline.starts[1:], strict=True)]
    forward = np.tile(population, (timeline.n_runs, 1))
    before = forward[:0]
    for step in reversed(steps):
        here, n = forward[step], len(before)
        here[:n] += (1 - jump[step][:n]) * (before - population)
        here[:] = before = normalize(here * likelihood[step])
    after = np.ones_like(before)
    for step in steps:
        after = after[: step.stop - step.start]
        forward[step] *= after
        after = after * likelihood[step]
        after = (1 - jump[step]) * after / (after @ population)[:, None] + jump[step]
    return normalize(forward)


def quantile(posterior: Floats, levels: Floats, share: float) -> Floats:
    """Treats each level as spread evenly over the range that is nearest to it."""
    edges = np.concatenate([levels[:1], (levels[1:] + levels[:-1]) / 2, levels[-1:]])
    below = np.cumsum(posterior, axis=1) - posterior
    covered = np.clip((share - below) / np.maximum(posterior, 1e-12), 0, 1)
    result: Floats = edges[0] + covered @ np.diff(edges)
    return result
