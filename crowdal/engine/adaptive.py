"""The default policy: the task with the most value per cost for the annotator who asks."""

from dataclasses import dataclass

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.engine import checking, needs, worth
from crowdal.engine.decisions import RETRY_SECONDS, Arrival, NoTask, Pick
from crowdal.engine.draws import Draws, draw_lists
from crowdal.engine.events import Event, Happening
from crowdal.engine.market import Market
from crowdal.engine.pausing import probation_due
from crowdal.engine.plan import Arrays
from crowdal.engine.shortlist import Shortlist, rank
from crowdal.engine.state import State
from crowdal.questions.question import plain_question

OUTBID = NoTask(
    "wait", "Others are working on the items that are open now.", RETRY_SECONDS, turned_away=True
)
# Relabels give way once the money left is within this factor of what first answers still need.
TIGHT = 1.05
# Random items to choose from: few for an ordinary check, so that it stays close to random, and
# many for a trial, so that one of them is as good as known.
CHECK_DRAWS, TRIAL_DRAWS = 6, 64
# Within one plan, an annotator's best task seldom gains more than this factor in value.
MOST_GAIN = 1.5


@dataclass(frozen=True, slots=True)
class Offer:
    item: int
    reason: str
    # The most value per cost that this annotator could deliver.
    rate: float

    def pick(self) -> Pick:
        return Pick(plain_question(self.item), self.reason, at_random=self.reason == "check")


class Adaptive:
    needs_fresh_plan = True

    def __init__(self, state: State, arrays: Arrays | None = None) -> None:
        self._state = state
        pool, seed = state.pool, state.policy.seed
        self.arrays = arrays or {
            **rank(pool, self._priority, seed),
            **draw_lists(state),
            "deliveries": np.empty((0, 3)),
        }
        self.shortlist = Shortlist(self.arrays, pool, self._priority, seed)
        self._draws = Draws(state, self.arrays)
        self._market = Market(state, self.arrays["deliveries"])
        # Each annotator's latest offer, which saves working its rate out again.
        self._offers: dict[int, Offer] = {}

    def notice(self, event: Event) -> None:
        state, annotator, (item,) = self._state, event.annotator, event.question.items
        if event.kind is Happening.LEASED:
            checking.note_check(state, annotator, item)
        elif event.kind is Happening.ANSWERED and state.policy.turn_away:
            offer = self._offers.pop(annotator, None)
            if offer is None or offer.item != item:
                offer = Offer(item, "", worth.rate(state, annotator, item, own_task=True))
            self._market.deliver(annotator, event.time, offer.rate)

    def pick(self, arrival: Arrival) -> Pick | NoTask | None:
        annotator, state = arrival.annotator, self._state
        last = self._offers.get(annotator)
        if last is not None and self._must_wait(arrival, last, MOST_GAIN):
            return OUTBID
        items = self._candidates(annotator, arrival.answerable)
        if not len(items):
            self._market.withdraw(annotator)
            return None
        profile = state.crew[annotator]
        if profile.pause:
            due = probation_due(profile, state.crew.n_paused, state.turn, arrival.now)
            return (due and self._trial(arrival, "probation")) or NoTask("paused", profile.pause)
        if profile.trial_tasks and (trial := self._trial(arrival, "check")):
            return trial
        if pilot := self._draws.next_unasked("pilot", arrival):
            return pilot
        self._offers[annotator] = offer = self._offer(arrival, items)
        if self._must_wait(arrival, offer):
            return OUTBID
        return self._draws.next_unasked("audit", arrival) or offer.pick()

    def has_work(self, annotator: int) -> bool:
        return len(self._candidates(annotator, None)) > 0

    def _priority(self, items: Ints) -> Floats:
        return worth.priority(self._state, items)

    def _must_wait(self, arrival: Arrival, offer: Offer, slack: float = 1.0) -> bool:
        if not self._state.policy.turn_away:
            return False
        market, rate = self._market, slack * offer.rate
        return market.must_stand_back(arrival) or market.outbids(arrival, offer.item, rate)

    def _candidates(self, annotator: int, answerable: Ints | None) -> Ints:
        items = self.shortlist.candidates(annotator, answerable)
        if self._state.mistake_price is None or self._state.crew[annotator].pause:
            return items
        return items[worth.worth_the_price(self._state, annotator, items)]

    def _offer(self, arrival: Arrival, items: Ints) -> Offer:
        state, annotator = self._state, arrival.annotator
        if state.policy.turn_away and self._market.is_undercut(arrival):
            # First answers are left to whoever gives them for next to nothing.
            answered = items[state.pool.answers[items] > 0]
            items = answered if len(answered) else items
        elif self._money_is_tight(arrival) and (owed := needs.owed(state, items)).any():
            return self._best(annotator, items[owed], checks=items[:0])
        return self._best(annotator, items, self._draws.checks(arrival, CHECK_DRAWS))

    def _best(self, annotator: int, items: Ints, checks: Ints) -> Offer:
        candidates = np.concatenate([items, checks], dtype=np.intp)
        rates = worth.rates(self._state, annotator, candidates)
        # A suspicion decides what someone is asked, but is no reason to prefer them to others.
        watch = checking.vigilance(self._state, annotator, candidates)
        best = int((rates if watch is None else rates + watch).argmax())
        item, is_check = int(candidates[best]), best >= len(items)
        reason = "check" if is_check else "relabel" if self._state.pool.answers[item] else "new"
        return Offer(item, reason, float(rates.max()))

    def _money_is_tight(self, arrival: Arrival) -> bool:
        state = self._state
        price = state.outlook.cost_per_answer or state.crew[arrival.annotator].charge()
        return bool(arrival.money_left < TIGHT * price * state.pool.n_untouched + price)

    def _trial(self, arrival: Arrival, reason: str) -> Pick | None:
        """A task whose right answer is as good as known."""
        checks = self._draws.checks(arrival, TRIAL_DRAWS)
        if not len(checks):
            return None
        item = int(checks[self._state.beliefs.certainty(checks).argmax()])
        return Pick(plain_question(item), reason)
