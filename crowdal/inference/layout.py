"""The answers rearranged into dense blocks that fit the processor's cache."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crowdal.arrays import Ints
from crowdal.inference.answers import Answers
from crowdal.inference.numerics import stable_order

CELLS_PER_BLOCK = 50_000
FEWEST_ITEMS_PER_BLOCK = 64


@dataclass(frozen=True, slots=True)
class Block:
    """Items with the same number of answers: everyone's first answer, then their second, ..."""

    answers: slice
    items: slice
    # (answers per item, items)
    shape: tuple[int, int]

    def of(self, by_answer: NDArray[Any]) -> NDArray[Any]:
        """A view of this block's part."""
        return by_answer[self.answers].reshape(self.shape)


class Layout:
    """Answered items only, numbered as `slot`s, so that a large untouched pool costs nothing."""

    def __init__(self, answers: Answers) -> None:
        self.n_classes, self.n_annotators = answers.n_classes, answers.n_annotators
        per_item = np.bincount(answers.item, minlength=answers.n_items)
        answered = np.flatnonzero(per_item)
        # The item in each slot, and how many answers it has.
        self.items = answered[stable_order(per_item[answered])]
        self.overlap = per_item[self.items]
        slot_of = np.zeros(answers.n_items, np.int32)
        slot_of[self.items] = np.arange(len(self.items))
        slot = slot_of[answers.item]
        self.blocks = list(cut_blocks(self.overlap, self.n_classes))
        # The caller's row for each answer.
        self.row = stable_order(slot)
        for block in self.blocks:
            by_item = self.row[block.answers].reshape(block.shape[::-1])
            self.row[block.answers] = by_item.T.ravel()
        self.slot = slot[self.row]
        self.annotator = answers.annotator.astype(np.int32)[self.row]
        self.label = answers.label.astype(np.int16)[self.row]

    @property
    def shape(self) -> tuple[int, int]:
        """Of a table by slot and class."""
        return len(self.items), self.n_classes


def cut_blocks(overlap: Ints, n_classes: int) -> Iterator[Block]:
    item = answer = 0
    while item < len(overlap):
        depth = int(overlap[item])
        most = max(FEWEST_ITEMS_PER_BLOCK, CELLS_PER_BLOCK // (depth * n_classes))
        width = min(most, int(np.searchsorted(overlap, depth, side="right")) - item)
        answers, items = slice(answer, answer + depth * width), slice(item, item + width)
        yield Block(answers, items, (depth, width))
        item, answer = items.stop, answers.stop
