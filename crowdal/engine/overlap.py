"""`overlap:K`, the plain experiment: random assignment, and nobody turned away or paused."""

from crowdal.arrays import Floats, Ints
from crowdal.engine.decisions import Arrival, NoTask, Pick
from crowdal.engine.events import Event
from crowdal.engine.plan import Arrays
from crowdal.engine.sample import lots
from crowdal.engine.shortlist import Shortlist, rank
from crowdal.engine.state import State
from crowdal.questions.question import plain_question


class Overlap:
    """Draws among the items with the fewest answers, so that a short budget is spread evenly."""

    needs_fresh_plan = False

    def __init__(self, state: State, arrays: Arrays | None = None) -> None:
        self._state = state
        pool, seed = state.pool, state.policy.seed
        self.arrays = arrays or rank(pool, self._priority, seed)
        self.shortlist = Shortlist(self.arrays, pool, self._priority, seed)

    def notice(self, event: Event) -> None:
        """Nothing but the counts matters here, and the state keeps those."""

    def pick(self, arrival: Arrival) -> Pick | NoTask | None:
        items = self.shortlist.candidates(arrival.annotator, arrival.answerable)
        if not len(items):
            return None
        item = int(items[self._priority(items).argmax()])
        return Pick(plain_question(item), "overlap", at_random=True)

    def has_work(self, annotator: int) -> bool:
        return len(self.shortlist.candidates(annotator, None)) > 0

    def _priority(self, items: Ints) -> Floats:
        pool = self._state.pool
        filled = pool.filled(items)
        # Each round has its own order, so that the same annotators do not keep meeting.
        drawn = lots(items + (filled.astype(int) << 32), self._state.policy.seed)
        priority: Floats = pool.has_room(items) / (1 + filled + drawn)
        return priority
