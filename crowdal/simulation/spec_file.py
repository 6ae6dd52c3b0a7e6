"""Crowds described in TOML: the presets, and users' own files."""

import tomllib
from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

from crowdal.errors import InputError
from crowdal.money import to_millionths
from crowdal.simulation.spec import Change, CrowdSpec, Group

PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.toml"))}

Record = TypeVar("Record", Change, Group, CrowdSpec)
# Takes a TOML value and the words that name it in an error; returns the value to keep.
Check = Callable[[Any, str], Any]


def load_spec(spec: str | Path) -> CrowdSpec:
    """Read a preset by its name, or a TOML file."""
    path = PRESETS.get(str(spec), Path(spec))
    if not path.is_file():
        raise InputError(
            f"No crowd {str(spec)!r}: give a TOML file or one of {', '.join(PRESETS)}."
        )
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{path} cannot be read as TOML: {error}.") from error
    return _build(CrowdSpec, table, _CROWD, str(path))


def _build(kind: type[Record], table: Any, checks: Mapping[str, Check], where: str) -> Record:
    if not isinstance(table, dict):
        raise InputError(f"{where} must be a table of settings, not {table!r}.")
    for key in table:
        if key not in checks:
            raise InputError(f"{where}: unknown setting {key!r}; choose from {', '.join(checks)}.")
    for field in fields(kind):
        if field.default is MISSING and field.name not in table:
            raise InputError(f"{where}: add the setting {field.name!r}.")
    return kind(**{key: checks[key](value, f"{where}: {key}") for key, value in table.items()})


def _must_be(wanted: str, holds: Callable[[Any], bool]) -> Check:
    def check(value: Any, what: str) -> Any:
        if not holds(value):
            raise InputError(f"{what} must be {wanted}, not {value!r}.")
        return value

    return check


def _within(value: Any, low: float, high: float) -> bool:
    return type(value) in (int, float) and low <= value <= high


def _number(low: float, high: float) -> Check:
    return _must_be(f"a number from {low} to {high}", lambda value: _within(value, low, high))


def _whole(low: int, high: int) -> Check:
    return _must_be(
        f"a whole number from {low} to {high}",
        lambda value: isinstance(value, int) and _within(value, low, high),
    )


def _one_of(*words: str) -> Check:
    return _must_be(" or ".join(f'"{word}"' for word in words), lambda value: value in words)


def _money(value: Any, what: str) -> int:
    return to_millionths(value, f"amount in {what}")


def _drift(value: Any, what: str) -> tuple[Change, ...]:
    _must_be("a list like [{ after = 80, to = 0.5 }]", lambda v: isinstance(v, list))(value, what)
    changes = tuple(_build(Change, table, _CHANGE, what) for table in value)
    if any(later.after < first.after + first.over for first, later in pairwise(changes)):
        raise InputError(f"{what}: each change must start after the one before it has ended.")
    return changes


def _group(table: Any, where: str) -> Group:
    group = _build(Group, table, _GROUP, where)
    if group.price is not None and group.wage is not None:
        raise InputError(f"{where}: give a price or a wage, not both.")
    if ("favourite" in table) != ("bias" in table):
        raise InputError(f"{where}: 'favourite' and 'bias' go together; give both or neither.")
    return group


def _groups(value: Any, what: str) -> tuple[Group, ...]:
    if not isinstance(value, list) or not value:
        raise InputError(f"{what} must be one or more [[groups]] tables.")
    return tuple(_group(table, f"{what}, table {n}") for n, table in enumerate(value, start=1))


_FAR = 1_000_000
_SHARE = _number(0, 1)
_TEXT = _must_be("text in quotes", lambda value: isinstance(value, str) and bool(value.strip()))
_ACCURACY = _must_be(
    'a number from 0 to 1 or "random"', lambda v: v == "random" or _within(v, 0, 1)
)
_CHANGE = {"to": _ACCURACY, "after": _number(0, _FAR), "over": _number(0, _FAR)}
_GROUP = {
    "name": _TEXT,
    "accuracy": _ACCURACY,
    "count": _whole(1, 10_000),
    "drift": _drift,
    "clock": _one_of("answers", "minutes"),
    "mistakes": _one_of("random", "class", "content"),
    "favourite": _TEXT,
    "bias": _SHARE,
    "price": _money,
    "wage": _money,
    "seconds": _number(0.01, 300),
    "arrivals_per_hour": _number(0.1, 36_000),
    "abandons": _number(0, 0.9),
    "leaves_after": _whole(1, _FAR),
}
_CROWD = {"groups": _groups, "difficulty": _SHARE, "shared_errors": _SHARE}
