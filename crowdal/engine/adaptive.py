"""The default policy: the task with the most value per cost for the annotator who asks."""

from dataclasses import dataclass

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.engine import worth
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
CHECK_DRAWS = 1
PROBATION_DRAWS = 64


@dataclass(frozen=True, slots=True)
class Offer:
    pick: Pick
    # Value per cost.
    rate: float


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
        self._market = Market(state.crew, self.arrays["deliveries"])

    def notice(self, event: Event) -> None:
        """Called before the state takes the event in."""
        state, (item,) = self._state, event.question.items
        if event.kind is Happening.LEASED:
            worth.note_check(state, event.annotator, item)
        elif event.kind is Happening.ANSWERED and state.policy.turn_away:
            rate = worth.rate(state, event.annotator, item, own_task=True)
            self._market.deliver(event.annotator, event.time, rate)

    def pick(self, arrival: Arrival) -> Pick | NoTask | None:
        annotator = arrival.annotator
        items = self._candidates(annotator, arrival.answerable)
        if not len(items):
            self._market.withdraw(annotator)
            return None
        if self._state.crew[annotator].pause:
            return self._probation(arrival)
        if pilot := self._draws.next_unasked("pilot", arrival):
            return pilot
        if self._money_is_tight(arrival) and (owed := worth.owed(self._state, items)).any():
            return self._best(annotator, items[owed], items[:0]).pick
        offer = self._best(annotator, items, self._draws.checks(arrival, CHECK_DRAWS))
        may_wait = self._state.policy.turn_away
        if may_wait and self._market.outbids(arrival, offer.rate):
            return OUTBID
        return self._draws.next_unasked("audit", arrival) or offer.pick

    def has_work(self, annotator: int) -> bool:
        return len(self._candidates(annotator, None)) > 0

    def _priority(self, items: Ints) -> Floats:
        return worth.priority(self._state, items)

    def _candidates(self, annotator: int, answerable: Ints | None) -> Ints:
        state = self._state
        items = self.shortlist.candidates(annotator, answerable)
        if state.mistake_price is None or state.crew[annotator].pause:
            return items
        value = worth.label_value(state, annotator, items) + worth.check_value(
            state, annotator, items
        )
        charge = state.crew[annotator].charge(state.pool.effort[items])
        required = (state.pool.filled(items) == 0) & state.policy.ask_every_item
        return items[(value * state.mistake_price >= charge) | required]

    def _best(self, annotator: int, items: Ints, checks: Ints) -> Offer:
        candidates = np.append(items, checks)
        rates = worth.rates(self._state, annotator, candidates)
        best = int(rates.argmax())
        item, is_check = int(candidates[best]), best >= len(items)
        reason = "check" if is_check else "relabel" if self._state.pool.answers[item] else "new"
        return Offer(Pick(plain_question(item), reason, at_random=is_check), float(rates[best]))

    def _money_is_tight(self, arrival: Arrival) -> bool:
        state = self._state
        price = state.outlook.cost_per_answer or state.crew[arrival.annotator].charge()
        return bool(arrival.money_left < TIGHT * price * state.pool.n_untouched + price)

    def _probation(self, arrival: Arrival) -> Pick | NoTask:
        state = self._state
        profile = state.crew[arrival.annotator]
        if probation_due(profile, state.crew.n_paused, state.turn, arrival.now):
            checks = self._draws.checks(arrival, PROBATION_DRAWS)
            if len(checks):
                item = int(checks[state.beliefs.certainty(checks).argmax()])
                return Pick(plain_question(item), "probation")
        return NoTask("paused", profile.pause)
