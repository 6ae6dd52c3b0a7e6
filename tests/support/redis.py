"""A real Redis server on a free loopback port."""

import subprocess
import tempfile

import psutil
import redis

from tests.support.postgres import free_port
from tests.support.server import wait_until


class Redis:
    """Use it in a `with` block. It keeps nothing on disk, so a restart loses everything."""

    def __init__(self):
        self._port = free_port()
        self.url = f"redis://127.0.0.1:{self._port}/0"
        self.client = redis.Redis.from_url(self.url, retry=None)

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self.client.close()
        self._folder.cleanup()

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self._port), "--save", ""]
        self.process = psutil.Popen(command, cwd=self._folder.name, stdout=subprocess.DEVNULL)
        wait_until(self._answers)

    def kill(self):
        if self.process.poll() is None:
            self.process.kill()
            self.process.wait()

    def _answers(self):
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False
