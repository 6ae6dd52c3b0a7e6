"""Answers collected elsewhere, and lists of known labels."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.errors import InputError
from crowdal.formats.checks import clean_labels, find_column, read_ids, require_column
from crowdal.formats.coded import Coded
from crowdal.formats.frames import open_source
from crowdal.formats.names import shown
from crowdal.formats.table import Source
from crowdal.formats.times import read_seconds, read_times
from crowdal.formats.wide import unpivot

__all__ = ["AnswerRows", "Coded", "read_answers", "read_labels"]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class AnswerRows:
    item: Coded
    annotator: Coded
    label: Coded
    time: Floats | None  # seconds since 1970 UTC, with no gaps
    seconds: Floats | None  # NaN where unknown
    where: Callable[[int], str]

    def __len__(self) -> int:
        return len(self.item.codes)

    def latest(self) -> Ints:
        """The rows that count, oldest first: of a repeated item and annotator, only the last."""
        order = np.arange(len(self)) if self.time is None else np.argsort(self.time, kind="stable")
        pairs = (self.item.codes * len(self.annotator.names) + self.annotator.codes)[order]
        by_pair = np.argsort(pairs)
        sorted_pairs = pairs[by_pair]
        starts = np.flatnonzero(np.diff(sorted_pairs, prepend=-1))
        counts = np.zeros(len(self), dtype=bool)
        counts[np.maximum.reduceat(by_pair, starts)] = True
        return order[counts]


def read_answers(source: Any) -> AnswerRows:
    """Read a path or a frame, long (item, annotator, label) or wide (a column per annotator)."""
    table = open_source(source)
    is_long = find_column(table, "annotator") or find_column(table, "label")
    answers = _read_long(table) if is_long else _read_wide(table)
    if not len(answers):
        raise InputError(f"{table.name} has no answers: every label is empty.")
    return replace(answers, label=clean_labels(answers.label, answers.where))


def read_labels(source: Any) -> dict[str, str]:
    """Read `item` and `label` from a path or a frame. An empty label is not known, and left out."""
    table = open_source(source)
    items = read_ids(table, "item")
    only_gold = "gold" in table.names and "label" not in table.names
    column = "gold" if only_gold else require_column(table, "label")
    labels = clean_labels(table.coded(column), table.where)
    known: dict[str, str] = {}
    for row, (item, label) in enumerate(zip(items.values(), labels.values(), strict=True)):
        if label and known.setdefault(item, label) != label:
            raise InputError(
                f"{table.where(row)}: item {shown(item)} is {shown(label)} here "
                f"but {shown(known[item])} earlier; keep one."
            )
    return known


def _read_long(table: Source) -> AnswerRows:
    item, annotator = read_ids(table, "item"), read_ids(table, "annotator")
    label = table.coded(require_column(table, "label")).stripped()
    time, seconds = read_times(table), read_seconds(table)
    if "" not in label.names:
        return AnswerRows(item, annotator, label, time, seconds, table.where)
    filled = label.filled()
    rows = np.flatnonzero(filled)
    if len(rows):
        first = table.where(int(np.argmin(filled)))
        log.warning("%s: no label. Rows left out for that: %d.", first, len(table) - len(rows))
    return AnswerRows(
        item.take(rows),
        annotator.take(rows),
        label.take(rows),
        None if time is None else time[rows],
        None if seconds is None else seconds[rows],
        lambda answer: table.where(int(rows[answer])),
    )


def _read_wide(table: Source) -> AnswerRows:
    items = read_ids(table, "item")
    rows, annotator, label = unpivot(table, items)

    def where(answer: int) -> str:
        column = annotator.names[annotator.codes[answer]]
        return f"{table.where(int(rows[answer]))}, column {shown(column)}"

    return AnswerRows(items.take(rows), annotator, label, None, None, where)
