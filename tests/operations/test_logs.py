import json
import os
import subprocess
import sys
import time
from datetime import datetime

import pytest

from crowdal.errors import InputError
from crowdal.logs import configure_logging

# In a process of its own, as it replaces the handlers that pytest relies on.
PROGRAM = """
import logging, warnings
import httpx
from crowdal.logs import configure_logging

configure_logging()
configure_logging()
logging.getLogger("crowdal.jobs").debug("detail")
logging.getLogger("crowdal.jobs").info("two\\nlines", extra={"campaign": "pets"})
transport = httpx.MockTransport(lambda request: httpx.Response(200))
httpx.Client(transport=transport).get("http://service.test/?key=hunter2")
warnings.warn("careful")
try:
    1 / 0
except ZeroDivisionError:
    logging.getLogger("uvicorn.error").exception("failed")
"""


def log_with(**settings):
    run = subprocess.run(
        [sys.executable, "-c", PROGRAM], env=os.environ | settings, capture_output=True, text=True
    )
    assert (run.returncode, run.stdout) == (0, "")
    return run.stderr


def test_json_is_one_object_a_line_whoever_logs():
    log = log_with(CROWDAL_LOG_FORMAT="json", TZ="JST-9")
    ours, warning, failure = map(json.loads, log.splitlines())
    assert (ours["level"], ours["message"], ours["campaign"]) == ("INFO", "two\nlines", "pets")
    assert abs(datetime.fromisoformat(ours["time"]).timestamp() - time.time()) < 600
    assert "careful" in warning["message"]
    assert failure["logger"] == "uvicorn.error"
    assert "ZeroDivisionError" in failure["exc_info"]


def test_urls_stay_out_even_when_debugging():
    log = log_with(CROWDAL_LOG_LEVEL="DEBUG")
    assert log.count("DEBUG detail") == 1
    assert "hunter2" not in log


def test_an_unknown_setting_names_the_choices(monkeypatch):
    monkeypatch.setenv("CROWDAL_LOG_LEVEL", "loud")
    with pytest.raises(InputError, match=r"CROWDAL_LOG_LEVEL is 'loud'.*debug, info"):
        configure_logging()
