"""What is known about each annotator, in the form that the fast path needs. NumPy only."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from crowdal.arrays import Floats, Ints


@dataclass(frozen=True)
class Trajectory:
    """One annotator's accuracy over their answers, smoothed, with its 90% interval."""

    # How many answers they had given by each point.
    answers: Ints
    # When the last of those was given; its row number if the answers have no times.
    time: Floats
    accuracy: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Skills:
    """Arrays are by annotator. Methods take an annotator past their end to be a newcomer."""

    answers: Ints
    # Over all their answers.
    accuracy: Floats
    # On a random item, at their next answer, with its 90% interval.
    accuracy_now: Floats
    low: Floats
    high: Floats
    # "", "spammer", "constant" or "flipper".
    conduct: NDArray[np.str_]
    # False when too few sources overlap to tell skill from agreement.
    identified: bool
    # A newcomer's expected accuracy.
    typical: float
    # How alike two answers' errors are on one item: in general, and within a declared group.
    correlation: float
    group_correlation: float
    # (n_annotators + 1, K, K); the last is a newcomer's.
    matrices: Floats
    # Columns annotator, answers, time, accuracy, low, high; sorted by the first two.
    history: Floats

    def confusion(self, annotator: int) -> Floats:
        """P(given | true) now, of shape (K, K) and indexed [true, given]."""
        matrix: Floats = self.matrices[min(annotator, len(self.answers))]
        return matrix

    def likelihood(self, annotator: int, label: int) -> Floats:
        """P(this label | each true class) now, of shape (K,)."""
        return self.confusion(annotator)[:, label]

    def discount(self, earlier: Any, same_group: Any = 0) -> Any:
        """The power, at most 1, to which to raise the likelihood of one more answer on an item.

        `earlier` counts the item's answers so far, and `same_group` those of them that came from
        this annotator's group. Both may be arrays.
        """
        shared = self.correlation * earlier + self.group_correlation * same_group
        return 1 / (1 + shared) ** 2

    def trajectory(self, annotator: int) -> Trajectory:
        start, stop = np.searchsorted(self.history[:, 0], [annotator, annotator + 1])
        _, answers, time, accuracy, low, high = self.history[start:stop].T
        return Trajectory(answers.astype(np.int64), time, accuracy, low, high)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """For `np.savez`. Leaves out the trajectories, which the fast path does not read."""
        arrays = {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}
        return arrays | {"history": self.history[:0]}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        values: dict[str, Any] = {field.name: arrays[field.name] for field in fields(cls)}
        return cls(**{name: a.item() if a.ndim == 0 else a for name, a in values.items()})
