"""How hard to pull each row of counts toward what is expected of it."""

from crowdal.arrays import Floats
from crowdal.inference.numerics import row_sums

# The count at which a row starts to tell how far rows vary.
TELLING_ROW = 20
# How many such rows the usual concentration is worth.
USUAL_ROWS = 5


def prior_worth(counts: Floats, expected: Floats, sharpness: float, usual: float) -> float:
    """The Dirichlet concentration that explains how far rows scatter beyond sampling noise.

    Counts are sums of probabilities, whose mean square over their mean is `sharpness`. The
    estimate leans on `usual`, which is per cell.
    """
    k = counts.shape[-1]
    n = row_sums(counts)[..., None]
    weight = 1 / ((n + TELLING_ROW) ** 2 * (expected + 0.1 / k))
    spread = weight * expected * (1 - expected)
    excess = (weight * (counts - n * expected) ** 2).sum() - sharpness * (spread * n).sum()
    lean = USUAL_ROWS * max(k - 1, 1)
    variance = (max(excess, 0) + lean / (usual * k + 1)) / ((spread * n**2).sum() + lean)
    # A few extreme rows must not unmoor all the short ones.
    return float(max(1 / variance - 1, usual * k / 2))
