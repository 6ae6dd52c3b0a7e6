"""crowdal beside the baselines, over several paired seeds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

import numpy as np

from crowdal.arrays import Floats
from crowdal.engine.policy import Policy
from crowdal.engine.policy_choices import check_mistake_costs, policy_name
from crowdal.errors import InputError
from crowdal.simulation.baselines import BASELINES
from crowdal.simulation.run import Run
from crowdal.simulation.study import Study

# Shares of the budget at which a baseline is refitted for its curve; closer where it is steep.
CHECKPOINTS = (0.05, 0.12, 0.25, 0.4, 0.55, 0.75)
# Roughly how long a baseline takes beside a run of crowdal.
_BASELINE_WORK = 0.1


@dataclass(frozen=True)
class Trial:
    """What is kept of one run."""

    seed: int
    answers: int
    spent: int
    stop_reason: str
    arrivals: int
    turned_away: int
    seconds: float
    # One entry per moment. Scores are empty without truth.
    spends: list[int]
    scores: list[float]

    @property
    def score(self) -> float | None:
        return self.scores[-1] if self.scores else None


@dataclass(frozen=True)
class Contender:
    name: str
    title: str
    trials: list[Trial]

    def mean(self, attribute: str) -> float:
        return fmean(getattr(trial, attribute) for trial in self.trials)

    @property
    def score(self) -> float | None:
        return self.mean("score") if self.trials[0].scores else None

    @property
    def score_error(self) -> float | None:
        scores = [trial.scores[-1] for trial in self.trials if trial.scores]
        return stdev(scores) / len(scores) ** 0.5 if len(scores) > 1 else None

    def curves(self) -> tuple[Floats, Floats]:
        """Spends, and each trial's score at them: by straight lines, and level after its end."""
        first = max(trial.spends[0] for trial in self.trials)
        spends = np.unique([spent for t in self.trials for spent in t.spends if spent >= first])
        return spends, np.array([np.interp(spends, t.spends, t.scores) for t in self.trials])

    def spend_to_hold(self, score: float) -> int | None:
        """The spend from which the mean score stays at or above this one."""
        spends, scores = self.curves()
        holds = np.minimum.accumulate(scores.mean(axis=0)[::-1])[::-1] >= score - 1e-12
        return int(spends[holds.argmax()]) if holds.any() else None


@dataclass(frozen=True)
class Comparison:
    study: Study
    budget: int
    # crowdal's run on the first seed, which the files describe.
    run: Run
    crowdal: Contender
    baselines: list[Contender]

    @property
    def seed(self) -> int:
        return self.crowdal.trials[0].seed

    @property
    def contenders(self) -> list[Contender]:
        return [self.crowdal, *self.baselines]

    def matched_at(self, baseline: Contender) -> int | None:
        """What crowdal had spent when it matched this baseline's final score for good."""
        if baseline is self.crowdal or baseline.score is None:
            return None
        return self.crowdal.spend_to_hold(baseline.score)


def compare(
    study: Study,
    budget: int,
    policy: Policy,
    seeds: Sequence[int],
    baselines: Sequence[str],
    on_progress: Callable[[float], object] = lambda share: None,
) -> Comparison:
    """Run every method on every seed. `on_progress` hears the share of the work that is done."""
    title = "crowdal" if policy.overlap is None else f"crowdal, {policy_name(policy)}"
    ours = Contender("crowdal", title, [])
    others = [Contender(name, BASELINES[name].title, []) for name in baselines]
    checkpoints = [int(share * budget) for share in CHECKPOINTS]
    work = len(seeds) * (1 + _BASELINE_WORK * len(others))

    def report(under_way: float = 0) -> None:
        done = len(ours.trials) + _BASELINE_WORK * sum(len(other.trials) for other in others)
        on_progress((done + under_way) / work)

    first = None
    for seed in seeds:
        run = study.run(budget, seed, policy, lambda books, _: report(books.spent / (budget or 1)))
        first = first or run
        ours.trials.append(_trial(study, run, seed))
        for other in others:
            run = study.run_baseline(other.name, budget, seed, policy, checkpoints)
            other.trials.append(_trial(study, run, seed))
            report()
    if first is None:
        raise InputError("A comparison needs at least one seed.")
    report()
    return Comparison(study, budget, first, ours, others)


def check(study: Study, budget: int, policy: Policy, baselines: Sequence[str]) -> None:
    """Refuse, before any work is done, a comparison that cannot be made."""
    check_mistake_costs(policy, study.pool.label_type.classes)
    if baselines and not study.pool.truth:
        raise InputError("Baselines are compared by their score, which needs --truth.")
    if budget < min(member.price for member in study.source(0).members):
        raise InputError(
            "The budget does not cover one task; raise it, or lower the price or --paid-seconds."
        )


def _trial(study: Study, run: Run, seed: int) -> Trial:
    pool = study.pool
    return Trial(
        seed=seed,
        answers=len(run.books),
        spent=run.books.spent,
        stop_reason=run.stop_reason,
        arrivals=run.arrivals,
        turned_away=run.turned_away,
        seconds=run.seconds,
        spends=[moment.spent for moment in run.moments],
        scores=[pool.score(moment.labels) for moment in run.moments if pool.truth],
    )
