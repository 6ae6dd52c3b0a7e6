"""A column's cells as numbers and as words, before anyone knows which of the two it holds."""

import math
import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, pairwise
from typing import Self

import numpy as np

from crowdal.arrays import Bools, Floats, Ints

_CHARACTERS_READ = 20_000
_GAP_MARKS = frozenset({"", "na", "n/a", "nan", "null", "none", "?", "-"})
# Word 0 of every column. It stands for a cell that is one number, and no text yields it.
_A_NUMBER = "<number>"

# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese put no spaces between words, so each
# character is a word and pairs of them carry the meaning.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# \w leaves out combining marks, without which Arabic, Hebrew and Indic words fall apart.
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_WORD = re.compile(rf"(?:[^\W{_UNSPACED}]+|[{_MARKS}]+)++|\S")


@dataclass(frozen=True)
class Cells:
    # Per cell: its value, or NaN; whether it is empty or says so; how many words it has.
    numbers: Floats
    gaps: Bools
    lengths: Ints
    # Every cell's words end to end, as places in `words`, which is in order of first use.
    tokens: Ints
    words: list[str]

    @classmethod
    def read(cls, cells: Sequence[str]) -> Self:
        places = _numbering()
        tokens = array("i")
        values = {cell: _number(cell) for cell in set(cells)}
        numbers = np.fromiter(map(values.__getitem__, cells), np.float64, len(cells))
        gaps, lengths = np.zeros(len(cells), bool), np.ones(len(cells), np.int32)
        worded = np.isnan(numbers)
        for row in np.flatnonzero(worded).tolist():
            text = unicodedata.normalize("NFKC", cells[row][:_CHARACTERS_READ]).casefold()
            words = _WORD.findall(text)
            tokens.extend(map(places.__getitem__, words))
            gaps[row], lengths[row] = text.strip() in _GAP_MARKS, len(words)
        with_numbers = np.zeros(lengths.sum(), np.int32)
        with_numbers[worded.repeat(lengths)] = tokens
        return cls(numbers, gaps, lengths, with_numbers, list(places))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        places = _numbering()
        tokens = [
            np.array([places[w] for w in part.words], np.int32)[part.tokens] for part in parts
        ]
        return cls(
            np.concatenate([part.numbers for part in parts]),
            np.concatenate([part.gaps for part in parts]),
            np.concatenate([part.lengths for part in parts]),
            np.concatenate(tokens),
            list(places),
        )

    def __len__(self) -> int:
        return len(self.lengths)

    def with_numbers_as_words(self) -> Self:
        values, which = np.unique(self.numbers[~np.isnan(self.numbers)], return_inverse=True)
        places = _numbering(self.words)
        spelled = np.array([places[f"{value:.15g}"] for value in values.tolist()], np.int32)
        tokens = self.tokens.copy()
        tokens[tokens == 0] = spelled[which]
        return replace(self, tokens=tokens, words=list(places))

    def tokens_of(self, rows: Ints) -> Ints:
        """These cells' tokens, end to end."""
        lengths = self.lengths[rows]
        shifts = self._ends[rows] - lengths.cumsum()
        return np.asarray(self.tokens[np.arange(lengths.sum()) + shifts.repeat(lengths)])

    def phrases(self, rows: Ints) -> list[str]:
        """These cells' words, joined by spaces."""
        words = [self.words[token] for token in self.tokens_of(rows).tolist()]
        ends = self.lengths[rows].cumsum().tolist()
        return [" ".join(words[start:end]) for start, end in pairwise([0, *ends])]

    @cached_property
    def _ends(self) -> Ints:
        return self.lengths.cumsum()


def _numbering(words: Sequence[str] = (_A_NUMBER,)) -> defaultdict[str, int]:
    """Gives each word that it has not seen the next number."""
    return defaultdict(count(len(words)).__next__, zip(words, count()))


def _number(cell: str) -> float:
    """NaN unless the cell is one finite number. A decimal comma is read as a point."""
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        return math.nan
    return value if math.isfinite(value) else math.nan
