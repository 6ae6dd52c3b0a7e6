"""The geometry of a line chart: where data lands in an SVG, and where the ticks go."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from crowdal.arrays import Floats

# More points than this add bytes and no visible detail.
_MOST_POINTS = 200


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    # Where `low` and `high` are drawn.
    start: float
    end: float
    text: Callable[[float], str]
    steps: int = 5

    def place(self, value: ArrayLike) -> Floats:
        share = (np.asarray(value, dtype=float) - self.low) / ((self.high - self.low) or 1)
        placed: Floats = np.round(self.start + share * (self.end - self.start), 1)
        return placed

    def ticks(self) -> list[tuple[float, str]]:
        """Places and texts of round values."""
        rough = ((self.high - self.low) or 1) / self.steps
        power = 10 ** math.floor(math.log10(rough))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough * 0.999)
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [(float(self.place(n * step)), self.text(n * step)) for n in range(first, last + 1)]


@dataclass(frozen=True)
class Plot:
    x: Axis
    y: Axis

    def line(self, xs: ArrayLike, ys: ArrayLike) -> str:
        """The `points` of a polyline."""
        return _joined(self._points(xs, ys))

    def band(self, xs: ArrayLike, lows: ArrayLike, highs: ArrayLike) -> str:
        """The `points` of a polygon."""
        return _joined(self._points(xs, lows) + self._points(xs, highs)[::-1])

    def _points(self, xs: ArrayLike, ys: ArrayLike) -> list[list[float]]:
        points = np.column_stack([self.x.place(xs), self.y.place(ys)])
        kept = np.linspace(0, len(points) - 1, min(len(points), _MOST_POINTS)).round().astype(int)
        return list(points[kept].tolist())


def _joined(points: Iterable[list[float]]) -> str:
    return " ".join(f"{x:g},{y:g}" for x, y in points)
