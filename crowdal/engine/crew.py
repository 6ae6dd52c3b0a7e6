"""What the fast path holds on each annotator, and what their answers cost."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from crowdal.arrays import Bools, Floats
from crowdal.engine.plan import Arrays
from crowdal.engine.snapshot import Member

HOUR = 3600
# An unpaid answer costs its author's time: beside paid ones, this share of the lowest price.
UNPAID_SHARE = 0.1
# A price this much lower than another is a machine's, or a volunteer's.
BARGAIN = 0.15
# The assumed chance, per answer, that an annotator stops paying attention.
COLLAPSE_RATE = 0.003
# Even the best slip, so no one answer counts for more than this.
MOST_SURPRISE = 6.0
MOST_SUSPICION = 1e4


def charges(price: Any, wage: Any, seconds: Any) -> Any:
    """The expected millionths for answers that take this long. A negative wage means none."""
    return np.where(wage < 0, price, np.minimum(price, wage * seconds / HOUR))


@dataclass(slots=True)
class Profile:
    """The defaults describe someone in a campaign where nothing is known yet."""

    # As in Member, but with a negative wage for none and a number for the group.
    price: int = 0
    wage: int = -1
    group: int = -1
    suspended: bool = False
    # On an item of ordinary size.
    seconds: float = 10.0
    # The share of a plan's life that one of their answers uses up.
    wear: float = 0.1
    # So cheap and prolific that the model would learn their mistakes, with nobody to check them.
    dominant: bool = False
    answers: int = 0
    # From 0 for guessing to 1 for the best in the crowd.
    standing: float = 1.0
    standing_error: float = 0.0
    # Of their accuracy now. Zero where no answer could reveal it.
    variance: float = 0.0
    # The Shiryaev-Roberts statistic for their having lately turned to guessing. It grows by one
    # with each answer that nothing vouches for, falls with agreement and leaps with surprise.
    suspicion: float = 0.0
    # Checks still due under this plan to someone who looks useless, but not yet surely.
    trial_tasks: int = 0
    # Why they are paused; empty if they are not.
    pause: str = ""
    # Their latest answer's time and its place among all answers.
    last_time: float = 0.0
    last_turn: int = 0
    # How many of their latest answers in a row agreed with the label.
    streak: int = 0

    @property
    def fills_slots(self) -> bool:
        return not (self.pause or self.suspended)

    @property
    def collapse_chance(self) -> float:
        odds = COLLAPSE_RATE * self.suspicion
        return odds / (1 + odds)

    def power(self, optimism: float = 0.0) -> float:
        """Roughly their answers' value on any item; `optimism` is in standard deviations."""
        return (self.standing + optimism * self.standing_error) ** 2

    def weigh_answer(self, surprise: float) -> None:
        self.suspicion = min((self.suspicion + 1) * min(surprise, MOST_SURPRISE), MOST_SUSPICION)

    def take_terms(self, member: Member) -> None:
        self.price, self.suspended = member.price, member.suspended
        self.wage = -1 if member.wage is None else member.wage

    def charge(self, effort: Any = 1.0) -> Any:
        """The expected millionths for an answer on items of this relative effort."""
        if self.wage < 0:
            return float(self.price)
        return charges(self.price, self.wage, self.seconds * np.float64(effort))


class Crew:
    """Profiles by annotator. The last row of the arrays describes a newcomer."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self._profiles: dict[int, Profile] = {}
        self.n_known = len(arrays["price"]) - 1
        self.n_paused = int(np.count_nonzero(arrays["pause"]))
        prices = arrays["price"][arrays["price"] > 0]
        self._unpaid = UNPAID_SHARE * float(prices.min()) if len(prices) else 1.0
        # A lower bound on what any answer costs.
        self.cheapest = float(arrays["price"].min()) if (arrays["wage"] < 0).all() else 0.0

    @classmethod
    def of_one(cls, newcomer: Profile) -> Self:
        return cls({name: np.array([value]) for name, value in asdict(newcomer).items()})

    def __getitem__(self, annotator: int) -> Profile:
        if annotator not in self._profiles:
            row = min(annotator, self.n_known)
            values = {name: column[row].item() for name, column in self.arrays.items()}
            self._profiles[annotator] = Profile(**values)
        return self._profiles[annotator]

    def fills_slots(self) -> Bools:
        """`Profile.fills_slots` for everyone in the plan."""
        return np.asarray((self.arrays["pause"] == "") & ~self.arrays["suspended"])

    def cost(self, annotator: int, effort: Floats | float = 1.0) -> Any:
        """What an answer is weighed against: its charge, but never nothing."""
        profile = self[annotator]
        return profile.charge(effort) + 1e-9 if profile.price else self._unpaid
