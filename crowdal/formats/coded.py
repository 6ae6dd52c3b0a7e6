"""A column as small integers, so that checks and parsing run once per distinct value."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from crowdal.arrays import Bools, Ints


@dataclass(frozen=True)
class Coded:
    """Row `i` holds `names[codes[i]]`. Names are distinct, and each is in some row."""

    codes: Ints
    names: list[str]

    @classmethod
    def of(cls, values: Sequence[str]) -> "Coded":
        index: defaultdict[str, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(index.__getitem__, values), np.int64, len(values))
        return cls(codes, list(index))

    def values(self) -> list[str]:
        values: list[str] = np.array(self.names, dtype=object)[self.codes].tolist()
        return values

    def first_row(self, code: int) -> int:
        return int(np.argmax(self.codes == code))

    def renamed(self, names: list[str]) -> "Coded":
        """With a new name for each old one; codes whose new names are equal merge."""
        merged = Coded.of(names)
        if len(merged.names) == len(names):
            return Coded(self.codes, names)
        return Coded(merged.codes[self.codes], merged.names)

    def stripped(self) -> "Coded":
        names = list(map(str.strip, self.names))
        return self if names == self.names else self.renamed(names)

    def filled(self) -> Bools:
        """Which rows are not empty."""
        filled: Bools = self.codes != (self.names.index("") if "" in self.names else -1)
        return filled

    def take(self, rows: Ints) -> "Coded":
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.names)) > 0
        names = [self.names[code] for code in np.flatnonzero(used).tolist()]
        return Coded((np.cumsum(used) - 1)[codes], names)
