"""Works out a delimited file's separator, and which of its first rows is the header."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Protocol

from crowdal.formats import limits
from crowdal.formats.names import KNOWN_NAMES, tidy_name

_SAMPLE_ROWS = 30
_SAMPLE_CHARACTERS = 2 * limits.CELL_CHARACTERS
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?[\r\n]', re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?[\d.,]+")


class RowReader(Protocol):
    @property
    def line_num(self) -> int: ...
    def __iter__(self) -> Iterator[list[str]]: ...
    def __next__(self) -> list[str]: ...


@dataclass(frozen=True)
class Layout:
    separator: str
    rows_above: int = 0
    spaced: bool = False  # typed as `a, b, c`, so the space belongs to the separator
    quoted: bool = True

    def rows(self, text: str, strict: bool = True) -> RowReader:
        # The limit is the process's, so leave alone one that the host program has raised.
        csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
        quoting: Any = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        return csv.reader(
            io.StringIO(text, newline=""),
            delimiter=self.separator,
            skipinitialspace=self.spaced,
            quoting=quoting,
            strict=strict,
        )


def is_blank(row: list[str]) -> bool:
    return not any(map(str.strip, row))


def find_layout(text: str, usual_separator: str) -> Layout:
    sample = text[:_SAMPLE_CHARACTERS]
    if hint := _SEPARATOR_HINT.match(sample):
        return _try_separator(sample, hint[1], skip=1)[1]
    # max() keeps the first of equals, so the suffix's own separator wins a tie.
    separators = dict.fromkeys(usual_separator + ",;\t|")
    return max((_try_separator(sample, each) for each in separators), key=lambda x: x[0])[1]


def _try_separator(sample: str, separator: str, skip: int = 0) -> tuple[tuple[int, ...], Layout]:
    """How well the separator explains the sample (more is better), and the layout it implies."""
    layout = Layout(separator)
    rows: list[list[str]] = []
    with suppress(csv.Error):  # the full read reports it, with its line
        rows.extend(islice(layout.rows(sample, strict=False), skip, _SAMPLE_ROWS))
    at = _find_header(rows)
    if at is None:
        return (), replace(layout, rows_above=skip)
    header = rows[at]
    body = [row for row in rows[at + 1 :] if not is_blank(row)]
    splits_evenly = len(header) > 1 and all(len(row) == len(header) for row in body)
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    if [tidy_name(cell) for cell in header] == ["text"]:
        separator = "\t"  # in a list of texts, one to a line, commas are part of the text
    fit = (_known(header), splits_evenly, len(header))
    return fit, Layout(separator, skip + at, spaced)


def _find_header(rows: list[list[str]]) -> int | None:
    """The first row with something in it, unless a later one shows that to be a title."""
    filled = [at for at, row in enumerate(rows) if not is_blank(row)]
    if not filled:
        return None
    if not _known(rows[filled[0]]):
        for at in filled[1:]:
            if _is_header_under_title(rows[at], rows[filled[0] : at]):
                return at
    return filled[0]


def _is_header_under_title(row: list[str], above: list[list[str]]) -> bool:
    if any(_NUMBER.fullmatch(cell.strip()) for cell in row):
        return False
    widest_above = max(map(_filled, above))
    set_apart = is_blank(above[-1])
    if _known(row):
        return _filled(row) > widest_above or set_apart or _known(row) == _filled(row)
    # With no familiar name to go by, take only what a one-column file could not look like.
    padded_by_spreadsheet = len(above[0]) == len(row) > 2
    return widest_above == 1 < _filled(row) and (
        padded_by_spreadsheet or (set_apart and sum(map(_filled, above)) <= 3)
    )


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _known(row: list[str]) -> int:
    return sum(tidy_name(cell) in KNOWN_NAMES for cell in row)
