"""JSON Lines text to columns of text."""

import json
import re
from collections.abc import Callable
from itertools import chain
from typing import Any

from crowdal.errors import InputError
from crowdal.formats import limits
from crowdal.formats.names import check_names, shown, tidy_name
from crowdal.formats.text import check_cells


def parse_json_lines(text: str, name: str) -> tuple[dict[str, list[str]], Callable[[int], str]]:
    """The columns, and a function that names a row's line. A missing key is an empty cell."""
    if re.match(r"\s*\[", text):
        raise InputError(f"{name} is a JSON array; write one object per line (JSON Lines).")
    # Not splitlines(), which also splits at characters that JSON allows inside a string.
    lines = text.split("\n") if "\n" in text else text.split("\r")
    used = [at for at, line in enumerate(lines) if line and not line.isspace()]

    def where(row: int) -> str:
        return f"{name}, line {used[row] + 1}"

    records = _parse_records([lines[at] for at in used], where)
    keys = list(dict.fromkeys(chain.from_iterable(records)))
    check_cells(keys, "a key", lambda _: name)
    check_names([tidy_name(key) for key in keys], name)
    if len(keys) * len(records) > limits.JSON_CELLS:
        raise InputError(
            f"{name}: {len(records):,} lines by {len(keys):,} different keys is past the limit of "
            f"{limits.JSON_CELLS:,} cells; use the same few keys on every line."
        )
    columns = {}
    for key in keys:
        cells = [record.get(key, "") for record in records]
        if set(map(type, cells)) != {str}:
            cells = [_cell(cell, lines[at], key) for cell, at in zip(cells, used, strict=True)]
        check_cells(cells, key, where)
        columns[tidy_name(key)] = cells
    return columns, where


def looks_like_json(text: str) -> bool:
    return re.match(r'\s*(\[\s*)?\{\s*"', text) is not None


def _parse_records(lines: list[str], where: Callable[[int], str]) -> list[dict[str, Any]]:
    # Numbers are kept as their text, so that 1.10 and a twenty-digit id stay as typed.
    decoder = json.JSONDecoder(
        parse_int=str, parse_float=str, parse_constant=_constant, object_pairs_hook=_object
    )
    records: list[dict[str, Any]] = []
    try:
        for line in lines:
            record = decoder.decode(line)
            if not isinstance(record, dict):
                raise ValueError('is not an object; each line must be one, like {"item": "a"}')
            records.append(record)
    except json.JSONDecodeError as error:
        fault = (
            f"is not a whole JSON object ({error.msg}: column {error.colno}); write one per line"
        )
    except RecursionError:
        fault = "is nested too deeply"
    except ValueError as error:
        fault = str(error)
    else:
        return records
    raise InputError(f"{where(len(records))}: {fault}.")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"has the key {shown(max(keys, key=keys.count))} twice; keep one")
    return record


def _constant(name: str) -> str:
    """Python writes a missing number as NaN."""
    return "" if name == "NaN" else name


def _cell(value: Any, line: str, key: str) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        value = json.loads(line)[key]  # again, so that the numbers inside it are numbers
    return "" if value is None else json.dumps(value, ensure_ascii=False)
