"""Many calls to one machine at once, each with a deadline."""

import os
import queue
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from numbers import Integral
from typing import Generic, Self, TypeVar

from crowdal.errors import InputError
from crowdal.machines.endpoint import no_reply
from crowdal.machines.http_service import HttpService
from crowdal.machines.llm import Llm
from crowdal.machines.machine import Attempt, AttemptError, Fault, Machine, Request
from crowdal.machines.python_function import PythonFunction
from crowdal.machines.spec import MachineSpec
from crowdal.questions.label_type import LabelType

Key = TypeVar("Key", bound=Hashable)

_KINDS: dict[str, Callable[[MachineSpec], Machine]] = {
    "http": HttpService,
    "llm": Llm,
    "python": PythonFunction,
}
_LONGEST_CAUSE = 300


class Calls(Generic[Key]):
    """Every call that is started ends in exactly one Attempt, whose label, if any, is valid."""

    def __init__(self, spec: MachineSpec, label_type: LabelType) -> None:
        self.machine: Machine = _KINDS[spec.kind](spec)
        self._spec = spec
        self._label_type = label_type
        self._deadlines: dict[Key, float] = {}
        self._ended: queue.SimpleQueue[tuple[Key, Attempt]] = queue.SimpleQueue()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.machine.close()

    def __len__(self) -> int:
        return len(self._deadlines)

    def __iter__(self) -> Iterator[Key]:
        return iter(self._deadlines)

    def start(self, key: Key, request: Request) -> None:
        self._deadlines[key] = time.monotonic() + self._spec.timeout
        # Not a pool: a function that hangs cannot be stopped, only left behind.
        threading.Thread(target=self._call, args=(key, request), daemon=True).start()

    def collect(self, seconds: float) -> dict[Key, Attempt]:
        """Wait at most this long for a call to end, and return all that have."""
        until = min([time.monotonic() + seconds, *self._deadlines.values()])
        ended: dict[Key, Attempt] = {}
        while True:
            try:
                wait = 0 if ended else max(until - time.monotonic(), 0)
                key, attempt = self._ended.get(timeout=wait)
            except queue.Empty:
                break
            if self._deadlines.pop(key, None) is not None:
                ended[key] = attempt
        for key in [key for key, due in self._deadlines.items() if due <= time.monotonic()]:
            del self._deadlines[key]
            ended[key] = Attempt(None, Fault.REPLY, no_reply(self._spec))
        return ended

    def _call(self, key: Key, request: Request) -> None:
        try:
            attempt = self.machine.ask(request)
        except AttemptError as error:
            attempt = error.attempt
        except Exception as error:
            attempt = Attempt(None, Fault.REPLY, f"{type(error).__name__}: {error}")
        self._ended.put((key, self._checked(attempt)))

    def _checked(self, attempt: Attempt) -> Attempt:
        cause = attempt.cause
        if attempt.fault is None:
            try:
                # A classifier that was trained on the classes 0 and 1 returns them as numbers.
                is_number = isinstance(attempt.label, Integral)
                label = str(attempt.label) if is_number else attempt.label
                return replace(attempt, label=self._label_type.parse(label))
            except InputError as error:
                cause = str(error)
        return replace(
            attempt, label=None, fault=attempt.fault or Fault.REPLY, cause=self._safe(cause)
        )

    def _safe(self, cause: str) -> str:
        """A cause goes into logs and the database, so it is one short line without the key."""
        if key := os.environ.get(self._spec.key_env or "", "").strip():
            cause = cause.replace(key, "[key]")
        return "".join(c if c.isprintable() else " " for c in cause[:_LONGEST_CAUSE])
