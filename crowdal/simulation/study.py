"""A pool and a crowd, on which any method can be run with any seed and budget."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from crowdal.engine.policy import Policy
from crowdal.errors import InputError
from crowdal.money import UNIT, to_millionths
from crowdal.simulation.baselines import Baseline, run_baseline
from crowdal.simulation.crowds import SimulatedCrowd
from crowdal.simulation.pool import Pool
from crowdal.simulation.replay import Replay
from crowdal.simulation.run import Run, Setup, Watch, run
from crowdal.simulation.source import Pay, Source
from crowdal.simulation.spec import CrowdSpec


@dataclass(frozen=True)
class Study:
    """Runs with the same seed are paired: the same arrivals, who would say the same things."""

    pool: Pool
    # None replays the pool's log.
    crowd: CrowdSpec | None = None
    pay: Pay = field(default_factory=Pay)
    task_seconds: float = Setup.task_seconds

    def source(self, seed: int) -> Source:
        pool = self.pool
        if self.crowd is not None:
            truth, classes = pool.truth_codes, pool.label_type.classes
            return SimulatedCrowd(self.crowd, truth, classes, seed, self.pay, pool.features)
        if pool.log is None:
            raise InputError("A study needs a log to replay or a crowd to simulate.")
        if self.pay.wage is not None and pool.log.seconds is None:
            raise InputError("A wage needs a log with a 'seconds' column; add it or use --price.")
        return Replay(pool.log, seed, self.pay)

    def run(
        self, budget: int, seed: int = 0, policy: Policy | None = None, watch: Watch | None = None
    ) -> Run:
        """Run crowdal. The budget is in millionths."""
        return run(self.source(seed), self.setup(budget, seed, policy), watch)

    def run_baseline(
        self,
        baseline: str | Baseline,
        budget: int,
        seed: int = 0,
        policy: Policy | None = None,
        checkpoints: Iterable[int] = (),
    ) -> Run:
        return run_baseline(
            baseline, self.source(seed), self.setup(budget, seed, policy), checkpoints
        )

    def setup(self, budget: int, seed: int, policy: Policy | None = None) -> Setup:
        pool, seeded = self.pool, replace(policy or Policy(), seed=seed)
        return Setup(
            pool.label_type, budget, seeded, pool.features, pool.gold, pool.sizes, self.task_seconds
        )


def choose_pay(
    crowd: CrowdSpec | None,
    price: str | None = None,
    wage: str | None = None,
    currency: str | None = None,
    paid_seconds: float | None = None,
) -> Pay:
    """The pay of everyone who has none of their own. Answers are never added to dollars."""
    if price is not None and wage is not None:
        raise InputError("Give a price per answer or a wage per hour, not both.")
    groups = () if crowd is None else crowd.groups
    if currency is None and (wage is not None or any(g.wage is not None for g in groups)):
        raise InputError("A wage needs --currency; without one the budget counts answers.")
    all_priced = groups and all(g.price is not None or g.wage is not None for g in groups)
    if currency is not None and price is None and wage is None and not all_priced:
        raise InputError(f"Say what an answer costs in {currency}, with --price or --wage.")
    return Pay(
        UNIT if price is None else to_millionths(price, "price"),
        None if wage is None else to_millionths(wage, "wage"),
        paid_seconds or Pay.paid_seconds,
    )
