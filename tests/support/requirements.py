import os

import pytest


def missing(what_to_install):
    """Skip for want of a program; CI sets CROWDAL_NO_SKIP, and then it is a failure."""
    if os.environ.get("CROWDAL_NO_SKIP"):
        pytest.fail(what_to_install, pytrace=False)
    pytest.skip(what_to_install)
