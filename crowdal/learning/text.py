"""Text as TF-IDF of its words, its word pairs, and the character n-grams inside its words."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms

from crowdal.arrays import Floats
from crowdal.learning.view import View

_NOISE = 0.5
_MOST_TERMS = 100_000
_MOST_NGRAMS = 50_000
_CHARACTERS_READ = 20_000
# The vocabulary is learned from a sample this large, which bounds the memory it takes.
_CHARACTERS_SAMPLED = 5_000_000
_TEXTS_AT_ONCE = 5000
# Below this many texts, most terms that occur once are ordinary words worth keeping.
_FEW_TEXTS = 100

# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese put no spaces between words, so each
# character is a token and the pairs do the work of words.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# \w leaves out combining marks, without which Arabic, Hebrew and Indic words fall apart.
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_TOKEN = re.compile(rf"(?:[^\W{_UNSPACED}]+|[{_MARKS}]+)++|\S")


class TextEncoder:
    def fit(self, texts: Sequence[str], rng: np.random.Generator) -> Self:
        sample = _sample(texts, rng)
        fewest = 1 if len(sample) < _FEW_TEXTS else 2
        self._counter = CountVectorizer(
            analyzer=_terms, binary=True, max_features=_MOST_TERMS, dtype=np.float32
        )
        counts = self._counter.fit_transform(sample)
        spelling = _spelling(self._counter.get_feature_names_out())
        some = counts[:_TEXTS_AT_ONCE]
        terms = _weighting(counts, fewest, _MOST_TERMS)
        ngrams = spelling @ _weighting(some @ spelling, fewest, _MOST_NGRAMS)
        # Terms and n-grams each make up half of the average text's squared length.
        halves = [half * (1 / _length(some @ half)) for half in (terms, ngrams)]
        basis = sparse.csr_array(sparse.hstack(halves))
        self._used = np.flatnonzero(np.diff(basis.indptr))
        self._basis = basis[self._used]
        return self

    def transform(self, texts: Sequence[str]) -> View:
        parts = []
        for batch in gen_batches(len(texts), _TEXTS_AT_ONCE):
            counts = self._counter.transform(texts[batch])[:, self._used]
            lengths = row_norms(counts @ self._basis)
            parts.append(sparse.diags_array(1 / lengths, dtype=np.float32) @ counts)
        return View(sparse.csr_array(sparse.vstack(parts)), self._basis, _NOISE, is_text=True)


def join_texts(views: Sequence[View]) -> View:
    """Several text columns as one view, in which each keeps its own words."""
    rows = sparse.hstack([view.rows for view in views], format="csr")
    basis = sparse.block_diag([view.basis for view in views], "csr")
    return View(rows * len(views) ** -0.5, basis, _NOISE, is_text=True)


def _terms(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", text[:_CHARACTERS_READ]).casefold()
    words = _TOKEN.findall(plain)
    # The empty term is in every text, so that neither a vocabulary nor a text is ever empty.
    return ["", *words, *map(" ".join, pairwise(words))]


def _ngrams(term: str) -> list[str]:
    if " " in term:
        return []
    word = f" {term[:30]} "
    return [word[at : at + size] for size in (2, 3, 4, 5) for at in range(len(word) - size + 1)]


def _spelling(terms: Sequence[str]) -> Any:
    """How often each character n-gram occurs in each term."""
    return CountVectorizer(analyzer=_ngrams, dtype=np.float32).fit_transform(terms)


def _sample(texts: Sequence[str], rng: np.random.Generator) -> list[str]:
    order = rng.permutation(len(texts))
    lengths = np.fromiter(map(len, texts), np.int64).clip(max=_CHARACTERS_READ)
    return [texts[row] for row in order[lengths[order].cumsum() <= _CHARACTERS_SAMPLED]]


def _weighting(counts: Any, fewest: int, most: int) -> Any:
    """A matrix that keeps the commonest columns of `counts` and scales each by its IDF."""
    idf: Floats = TfidfTransformer().fit(counts).idf_
    in_texts = np.bincount(counts.indices, minlength=counts.shape[1])
    kept = np.argsort(-in_texts, kind="stable")[: min(most, int((in_texts >= fewest).sum()))]
    return sparse.diags_array(idf.astype(np.float32), format="csc")[:, kept].tocsr()


def _length(features: Any) -> float:
    return float(np.sqrt(row_norms(features, squared=True).mean()))
