"""The label type in which each item has exactly one class."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.errors import InputError
from crowdal.money import UNIT
from crowdal.questions.label_type import Fitter, MistakeCosts

MOST_CLASSES = 1000
ANY_CLASS = "*"
# These keep a message to one readable line.
_CLASSES_NAMED = 20
_CHARACTERS_QUOTED = 60


class SingleChoice:
    """A label is the name of one class, as typed but for outer spaces."""

    kind = "single-choice"

    def __init__(self, classes: Sequence[str]) -> None:
        self.classes = tuple(name.strip() for name in classes)
        _check_classes(self.classes)
        self._codes = {name: code for code, name in enumerate(self.classes)}

    def parse(self, raw: object) -> str:
        if not isinstance(raw, str):
            raise InputError(f"A label must be text in quotes, one of: {self._listing()}.")
        if raw.strip() not in self._codes:
            raise self._not_a_class(raw)
        return raw.strip()

    def encode(self, values: Sequence[Any]) -> Ints:
        try:
            return np.fromiter(map(self._codes.__getitem__, values), np.int64, len(values))
        except KeyError as unknown:
            raise self._not_a_class(unknown.args[0]) from None

    def to_cell(self, value: Any) -> str:
        return str(value)

    def score(self, predicted_values: Sequence[Any], true_values: Sequence[Any]) -> float:
        """Accuracy. An item left without a label counts as wrong."""
        if not len(true_values):
            raise InputError("There is no true label to score against; give at least one.")
        pairs = zip(predicted_values, true_values, strict=True)
        return float(sum(predicted == true for predicted, true in pairs) / len(true_values))

    def cost_matrix(self, mistake_costs: MistakeCosts) -> Floats:
        """A mistake that no rule covers costs one unit; a named class overrides `*`."""
        rules = [
            (true, given, cost)
            for true, row in mistake_costs.items()
            for given, cost in row.items()
        ]
        rules.sort(key=lambda rule: (rule[0] != ANY_CLASS, rule[1] != ANY_CLASS))
        costs = np.full((len(self.classes), len(self.classes)), float(UNIT))
        for true, given, cost in rules:
            costs[self._covered_by(true), self._covered_by(given)] = cost
        np.fill_diagonal(costs, 0)
        return costs

    def fitter(
        self, method: str = "crowdal", seed: int = 0, mistake_costs: MistakeCosts | None = None
    ) -> Fitter:
        # Imported here so that a process that only checks labels never loads SciPy.
        from crowdal.questions.single_choice_fitter import SingleChoiceFitter

        costs = self.cost_matrix(mistake_costs) if mistake_costs else None
        return SingleChoiceFitter(self.classes, method, seed, costs)

    def _covered_by(self, name: str) -> int | slice:
        return slice(None) if name == ANY_CLASS else self._codes[self.parse(name)]

    def _not_a_class(self, raw: object) -> InputError:
        quoted = repr(str(raw)[:_CHARACTERS_QUOTED])
        return InputError(f"{quoted} is not one of the classes: {self._listing()}.")

    def _listing(self) -> str:
        named = ", ".join(self.classes[:_CLASSES_NAMED])
        others = len(self.classes) - _CLASSES_NAMED
        return f"{named} and {others} more" if others > 0 else named


def _check_classes(classes: tuple[str, ...]) -> None:
    if "" in classes:
        raise InputError("A class has an empty name; name it or remove it.")
    if not 2 <= len(classes) <= MOST_CLASSES:
        raise InputError(
            f"A single choice needs from 2 to {MOST_CLASSES} classes, not {len(classes)}."
        )
    spellings: dict[str, str] = {}
    for name in classes:
        twin = spellings.get(name.casefold())
        if twin == name:
            raise InputError(f"The class {name!r} is listed twice; list it once.")
        if twin is not None:
            raise InputError(
                f"The classes {twin!r} and {name!r} differ only in case; use one spelling."
            )
        spellings[name.casefold()] = name
