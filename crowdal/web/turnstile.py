"""Runs each campaign's requests in turn, and those that queue up in one transaction.

Sharing a commit makes each request cheaper as load rises, so a backlog drains. The queue holds no
threads, so a stuck campaign stalls no other.
"""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field

from fastapi.concurrency import run_in_threadpool

from crowdal.campaigns.labeling import Reply, together
from crowdal.campaigns.members import Caller, identify
from crowdal.campaigns.service import Service
from crowdal.errors import DatabaseError

LARGEST_BATCH = 16
LONGEST_WAIT_SECONDS = 15

Action = Callable[[], Reply]


@dataclass
class _Lane:
    waiting: deque[tuple[Action, asyncio.Future[Reply]]] = field(default_factory=deque)
    runner: asyncio.Task[None] | None = None


class Turnstile:
    def __init__(self, service: Service) -> None:
        self._service = service
        # Safe to remember: a token never changes hands, and each transaction checks that it holds.
        self._callers: dict[str, Caller] = {}
        self._lanes: dict[int, _Lane] = defaultdict(_Lane)

    async def identify(self, token: str) -> Caller:
        if token not in self._callers:
            self._callers[token] = await run_in_threadpool(identify, self._service, token)
        return self._callers[token]

    async def run(self, caller: Caller, action: Action) -> Reply:
        """Return once the action is committed."""
        lane = self._lanes[caller.campaign_id]
        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        lane.waiting.append((action, reply))
        if lane.runner is None or lane.runner.done():
            lane.runner = asyncio.create_task(self._drain(caller.campaign_id, lane))
        try:
            return await asyncio.wait_for(reply, LONGEST_WAIT_SECONDS)
        except TimeoutError:
            raise DatabaseError(f"The campaign {caller.campaign_name} is busy or locked.") from None

    async def _drain(self, campaign_id: int, lane: _Lane) -> None:
        while lane.waiting:
            taken = [lane.waiting.popleft() for _ in range(min(len(lane.waiting), LARGEST_BATCH))]
            batch = {reply: action for action, reply in taken if not reply.done()}
            results: list[Reply | Exception]
            try:
                results = await run_in_threadpool(
                    together, self._service, campaign_id, list(batch.values())
                )
            except Exception as error:
                results = [error] * len(batch)
            for reply, result in zip(batch, results, strict=True):
                if reply.done():
                    continue
                if isinstance(result, Exception):
                    reply.set_exception(result)
                else:
                    reply.set_result(result)
