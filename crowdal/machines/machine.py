"""What every kind of machine is asked, and what can come of it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any


@dataclass(frozen=True)
class Request:
    # The task as the HTTP API sends it, with this machine's columns only.
    task: dict[str, Any]
    # The type and bytes of each shown file, for a machine that wants them.
    files: Mapping[str, tuple[str, bytes]] = field(default_factory=dict)


class Fault(Enum):
    # It may be this item that the machine cannot cope with, so the item is tried only a few times.
    REPLY = auto()
    # Busy or unreachable.
    SERVICE = auto()
    # A wrong key, address or import path; trying again soon will not help.
    SETUP = auto()


@dataclass(frozen=True)
class Attempt:
    """A label that has yet to be checked, or a fault with its cause."""

    label: object = None
    fault: Fault | None = None
    cause: str = ""
    retry_after: float = 0.0
    # Millionths; None charges all that was reserved.
    cost: int | None = None


class AttemptError(Exception):
    def __init__(self, fault: Fault, cause: str, **details: Any) -> None:
        super().__init__(cause)
        self.attempt = Attempt(None, fault, cause, **details)


class Machine(ABC):
    """`ask` is called from several threads at once."""

    wants_files = False

    @abstractmethod
    def ask(self, request: Request) -> Attempt:
        """May raise AttemptError."""

    def worst_case(self, request: Request) -> int | None:
        """The most that an attempt can cost, where that is not simply the annotator's price."""
        return None

    def close(self) -> None:  # noqa: B027 (a function has nothing to close)
        """Let go of any connections."""
