import pytest

from tests.cli.conftest import crowdal  # noqa: F401


@pytest.fixture(autouse=True)
def no_operator_settings(monkeypatch):
    for name in ("CROWDAL_METRICS_TOKEN", "CROWDAL_LOG_FORMAT", "CROWDAL_LOG_LEVEL"):
        monkeypatch.delenv(name, raising=False)
