"""Crowdsourced labeling that asks the right annotator about the right item."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from crowdal.errors import CrowdalError

__all__ = ["CrowdalError"]
