"""The rules for ids and labels, wherever they are read."""

import unicodedata
from collections.abc import Callable

import numpy as np

from crowdal.errors import InputError
from crowdal.formats import limits
from crowdal.formats.coded import Coded
from crowdal.formats.names import listed, shown
from crowdal.formats.table import Source

# Crowd-Kit's names.
_OTHER_NAMES = {"item": "task", "annotator": "worker"}


def find_column(source: Source, name: str) -> str | None:
    return next((each for each in (name, _OTHER_NAMES.get(name)) if each in source.names), None)


def require_column(source: Source, name: str) -> str:
    column = find_column(source, name)
    if column is None:
        raise InputError(
            f"{source.name} has no {name!r} column; its columns are {listed(source.names)}."
        )
    return column


def read_ids(source: Source, name: str) -> Coded:
    ids = source.coded(require_column(source, name)).stripped()
    if "" in ids.names:
        row = ids.first_row(ids.names.index(""))
        raise InputError(f"{source.where(row)}: the {name} is empty; fill it in or remove the row.")
    longest = max(ids.names, key=len)
    if len(longest) > limits.ID_CHARACTERS:
        raise InputError(
            f"{source.where(ids.first_row(ids.names.index(longest)))}: the {name} id is past "
            f"the limit of {limits.ID_CHARACTERS} characters."
        )
    return ids


def first_repeat(ids: Coded) -> tuple[int, int] | None:
    """The first row that repeats an id, and the earlier row that has it."""
    if len(ids.names) == len(ids.codes):
        return None
    first_rows = np.unique(ids.codes, return_index=True)[1][ids.codes]
    row = int(np.argmax(first_rows != np.arange(len(first_rows))))
    return row, int(first_rows[row])


def clean_labels(labels: Coded, where: Callable[[int], str]) -> Coded:
    """Stripped, and with one spelling of `é`, which a Mac may store as two characters."""
    spellings: dict[str, str] = {}
    names = map(str.strip, labels.names)
    cleaned = labels.renamed(
        [spellings.setdefault(unicodedata.normalize("NFC", name), name) for name in names]
    )
    refuse_twins(cleaned, where)
    return cleaned


def refuse_twins(labels: Coded, where: Callable[[int], str]) -> None:
    """`Cat` and `cat` are a slip or two classes, and only the user knows which."""
    seen: dict[str, int] = {}
    for code, label in enumerate(labels.names):
        twin = seen.setdefault(
            " ".join(unicodedata.normalize("NFC", label).casefold().split()), code
        )
        if twin != code:
            raise InputError(
                f"{where(labels.first_row(code))}: the label {shown(label)} differs from "
                f"{shown(labels.names[twin])} ({where(labels.first_row(twin))}) only in case "
                "or spacing; spell them alike, or rename one."
            )
