"""CSV and TSV text to columns."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from operator import itemgetter

from crowdal.errors import InputError
from crowdal.formats import formulas, limits
from crowdal.formats.layout import Layout, RowReader, find_layout, is_blank
from crowdal.formats.names import check_names, shown, tidy_name

# Few enough that the rows are freed before the garbage collector counts them.
_BATCH_ROWS = 256
_SEPARATOR_NAMES = {",": "comma", ";": "semicolon", "\t": "tab"}


def parse_delimited(
    text: str, name: str, usual_separator: str
) -> tuple[dict[str, list[str]], Callable[[int], str]]:
    """The columns, and a function that names a row's line."""
    sheet = _Sheet(text, name, find_layout(text, usual_separator))
    try:
        return sheet.columns(), sheet.where
    except _QuoteError:
        if sheet.layout.separator != "\t":
            raise
    # Tab-separated files are often written with no quoting, so that a quote is just a character.
    sheet = _Sheet(text, name, replace(sheet.layout, quoted=False))
    return sheet.columns(), sheet.where


class _QuoteError(InputError):
    pass


@dataclass
class _Sheet:
    text: str
    name: str
    layout: Layout

    def columns(self) -> dict[str, list[str]]:
        header, cells = self._split_plain() or self._read_in_batches()
        if formulas.may_hold_escapes(self.text):
            cells = [list(map(formulas.unescape, column)) for column in cells]
        names = [tidy_name(formulas.unescape(cell)) for cell in header]
        check_names(names, self.name)
        columns = {}
        for at, (name, column) in enumerate(zip(names, cells, strict=True)):
            if name:
                columns[name] = column
            else:
                self._check_unnamed(column, at)
        return columns

    def where(self, row: int) -> str:
        return f"{self.name}, line {self._lines[row]}"

    @cached_property
    def _lines(self) -> list[int]:
        """Counting lines slows reading, so they are found when a message first needs one."""
        return list(self._walk())

    def _open(self) -> tuple[list[str], RowReader]:
        rows = self.layout.rows(self.text)
        for _ in range(self.layout.rows_above):
            try:
                next(rows)
            except csv.Error:  # a title need not be well-formed
                continue
        return next((row for row in rows if not is_blank(row)), []), rows

    def _split_plain(self) -> tuple[list[str], list[list[str]]] | None:
        """The same as `_read_in_batches` in half the time, or None if the file needs that one."""
        separator = self.layout.separator
        text = self.text.replace("\r\n", "\n").rstrip("\n") + "\n"
        if self.layout != Layout(separator) or '"' in text or "\r" in text:
            return None
        # Each line end becomes a cell; they fall in one column only if no row is ragged.
        cells = text.replace("\n", f"{separator}\n{separator}").split(separator)
        width, n_lines = cells.index("\n"), text.count("\n")
        header, step = cells[:width], width + 1
        if len(cells) - 1 != n_lines * step or cells[width::step].count("\n") != n_lines:
            return None
        if max(map(len, cells)) > limits.CELL_CHARACTERS:
            return None
        columns = [cells[step + at : -1 : step] for at in range(width)]
        return (header, columns) if _are_all_data(columns[0], header) else None

    def _read_in_batches(self) -> tuple[list[str], list[list[str]]]:
        """The header and the columns under it. A regular batch costs no Python per row."""
        cells: list[str] = []
        try:
            header, rows = self._open()
            width = len(header)
            while batch := list(islice(rows, _BATCH_ROWS)):
                if not _is_regular(batch, header):
                    batch = [_fitted(row, width) for row in batch if _is_data(row, header)]
                cells.extend(chain.from_iterable(batch))
        except csv.Error:
            list(self._walk())  # meets the same fault, and names its line
            raise
        return header, [cells[at::width] for at in range(width)]

    def _walk(self) -> Iterator[int]:
        """The line on which each data row starts."""
        line = self.layout.rows_above + 1
        try:
            header, rows = self._open()
            line = rows.line_num + 1
            for row in rows:
                if _is_data(row, header):
                    _fitted(row, len(header))
                    yield line
                line = rows.line_num + 1
        except csv.Error as error:
            raise self._explain(error, f"{self.name}, line {line}") from None

    def _explain(self, error: csv.Error, place: str) -> InputError:
        if isinstance(error, _RaggedError):
            found, expected = error.args
            separator = _SEPARATOR_NAMES.get(self.layout.separator, repr(self.layout.separator))
            fix = (
                f"put double quotes around a value that has a {separator} in it"
                if found > expected
                else f"add a {separator} for each empty cell, or remove the line"
            )
            cells = "1 cell" if found == 1 else f"{found} cells"
            return InputError(f"{place}: has {cells} where the header has {expected}; {fix}.")
        if "field limit" in str(error):
            return _QuoteError(
                f"{place}: a quote is not closed, or a cell is past the limit of "
                f"{limits.CELL_CHARACTERS:,} characters."
            )
        return _QuoteError(
            f"{place}: a quote is not closed where its cell ends; close it, "
            'and write a quote inside quotes as "".'
        )

    def _check_unnamed(self, column: list[str], at: int) -> None:
        if at == 0 and all(map(str.isdigit, column)):
            return  # the row numbers that pandas and R write
        for row, cell in enumerate(column):
            if cell.strip():
                raise InputError(
                    f"{self.where(row)}: {shown(cell)} is in column {at + 1}, "
                    "which has no name; name it in the header."
                )


class _RaggedError(csv.Error):
    pass


def _is_regular(batch: list[list[str]], header: list[str]) -> bool:
    is_even = set(map(len, batch)) == {len(header)}
    return is_even and _are_all_data(list(map(itemgetter(0), batch)), header)


def _are_all_data(first_cells: list[str], header: list[str]) -> bool:
    """True only if `_is_data` is for every row, judging by first cells alone."""
    return all(map(str.strip, first_cells)) and header[0] not in first_cells


def _is_data(row: list[str], header: list[str]) -> bool:
    """Not an empty row, nor the header again where two files were joined."""
    return not is_blank(row) and (row != header or len(header) == 1)


def _fitted(row: list[str], width: int) -> list[str]:
    if len(row) < width or not is_blank(row[width:]):
        raise _RaggedError(len(row), width)
    return row[:width]
