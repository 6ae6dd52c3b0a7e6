"""What an answer about one item is worth to the others, through the model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np

from crowdal.arrays import Floats, Ints

if TYPE_CHECKING:
    from crowdal.learning.features import Features

P = dict(power=2.0, scale=0.3, v=-1)
_CANDIDATES = 1000


def leverage(
    beliefs: Floats,
    features: Features | None,
    *,
    goal: Literal["labels", "model"],
    batch_size: int,
    pending: Ints,
    seed: int,
) -> Floats:
    """The drop in summed Brier loss that an answer brings, per unit of drop on its own item."""
    if features is None:
        return np.ones(len(beliefs))
    doubt = (1 - np.einsum("ik,ik->i", beliefs, beliefs)).clip(min=1e-6)
    rng = np.random.default_rng(seed)
    items = np.sort(np.argsort(rng.exponential(size=len(doubt)) / doubt)[:_CANDIDATES])
    kernel = features.views[P["v"]].take(items).kernel()
    lengths = np.sqrt(kernel.diagonal()).clip(min=1e-6)
    shared = (kernel / lengths / lengths[:, None]).clip(0, 1) ** P["power"]
    own = doubt[items].astype(np.float32)
    reach = P["scale"] * shared * np.minimum(own, own[:, None])
    np.fill_diagonal(reach, own if goal == "labels" else P["scale"] * own)
    left = np.ones(len(items), np.float32)
    for at in np.flatnonzero(np.isin(items, pending)):
        left *= 1 - shared[at]
    worth = np.full(len(items), np.nan)
    for _ in range(min(batch_size, len(items), 200)):
        gains = np.where(np.isnan(worth), (reach @ left) * left, -1)
        best = gains.argmax()
        worth[best] = gains[best]
        left *= 1 - 0.9 * shared[best]
    ratios = np.where(np.isnan(worth), (reach @ left) * left, worth) / own
    result = np.full(len(doubt), np.median(ratios))
    result[items] = ratios
    return result
