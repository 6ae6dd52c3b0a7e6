"""Tells an annotator to wait only while others are in fact delivering more for the money.

Patience is counted in requests, not seconds, so a script and a room of people meet the same rule.
"""

from collections import deque
from dataclasses import dataclass

from crowdal.arrays import Floats

# The latest answers that set the going rate.
REMEMBERED = 16
# The share of the going rate that a task must be worth.
GOOD_ENOUGH = 0.85
# What is left of the going rate after each annotator who falls short of it.
FADE = 0.99
# Nobody waits on someone who has not answered for this long.
WORKING_SECONDS = 60
# How often one annotator can be told to wait with no answer from anyone in between.
PATIENCE = 4


@dataclass(slots=True)
class _Delivery:
    annotator: int
    time: float
    rate: float


class Market:
    def __init__(self, deliveries: Floats) -> None:
        """Takes rows of annotator, time and value per cost, oldest first."""
        rows = (_Delivery(int(who), time, rate) for who, time, rate in deliveries.tolist())
        self._deliveries = deque(rows, REMEMBERED)
        self._waits: dict[int, int] = {}

    def deliver(self, annotator: int, time: float, rate: float) -> None:
        self._deliveries.append(_Delivery(annotator, time, rate))
        self._waits.clear()

    def outbids(self, annotator: int, rate: float, now: float) -> bool:
        """Whether this annotator should wait. If so, the wait is counted."""
        waits = self._waits.get(annotator, 0)
        if waits >= PATIENCE:
            for delivery in self._deliveries:
                delivery.rate = min(delivery.rate, rate)
            return False
        if rate >= GOOD_ENOUGH * self._going_rate(annotator, now):
            return False
        self._waits[annotator] = waits + 1
        self.withdraw(annotator)
        for delivery in self._deliveries:
            delivery.rate *= FADE
        return True

    def withdraw(self, annotator: int) -> None:
        """Someone who gets no task is not working, so two annotators never wait on each other."""
        for delivery in self._deliveries:
            if delivery.annotator == annotator:
                delivery.rate = 0

    def _going_rate(self, annotator: int, now: float) -> float:
        rates = (
            delivery.rate
            for delivery in self._deliveries
            if delivery.annotator != annotator and now - delivery.time < WORKING_SECONDS
        )
        return max(rates, default=0.0)
