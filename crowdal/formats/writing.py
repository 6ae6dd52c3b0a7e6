"""Tables out, as CSV, TSV or JSON Lines."""

import json
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from crowdal.arrays import Columns
from crowdal.errors import InputError
from crowdal.formats import formulas
from crowdal.formats.table import FOREIGN_SUFFIXES, JSON_LINES_SUFFIXES, TAB_SUFFIXES

_BATCH_CELLS = 200_000


def write_table(columns: Columns, path: str | os.PathLike[str]) -> None:
    """Write in the format that the suffix names; CSV for any other, and for "-" (stdout).

    None and NaN are gaps. The file appears whole or not at all.
    """
    if str(path) == "-":
        # As bytes, so that the output is UTF-8 whatever the terminal's locale.
        sys.stdout.flush()
        sys.stdout.buffer.writelines(map(str.encode, _delimited(columns, ",")))
        sys.stdout.buffer.flush()
        return
    check_writable(path)
    suffix = Path(path).suffix.lower()
    if suffix in JSON_LINES_SUFFIXES:
        write_text(_json_lines(columns), path)
    else:
        write_text(_delimited(columns, "\t" if suffix in TAB_SUFFIXES else ","), path)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a table's path now, so that a slip in it does not cost a long computation."""
    target = Path(path)
    if target.suffix.lower() in (*FOREIGN_SUFFIXES, ".json"):
        raise InputError(f"Cannot write {path}: end its name in .csv, .tsv or .jsonl.")
    try:
        if target.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder; name a file.")
        if _is_database(target):
            raise InputError(f"Cannot write {path}: it is a database; choose another name.")
        if not target.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {target.parent}.")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def _is_database(target: Path) -> bool:
    """By name, as opening and closing the file would drop this process's SQLite locks on it."""
    return target.suffix.lower().partition("-")[0] in (".db", ".sqlite", ".sqlite3") or (
        target.with_name(f"{target.name}-wal").exists()
    )


def write_text(pieces: Iterable[str], path: str | os.PathLike[str]) -> None:
    """Write UTF-8 text beside the path, then move it into place."""
    target = Path(path)
    try:
        if target.exists() and not target.is_file():  # a pipe or a device must not be replaced
            with target.open("w", encoding="utf-8", newline="") as file:
                file.writelines(pieces)
        else:
            _replace(target.resolve(), pieces)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def _replace(target: Path, pieces: Iterable[str]) -> None:
    draft = target.with_name(f".crowdal-{secrets.token_hex(6)}.part")
    try:
        with draft.open("x", encoding="utf-8", newline="") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _batches(columns: Columns) -> Iterator[list[list[Any]]]:
    """The columns as plain Python values, a slice of rows at a time."""
    n_rows = max(map(len, columns.values()), default=0)
    step = max(1, _BATCH_CELLS // max(1, len(columns)))
    for start in range(0, n_rows, step):
        yield [_plain(column[start : start + step]) for column in columns.values()]


def _plain(values: Any) -> list[Any]:
    if isinstance(values, np.ndarray):
        values = values.tolist()
    if set(map(type, values)) <= {str, int}:
        return list(values)
    return [None if v != v else v.item() if isinstance(v, np.generic) else v for v in values]


def _json_lines(columns: Columns) -> Iterator[str]:
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    for batch in _batches(columns):
        for row in zip(*batch, strict=True):
            yield encode(dict(zip(columns, row, strict=True))) + "\n"


def _delimited(columns: Columns, separator: str) -> Iterator[str]:
    # Column by column, which is what lets a repeated label be escaped and quoted only once.
    yield separator.join(_cells(list(columns))) + "\n"
    for batch in _batches(columns):
        yield "\n".join(map(separator.join, zip(*map(_cells, batch), strict=True))) + "\n"


def _cells(values: list[Any]) -> Iterable[str]:
    types = set(map(type, values))
    if types <= {int, float}:
        return map(str, values)
    if types != {str}:
        values = ["" if value is None else str(value) for value in values]
    cells = {text: _quoted(formulas.escape(text)) for text in set(values)}
    return map(cells.__getitem__, values)


def _quoted(text: str) -> str:
    """Also around other separators than the file's, since a spreadsheet may split at those."""
    if '"' in text or "," in text or "\n" in text or "\r" in text or "\t" in text or ";" in text:
        return '"' + text.replace('"', '""') + '"'
    return text
