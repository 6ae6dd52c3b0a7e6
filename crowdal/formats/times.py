"""The `time` and `seconds` columns of answers, as people write them."""

import math
import re
from collections.abc import Callable
from datetime import UTC, datetime

import numpy as np

from crowdal.arrays import Floats
from crowdal.errors import InputError
from crowdal.formats.names import shown
from crowdal.formats.table import Source

_NO_VALUE = frozenset(("", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-"))
_PLAIN_NUMBER = re.compile(r"\d+([.,]\d*)?([eE]\+?\d+)?")
_YEAR_LAST = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_CLOCK = re.compile(r"(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)")
_ZONE_HOURS = {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6, "CDT": -5, "EST": -5}
_ZONE_HOURS |= {"EDT": -4, "CET": 1, "CEST": 2, "UTC": 0, "GMT": 0, "Z": 0}
# As seconds this is the year 5138, so a larger number counts milliseconds.
_LARGEST_SECONDS = 1e11
# A spreadsheet counts days from 1900; these are the years 1995 to 2064.
_SHEET_DAYS = (35_000, 60_000)
_SHEET_DAY_OF_1970 = 25_569
_END_OF_YEAR_9999 = 253_402_300_800

Parser = Callable[[str], float]


def read_times(source: Source) -> Floats | None:
    """Seconds since 1970 UTC. A row without a time takes that of the row before it."""
    times = _read_column(source, "time", _time_parser)
    if times is None:
        return None
    if _SHEET_DAYS[0] < np.nanmin(times) and np.nanmax(times) < _SHEET_DAYS[1]:
        times = np.round((times - _SHEET_DAY_OF_1970) * 86_400, 3)
    times = np.where(times > _LARGEST_SECONDS, times / 1000, times)
    _refuse_outside(source, "time", times, -_LARGEST_SECONDS / 2, _END_OF_YEAR_9999)
    known = ~np.isnan(times)
    last_known = np.maximum.accumulate(np.where(known, np.arange(len(times)), np.argmax(known)))
    return times[last_known]


def read_seconds(source: Source) -> Floats | None:
    """How long each answer took; NaN where that is unknown."""
    seconds = _read_column(source, "seconds", _seconds_parser)
    if seconds is not None:
        _refuse_outside(source, "seconds", seconds, 0, _LARGEST_SECONDS)
    return seconds


def _refuse_outside(source: Source, column: str, values: Floats, low: float, high: float) -> None:
    outside = (values < low) | (values >= high)
    if outside.any():
        row = int(np.argmax(outside))
        raise InputError(f"{source.where(row)}: {column} {values[row]:g} is out of range.")


def _read_column(
    source: Source, column: str, parser_for: Callable[[list[str]], Parser]
) -> Floats | None:
    if column not in source.names:
        return None
    values = source.numbers(column)
    if values is None:
        coded = source.coded(column).stripped()
        parse = parser_for(coded.names)
        parsed = []
        for code, text in enumerate(coded.names):
            try:
                parsed.append(math.nan if text.lower() in _NO_VALUE else parse(text))
            except ValueError as error:
                place = source.where(coded.first_row(code))
                raise InputError(f"{place}: {column} {shown(text)} {error}.") from None
        values = np.array(parsed)[coded.codes]
    return None if np.isnan(values).all() else values


def _time_parser(column: list[str]) -> Parser:
    """Whether the day or the month comes first is settled once, from the whole column."""
    dates = [match for match in map(_YEAR_LAST.match, column) if match]
    day_first = any(int(date[1]) > 12 or date[2] == "." for date in dates)
    month_first = any(int(date[3]) > 12 for date in dates)

    def parse(text: str) -> float:
        if _PLAIN_NUMBER.fullmatch(text):
            return float(text.replace(",", "."))
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            date = _YEAR_LAST.match(text)
            if date and day_first == month_first and int(date[1]) != int(date[3]):
                raise ValueError(
                    "could have the day or the month first; write dates like 2024-01-31"
                ) from None
            moment = _parse_free_form(text, day_first and date is not None)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()

    return parse


def _parse_free_form(text: str, day_first: bool) -> datetime:
    from dateutil import parser

    no_date = datetime(1, 1, 1)
    try:
        moment: datetime = parser.parse(
            text, default=no_date, dayfirst=day_first, tzinfos=_zone_offset
        )
        if moment.year != no_date.year:
            return moment
    except (ValueError, OverflowError, KeyError):
        pass
    raise ValueError("is not a date and time; write it like 2024-01-31T14:30:00Z")


def _zone_offset(name: str | None, offset: int | None) -> int:
    """Never the machine's own zone, so that a file reads alike everywhere."""
    return offset if offset is not None else 3600 * _ZONE_HOURS[name or "UTC"]


def _seconds_parser(column: list[str]) -> Parser:
    """The decimal mark is settled by the values that can be read only one way."""
    clear = [text for text in column if not _THOUSANDS_OR_DECIMALS.fullmatch(text)]
    marks = {_last_mark(text) for text in clear} - {""}

    def parse(text: str) -> float:
        if clock := _CLOCK.fullmatch(text):
            return 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3])
        mark = _last_mark(text)
        if _THOUSANDS_OR_DECIMALS.fullmatch(text) and (marks or {"."}) != {mark}:
            raise ValueError(
                f"could be {text.replace(mark, '')} or {text.replace(',', '.')}; "
                "write numbers with a decimal point and no thousands separator"
            )
        digits = re.sub(r"[\s'.]" if mark == "," else r"[\s',]", "", text)
        try:
            return float(digits.replace(",", "."))
        except ValueError:
            raise ValueError("is not a number; write it like 12.5") from None

    return parse


def _last_mark(text: str) -> str:
    return max(",.", key=text.rfind) if "," in text or "." in text else ""
