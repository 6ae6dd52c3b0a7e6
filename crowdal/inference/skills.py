"""What is known about each annotator, in the form that the fast path needs. NumPy only."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from crowdal.arrays import Floats, Ints
from crowdal.inference.confusions import Confusions
from crowdal.inference.trajectories import History, Trajectory


@dataclass(frozen=True)
class Skills:
    """Arrays are by annotator. Methods take an annotator past their end to be a newcomer."""

    answers: Ints
    # On a random item, over all their time.
    accuracy: Floats
    # On a random item, at their next answer, with its 90% interval.
    accuracy_now: Floats
    low: Floats
    high: Floats
    # "", "spammer", "constant" or "flipper".
    conduct: NDArray[np.str_]
    # False when too few sources overlap to tell skill from agreement.
    identified: bool
    # A newcomer's `accuracy_now`, `low` and `high`.
    typical: float
    typical_low: float
    typical_high: float
    # How alike two answers' errors are on one item: in general, and within a declared group.
    correlation: float
    group_correlation: float
    confusions: Confusions
    history: History = field(default_factory=History.empty)

    def confusion(self, annotator: int) -> Floats:
        """P(given | true) now, of shape (K, K) and indexed [true, given]."""
        return self.confusions.of(annotator)

    def likelihood(self, annotator: int, label: int) -> Floats:
        """P(this label | each true class) now, of shape (K,)."""
        return self.confusion(annotator)[:, label]

    def discount(self, earlier: Any, same_group: Any = 0) -> Any:
        """The power, at most 1, to which to raise the likelihood of one more answer on an item.

        `earlier` counts the item's answers so far, and `same_group` those of them that came from
        this annotator's group. Both may be arrays.
        """
        return added_worth(earlier, self.correlation) * added_worth(
            same_group, self.group_correlation
        )

    def trajectory(self, annotator: int | None = None) -> Trajectory:
        """One annotator's, or everyone's in turn."""
        return self.history.of(annotator)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """For `np.savez`. Leaves out the trajectories, which the fast path does not read."""
        values = vars(self) | vars(self.confusions)
        del values["confusions"], values["history"]
        return {name: np.asarray(value) for name, value in values.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        def restore(kind: type) -> dict[str, Any]:
            stored = {f.name: arrays[f.name] for f in fields(kind) if f.name in arrays}
            return {name: a.item() if a.ndim == 0 else a for name, a in stored.items()}

        return cls(**restore(cls), confusions=Confusions(**restore(Confusions)))


def added_worth(earlier: Any, correlation: float) -> Any:
    """n answers are worth n / (1 + correlation * (n - 1)) independent ones. What does one add?"""
    before = earlier / (1 + correlation * np.maximum(earlier - 1, 0))
    return (earlier + 1) / (1 + correlation * earlier) - before
