"""Do annotators err together more than chance allows? Two score tests against independence.

An answer's residual, supposing a class, is whether it names that class less how often its author
does. Products of two answers' residuals average zero under independence, even when items were
asked again because their answers disagreed.
"""

import numpy as np

from crowdal.arrays import Bools, Floats, Ints
from crowdal.inference.layout import Layout
from crowdal.inference.numerics import links, row_sums, tally

# In standard errors. The second is higher because it is the largest of many pairs.
CROWD_THRESHOLD, PAIR_THRESHOLD = 3.0, 3.5
# Less than this does not matter, however significant a million answers make it.
LEAST_CORRELATION = 0.01
BUSIEST = 24
# Answers' worth of prior in each rate. Heavy, since an answer that moves its own expectation
# biases the tests, and a large crowd would make that bias significant.
STEADYING = 30
MOST_PAIR_CELLS = 4_000_000


def answers_are_dependent(layout: Layout, posterior: Floats, counted: Bools) -> bool:
    return max(dependence(layout, posterior, counted)) > 1


def dependence(layout: Layout, posterior: Floats, counted: Bools) -> tuple[float, float]:
    """For the whole crowd and for the closest pair, as multiples of their thresholds."""
    slot, who, label = layout.slot[counted], layout.annotator[counted], layout.label[counted]
    recall = recalls(slot, who, label, posterior, layout.n_annotators)
    crowd = crowd_score(slot, who, label, posterior, recall)
    pair = pair_score(slot, who, label, posterior, recall)
    return crowd / CROWD_THRESHOLD, pair / PAIR_THRESHOLD


def recalls(slot: Ints, who: Ints, label: Ints, posterior: Floats, n_annotators: int) -> Floats:
    """(annotators, K): how often each names each class when it is true."""
    met = links(who, slot, (n_annotators, len(posterior))) @ posterior
    hits = tally(who, label, met.shape, posterior[slot, label])
    overall = (hits.sum() + 1) / (met.sum() + 2)
    accuracy = ((row_sums(hits) + STEADYING * overall) / (row_sums(met) + STEADYING))[:, None]
    by_class = (hits.sum(axis=0) + STEADYING) / ((met * accuracy).sum(axis=0) + STEADYING)
    recall: Floats = (hits + STEADYING * np.minimum(accuracy * by_class, 1)) / (met + STEADYING)
    return recall.astype(np.float32)


def crowd_score(slot: Ints, who: Ints, label: Ints, posterior: Floats, recall: Floats) -> float:
    """High when some items are harder for everyone."""
    by_item = links(slot, who, (len(posterior), len(recall)))
    total = tally(slot, label, posterior.shape) - by_item @ recall
    squares = tally(slot, label, posterior.shape, 1 - 2 * recall[who, label]) + by_item @ recall**2
    products = row_sums(posterior * (total**2 - squares))
    if_identical = row_sums(posterior * squares) @ (np.bincount(slot, None, len(posterior)) - 1)
    if products.sum() <= LEAST_CORRELATION * if_identical:
        return 0.0
    return float(products.sum() / np.sqrt(products @ products + 1))


def pair_score(slot: Ints, who: Ints, label: Ints, posterior: Floats, recall: Floats) -> float:
    """High when two of the busiest annotators err on the same items."""
    k, count = posterior.shape[1], np.bincount(who, minlength=len(recall))
    # Leaving out ties for the last place keeps the annotators' order from mattering.
    busy = count > np.sort(np.append(count, np.zeros(BUSIEST + 1)))[-BUSIEST - 1]
    if not busy.any():
        busy[np.argsort(-count)[:BUSIEST]] = True
    shared = np.flatnonzero(np.bincount(slot, busy[who], len(posterior)) > 1)
    shared = shared[:: 1 + len(shared) * k * BUSIEST // MOST_PAIR_CELLS]
    kept = busy[who] & np.isin(slot, shared)
    slot, who, label = slot[kept], who[kept], label[kept]

    def by_pair(values: Floats) -> Floats:
        table = np.zeros((BUSIEST, len(shared), k), np.float32)
        place = np.cumsum(busy)[who] - 1, np.searchsorted(shared, slot)
        table[place] = values * np.sqrt(posterior[slot])
        flat = table.reshape(BUSIEST, -1)
        return np.triu(flat @ flat.T, 1)

    expected = recall[who]
    products = by_pair((label[:, None] == np.arange(k)) - expected)
    return float((products / np.sqrt(by_pair(expected * (1 - expected)) + 1)).max())
