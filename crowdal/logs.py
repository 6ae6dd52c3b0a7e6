"""How the long-running processes log: to stderr, as plain lines or as JSON."""

import logging
import os
import time

from pythonjsonlogger.json import JsonFormatter

from crowdal.errors import InputError

FORMATS = ("plain", "json")
LEVELS = ("debug", "info", "warning", "error")


def configure_logging() -> None:
    """Send every logger's records, and Python's warnings, through one handler.

    The level applies to crowdal's own loggers. Libraries are heard from warnings up only: below
    that they log URLs, SQL parameters and message bodies, which may hold keys or items' text.
    Keep uvicorn (`log_config=None`) and Celery (its `setup_logging` signal) from adding handlers.
    """
    level = logging.getLevelNamesMapping()[log_level().upper()]
    handler = logging.StreamHandler()
    handler.setFormatter(_json_formatter() if log_format() == "json" else _plain_formatter())
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)
    logging.getLogger("crowdal").setLevel(level)
    logging.getLogger("crowdal_workers").setLevel(level)
    logging.captureWarnings(True)


def log_format() -> str:
    return _choice("CROWDAL_LOG_FORMAT", FORMATS, "plain")


def log_level() -> str:
    return _choice("CROWDAL_LOG_LEVEL", LEVELS, "info")


def _choice(variable: str, choices: tuple[str, ...], default: str) -> str:
    value = os.environ.get(variable) or default
    if value.lower() not in choices:
        raise InputError(f"{variable} is {value!r}; set it to one of {', '.join(choices)}.")
    return value.lower()


def _plain_formatter() -> logging.Formatter:
    return logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S")


def _json_formatter() -> logging.Formatter:
    formatter = JsonFormatter(
        ["asctime", "levelname", "name", "process", "message"],
        rename_fields={"asctime": "time", "levelname": "level", "name": "logger"},
    )
    formatter.converter = time.gmtime
    formatter.default_time_format = "%Y-%m-%dT%H:%M:%S"
    formatter.default_msec_format = "%s.%03dZ"
    return formatter
