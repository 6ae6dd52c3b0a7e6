"""The bookkeeping on items: what has been asked of whom, and where there is room for more."""

import math
from typing import Any, Self

import numpy as np

from crowdal.arrays import Bools, Ints
from crowdal.engine.plan import Arrays
from crowdal.engine.roll import Roll
from crowdal.engine.snapshot import Snapshot

# Each per-item column's type, and its value for an item about which nothing is known.
COLUMNS: dict[str, tuple[Any, Any]] = {
    # Live answers that count against the cap.
    "answers": (np.int16, 0),
    "skips": (np.uint8, 0),
    "gold": (np.bool_, False),
    # Needs no more answers, whatever its doubt: gold, reviewed or ambiguous.
    "closed": (np.bool_, False),
    # Multiplies an answer's gain, for what it teaches the model.
    "leverage": (np.float32, 1),
    # The time that an answer takes, relative to other items.
    "effort": (np.float16, 1),
    # The share of its answers that disagree with its label.
    "dissent": (np.float16, 0),
}
FEWEST_SKIPS_TO_DROP = 3
# The chance that an ordinary item is dropped because a run of annotators happened to skip it.
DROPPED_BY_CHANCE = 1e-4


class Pool:
    def __init__(self, arrays: Arrays, seen: Roll, max_answers: int) -> None:
        self._take({name: arrays[name].copy() for name in COLUMNS})
        self._open_items = arrays["open_items"]
        self._skip_limit = int(arrays["skip_limit"])
        self._max_answers = max_answers
        self.seen = seen
        self.open_tasks: set[int] = set(self._open_items.tolist())
        self.pending = np.zeros(len(self), np.int16)
        np.add.at(self.pending, self._open_items, 1)
        # Items that nobody has answered or holds, and that could use an answer.
        self.n_untouched = int(np.count_nonzero(self._untouched(slice(None))))
        # True once items have been added that the plan did not cover.
        self.grown = False

    @classmethod
    def blank(cls, n_items: int, max_answers: int) -> Self:
        nothing = np.empty(0, np.int64)
        arrays = _columns(n_items, {})
        arrays |= {"open_items": nothing, "skip_limit": np.array(FEWEST_SKIPS_TO_DROP)}
        return cls(arrays, Roll.of(nothing, nothing), max_answers)

    @classmethod
    def of(cls, snapshot: Snapshot, counted: Bools, max_answers: int, **known: Any) -> Self:
        """`counted` marks the answers that fill a slot; `known` holds any other columns."""
        log, n_items = snapshot.answers, snapshot.n_items
        skipped = np.empty(0, np.int64) if snapshot.skipped is None else snapshot.skipped
        known["answers"] = np.bincount(log.item[counted], minlength=n_items).clip(max=30_000)
        known["skips"] = np.bincount(skipped, minlength=n_items).clip(max=200)
        arrays = _columns(n_items, known)
        arrays["open_items"] = snapshot.open_tasks[:, 0]
        arrays["skip_limit"] = np.array(_skip_limit(known["skips"], len(log.item)))
        asked = np.column_stack([log.item, log.annotator])
        asked = np.concatenate([asked, snapshot.open_tasks, snapshot.passed])
        return cls(arrays, Roll.of(asked[:, 0], asked[:, 1]), max_answers)

    def to_arrays(self) -> Arrays:
        limit = np.array(self._skip_limit)
        return self._columns | {"open_items": self._open_items, "skip_limit": limit}

    def __len__(self) -> int:
        return len(self.answers)

    def grow(self, n_items: int) -> None:
        added = n_items - len(self)
        self.pending = np.append(self.pending, np.zeros(added, np.int16))
        blank = _columns(added, {})
        self._take({name: np.append(self._columns[name], blank[name]) for name in COLUMNS})
        self.n_untouched += added
        self.grown = True

    def change(self, item: int, tasks: int = 0, answers: int = 0, skipped: bool = False) -> None:
        self.n_untouched -= int(self._untouched(item))
        self.answers[item] = max(self.answers[item] + answers, 0)
        self.pending[item] = max(self.pending[item] + tasks, 0)
        self._skips[item] += skipped and self._skips[item] < self._skip_limit
        self.n_untouched += int(self._untouched(item))
        if self.pending[item]:
            self.open_tasks.add(item)
        else:
            self.open_tasks.discard(item)

    def filled(self, items: Ints) -> Ints:
        filled: Ints = self.answers[items] + self.pending[items]
        return filled

    def has_room(self, items: Ints) -> Bools:
        """False for items at the cap, and for those that so many skipped that they are dropped."""
        return (self.filled(items) < self._max_answers) & (self._skips[items] < self._skip_limit)

    def unseen(self, annotator: int, items: Ints, answerable: Ints | None = None) -> Ints:
        if answerable is not None:
            items = items[answerable.searchsorted(items, "right") > answerable.searchsorted(items)]
        return items.compress(self.seen.count(annotator, items) == 0)

    def may_come_free(self, annotator: int, answerable: Ints | None) -> bool:
        """Whether others hold a task that this annotator could take over."""
        held = np.fromiter(self.open_tasks, np.int64, len(self.open_tasks))
        return len(self.unseen(annotator, held, answerable)) > 0

    def has_seen_all(self, annotator: int, answerable: Ints | None) -> bool:
        if answerable is not None:
            return len(self.unseen(annotator, answerable)) == 0
        had = self.seen.items(annotator)
        return len(had) >= len(self) and int(np.count_nonzero(np.diff(had))) + 1 >= len(self)

    def _untouched(self, items: int | slice) -> Any:
        empty = self.answers[items] + self.pending[items] == 0
        return empty & ~self.closed[items] & (self._skips[items] < self._skip_limit)

    def _take(self, columns: dict[str, Any]) -> None:
        self._columns = columns
        self.answers: Ints = columns["answers"]
        self._skips: Ints = columns["skips"]
        self.gold: Bools = columns["gold"]
        self.closed: Bools = columns["closed"]
        self.leverage = columns["leverage"]
        self.effort = columns["effort"]
        self.dissent = columns["dissent"]


def _columns(n_items: int, known: dict[str, Any]) -> dict[str, Any]:
    return {
        name: np.full(n_items, known.get(name, blank), dtype)
        for name, (dtype, blank) in COLUMNS.items()
    }


def _skip_limit(skips: Ints, n_answers: int) -> int:
    """Where the crowd skips freely, it takes more skips to single out an item."""
    # Counting each item once keeps a few bad items from making skips look ordinary.
    skipped = np.count_nonzero(skips)
    if not skipped:
        return FEWEST_SKIPS_TO_DROP
    rate = skipped / (skipped + n_answers + 20)
    needed = math.ceil(math.log(DROPPED_BY_CHANCE) / math.log(rate))
    return min(max(FEWEST_SKIPS_TO_DROP, needed), 200)
