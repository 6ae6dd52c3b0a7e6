"""A service that is posted a task and replies {"label": ...}."""

from crowdal.machines.endpoint import Endpoint
from crowdal.machines.machine import Attempt, AttemptError, Fault, Machine, Request
from crowdal.machines.spec import MachineSpec


class HttpService(Machine):
    def __init__(self, spec: MachineSpec) -> None:
        self._endpoint = Endpoint(spec.target, spec)

    def ask(self, request: Request) -> Attempt:
        reply = self._endpoint.post(request.task)
        if not isinstance(reply, dict) or "label" not in reply:
            raise AttemptError(Fault.REPLY, 'The reply has no "label".')
        return Attempt(reply["label"])

    def close(self) -> None:
        self._endpoint.close()
