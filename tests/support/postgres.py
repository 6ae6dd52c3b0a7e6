"""A real PostgreSQL server on a free loopback port."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg


def find_programs():
    """The folder of the server's programs, which Debian keeps off the PATH."""
    on_path = shutil.which("initdb")
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), *filter(None, [on_path])]
    return Path(found[-1]).resolve().parent if found else None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    def __init__(self, programs, folder):
        self._programs, self._folder = programs, folder
        self._port = free_port()
        self._numbers = itertools.count()
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "--auth=trust", "--username=crowdal", "--encoding=UTF8", "--no-sync")

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -c unix_socket_directories=''"
        self._run("pg_ctl", "--wait", "--log=log", "-o", options, "start")

    def stop(self):
        self._run("pg_ctl", "--wait", "--mode=immediate", "stop")

    def new_database(self):
        name = f"test_{next(self._numbers)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, name):
        return f"postgresql://crowdal@127.0.0.1:{self._port}/{name}"

    def _run(self, program, *arguments):
        command = [self._programs / program, "--pgdata=data", *arguments]
        environment = {**os.environ, "LC_ALL": "C"}
        options = {"cwd": self._folder, "user": self._user, "env": environment}
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **options)


@contextmanager
def running_postgres(programs):
    with tempfile.TemporaryDirectory() as folder:
        postgres = Postgres(programs, folder)
        postgres.start()
        try:
            yield postgres
        finally:
            postgres.stop()
