"""The items of a study, read from files and numbered in an order that reveals nothing."""

import hashlib
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.errors import InputError
from crowdal.formats.answers import AnswerRows, read_answers, read_labels
from crowdal.formats.items import Items, read_items
from crowdal.formats.names import listed, shown
from crowdal.learning.features import Features, featurize
from crowdal.questions.kinds import label_type
from crowdal.questions.label_type import LabelType
from crowdal.simulation.replay import Log


@dataclass(frozen=True)
class Pool:
    # By item number.
    ids: Sequence[str]
    label_type: LabelType
    # By item number, where known. It drives a simulated crowd and scores; no method sees it.
    truth: Mapping[int, Any] = field(default_factory=dict)
    features: Features | None = None
    gold: Mapping[int, Any] = field(default_factory=dict)
    # The length of each item's text, from which the engine predicts an answer's time.
    sizes: Floats | None = None
    log: Log | None = None
    # Item numbers in the order of the user's file.
    file_order: Sequence[int] = ()

    @cached_property
    def truth_codes(self) -> Ints:
        """Every item's true class; for pools whose truth is complete."""
        return self.label_type.encode([self.truth[item] for item in range(len(self.ids))])

    def score(self, labels: Ints) -> float:
        """The quality of a fit's labels, over the items whose truth is known."""
        names = (*self.label_type.classes, "")
        predicted = [names[code] for code in labels[list(self.truth)].tolist()]
        return self.label_type.score(predicted, list(self.truth.values()))


def read_pool(
    answers: Path | None = None,
    truth: Path | None = None,
    items: Path | None = None,
    *,
    kind: str = "single-choice",
    classes: Sequence[str] | None = None,
    show: str | None = None,
    features: str | None = None,
    gold_column: str | None = None,
) -> Pool:
    """Read a log to replay or, with no `answers`, the truth from which to simulate a crowd."""
    rows = None if answers is None else read_answers(answers)
    known = {} if truth is None else read_labels(truth)
    table = None if items is None else read_items(items, gold_column)
    ids = _listed_ids(table, rows, known)
    number = {name: place for place, name in enumerate(sorted(ids, key=_scrambled))}
    file_order = [number[name] for name in ids]
    given_gold = (table and table.gold) or ()
    seen = {*(known.values() if rows is None else rows.label.names), *given_gold} - {""}
    if classes is None and len(seen) < 2:
        raise InputError(f"{answers or truth} has under two classes; list them all with --classes.")
    labels = label_type(kind, sorted(seen) if classes is None else classes)
    if rows is None:
        _check_truth_is_whole(known, ids, labels, truth)
    elif truth is not None:
        _check_truth_can_score(
            {known[name] for name in known.keys() & number.keys()}, labels, truth
        )
    content = {} if table is None else _content(table, show, features, np.argsort(file_order))
    return Pool(
        ids=list(number),
        label_type=labels,
        truth={number[name]: value for name, value in known.items() if name in number},
        features=featurize(content) if content else None,
        gold={} if table is None else _gold(table, file_order, labels),
        sizes=_sizes(content),
        log=None if rows is None else _log(rows, number, labels),
        file_order=file_order,
    )


def _scrambled(name: str) -> bytes:
    """Files are often sorted by class, and so are ids; a hash is sorted by neither."""
    return hashlib.blake2b(name.encode(), digest_size=16).digest()


def _listed_ids(table: Items | None, rows: AnswerRows | None, known: dict[str, str]) -> list[str]:
    if table is not None:
        return table.ids or [str(row) for row in range(1, len(table) + 1)]
    return list(known) if rows is None else rows.item.names


def _check_truth_is_whole(
    known: dict[str, str], ids: Sequence[str], labels: LabelType, path: Path | None
) -> None:
    if not ids:
        raise InputError(f"{path} has no labels; a simulated crowd needs the truth.")
    for name in ids:
        if name not in known:
            raise InputError(
                f"{path} has no label for item {shown(name)}; "
                "a simulated crowd needs the truth of every item."
            )
    _parse(labels, [known[name] for name in ids], lambda n: f"{path}, item {shown(ids[n])}")


def _check_truth_can_score(values: set[str], labels: LabelType, path: Path) -> None:
    if not values:
        raise InputError(f"{path} has no label for any item of the log; check its item ids.")
    if strangers := sorted(values - set(labels.classes)):
        logging.getLogger(__name__).warning(
            "%s: items labeled %s will count as wrong, since no such class is on offer.",
            path,
            listed(strangers),
        )


def _parse(labels: LabelType, cells: Sequence[str], where: Callable[[int], str]) -> list[Any]:
    """The value of each cell; None for an empty one."""
    values: dict[str, Any] = {"": None}
    for row, cell in enumerate(cells):
        if cell not in values:
            try:
                values[cell] = labels.parse(cell)
            except InputError as error:
                raise InputError(f"{where(row)}: {error}") from None
    return [values[cell] for cell in cells]


def _gold(table: Items, file_order: Sequence[int], labels: LabelType) -> dict[int, Any]:
    values = _parse(labels, table.gold or (), table.where)
    return dict(sorted((file_order[row], v) for row, v in enumerate(values) if v is not None))


def _content(
    table: Items, show: str | None, features: str | None, rows: Ints
) -> dict[str, list[str | bytes]]:
    columns = table.content(table.feature_columns(features, show))
    return {name: [cells[row] for row in rows.tolist()] for name, cells in columns.items()}


def _sizes(content: Mapping[str, Sequence[str | bytes]]) -> Floats | None:
    lengths = [[len(cell) for cell in cells] for cells in content.values()]
    return np.sum(lengths, axis=0, dtype=np.float64) if lengths else None


def _log(rows: AnswerRows, number: Mapping[str, int], labels: LabelType) -> Log:
    item = np.array([number.get(name, -1) for name in rows.item.names])[rows.item.codes]
    if item.min() < 0:
        row = int(item.argmin())
        name = shown(rows.item.names[rows.item.codes[row]])
        raise InputError(f"{rows.where(row)}: item {name} is not in the items file; add it there.")
    values = _parse(labels, rows.label.values(), rows.where)
    kept = rows.latest()
    return Log(
        n_items=len(number),
        names=rows.annotator.names,
        item=item[kept],
        annotator=rows.annotator.codes[kept],
        value=[values[row] for row in kept.tolist()],
        seconds=None if rows.seconds is None else rows.seconds[kept],
    )
