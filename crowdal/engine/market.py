"""Tells an annotator to wait only while others are in fact delivering more for the money.

Patience is counted in requests, not seconds, so a script and a room of people meet the same rule.
"""

from collections import deque
from dataclasses import dataclass

from crowdal.arrays import Floats
from crowdal.engine.crew import Crew
from crowdal.engine.decisions import Arrival

# The latest answers that set the going rate.
REMEMBERED = 16
# The share of the going rate that a task must be worth. A small team can spare nobody.
GOOD_ENOUGH, GOOD_ENOUGH_IN_SMALL_TEAM = 0.85, 0.5
SMALL_TEAM = 3
# What is left of the going rate after each annotator who falls short of it.
FADE = 0.99
# Nobody waits on someone who has not answered for this long.
WORKING_SECONDS = 60
# How often one annotator can be told to wait with no answer from anyone in between. In a large
# crowd that happens by chance; in a small one it means that the others have gone.
MOST_WAITS, ANNOTATORS_PER_WAIT = 4, 4


@dataclass(slots=True)
class _Delivery:
    annotator: int
    time: float
    rate: float


class Market:
    def __init__(self, crew: Crew, deliveries: Floats) -> None:
        """`deliveries` has rows of annotator, time and value per cost, oldest first."""
        self._crew = crew
        rows = (_Delivery(int(who), time, rate) for who, time, rate in deliveries.tolist())
        self._deliveries = deque(rows, REMEMBERED)
        self._waits: dict[int, int] = {}
        small = crew.n_known <= SMALL_TEAM
        self._good_enough = GOOD_ENOUGH_IN_SMALL_TEAM if small else GOOD_ENOUGH
        self._patience = min(max(crew.n_known // ANNOTATORS_PER_WAIT, 1), MOST_WAITS)

    def deliver(self, annotator: int, time: float, rate: float) -> None:
        self._deliveries.append(_Delivery(annotator, time, rate))
        self._waits.clear()

    def outbids(self, arrival: Arrival, rate: float) -> bool:
        """Whether someone whose best task has this rate should wait. If so, the wait is counted."""
        waits = self._waits.get(arrival.annotator, 0)
        if waits >= self._patience:
            for delivery in self._deliveries:
                delivery.rate = min(delivery.rate, rate)
            return False
        better = (d for d in self._deliveries if self._good_enough * d.rate > rate)
        if not any(self._is_rival(delivery, arrival) for delivery in better):
            return False
        self._waits[arrival.annotator] = waits + 1
        self.withdraw(arrival.annotator)
        for delivery in self._deliveries:
            delivery.rate *= FADE
        return True

    def withdraw(self, annotator: int) -> None:
        """Someone who gets no task is not working, so two annotators never wait on each other."""
        for delivery in self._deliveries:
            if delivery.annotator == annotator:
                delivery.rate = 0

    def _is_rival(self, delivery: _Delivery, arrival: Arrival) -> bool:
        crew, rival = self._crew, delivery.annotator
        working = arrival.now - delivery.time < WORKING_SECONDS and crew[rival].fills_slots
        if rival == arrival.annotator or not working:
            return False
        # Between equals who can answer the same items, a lower rate only means that the best
        # items have gone, and waiting would not bring them back.
        return arrival.answerable is not None or (
            self._good_enough * crew.merit(rival) > crew.merit(arrival.annotator, OPTIMISM)
        )


OPTIMISM = 1.0
