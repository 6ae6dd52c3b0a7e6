"""Single-choice answers as parallel arrays."""

from dataclasses import dataclass

from crowdal.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Answers:
    """One entry per answer, in the order given; at most one per item and annotator.

    Items, annotators and classes are numbered from 0, and any of them may have no answer.
    """

    item: Ints
    annotator: Ints
    label: Ints
    n_items: int
    n_annotators: int
    n_classes: int
    # Seconds since the epoch. Without it, the order of the entries stands in for time.
    time: Floats | None = None
    # True where the item was drawn at random rather than routed. None means all were.
    at_random: Bools | None = None

    def __len__(self) -> int:
        return len(self.item)
