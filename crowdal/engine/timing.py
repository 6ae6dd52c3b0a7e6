"""How long an answer takes: log seconds as annotator + slope x log size + item."""

from dataclasses import dataclass

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.engine.crew import Profile
from crowdal.engine.snapshot import Snapshot

ROUNDS = 6
# A time further than this factor from its prediction is a pause, and pulls no harder.
OUTLIER = np.log(3)
# In answers: how much evidence it takes to move an effect halfway from the crowd's.
ANNOTATOR_PRIOR, ITEM_PRIOR, SLOPE_PRIOR = 1.0, 6.0, 1.0


@dataclass(frozen=True)
class Timing:
    # Mean seconds on an ordinary item, by annotator, and then for a newcomer.
    seconds: Floats
    # Multiplies those, by item.
    effort: Floats


def fit_timing(snapshot: Snapshot) -> Timing:
    """Backfits a ridge regression with clipped residuals (Huber's loss)."""
    log, n_annotators = snapshot.answers, len(snapshot.members)
    timed = log.seconds > 0
    if not timed.any():
        return Timing(np.full(n_annotators + 1, Profile().seconds), np.ones(snapshot.n_items))
    item, who, observed = log.item[timed], log.annotator[timed], np.log(log.seconds[timed])
    size = _centred_log_sizes(snapshot)
    level, slope = float(np.median(observed)), 0.0
    pace: Floats = np.zeros(n_annotators)
    extra: Floats = np.zeros(snapshot.n_items)

    def residuals() -> Floats:
        predicted = level + pace[who] + slope * size[item] + extra[item]
        return np.asarray(np.clip(observed - predicted, -OUTLIER, OUTLIER))

    for _ in range(ROUNDS):
        pace = _shrunk_means(who, residuals() + pace[who], n_annotators, ANNOTATOR_PRIOR)
        x = size[item]
        slope = float(x @ (residuals() + slope * x) / (x @ x + SLOPE_PRIOR))
        extra = _shrunk_means(item, residuals() + extra[item], snapshot.n_items, ITEM_PRIOR)
    # A wage pays for the mean time, which lies above the typical one.
    mean = np.exp(level) * np.exp(residuals()).mean()
    effort = np.exp(slope * size + extra).clip(1e-3, 1e3)
    return Timing(mean * np.exp(np.append(pace, 0)), effort)


def _centred_log_sizes(snapshot: Snapshot) -> Floats:
    if snapshot.sizes is None:
        return np.zeros(snapshot.n_items)
    sizes = np.log1p(snapshot.sizes)
    return np.asarray(sizes - sizes.mean())


def _shrunk_means(owner: Ints, values: Floats, count: int, prior: float) -> Floats:
    return np.bincount(owner, values, count) / (np.bincount(owner, minlength=count) + prior)
