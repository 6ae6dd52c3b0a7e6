"""A real `crowdal serve` on a free loopback port, and a real `crowdal worker`."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import psutil


def wait_until(condition, seconds=60):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never held."
        time.sleep(0.02)
    return value


class Server:
    """Use it in a `with` block. After `kill`, `start` brings it back on the same port."""

    def __init__(self, database_url, **environment):
        self._database_url = database_url
        self._environment = {**os.environ, **environment}
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        self.port = 0

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self._folder.cleanup()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        return self._log.read_text()

    def start(self):
        command = [sys.executable, "-m", "crowdal", "serve", "--port", str(self.port)]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, "--db", self._database_url], stderr=log, env=self._environment
            )
        self.port = wait_until(self._announced_port)
        # The port is already listening, so this waits until the server is ready.
        httpx.get(f"{self.url}/healthz", timeout=60).raise_for_status()

    def refresh_process(self):
        """The first of the job processes."""
        children = psutil.Process(self.process.pid).children()
        return next((child for child in children if "spawn_main" in str(child.cmdline())), None)

    def kill(self):
        """`kill -9`. The refresh process has to notice and end by itself."""
        self.process.kill()
        self.process.wait()

    def _announced_port(self):
        assert self.process.poll() is None, self.log
        announced = re.search(r" at http://127\.0\.0\.1:(\d+) ", self.log)
        return announced and int(announced[1])


class Worker:
    """A real `crowdal worker`, for a `with` block."""

    def __init__(self, database_url, broker_url, *options, **environment):
        self._command = [sys.executable, "-m", "crowdal", "worker", "--db", database_url, *options]
        self._environment = {**os.environ, "CROWDAL_BROKER_URL": broker_url, **environment}

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        self.process = psutil.Popen(self._command, env=self._environment)

    def kill(self):
        """`kill -9` of the worker and of every process that it started."""
        if self.process.poll() is None:
            self.process.suspend()
            for process in [*self.process.children(), self.process]:
                process.kill()
            self.process.wait()
