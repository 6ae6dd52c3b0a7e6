"""Tells what each content column holds, and reads numbers out of text."""

from collections.abc import Sequence
from enum import Enum, auto

import numpy as np
import pandas as pd

from crowdal.arrays import Floats

_CELLS_INSPECTED = 5000
MOST_CATEGORIES = 50
_MOST_WORDS_IN_CATEGORY = 3
_GAP_MARKS = frozenset({"", "na", "n/a", "nan", "null", "none", "?", "-"})


class Holds(Enum):
    NOTHING = auto()
    MEDIA = auto()
    NUMBERS = auto()
    CATEGORIES = auto()
    TEXT = auto()


def what_column_holds(cells: Sequence[str | bytes], rng: np.random.Generator) -> Holds:
    filled = [cell for cell in cells if cell]
    if len(filled) > _CELLS_INSPECTED:
        filled = [filled[row] for row in rng.choice(len(filled), _CELLS_INSPECTED, replace=False)]
    texts = [cell for cell in filled if isinstance(cell, str)]
    if len(texts) < len(filled):
        return Holds.MEDIA
    distinct = set(texts)
    if not distinct or (len(distinct) == 1 and all(cells)):
        return Holds.NOTHING
    values = [text for text in texts if text.strip().lower() not in _GAP_MARKS]
    # A stray word among numbers is a gap, not a reason to read the column as prose.
    if values and np.isfinite(to_numbers(values)).mean() >= 0.9:
        return Holds.NUMBERS
    repeats = len(distinct) <= min(MOST_CATEGORIES, len(texts) / 2)
    short = all(len(text.split()) <= _MOST_WORDS_IN_CATEGORY for text in distinct)
    return Holds.CATEGORIES if repeats and short else Holds.TEXT


def to_numbers(cells: Sequence[str | bytes]) -> Floats:
    """NaN for a cell that holds no finite number. A decimal comma is read as a point."""
    codes, distinct = pd.factorize(np.array(cells, dtype=object))
    written = pd.Series([str(cell).replace(",", ".") for cell in distinct], dtype=object)
    numbers = pd.to_numeric(written, errors="coerce").to_numpy(np.float64)[codes]
    return np.where(np.isfinite(numbers), numbers, np.nan)
