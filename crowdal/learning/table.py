"""Numeric and categorical columns as points whose distances mean something."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, RobustScaler, StandardScaler

from crowdal.arrays import Floats
from crowdal.learning.cells import Cells
from crowdal.learning.columns import MOST_CATEGORIES

_FEWEST_PIXELS = 48
# Keeps sums of squares finite in single precision.
_LARGEST = 1e15


class NumberEncoder:
    """Gives the columns a mean variance of one, fills the gaps, and marks where they were."""

    def fit_transform(self, columns: Sequence[Cells]) -> Floats:
        numbers = _numbers(columns)
        self._gappy = np.isnan(numbers).any(axis=0)
        steps = [SimpleImputer(strategy="median", keep_empty_features=True)]
        self.is_tabular = not _share_a_scale(np.nan_to_num(numbers))
        if not self.is_tabular:
            steps += [StandardScaler(with_std=False)]
        else:
            # arcsinh keeps one outlier from squeezing the rest of its column into a point.
            robust = RobustScaler(quantile_range=(5, 95))
            steps += [robust, FunctionTransformer(np.arcsinh), StandardScaler()]
        self._scaler = make_pipeline(*steps)
        scaled = self._scaler.fit_transform(numbers)
        self._unit = float(np.sqrt(scaled.var(axis=0).mean())) or 1.0
        return self._points(numbers, scaled)

    def transform(self, columns: Sequence[Cells]) -> Floats:
        numbers = _numbers(columns)
        return self._points(numbers, self._scaler.transform(numbers))

    def _points(self, numbers: Floats, scaled: Floats) -> Floats:
        return np.hstack([scaled / self._unit, np.isnan(numbers[:, self._gappy])], dtype=np.float32)


class CategoryEncoder:
    """One column per value. A gap is a value too; one never seen before is none of them."""

    is_tabular = True

    def fit_transform(self, cells: Cells) -> Floats:
        values = _values(cells)
        commonest = Counter(values).most_common(MOST_CATEGORIES + 1)
        self._places = {value: place for place, (value, _) in enumerate(commonest)}
        return self._points(values)

    def transform(self, cells: Cells) -> Floats:
        return self._points(_values(cells))

    def _points(self, values: list[str]) -> Floats:
        places = np.array([self._places.get(value, -1) for value in values])
        return np.asarray(places[:, None] == np.arange(len(self._places)), np.float32)


def _numbers(columns: Sequence[Cells]) -> Floats:
    return np.column_stack([cells.numbers for cells in columns]).clip(-_LARGEST, _LARGEST)


def _values(cells: Cells) -> list[str]:
    return cells.with_numbers_as_words().phrases(np.arange(len(cells)))


def _share_a_scale(numbers: Floats) -> bool:
    """True of pixels and embeddings, where rescaling would blow up the columns that barely vary."""
    spans = np.ptp(numbers, axis=0)
    return len(spans) >= _FEWEST_PIXELS and bool(np.median(spans) >= spans.max() / 2)
