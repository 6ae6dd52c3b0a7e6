"""The user's tables, checked against each other and numbered for inference."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from crowdal.arrays import Ints
from crowdal.errors import InputError
from crowdal.formats.answers import AnswerRows, Coded, read_answers, read_labels
from crowdal.formats.items import Items
from crowdal.formats.names import listed, shown
from crowdal.inference.answers import Answers


@dataclass(frozen=True)
class Inputs:
    items: list[str]
    annotators: list[str]
    classes: list[str]
    answers: Answers
    # Rows that a later row by the same annotator on the same item replaced.
    superseded: int
    gold: Ints
    reviewed: Ints
    groups: Ints


def read_inputs(
    answers: Any,
    table: Items | None,
    classes: Sequence[Any] | None,
    gold: Any,
    reviewed: Any,
    groups: Iterable[Iterable[Any]],
) -> Inputs:
    rows = read_answers(answers)
    known, checked = ({} if source is None else read_labels(source) for source in (gold, reviewed))
    if table is None:
        _check_overlap(known or checked, rows)
        ids = rows.item.names
        if known or checked:
            ids = list(dict.fromkeys([*ids, *known, *checked]))
        item = rows.item.codes
    else:
        ids = table.ids or [str(row) for row in range(1, len(table) + 1)]
        item = _number(rows.item, ids, rows.where, "item {} is not among the items; add it there.")
        in_table = zip(ids, table.gold or (), strict=False)
        known = {name: label for name, label in in_table if label} | known
    names = _class_names(classes, {*rows.label.names, *known.values(), *checked.values()})
    label = _number(rows.label, names, rows.where, _not_a_class(names))
    kept = rows.latest()
    return Inputs(
        items=ids,
        annotators=rows.annotator.names,
        classes=names,
        answers=Answers(
            item.astype(np.int32)[kept],
            rows.annotator.codes.astype(np.int32)[kept],
            label.astype(np.int32)[kept],
            len(ids),
            len(rows.annotator.names),
            len(names),
            None if rows.time is None else rows.time[kept],
        ),
        superseded=len(rows) - len(kept),
        gold=_known_classes(known, ids, names, "gold"),
        reviewed=_known_classes(checked, ids, names, "reviewed"),
        groups=_group_numbers(groups, rows.annotator.names),
    )


def _check_overlap(known: Mapping[str, str], rows: AnswerRows) -> None:
    if known and known.keys().isdisjoint(rows.item.names):
        raise InputError(
            f"No item with a known label, such as {shown(next(iter(known)))}, has an answer; "
            f"use the answers' ids, such as {shown(rows.item.names[0])}."
        )


def _class_names(given: Sequence[Any] | None, seen: set[str]) -> list[str]:
    """As given; else sorted, so that the order of the rows does not matter, with 2 before 10."""
    if isinstance(given, str):
        raise InputError('Give the classes as a list, such as ["cat", "dog"].')
    if given is not None:
        return [str(name).strip() for name in given]
    return sorted(seen, key=lambda name: (re.sub(r"\d+", lambda n: n[0].zfill(20), name), name))


def _not_a_class(names: Sequence[str]) -> str:
    return "{} is not one of the classes: " + listed(names) + "."


def _number(column: Coded, names: list[str], where: Callable[[int], str], refusal: str) -> Ints:
    """Each row's place in `names`. The first `{}` of the refusal stands for the value."""
    places = {name: place for place, name in enumerate(names)}
    numbers: Ints = np.array([places.get(name, -1) for name in column.names], int)[column.codes]
    if (numbers < 0).any():
        row = int(numbers.argmin())
        value = shown(column.names[column.codes[row]])
        raise InputError(f"{where(row)}: {refusal.replace('{}', value, 1)}")
    return numbers


def _known_classes(known: Mapping[str, str], ids: list[str], names: list[str], what: str) -> Ints:
    classes = np.full(len(ids), -1)
    if known:
        items, labels = Coded.of(list(known)), Coded.of(list(known.values()))
        place = _number(items, ids, lambda _: f"The {what} labels", "there is no item {}.")
        classes[place] = _number(
            labels,
            names,
            lambda row: f"The {what} label of {shown(items.names[row])}",
            _not_a_class(names),
        )
    return classes


def _group_numbers(groups: Iterable[Iterable[Any]], annotators: list[str]) -> Ints:
    places = {name: place for place, name in enumerate(annotators)}
    numbers = np.full(len(annotators), -1)
    for number, group in enumerate(groups):
        if isinstance(group, str):
            raise InputError('Give the groups as lists of annotators, such as [["a", "b"]].')
        members = dict.fromkeys(str(member).strip() for member in group)
        if len(members) < 2:
            raise InputError(f"A group needs two annotators or more; one has [{listed(members)}].")
        for name in members:
            if name not in places:
                raise InputError(
                    f"No annotator {shown(name)} to put in a group; there are {listed(annotators)}."
                )
            if numbers[places[name]] >= 0:
                raise InputError(f"{shown(name)} is in two groups; merge them.")
            numbers[places[name]] = number
    return numbers
