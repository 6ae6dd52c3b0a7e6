"""Numeric and categorical columns as points whose distances mean something."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, RobustScaler, StandardScaler

from crowdal.arrays import Content, Floats
from crowdal.learning.columns import MOST_CATEGORIES, to_numbers

_FEWEST_PIXELS = 16
# Keeps sums of squares finite in single precision.
_LARGEST = 1e15


class NumberEncoder:
    """Gives the columns a mean variance of one, fills the gaps, and marks where they were."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names

    def fit_transform(self, content: Content) -> Floats:
        numbers = self._read(content)
        self._gappy = np.isnan(numbers).any(axis=0)
        steps = [SimpleImputer(strategy="median", keep_empty_features=True)]
        if _share_a_scale(np.nan_to_num(numbers)):
            steps += [StandardScaler(with_std=False)]
        else:
            # arcsinh keeps one outlier from squeezing the rest of its column into a point.
            robust = RobustScaler(quantile_range=(5, 95))
            steps += [robust, FunctionTransformer(np.arcsinh), StandardScaler()]
        self._scaler = make_pipeline(*steps)
        scaled = self._scaler.fit_transform(numbers)
        self._unit = float(np.sqrt(scaled.var(axis=0).mean())) or 1.0
        return self._points(numbers, scaled)

    def transform(self, content: Content) -> Floats:
        numbers = self._read(content)
        return self._points(numbers, self._scaler.transform(numbers))

    def _points(self, numbers: Floats, scaled: Floats) -> Floats:
        return np.hstack([scaled / self._unit, np.isnan(numbers[:, self._gappy])], dtype=np.float32)

    def _read(self, content: Content) -> Floats:
        columns = [to_numbers(content[name]) for name in self._names]
        return np.column_stack(columns).clip(-_LARGEST, _LARGEST)


class CategoryEncoder:
    """One column per value. A gap is a value too; one never seen before is none of them."""

    def __init__(self, name: str) -> None:
        self._name = name

    def fit_transform(self, content: Content) -> Floats:
        counts = pd.Series(content[self._name], dtype=object).value_counts()
        self._values = counts.index[: MOST_CATEGORIES + 1]
        return self.transform(content)

    def transform(self, content: Content) -> Floats:
        codes = self._values.get_indexer(pd.Index(content[self._name], dtype=object))
        return (codes[:, None] == np.arange(len(self._values))).astype(np.float32)


def _share_a_scale(numbers: Floats) -> bool:
    """True of pixels and embeddings, where rescaling would blow up the columns that barely vary."""
    spans = np.ptp(numbers, axis=0)
    return len(spans) >= _FEWEST_PIXELS and bool(np.median(spans) >= spans.max() / 2)
