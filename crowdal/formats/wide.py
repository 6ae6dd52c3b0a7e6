"""Answers laid out with a row per item and a column per annotator."""

import logging
import re

import numpy as np

from crowdal.arrays import Ints
from crowdal.errors import InputError
from crowdal.formats.checks import first_repeat
from crowdal.formats.coded import Coded
from crowdal.formats.names import CONTENT_NAMES, listed, shown
from crowdal.formats.table import Source

log = logging.getLogger(__name__)

_NOT_ANSWERS = re.compile(
    "|".join(("item|task|gold|truth|notes?|comments?|remarks?", *CONTENT_NAMES)), re.IGNORECASE
)
# What people call the columns of a long file. `rater_1` and `label_ann` are not among them.
_LONG_FILE_NAME = re.compile(
    r"(annotator|worker|rater|coder|judge|user|labell?er|reviewer|participant|person|name"
    r"|label|answer|response|rating|vote|class|category|choice|time|second)s?[ _-]?(id|name)?",
    re.IGNORECASE,
)


def unpivot(source: Source, items: Coded) -> tuple[Ints, Coded, Coded]:
    """Each filled cell's row, annotator and label, row by row."""
    names = [name for name in source.names if not _NOT_ANSWERS.fullmatch(name)]
    if len(names) < 2 or any(map(_LONG_FILE_NAME.fullmatch, names)):
        raise _neither_layout(source)
    if repeat := first_repeat(items):
        raise _neither_layout(source, f"{source.where(repeat[0])} repeats an item")
    rows, columns, labels = _filled_cells(source, names)
    if stranger := _column_of_something_else(columns, labels, names):
        raise _neither_layout(source, f"{shown(stranger)} does not hold the labels that others do")
    log.warning("%s was read as one column per annotator: %s.", source.name, listed(names))
    order = np.argsort(rows, kind="stable")
    return rows[order], Coded(columns, names).take(order), labels.take(order)


def _filled_cells(source: Source, names: list[str]) -> tuple[Ints, Ints, Coded]:
    rows, codes = [], []
    labels: list[str] = []
    for name in names:
        column = source.coded(name).stripped()
        rows.append(np.flatnonzero(column.filled()))
        codes.append(column.codes[rows[-1]] + len(labels))
        labels += column.names
    columns = np.repeat(np.arange(len(names)), [len(filled) for filled in rows])
    return np.concatenate(rows), columns, Coded(np.concatenate(codes), labels).renamed(labels)


def _column_of_something_else(columns: Ints, labels: Coded, names: list[str]) -> str | None:
    """Annotators draw on the same labels; a column of ids or comments has values of its own."""
    if not len(columns):
        return None
    column, label = np.divmod(
        np.unique(columns * len(labels.names) + labels.codes), len(labels.names)
    )
    is_shared = np.bincount(label, minlength=len(labels.names)) > 1
    if not is_shared.any():
        return names[int(columns[0])]
    distinct = np.bincount(column, minlength=len(names))
    shared = np.bincount(column, weights=is_shared[label], minlength=len(names))
    strangers = np.flatnonzero((distinct >= 3) & (shared < distinct / 4))
    return names[int(strangers[0])] if len(strangers) else None


def _neither_layout(source: Source, reason: str = "") -> InputError:
    return InputError(
        f"{source.name} has no 'annotator' and 'label' columns"
        + (f", nor one column per annotator ({reason})" if reason else "")
        + f"; its columns are {listed(source.names)}. Rename or remove the ones that do not fit."
    )
