"""Queues each campaign's requests without holding threads, so a stuck campaign stalls no other."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from typing import TypeVar

from fastapi.concurrency import run_in_threadpool

from crowdal.campaigns.members import Caller, identify
from crowdal.campaigns.service import Service
from crowdal.errors import DatabaseError

T = TypeVar("T")

# One request in the campaign's transaction, and the next ready behind it.
THREADS_PER_CAMPAIGN = 2
LONGEST_QUEUE_SECONDS = 15


class Turnstile:
    def __init__(self, service: Service) -> None:
        self._service = service
        # Safe to remember: a token never changes hands, and each transaction checks that it holds.
        self._callers: dict[str, Caller] = {}
        self._lanes: dict[int, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(THREADS_PER_CAMPAIGN)
        )

    async def identify(self, token: str) -> Caller:
        if token not in self._callers:
            self._callers[token] = await run_in_threadpool(identify, self._service, token)
        return self._callers[token]

    async def run(self, caller: Caller, action: Callable[[], T]) -> T:
        lane = self._lanes[caller.campaign_id]
        try:
            async with asyncio.timeout(LONGEST_QUEUE_SECONDS):
                await lane.acquire()
        except TimeoutError:
            raise DatabaseError(f"The campaign {caller.campaign_name} is busy or locked.") from None
        try:
            return await run_in_threadpool(action)
        finally:
            lane.release()
