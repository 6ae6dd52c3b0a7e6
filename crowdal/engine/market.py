"""Tells an annotator to wait only while others are in fact delivering more for the money.

Patience is counted in requests, not seconds, so a script and a room of people meet the same rule.
"""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from crowdal.arrays import Floats
from crowdal.engine.crew import BARGAIN
from crowdal.engine.decisions import Arrival
from crowdal.engine.state import State

# The latest answers that set the going rate.
REMEMBERED = 16
# The share of the going rate that a task must be worth. A small team can spare nobody.
GOOD_ENOUGH, GOOD_ENOUGH_IN_SMALL_TEAM = 0.85, 0.35
SMALL_TEAM = 3
# What is left of the going rate after each annotator who falls short of it.
FADE = 0.99
# Someone is at work if they answered within a few of the crowd's usual gaps between answers,
# bounded in seconds.
WORKING_GAPS, SHORTEST_WINDOW, LONGEST_WINDOW = 8, 30, 600
# In standard deviations: the benefit of the doubt that the one who asks is given in a small team.
OPTIMISM = 1.0
# How long a dominant annotator stands back after anyone else has answered.
STAND_BACK_SECONDS = 30
# How often one annotator can be told to wait with no answer from anyone in between. In a large
# crowd that happens by chance; in a small one it means that the others have gone.
MOST_WAITS, ANNOTATORS_PER_WAIT = 4, 4


@dataclass(slots=True)
class _Delivery:
    annotator: int
    time: float
    rate: float


class Market:
    def __init__(self, state: State, deliveries: Floats) -> None:
        """`deliveries` has rows of annotator, time and value per cost, oldest first."""
        self._crew = crew = state.crew
        self._pool = state.pool
        rows = (_Delivery(int(who), time, rate) for who, time, rate in deliveries.tolist())
        self._deliveries = deque(rows, REMEMBERED)
        self._waits: dict[int, int] = {}
        others = ~crew.arrays["dominant"] & (crew.arrays["answers"] > 0)
        self._others_last_answered = float(crew.arrays["last_time"][others].max(initial=-math.inf))
        small = crew.n_known <= SMALL_TEAM
        self._good_enough = GOOD_ENOUGH_IN_SMALL_TEAM if small else GOOD_ENOUGH
        self._optimism = OPTIMISM * min(SMALL_TEAM / max(crew.n_known, 1), 1)
        self._patience = min(max(crew.n_known // ANNOTATORS_PER_WAIT, 1), MOST_WAITS)

    def deliver(self, annotator: int, time: float, rate: float) -> None:
        self._deliveries.append(_Delivery(annotator, time, rate))
        self._waits.clear()
        if not self._crew[annotator].dominant:
            self._others_last_answered = time

    def must_stand_back(self, arrival: Arrival) -> bool:
        """A dominant annotator's lone answers would overrule a model that nothing else taught."""
        lately = arrival.now - self._others_last_answered < STAND_BACK_SECONDS
        return lately and self._crew[arrival.annotator].dominant

    def outbids(self, arrival: Arrival, item: int, rate: float) -> bool:
        """Whether someone whose best task has this rate should wait. If so, the wait is counted."""
        waits = self._waits.get(arrival.annotator, 0)
        if waits >= self._patience:
            for delivery in self._deliveries:
                delivery.rate = min(delivery.rate, rate)
            return False
        if not any(
            self._is_better(rival, arrival) and not self._has_left_to_others(rival, arrival, item)
            for rival in self._working(arrival, above=rate / self._good_enough)
        ):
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

    def is_undercut(self, arrival: Arrival) -> bool:
        """Whether someone at work will give all the first answers for a fraction of the price."""
        if self._crew.cheapest > BARGAIN * self._crew.cost(arrival.annotator):
            return False
        return any(self._undercuts(rival, arrival) for rival in self._working(arrival))

    def _working(self, arrival: Arrival, above: float = 0.0) -> Iterator[int]:
        """The others who have lately delivered more than this rate."""
        deliveries = self._deliveries
        if not deliveries:
            return
        gap = (deliveries[-1].time - deliveries[0].time) / len(deliveries)
        since = arrival.now - min(max(WORKING_GAPS * gap, SHORTEST_WINDOW), LONGEST_WINDOW)
        for delivery in reversed(deliveries):
            rival = delivery.annotator
            lately = delivery.rate > above and delivery.time > since
            if lately and rival != arrival.annotator:
                profile = self._crew[rival]
                if profile.fills_slots and not profile.dominant:
                    yield rival

    def _is_better(self, rival: int, arrival: Arrival) -> bool:
        # Between equals who can answer the same items, a lower rate only means that the best
        # items have gone, and waiting would not bring them back.
        if arrival.answerable is not None:
            return True
        crew, annotator = self._crew, arrival.annotator
        theirs = self._good_enough * crew[rival].power()
        mine = crew[annotator].power(self._optimism)
        return bool(theirs > mine or theirs / crew.cost(rival) > mine / crew.cost(annotator))

    def _undercuts(self, rival: int, arrival: Arrival) -> bool:
        """Such a rival answers each item only once, and leaves most of the money for the rest."""
        theirs, mine = self._crew.cost(rival), self._crew.cost(arrival.annotator)
        whole_pass = theirs * self._pool.n_untouched
        return bool(theirs <= BARGAIN * mine and 2 * whole_pass < arrival.money_left)

    def _has_left_to_others(self, rival: int, arrival: Arrival, item: int) -> bool:
        return self._undercuts(rival, arrival) and self._pool.seen.has(rival, item)
