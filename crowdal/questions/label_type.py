"""What a kind of label must offer so that the store and the loop need not know the kind."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from crowdal.arrays import Floats, Ints

if TYPE_CHECKING:
    from crowdal.inference.answers import Answers
    from crowdal.learning.features import Features
    from crowdal.questions.fit import Fit

# Millionths lost by a wrong label, as {true class: {given class: cost}}.
MistakeCosts: TypeAlias = Mapping[str, Mapping[str, int]]


class Fitter(Protocol):
    """Turns answers and content into labels. Stateful: each fit starts from the last."""

    def fit(
        self,
        answers: Answers,
        features: Features | None = None,
        gold: Ints | None = None,
        reviewed: Ints | None = None,
        groups: Ints | None = None,
    ) -> Fit:
        """`gold` and `reviewed` hold a class per item, `groups` a group per annotator; or -1."""


class LabelType(Protocol):
    """A kind of label: its validation, inference, score and form in a file."""

    kind: str
    classes: tuple[str, ...]

    def parse(self, raw: object) -> Any:
        """Check a label from the API or a file, and return the JSON value to store."""

    def encode(self, values: Sequence[Any]) -> Ints:
        """Number stored values for inference."""

    def to_cell(self, value: Any) -> str:
        """Write a stored value as the text of one cell."""

    def score(self, predicted_values: Sequence[Any], true_values: Sequence[Any]) -> float:
        """Quality from 0 to 1."""

    def cost_matrix(self, mistake_costs: MistakeCosts) -> Floats:
        """Millionths lost by each mistake, indexed [true, given]."""

    def fitter(
        self, method: str = "crowdal", seed: int = 0, mistake_costs: MistakeCosts | None = None
    ) -> Fitter:
        """A new fitter for "crowdal", or for a baseline: "majority" or "dawid-skene"."""
