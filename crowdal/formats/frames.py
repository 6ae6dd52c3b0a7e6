"""pandas and Polars frames, in and out. Neither library is imported until a frame needs it."""

import os
import sys
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from crowdal.arrays import Columns, Floats, Ints
from crowdal.errors import InputError
from crowdal.formats.coded import Coded
from crowdal.formats.names import check_names, tidy_name
from crowdal.formats.table import Source, Table, read_table
from crowdal.formats.text import check_cells


def open_source(source: Any) -> Source:
    """A path or a frame, behind one interface."""
    return read_table(source) if isinstance(source, str | os.PathLike) else _open_frame(source)


def table_from_frame(frame: Any) -> Table:
    source = _open_frame(frame)
    columns = {name: source.coded(name).values() for name in source.names}
    return Table(source.name, columns, source.where)


def to_frame(columns: Columns, like: Any = None) -> Any:
    """A Polars frame if `like` is one, else a pandas frame."""
    if _is_from("polars", like):
        return sys.modules["polars"].DataFrame(
            {name: _without_objects(column) for name, column in columns.items()}, strict=False
        )
    import pandas as pd

    return pd.DataFrame(columns)


def _without_objects(column: Any) -> Any:
    """Polars would keep an array of Python strings as opaque objects."""
    return column.tolist() if isinstance(column, np.ndarray) and column.dtype == object else column


def _is_from(library: str, frame: Any) -> bool:
    return library in sys.modules and isinstance(frame, sys.modules[library].DataFrame)


def _open_frame(frame: Any) -> "_Frame":
    if _is_from("pandas", frame):
        # A named index, as set_index("item") leaves, is a column like any other.
        levels = [name for name in frame.index.names if name and name not in frame.columns]
        return _PandasFrame(frame.reset_index(levels) if levels else frame)
    if _is_from("polars", frame):
        return _PolarsFrame(frame)
    raise InputError(
        f"Expected a path, or a pandas or Polars DataFrame, but got {type(frame).__name__}."
    )


class _Frame(ABC):
    name = "the frame"

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self.names = [tidy_name(str(column)) for column in frame.columns]
        check_names(self.names, self.name)
        if not len(frame) or not self.names:
            raise InputError("The frame is empty.")
        self._keys = dict(zip(self.names, frame.columns, strict=True))

    def __len__(self) -> int:
        return len(self._frame)

    def where(self, row: int) -> str:
        return f"{self.name}, row {row}"

    def coded(self, column: str) -> Coded:
        codes, values = self._factorize(self._frame[self._keys[column]])
        types = set(map(type, values))
        if types == {int}:
            return Coded(codes, list(map(str, values)))
        coded = Coded(codes, values)
        if types != {str}:
            coded = coded.renamed(list(map(_as_text, values)))
        check_cells(coded.names, column, lambda code: self.where(coded.first_row(code)))
        return coded

    def numbers(self, column: str) -> Floats | None:
        values = self._to_numpy(self._frame[self._keys[column]])
        if values.dtype.kind == "M":
            values = values - np.datetime64(0, "s")
        if values.dtype.kind == "m":
            values = values / np.timedelta64(1, "s")
        return values.astype(np.float64) if values.dtype.kind in "iuf" else None

    @abstractmethod
    def _factorize(self, series: Any) -> tuple[Ints, list[Any]]:
        """Codes, and the distinct values in order of appearance, with None for a gap."""

    @abstractmethod
    def _to_numpy(self, series: Any) -> Any: ...


class _PandasFrame(_Frame):
    def _factorize(self, series: Any) -> tuple[Ints, list[Any]]:
        try:
            codes, distinct = series.factorize()
        except TypeError:  # lists and other cells that cannot be hashed
            codes, distinct = series.map(str, na_action="ignore").factorize()
        values = distinct.tolist()
        if codes.min() < 0:
            return np.where(codes < 0, len(values), codes), [*values, None]
        return codes, values

    def _to_numpy(self, series: Any) -> Any:
        zoned = getattr(series.dtype, "tz", None) is not None
        return (series.dt.tz_convert(None) if zoned else series).to_numpy()


class _PolarsFrame(_Frame):
    def _factorize(self, series: Any) -> tuple[Ints, list[Any]]:
        frame = series.to_frame("value")
        distinct = frame.unique(maintain_order=True).with_row_index("code")
        joined = frame.join(distinct, "value", "left", nulls_equal=True, maintain_order="left")
        return joined["code"].to_numpy().astype(np.int64), distinct["value"].to_list()

    def _to_numpy(self, series: Any) -> Any:
        return series.to_numpy()


def _as_text(value: Any) -> str:
    if value is None or value != value:
        return ""
    # One gap turns a pandas column of integers into floats; 1.0 is still the class 1.
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        return str(int(value))
    return str(value)
