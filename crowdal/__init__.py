"""Crowdsourced labeling that asks the right annotator about the right item."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from crowdal.errors import CrowdalError

if TYPE_CHECKING:
    from crowdal.aggregation import aggregate
    from crowdal.campaigns.campaign import Campaign
    from crowdal.client import Client

__all__ = ["Campaign", "Client", "CrowdalError", "aggregate"]

# Imported on first use, so that the command line and the server start quickly.
_HOMES = {"aggregate": "aggregation", "Campaign": "campaigns.campaign", "Client": "client"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
