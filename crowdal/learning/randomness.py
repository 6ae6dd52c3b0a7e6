"""Random numbers that have nothing to do with those of any other user of the same seed."""

import numpy as np


def stream(seed: int, purpose: str) -> np.random.Generator:
    """With the bare seed, a pool whose classes were drawn from it would get one class per fold."""
    return np.random.default_rng([seed, *purpose.encode()])
