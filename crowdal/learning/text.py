"""Text as TF-IDF of its words, its word pairs, and the character n-grams inside its words."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.utils.extmath import row_norms

from crowdal.arrays import Floats, Ints
from crowdal.learning.cells import Cells
from crowdal.learning.view import View

_NOISE = 0.5
# Of words, of pairs and of n-grams, each.
_MOST = 50_000
# Pairs and weights are learned from a sample this large, which bounds the memory that it takes.
_WORDS_SAMPLED = 2_000_000
_WORDS_AT_ONCE = 200_000
# Below this many texts, most terms that occur once are ordinary words worth keeping.
_FEW_TEXTS = 100
_UNKNOWN = -1


class TextEncoder:
    """A text's terms are its words, its pairs of words, and one that every text has."""

    def fit(self, cells: Cells, rng: np.random.Generator) -> Self:
        cells = cells.with_numbers_as_words()
        fewest = 1 if len(cells) < _FEW_TEXTS else 2
        words = [cells.words[token] for token in _commonest(np.bincount(cells.tokens), 1)]
        self._words = {word: term for term, word in enumerate(words)}
        known = self._known(cells)

        sample = _batches(cells, rng.permutation(len(cells)), _WORDS_SAMPLED)[0]
        pairs, uses = np.unique(self._find(cells, known, sample)[2], return_counts=True)
        uses[pairs == _UNKNOWN] = 0
        self._pairs = np.sort(pairs[_commonest(uses, fewest)])

        terms = self._terms(cells, known, sample)
        some = terms[: len(_batches(cells, sample, _WORDS_AT_ONCE)[0])]
        spelling = CountVectorizer(analyzer=_ngrams, dtype=np.float32).fit_transform(words)
        spelling.resize(terms.shape[1], spelling.shape[1])
        halves = [
            _weighting(terms, fewest, 2 * _MOST),
            spelling @ _weighting(some @ spelling, fewest, _MOST),
        ]
        # Terms and n-grams each make up half of the average text's squared length.
        self._basis = sparse.csr_array(sparse.hstack([h * _shrink(some @ h) for h in halves]))
        return self

    def transform(self, cells: Cells) -> View:
        cells = cells.with_numbers_as_words()
        known, parts = self._known(cells), []
        for rows in _batches(cells, np.arange(len(cells)), _WORDS_AT_ONCE):
            terms = self._terms(cells, known, rows)
            terms.data /= row_norms(terms @ self._basis).repeat(np.diff(terms.indptr))
            parts.append(terms)
        return View(sparse.vstack(parts, format="csr"), self._basis, _NOISE, is_text=True)

    def _known(self, cells: Cells) -> Ints:
        """The term of each of the column's words."""
        return np.array([self._words.get(word, _UNKNOWN) for word in cells.words])

    def _find(self, cells: Cells, known: Ints, rows: Ints) -> tuple[Ints, Ints, Ints]:
        """For each word of these rows: its row, its term, and a key for it with the next word."""
        row = np.arange(len(rows)).repeat(cells.lengths[rows])
        word = known[cells.tokens_of(rows)]
        follower = np.where(np.diff(row, append=-1) == 0, np.roll(word, -1), _UNKNOWN)
        paired = np.minimum(word, follower) != _UNKNOWN
        return row, word, np.where(paired, word * len(self._words) + follower, _UNKNOWN)

    def _terms(self, cells: Cells, known: Ints, rows: Ints) -> Any:
        """A sparse matrix with a one where a row has a term."""
        row, word, pair = self._find(cells, known, rows)
        place = np.searchsorted(self._pairs, pair)
        is_word, is_pair = word != _UNKNOWN, np.append(self._pairs, -2)[place] == pair
        last = len(self._words) + len(self._pairs)
        found = (
            np.r_[row[is_word], row[is_pair], np.arange(len(rows))].astype(np.int32),
            np.r_[word[is_word], len(self._words) + place[is_pair], [last] * len(rows)].astype(
                np.int32
            ),
        )
        ones = np.ones(len(found[0]), np.float32)
        return sparse.csr_array((ones, found), shape=(len(rows), last + 1)).sign()


def join_texts(views: Sequence[View]) -> View:
    """Several text columns as one view, in which each keeps its own words."""
    rows = sparse.hstack([view.rows for view in views], format="csr")
    basis = sparse.block_diag([view.basis for view in views], "csr")
    rows.data /= np.sqrt(len(views))
    return View(rows, basis, _NOISE, is_text=True)


def _ngrams(word: str) -> list[str]:
    padded = f" {word[:30]} "
    return [padded[at : at + n] for n in (2, 3, 4, 5) for at in range(len(padded) - n + 1)]


def _batches(cells: Cells, rows: Ints, n_words: int) -> list[Ints]:
    """`rows` in runs of about this many words."""
    batch = (cells.lengths[rows] + 1).cumsum() // n_words
    return np.split(rows, np.flatnonzero(np.diff(batch)) + 1)


def _commonest(uses: Ints, fewest: int, most: int = _MOST) -> Ints:
    return np.argsort(-uses, kind="stable")[: min(most, int((uses >= fewest).sum()))]


def _weighting(counts: Any, fewest: int, most: int) -> Any:
    """A matrix that keeps the commonest columns of `counts` and scales each by its IDF."""
    idf: Floats = TfidfTransformer().fit(counts).idf_
    kept = _commonest(np.bincount(counts.indices), fewest, most)
    return sparse.diags_array(idf.astype(np.float32), format="csc")[:, kept].tocsr()


def _shrink(features: Any) -> float:
    """The factor that gives the rows a mean squared length of one."""
    return float(row_norms(features, squared=True).mean().clip(min=1) ** -0.5)
