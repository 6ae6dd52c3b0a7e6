"""Tells what each content column holds."""

from enum import Enum, auto

import numpy as np

from crowdal.arrays import Floats
from crowdal.learning.cells import Cells

MOST_CATEGORIES = 50
_MOST_WORDS_IN_CATEGORY = 5
_CELLS_INSPECTED = 5000


class Holds(Enum):
    NOTHING = auto()
    IMAGES = auto()
    NUMBERS = auto()
    CATEGORIES = auto()
    TEXT = auto()


def what_column_holds(column: Cells | Floats, rng: np.random.Generator) -> Holds:
    if not isinstance(column, Cells):
        return Holds.NOTHING if np.isnan(column[:, 0]).all() else Holds.IMAGES
    # A stray word among numbers is a gap, not a reason to read the column as prose.
    if np.isfinite(column.numbers).sum() > 0.9 * (~column.gaps).sum():
        return Holds.NUMBERS
    filled = rng.permutation(np.flatnonzero(column.lengths))[:_CELLS_INSPECTED]
    distinct = len(set(column.with_numbers_as_words().phrases(filled)))
    if distinct + (not column.lengths.all()) < 2:
        return Holds.NOTHING
    repeats = distinct <= min(MOST_CATEGORIES, len(filled) / 2)
    short = column.lengths.max() <= _MOST_WORDS_IN_CATEGORY
    return Holds.CATEGORIES if repeats and short else Holds.TEXT
