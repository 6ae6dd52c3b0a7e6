"""What a refresh leaves behind for picking tasks, and its form as bytes."""

import io
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

Arrays: TypeAlias = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Estimate:
    """The share of the pool that is labeled rightly, with its 90% interval."""

    accuracy: float
    low: float
    high: float
    basis: Literal["model", "verified"]


@dataclass(frozen=True)
class Outlook:
    """The campaign as a whole, when the plan was made."""

    answers: int = 0
    # True if items that nobody has answered still get a label.
    has_model: bool = False
    estimate: Estimate | None = None
    # Forecasts, where there is anything to base them on.
    answers_to_go: float | None = None
    cost_per_answer: float | None = None
    seconds_per_answer: float | None = None


@dataclass(frozen=True)
class Plan:
    outlook: Outlook
    # The arrays of each part of the scheduler, by the part's name. Nobody writes to them.
    parts: Mapping[str, Arrays]

    def to_bytes(self) -> bytes:
        """A line of JSON, then each array in NumPy's own format. Unlike a zip, it loads at once."""
        names = {part: list(arrays) for part, arrays in self.parts.items()}
        file = io.BytesIO()
        file.write(json.dumps({"outlook": asdict(self.outlook), "names": names}).encode() + b"\n")
        for arrays in self.parts.values():
            for array in arrays.values():
                npy.write_array(file, np.asarray(array), allow_pickle=False)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        file = io.BytesIO(data)
        header = json.loads(file.readline())
        outlook = header["outlook"]
        if outlook["estimate"] is not None:
            outlook["estimate"] = Estimate(**outlook["estimate"])
        parts = {
            part: {name: npy.read_array(file, allow_pickle=False) for name in names}
            for part, names in header["names"].items()
        }
        return cls(Outlook(**outlook), parts)
