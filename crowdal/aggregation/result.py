"""What `crowdal.aggregate` returns."""

import os
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from crowdal.aggregation.inputs import Inputs
from crowdal.aggregation.suspects import suspect_columns
from crowdal.arrays import Columns
from crowdal.errors import NotFoundError
from crowdal.formats.checks import find_column
from crowdal.formats.frames import open_source, to_frame
from crowdal.formats.names import shown
from crowdal.inference.agreement import krippendorff_alpha
from crowdal.questions.fit import Fit

# The column of the answers whose type each column of a result shares.
_TYPED_AS = {"item": "item", "annotator": "annotator", "label": "label", "alternative": "label"}


class Aggregation:
    """Frames are Polars if the answers were, and else pandas. Each is built on first use."""

    def __init__(self, inputs: Inputs, fit: Fit, like: Any) -> None:
        self._inputs, self._fit = inputs, fit
        # One row shows a frame's library and types, without keeping the frame alive.
        self._like = None if isinstance(like, str | os.PathLike) else like.head(1)

    @cached_property
    def labels(self) -> Any:
        """item, label, confidence, answers, source, p:<class> for each class, ambiguous."""
        return self._frame(self.label_columns())

    @cached_property
    def annotators(self) -> Any:
        """annotator, answers, accuracy, accuracy_now, accuracy_low, accuracy_high, conduct."""
        return self._frame(self.annotator_columns())

    @cached_property
    def suspects(self) -> Any:
        """item, label, doubt, alternative, reason, answers, source; the most doubtful first."""
        return self._frame(self.suspect_columns())

    @cached_property
    def trajectories(self) -> Any:
        """annotator, answers (so far), time (if given), accuracy, accuracy_low, accuracy_high."""
        return self._frame(self.trajectory_columns())

    @cached_property
    def alpha(self) -> float | None:
        """Krippendorff's, for nominal labels. None if no answers overlap, or all agree."""
        return krippendorff_alpha(self._inputs.answers)

    @property
    def classes(self) -> tuple[str, ...]:
        return self._fit.classes

    @property
    def identified(self) -> bool:
        """False when the answers cannot tell skill from agreement, and for the baselines."""
        return self._fit.skills.identified

    def confusion(self, annotator: Any) -> Any:
        """P(given label | true class) for this annotator now, with a row per true class."""
        if str(annotator) not in self._inputs.annotators:
            raise NotFoundError(f"There is no annotator {shown(str(annotator))}.")
        matrix = self._fit.skills.confusion(self._inputs.annotators.index(str(annotator)))
        given = {f"given:{name}": matrix[:, code] for code, name in enumerate(self.classes)}
        return self._frame({"label": self.classes, **given})

    def label_columns(self) -> Columns:
        return self._fit.label_columns(self._inputs.items)

    def annotator_columns(self) -> Columns:
        return self._fit.annotator_columns(self._inputs.annotators)

    def suspect_columns(self) -> Columns:
        return suspect_columns(self._fit, self._inputs.items)

    def trajectory_columns(self) -> Columns:
        path = self._fit.skills.trajectory()
        columns: Columns = {
            "annotator": [self._inputs.annotators[code] for code in path.annotator.tolist()],
            "answers": path.answers,
        }
        if self._inputs.answers.time is not None:
            moments = (path.time * 1000).round().astype("datetime64[ms]")
            columns["time"] = np.datetime_as_string(moments, timezone="UTC").tolist()
        names = ("accuracy", "accuracy_low", "accuracy_high")
        values = (path.accuracy, path.low, path.high)
        return columns | {
            name: v.astype(float).round(4) for name, v in zip(names, values, strict=True)
        }

    def summary(self) -> dict[str, Any]:
        """As JSON holds it."""
        inputs, fit = self._inputs, self._fit
        conduct = zip(inputs.annotators, fit.skills.conduct.tolist(), strict=True)
        return {
            "items": len(inputs.items),
            "answers": len(inputs.answers),
            "superseded": inputs.superseded,
            "annotators": len(inputs.annotators),
            "classes": list(fit.classes),
            "alpha": self.alpha,
            "mean_confidence": float(np.nanmean(fit.confidence)),
            "unlabeled": int(np.isnan(fit.confidence).sum()),
            "ambiguous": int(fit.ambiguous.sum()),
            "suspects": len(self.suspect_columns()["item"]),
            "identified": self.identified,
            "conduct": {name: found for name, found in conduct if found},
        }

    def __repr__(self) -> str:
        inputs = self._inputs
        return (
            f"<Aggregation of {len(inputs.answers):,} answers: .labels for {len(inputs.items):,} "
            f"items, .annotators for {len(inputs.annotators):,}>"
        )

    def _frame(self, columns: Columns) -> Any:
        """Ids and labels that came as integers go back as integers, so that a join matches."""
        for name in columns.keys() & _TYPED_AS.keys():
            if self._came_as_numbers(_TYPED_AS[name]):
                columns[name] = _as_integers(columns[name])
        return to_frame(columns, self._like)

    def _came_as_numbers(self, name: str) -> bool:
        if self._like is None:
            return False
        source = open_source(self._like)
        column = find_column(source, name)
        return column is not None and source.numbers(column) is not None


def _as_integers(cells: Any) -> Any:
    """Unless one would not survive the change: a gap, a fraction, or `007` from another table."""
    distinct = list(dict.fromkeys(cells))
    with suppress(ValueError, OverflowError):
        if list(map(str, map(int, distinct))) == distinct:
            return np.array(cells, np.int64)
    return cells
