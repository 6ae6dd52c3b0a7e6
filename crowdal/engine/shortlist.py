"""Finds an annotator's few best candidates in a pool of any size, without scanning it."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.engine.plan import Arrays
from crowdal.engine.pool import Pool
from crowdal.engine.sample import lots

# How much each item needs an answer, whoever gives it; 0 if it needs none.
Priority = Callable[[Ints], Floats]

# Candidates from each of: unanswered items, answered ones, and those changed since the plan.
CANDIDATES = 32
MOST_CHANGED = 2048
# Bounds the memory that ranking takes when there are many classes.
CHUNK = 8192
QUEUES = ("new", "again")


@dataclass
class _Place:
    """How far one annotator has read a queue, and what they found there."""

    read: int = 0
    found: Ints = field(default_factory=lambda: np.empty(0, np.int32))


def rank(pool: Pool, priority: Priority, seed: int) -> Arrays:
    """Put the items that need an answer in order, best first, with ties broken by lot."""
    items = np.arange(len(pool), dtype=np.int32)
    scores = _score(items, priority)
    shuffled = _shuffle(items[scores > 0], seed)
    order = shuffled[np.argsort(-scores[shuffled], kind="stable")]
    new = pool.answers[order] == 0
    return {"scores": scores, "new": order[new], "again": order[~new]}


class Shortlist:
    """Items wait in the plan's queues until something happens to them, then in a short list."""

    def __init__(self, arrays: Arrays, pool: Pool, priority: Priority, seed: int) -> None:
        self._pool, self._priority, self._seed = pool, priority, seed
        self._scores = arrays["scores"].copy()
        self._queues = {name: arrays[name] for name in QUEUES}
        self._places: dict[tuple[str, int], _Place] = {}
        self._is_changed = np.zeros(len(pool), np.bool_)
        self._changed: Ints = np.empty(0, np.int32)
        # Far below a float32's precision.
        self._tie_breaks = 1 + 1e-9 * lots(np.arange(CHUNK), seed)
        self._touched: set[int] = set()
        self._n_wanted = sum(map(len, self._queues.values()))

    @property
    def n_wanted(self) -> int:
        """How many items could be given to somebody now."""
        self._rescore()
        return self._n_wanted

    def touch(self, item: int) -> None:
        self._touched.add(item)

    def grow(self) -> None:
        """Queue the items that the pool has gained."""
        added = np.arange(len(self._scores), len(self._pool), dtype=np.int32)
        scores = _score(added, self._priority)
        self._scores = np.append(self._scores, scores)
        self._is_changed = np.append(self._is_changed, np.zeros(len(added), np.bool_))
        self._enqueue("new", _shuffle(added[scores > 0], self._seed))
        self._n_wanted += int(np.count_nonzero(scores))

    def candidates(self, annotator: int, answerable: Ints | None) -> Ints:
        """Empty only if no item that needs an answer can go to this annotator."""
        self._rescore()
        if answerable is None:
            queued = [self._read(name, annotator) for name in QUEUES]
            changed = self._pool.unseen(annotator, self._changed)
            return np.concatenate([*queued, self._best(changed, CANDIDATES)])
        items = self._pool.unseen(annotator, answerable[self._scores[answerable] > 0])
        new = self._pool.answers[items] == 0
        return np.append(self._best(items[new], CANDIDATES), self._best(items[~new], CANDIDATES))

    def _best(self, items: Ints, count: int) -> Ints:
        if len(items) <= count:
            return items
        scores = self._scores[items] * self._tie_breaks[items % CHUNK]
        return items[scores.argpartition(-count)[-count:]]

    def _read(self, name: str, annotator: int) -> Ints:
        queue, place = self._queues[name], self._places.setdefault((name, annotator), _Place())
        place.found = self._waiting(annotator, place.found) if len(place.found) else place.found
        step = 2 * CANDIDATES
        while len(place.found) < CANDIDATES and place.read < len(queue):
            stretch = queue[place.read : place.read + step]
            place.found = np.append(place.found, self._waiting(annotator, stretch))
            place.read += len(stretch)
            step = min(2 * step, CHUNK)
        return place.found[:CANDIDATES]

    def _waiting(self, annotator: int, items: Ints) -> Ints:
        items = items[~self._is_changed[items] & (self._scores[items] > 0)]
        return self._pool.unseen(annotator, items)

    def _rescore(self) -> None:
        if not self._touched:
            return
        items = np.array(sorted(self._touched), np.int32)
        self._touched.clear()
        scores = _score(items, self._priority)
        self._n_wanted += int(np.count_nonzero(scores) - np.count_nonzero(self._scores[items]))
        self._scores[items] = scores
        changed = np.append(self._changed, items[~self._is_changed[items]])
        self._is_changed[items] = True
        wanted = self._scores[changed] > 0
        self._is_changed[changed[~wanted]] = False
        self._changed = changed[wanted]
        if len(self._changed) > MOST_CHANGED:
            self._requeue_worse_half()

    def _requeue_worse_half(self) -> None:
        order = self._changed[np.argsort(-self._scores[self._changed], kind="stable")]
        self._changed, worse = np.split(order, [MOST_CHANGED // 2])
        self._is_changed[worse] = False
        self._enqueue("again", worse)

    def _enqueue(self, name: str, items: Ints) -> None:
        self._queues[name] = np.append(self._queues[name], items)


def _score(items: Ints, priority: Priority) -> Floats:
    scores = np.empty(len(items), np.float32)
    for start in range(0, len(items), CHUNK):
        scores[start : start + CHUNK] = priority(items[start : start + CHUNK])
    return scores


def _shuffle(items: Ints, seed: int) -> Ints:
    return items[np.argsort(lots(items, seed))]
