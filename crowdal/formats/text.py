"""From a path to text that every database can store."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from charset_normalizer import from_bytes

from crowdal.errors import InputError
from crowdal.formats import limits

log = logging.getLogger(__name__)


def read_bytes(path: Path, limit: int, place: str) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise InputError(f"{place} is larger than the limit of {limit // 10**6:,} MB.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{place} cannot be read: {error.strerror}.") from None


def read_text(path: Path) -> str:
    # Left to weigh the text, the library takes Western accents for Czech ones. Shown a single
    # character, it goes by the byte-order mark, then by which of these encodings is valid.
    match = from_bytes(
        read_bytes(path, limits.FILE_BYTES, str(path)),
        cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"],
        steps=1,
        chunk_size=4,
        threshold=float("inf"),
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError(f"{path} is not text in a known encoding; save it as CSV UTF-8.")
    text = str(match)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"{path}, line {line}: has a NUL character; remove it, or save the file as CSV UTF-8."
        )
    if match.encoding == "cp1252":
        log.warning(
            "%s was read as Windows-1252; if letters look wrong, save it as UTF-8.",
            path,
        )
    return text


def check_cells(cells: Sequence[str], column: str, where: Callable[[int], str]) -> None:
    """Refuse what escapes and frames can bring in and a database would not take."""
    if _fault("".join(cells)) or max(map(len, cells), default=0) > limits.CELL_CHARACTERS:
        for row, cell in enumerate(cells):
            if fault := _fault(cell):
                raise InputError(f"{where(row)}: {column!r} has {fault}; remove it.")
            if len(cell) > limits.CELL_CHARACTERS:
                raise InputError(
                    f"{where(row)}: {column!r} is past the limit of "
                    f"{limits.CELL_CHARACTERS:,} characters."
                )


def _fault(text: str) -> str | None:
    try:
        text.encode()
    except UnicodeEncodeError:
        return "a broken character (a lone surrogate)"
    return "a NUL character" if "\0" in text else None
