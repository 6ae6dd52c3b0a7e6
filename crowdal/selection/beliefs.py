"""What the loop needs to know about labels, whatever their type."""

from collections.abc import Mapping
from typing import Any, Protocol

from numpy.typing import NDArray

from crowdal.arrays import Floats, Ints


class Beliefs(Protocol):
    """Every item's label as currently believed, and every annotator's skill.

    Loss is smooth (Brier, for a single choice) and is about 1 for a label that is surely wrong.
    An annotator whom the last fit did not know is taken to be typical of the crowd.
    """

    def observe(self, item: int, annotator: int, code: Any, weight: float) -> None:
        """Take in one encoded answer, at `weight` of its face value. A negative one undoes it."""

    def agrees(self, item: int, code: Any) -> bool:
        """Whether an encoded answer is the item's likeliest label."""

    def surprise(self, item: int, annotator: int, code: Any) -> float:
        """How much likelier an answer is if its author ignored the item than if they did not."""

    def weight(self, earlier: Any, same_group: Any) -> Any:
        """How much of its face value an answer keeps, given that errors are shared."""

    def gain(self, items: Ints, annotator: int) -> Floats:
        """The expected drop in each item's loss from one answer."""

    def doubt(self, items: Ints) -> Floats:
        """The chance that each item's label is wrong, counting costly mistakes for more."""

    def certainty(self, items: Ints) -> Floats:
        """What an answer on each item shows of its author's skill: 1 for gold, 0 for nothing."""

    def grow(self, n_items: int) -> None:
        """Add items about which nothing is known, up to this many in all."""

    def to_arrays(self) -> Mapping[str, NDArray[Any]]:
        """Everything needed to rebuild these beliefs."""
