"""Labels and annotator skill from answers that were collected elsewhere."""

from crowdal.aggregation.api import aggregate
from crowdal.aggregation.result import Aggregation

__all__ = ["Aggregation", "aggregate"]
