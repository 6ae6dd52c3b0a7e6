"""What a fit concludes about items and annotators, and the columns in which it is exported."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from crowdal.arrays import Bools, Columns, Floats, Ints

if TYPE_CHECKING:
    from crowdal.inference.skills import Skills
    from crowdal.learning.classifier import ContentClassifier

NO_LABEL = -1
# Indexed by `Fit.sources`; each overrules those before it.
SOURCES = ("", "model", "crowd", "review", "gold")
# Enough that the probabilities of a thousand classes still sum to one within a millionth.
_DECIMALS = 9


@dataclass(frozen=True)
class Fit:
    classes: tuple[str, ...]
    # (n_items, n_classes).
    probabilities: Floats
    # The class with the least expected cost, or NO_LABEL where nothing speaks for any.
    labels: Ints
    # What each label rests on, as an index into SOURCES.
    sources: Ints
    answer_counts: Ints
    ambiguous: Bools
    # The fitted estimator. The fitter's next fit changes it in place.
    crowd: Any
    skills: Skills
    # What the answers were weighed against: (n_classes,), or (n_items, n_classes) with content.
    # On an answered item it differs from `model` where the model is no independent witness.
    prior: Floats
    # What content alone says of each item, learned without that item's own answers.
    model: Floats | None = None
    # Predicts the class of rows outside the pool.
    classifier: ContentClassifier | None = None

    @property
    def confidence(self) -> Floats:
        """The probability of each item's label; NaN where it has none."""
        chosen = self.probabilities[np.arange(len(self.labels)), self.labels]
        return np.where(self.labels == NO_LABEL, np.nan, chosen)

    def label_values(self) -> list[str]:
        """Each item's class by name; empty where it has none."""
        names = (*self.classes, "")
        return [names[code] for code in self.labels.tolist()]

    def label_columns(self, item_ids: Sequence[str]) -> Columns:
        by_class = zip(self.classes, _rounded(self.probabilities).T, strict=True)
        return {
            "item": item_ids,
            "label": self.label_values(),
            "confidence": _rounded(self.confidence),
            "answers": self.answer_counts,
            "source": [SOURCES[code] for code in self.sources.tolist()],
            **{f"p:{name}": column for name, column in by_class},
            "ambiguous": self.ambiguous,
        }

    def annotator_columns(self, names: Sequence[str]) -> Columns:
        return {
            "annotator": names,
            "answers": self.skills.answers,
            "accuracy": _rounded(self.skills.accuracy),
            "accuracy_now": _rounded(self.skills.accuracy_now),
            "accuracy_low": _rounded(self.skills.low),
            "accuracy_high": _rounded(self.skills.high),
            "conduct": list(self.skills.conduct),
        }


def _rounded(values: Floats) -> Floats:
    return np.round(np.asarray(values, np.float64), _DECIMALS)
