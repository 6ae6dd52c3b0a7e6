"""Processes that run one queue's jobs, are restarted when they die, and end with their parent."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from crowdal.background.runner import DRAIN_SECONDS, Runner
from crowdal.campaigns.jobs import Job
from crowdal.logs import configure_logging

RESTART_SECONDS = 1.0

logger = logging.getLogger(__name__)
# Forking a process that has threads or has used OpenMP can hang the child.
_processes = multiprocessing.get_context("spawn")


class Child:
    """Runs `main(parent, *arguments)`, which should pass `parent` to `follow`."""

    def __init__(self, name: str, main: Callable[..., None], *arguments: Any) -> None:
        self._name, self._main, self._arguments = name, main, arguments
        self._process: BaseProcess | None = None
        self._started_at = -float("inf")
        self._closed = False
        self._lock = threading.RLock()

    def keep_alive(self) -> None:
        with self._lock:
            if self._closed or (self._process and self._process.is_alive()):
                return
            if time.monotonic() - self._started_at < RESTART_SECONDS:
                return
            if self._process:
                logger.warning("The %s process ended; restarting it.", self._name)
            receiver, self._sender = _processes.Pipe(duplex=False)
            with receiver:
                arguments = (self._main, receiver, *self._arguments)
                self._process = _processes.Process(target=_enter, args=arguments, name=self._name)
                self._process.start()
            self._started_at = time.monotonic()

    def send(self, job: Job) -> None:
        with self._lock:
            self.keep_alive()
            # A job that is lost with its process is sent again.
            with suppress(OSError):
                if not self._closed:
                    self._sender.send(job)

    def let_go(self) -> None:
        """Tell the process to finish."""
        with self._lock:
            self._closed = True
            if self._process:
                self._sender.close()

    def join(self) -> None:
        if self._process:
            self._process.join(DRAIN_SECONDS + 1)
            self._process.kill()


def stop_all(children: list[Child]) -> None:
    for child in children:
        child.let_go()
    for child in children:
        child.join()


def follow(parent: Connection, runner: Runner, take: Callable[[Job], object] | None = None) -> None:
    """Take the parent's jobs, and end this process when the parent has gone, however it went."""
    with suppress(EOFError):
        while True:
            job = parent.recv()
            if take:
                take(job)
    runner.drain()
    os._exit(0)


def _enter(main: Callable[..., None], *arguments: Any) -> None:
    # These reach the whole process group; the parent says when to stop by closing the pipe.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    configure_logging()
    # Where cores are short, annotators come before fitting.
    if multiprocessing.current_process().name in ("refresh", "bulk") and hasattr(os, "nice"):
        os.nice(5)
    main(*arguments)
