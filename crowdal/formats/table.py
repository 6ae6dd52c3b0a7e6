"""The one way in for a file: its columns as text, and a way to name each row."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from crowdal.arrays import Floats
from crowdal.errors import InputError
from crowdal.formats.coded import Coded
from crowdal.formats.delimited import parse_delimited
from crowdal.formats.json_lines import looks_like_json, parse_json_lines
from crowdal.formats.text import read_text

JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
TAB_SUFFIXES = (".tsv", ".tab")
FOREIGN_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers", ".parquet", ".zip", ".gz")


class Source(Protocol):
    """What the readers of answers and labels need, whether from a file or from a frame."""

    @property
    def name(self) -> str: ...
    @property
    def names(self) -> list[str]: ...
    @property
    def where(self) -> Callable[[int], str]: ...
    def __len__(self) -> int: ...
    def coded(self, column: str) -> Coded: ...
    def numbers(self, column: str) -> Floats | None:
        """The column if it is stored as numbers or times (in seconds), else None."""


@dataclass(frozen=True)
class Table:
    name: str
    columns: dict[str, list[str]]
    where: Callable[[int], str]  # row -> "items.csv, line 12"

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def coded(self, column: str) -> Coded:
        return Coded.of(self.columns[column])

    def numbers(self, column: str) -> None:
        return None


def read_table(path: str | os.PathLike[str]) -> Table:
    """Read a CSV, TSV or JSON Lines file that has at least one row."""
    path = Path(path)
    name, suffix = str(path), path.suffix.lower()
    if suffix in FOREIGN_SUFFIXES:
        raise InputError(f"{name}: {suffix} files cannot be read; use CSV, TSV or JSON Lines.")
    text = read_text(path)
    if not text or text.isspace():
        raise InputError(f"{name} is empty.")
    if suffix in JSON_LINES_SUFFIXES or looks_like_json(text):
        columns, where = parse_json_lines(text, name)
    else:
        columns, where = parse_delimited(text, name, "\t" if suffix in TAB_SUFFIXES else ",")
    table = Table(name, columns, where)
    if not len(table):
        raise InputError(f"{name} is empty: it needs a header and at least one row.")
    return table
