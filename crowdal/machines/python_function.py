"""A function that takes a task and returns a label."""

import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from crowdal.machines.machine import Attempt, AttemptError, Fault, Machine, Request
from crowdal.machines.spec import MachineSpec


class PythonFunction(Machine):
    wants_files = True

    def __init__(self, spec: MachineSpec) -> None:
        self._path = spec.target

    def ask(self, request: Request) -> Attempt:
        function = load_function(self._path)
        content = dict(request.task["content"])
        for column, (mime, data) in request.files.items():
            content[column] = {**content[column], "mime": mime, "data": data}
        return Attempt(function({**request.task, "content": content}))


def load_function(path: str) -> Callable[[dict[str, Any]], object]:
    """Import `module:function`, from the installed packages or the current folder."""
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        function: Callable[[dict[str, Any]], object] = pkgutil.resolve_name(path)
    except Exception as error:
        raise AttemptError(Fault.SETUP, f"Cannot import {path}: {error}", cost=0) from None
    if not callable(function):
        raise AttemptError(Fault.SETUP, f"{path} is not a function; write module:function.", cost=0)
    return function
