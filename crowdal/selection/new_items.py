"""What an answer about one item is worth to the others, through the model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np

from crowdal.arrays import Bools, Floats, Ints
from crowdal.learning.randomness import stream

if TYPE_CHECKING:
    from crowdal.learning.features import Features

# Candidates are compared in groups of this size, so that the cost is linear in the batch.
_GROUP = 1000
_PICKS_PER_GROUP = 250
_MOST_GROUPS = 8
# Candidates are drawn in proportion to this power of their doubt.
_FOCUS = 4
# The share of a twin's doubt that an item's truth is expected to remove.
_SPILL = 0.5
# What is left of an item's worth after its twin is picked: one answer seldom settles both.
_TWIN_KEEPS = 0.2
# Answered twins after which half of what an item can teach has been learned.
_NEIGHBOURS_TO_HALVE = 2
_ANSWERED_SAMPLED = 250
_RAREST_BOOST = 3.0
_SETTLED = 1e-6


def leverage(
    beliefs: Floats,
    features: Features | None,
    *,
    goal: Literal["labels", "model"],
    batch_size: int,
    pending: Ints,
    answer_counts: Ints,
    seed: int,
) -> Floats:
    """Per item, the drop in summed Brier loss that an answer brings, over the drop on that item.

    For the goal `labels` that is the item itself plus what spills over to similar, doubtful items;
    for `model`, the spill-over alone. The best `batch_size` items are found one after another, each
    valued as if those before it and the `pending` ones had been answered, so a ranking by value is
    diverse.
    """
    if features is None:
        return np.ones(len(beliefs))
    doubt = np.maximum(1 - np.einsum("ik,ik->i", beliefs, beliefs), _SETTLED).astype(np.float32)
    rng = stream(seed, "candidates")
    groups = _candidate_groups(doubt, batch_size, rng)
    pending = rng.permutation(np.unique(pending))[:_PICKS_PER_GROUP]
    answered = np.flatnonzero(answer_counts)
    n_picks = min(-(-max(batch_size, 1) // len(groups)), _PICKS_PER_GROUP)

    ratios = np.full(len(doubt), np.nan)
    least_picked = np.inf
    for group in groups:
        items = np.union1d(group, pending)
        similarity, taken = _still_shared(features, items, answered, rng), np.isin(items, pending)
        worth = _worth_in_turn(similarity, doubt[items], taken, n_picks, goal)
        ratios[items] = worth / doubt[items]
        least_picked = min(least_picked, np.sort(worth)[-n_picks:][0])
    # Nothing says that the other items differ from the picks, so they must not outrank them.
    others = np.isnan(ratios)
    ratios[others] = np.minimum(np.nanmedian(ratios), least_picked / doubt[others])
    return np.asarray(ratios * _rarity(beliefs))


def _candidate_groups(doubt: Floats, batch_size: int, rng: np.random.Generator) -> list[Ints]:
    count = min(len(doubt), _GROUP * min(batch_size // _PICKS_PER_GROUP + 1, _MOST_GROUPS))
    draws = _FOCUS * np.log(doubt) + rng.gumbel(size=len(doubt))
    drawn = rng.permutation(np.argpartition(-draws, count - 1)[:count])
    return np.array_split(drawn, -(-count // _GROUP))


def _still_shared(
    features: Features, items: Ints, answered: Ints, rng: np.random.Generator
) -> Floats:
    """Similarity, less what the model has already learned from answered neighbours.

    Doubt that outlasts many answers nearby is the item's own, and its twins cannot remove it. So
    content that says little or nothing of the class soon stops steering the choice.
    """
    inside = np.isin(items, answered)
    outside = np.setdiff1d(answered, items, assume_unique=True)
    sample = rng.choice(outside, min(len(outside), _ANSWERED_SAMPLED), replace=False)
    stands_for = np.r_[inside, np.full(len(sample), len(outside) / max(len(sample), 1))]
    similarity = features.similarity(np.r_[items, sample])[: len(items)]
    neighbours = similarity @ stands_for.astype(np.float32) - inside
    unlearned = 1 / (1 + neighbours.clip(min=0) / _NEIGHBOURS_TO_HALVE)
    return np.asarray(similarity[:, : len(items)] * unlearned * unlearned[:, None])


def _worth_in_turn(
    similarity: Floats, doubt: Floats, taken: Bools, n_picks: int, goal: str
) -> Floats:
    """Each pick's worth when its turn comes; for the rest, their worth after the last pick."""
    spill = np.minimum(doubt, doubt[:, None])
    spill *= similarity
    spill *= _SPILL
    np.fill_diagonal(spill, 0)
    # Under the goal `model`, an item stands in for the unseen items that are like it.
    own = doubt if goal == "labels" else _SPILL * doubt
    left = np.prod(1 - (1 - _TWIN_KEEPS) * similarity[taken], axis=0)
    worth = np.zeros_like(doubt)
    open_ = ~taken
    for _ in range(min(n_picks, int(open_.sum()))):
        current = _worth_now(own, spill, left)
        best = int(np.where(open_, current, -1).argmax())
        worth[best], open_[best] = current[best], False
        left *= 1 - (1 - _TWIN_KEEPS) * similarity[best]
    # The scheduler counts an item's own open tasks, so they are not held against it here.
    return np.select([taken, open_], [own, _worth_now(own, spill, left)], worth)


def _worth_now(own: Floats, spill: Floats, left: Floats) -> Floats:
    return own * np.maximum(left, _TWIN_KEEPS) + left * (spill @ left)


def _rarity(beliefs: Floats) -> Floats:
    """Above 1 for items that may well be of a rare class, of which a model needs the most."""
    shares = beliefs.mean(axis=0).clip(min=_SETTLED)
    boost = np.minimum(np.sqrt(shares.max() / shares), _RAREST_BOOST)
    return np.asarray(beliefs @ (boost / (shares @ boost)))
