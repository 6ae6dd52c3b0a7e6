"""Names for the array types that the numerical packages pass around."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Bools: TypeAlias = NDArray[np.bool_]

# Item content by column, in item order: text as typed ("" for a gap), or a media file's bytes.
Content: TypeAlias = Mapping[str, Sequence[str | bytes]]

# A table on its way to a file or a frame, by column.
Columns: TypeAlias = dict[str, Sequence[Any] | NDArray[Any]]
