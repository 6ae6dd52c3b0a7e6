"""How the baselines choose an item for whoever arrives."""

import math
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from crowdal.arrays import Floats, Ints
from crowdal.engine.decisions import Arrival, NoTask, Pick
from crowdal.engine.events import Event, Happening
from crowdal.questions.fit import Fit
from crowdal.questions.question import plain_question
from crowdal.simulation.books import Books

# Far below any real difference in rank.
_TIE_BREAK = 1e-9


class Picker:
    """Gives out the lowest-ranked item that the annotator can answer and has not been asked."""

    at_random = False

    def __init__(self, books: Books, supply: Ints, seed: int) -> None:
        """`supply` is the most answers that each item can get."""
        self._books, self._supply = books, supply
        self._rng = np.random.default_rng([seed, 3])
        self._taken = np.zeros(books.n_items, dtype=np.int64)
        self._votes: dict[int, Counter[Any]] = {}
        self._asked: list[set[int]] = [set() for _ in books.members]
        self._ranks = _TIE_BREAK * self._rng.random(books.n_items)
        self._ranks[list(books.gold)] = np.inf

    def pick(self, arrival: Arrival) -> Pick | NoTask:
        item = self._first(arrival, self._ranks)
        if item is None:
            return NoTask("done", "Nothing is left for you.")
        return self._ask(item)

    def apply(self, event: Event) -> None:
        (item,) = event.question.items
        if event.kind is Happening.LEASED:
            self._taken[item] += 1
            self._asked[event.annotator].add(item)
        elif event.kind is Happening.RELEASED:
            self._taken[item] -= 1
        else:
            self._votes.setdefault(item, Counter())[event.value] += 1
        self._rerank(item)

    def advance(self, now: float) -> bool:
        return False

    def is_busy(self) -> bool:
        return False

    def stop_reason(self, now: float) -> None:
        return None

    def _rank(self, item: int) -> float:
        return float(self._taken[item])

    def _rerank(self, item: int) -> None:
        closed = self._taken[item] >= self._supply[item] or item in self._books.gold
        self._ranks[item] = np.inf if closed else self._rank(item) + _TIE_BREAK * self._rng.random()

    def _ask(self, item: int) -> Pick:
        return Pick(plain_question(item), "relabel" if self._taken[item] else "new", self.at_random)

    def _first(self, arrival: Arrival, ranks: Floats) -> int | None:
        items, asked = arrival.answerable, self._asked[arrival.annotator]
        ranks = ranks if items is None else ranks[items]
        place = int(ranks.argmin())
        if (place if items is None else items[place]) in asked:
            seen = np.fromiter(asked, dtype=np.int64)
            ranks = ranks.copy()
            ranks[seen if items is None else np.searchsorted(items, seen)] = np.inf
            place = int(ranks.argmin())
        if ranks[place] == np.inf:
            return None
        return place if items is None else int(items[place])


class Overlap(Picker):
    """Least-answered items first, up to the smallest overlap that uses the budget.

    The limit matters in a replay, where busy annotators would pile answers on their own items.
    """

    at_random = True

    def __init__(self, books: Books, supply: Ints, seed: int) -> None:
        super().__init__(books, supply, seed)
        wanted = np.delete(supply, list(books.gold))
        self._answers_at = [int(np.minimum(wanted, k).sum()) for k in range(supply.max() + 1)]
        self._overlap = 1

    def pick(self, arrival: Arrival) -> Pick | NoTask:
        decision = super().pick(arrival)
        if isinstance(decision, Pick) and self._taken[decision.question.items[0]] >= self._overlap:
            return NoTask("done", "Your items have all their answers.")
        return decision

    def advance(self, now: float) -> bool:
        books = self._books
        if not books or self._overlap + 1 >= len(self._answers_at):
            return False
        # Wages and mixed prices reveal only as they go how many answers the budget buys.
        affordable = self._answers_at[self._overlap] * books.spent < books.budget * len(books)
        self._overlap += affordable
        return affordable


class Guided(Picker):
    """Follows a content model, if there is one, refitted each time the answers grow by a tenth."""

    def __init__(
        self, books: Books, supply: Ints, seed: int, refit: Callable[[], Fit] | None
    ) -> None:
        super().__init__(books, supply, seed)
        self._refit = refit
        self._refit_at = 10
        self._fit: Fit | None = None

    def advance(self, now: float) -> bool:
        if self._refit is None or len(self._books) < self._refit_at:
            return False
        self._refit_at = len(self._books) + max(10, len(self._books) // 10)
        self._fit = self._refit()
        for item in range(self._books.n_items):
            self._rerank(item)
        return False

    def _is_open(self, item: int) -> bool:
        return bool(self._taken[item] > self._votes.get(item, Counter()).total())


class Selective(Guided):
    """Sheng, Provost and Ipeirotis (2008): ask again where the vote is least certain.

    With content this is their LMU, the geometric mean of the vote's doubt and the model's.
    """

    def _rank(self, item: int) -> float:
        if self._is_open(item):
            return 1.0
        leaders = self._votes.get(item, Counter()).most_common(2)
        first, second, *_ = [count for _, count in leaders] + [0, 0]
        doubt = float(special.betainc(first + 1, second + 1, 0.5))
        if self._fit is None or self._fit.model is None:
            # An item with no answer has no label at all, so it goes before any tie.
            return 1 - doubt if first else 0.0
        return 1 - math.sqrt(doubt * max(0, 1 - self._fit.model[item].max()))


class IEThresh(Guided):
    """Donmez, Carbonell and Schneider (2009): ask only those who might be among the best.

    The paper puts each item to every annotator who passes, which a pool cannot afford. Here only
    newcomers are sent to overlap; the rest get the least certain, or least answered, item.
    """

    # An annotator passes if their upper bound is at least this share of the highest.
    THRESHOLD = 0.9
    QUANTILE = 0.975
    # Answers needed for a majority to judge them, and judged answers that end a newcomer's trial.
    PANEL = 3
    TRIAL = 10
    # How long after their last task someone still sets the bar.
    WORKING_SECONDS = 300

    def __init__(
        self, books: Books, supply: Ints, seed: int, refit: Callable[[], Fit] | None
    ) -> None:
        super().__init__(books, supply, seed, refit)
        self._panels: dict[int, list[tuple[int, Any]]] = {}
        self._judged = np.zeros(len(books.members))
        self._agreed = np.zeros(len(books.members))
        self._last_task = np.full(len(books.members), -np.inf)

    def pick(self, arrival: Arrival) -> Pick | NoTask:
        upper = self._upper_bounds()
        working = self._last_task > arrival.now - self.WORKING_SECONDS
        if upper[arrival.annotator] < self.THRESHOLD * upper.max(initial=0, where=working):
            return NoTask("wait", "Others are likely to do better.", turned_away=True)
        if self._judged[arrival.annotator] < self.TRIAL:
            short = (self._taken > 0) & (self._taken < np.minimum(self.PANEL, self._supply))
            item = self._first(arrival, np.where(short, -self._taken, np.inf))
            if item is not None:
                return self._ask(item)
        return super().pick(arrival)

    def apply(self, event: Event) -> None:
        (item,) = event.question.items
        if event.kind is not Happening.ANSWERED:
            self._last_task[event.annotator] = event.time
            return super().apply(event)
        self._reward(item, -1)
        super().apply(event)
        self._panels.setdefault(item, []).append((event.annotator, event.value))
        return self._reward(item, +1)

    def _rank(self, item: int) -> float:
        if self._fit is None:
            return super()._rank(item)
        # The fit knows nothing of tasks given out since, so those items go to the back.
        unfitted = self._taken[item] - self._fit.answer_counts[item]
        return float(self._fit.probabilities[item].max() + unfitted)

    def _reward(self, item: int, sign: int) -> None:
        panel = self._panels.get(item, [])
        if len(panel) < self.PANEL:
            return
        votes = self._votes[item]
        winners = [value for value, count in votes.items() if count == max(votes.values())]
        for annotator, value in panel:
            self._judged[annotator] += sign
            self._agreed[annotator] += sign * (value in winners) / len(winners)

    def _upper_bounds(self) -> Floats:
        # As in the paper, everyone starts with one reward of 1 and one of 0.
        count = self._judged + 2
        mean = (self._agreed + 1) / count
        error = np.sqrt(mean * (1 - mean) / (count - 1))
        upper: Floats = mean + special.stdtrit(count - 1, self.QUANTILE) * error
        # Those on trial have bounds above 1, which would shut out everyone who is known.
        return np.minimum(upper, 1)
