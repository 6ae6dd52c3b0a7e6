"""The slow path: infer, train, pause, and value every item."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.engine import worth
from crowdal.engine.accuracy import estimate_accuracy
from crowdal.engine.checking import curiosity
from crowdal.engine.crew import Crew
from crowdal.engine.encoding import encode_answers, encode_known
from crowdal.engine.forecast import with_forecast
from crowdal.engine.kinds import belief_maker
from crowdal.engine.market import REMEMBERED
from crowdal.engine.pausing import Verdicts, judge
from crowdal.engine.plan import Outlook, Plan
from crowdal.engine.policy import Policy
from crowdal.engine.pool import Pool
from crowdal.engine.profiles import chance_accuracy, group_numbers, profile_crew, skill_above
from crowdal.engine.roll import Roll
from crowdal.engine.scheduler import chooser_for
from crowdal.engine.snapshot import Snapshot
from crowdal.engine.state import State
from crowdal.engine.timing import fit_timing
from crowdal.inference.answers import Answers
from crowdal.learning.features import Features
from crowdal.questions.fit import NO_LABEL, Fit
from crowdal.questions.label_type import LabelType
from crowdal.selection.new_items import leverage


@dataclass(frozen=True)
class Outcome:
    plan: Plan
    fit: Fit
    # The reason, by annotator.
    paused: dict[int, str]


class Engine:
    """Stateful only in that each fit starts from the last."""

    def __init__(self, label_type: LabelType, policy: Policy) -> None:
        self._label_type, self._policy = label_type, policy
        self._maker = belief_maker(label_type, policy)
        self._fitter = label_type.fitter(seed=policy.seed, mistake_costs=policy.mistake_costs)

    def refresh(self, snapshot: Snapshot, features: Features | None) -> Outcome:
        policy, answers = self._policy, encode_answers(snapshot, self._label_type)
        gold = encode_known(snapshot.gold, snapshot.n_items, self._label_type)
        reviewed = encode_known(snapshot.reviewed, snapshot.n_items, self._label_type)
        groups = group_numbers(snapshot.members)
        fit = self._fitter.fit(answers, features, gold, reviewed, groups)
        may_pause = policy.overlap is None and policy.turn_away
        verdicts = judge(snapshot, fit.skills, chance_accuracy(fit)) if may_pause else Verdicts()
        timing = fit_timing(snapshot) if _has_wages(snapshot) else None
        crew = profile_crew(snapshot, policy, answers, fit, verdicts, timing)
        pool = Pool.of(
            snapshot,
            crew.fills_slots()[answers.annotator],
            policy.max_answers,
            gold=gold != NO_LABEL,
            closed=(gold != NO_LABEL) | (reviewed != NO_LABEL) | fit.ambiguous,
            leverage=self._leverage(snapshot, fit, features, crew),
            effort=1 if timing is None else timing.effort,
            dissent=_dissent(answers, fit),
        )
        estimate = estimate_accuracy(fit, answers, reviewed, policy.seed)
        state = State(
            policy,
            Outlook(len(answers), has_model=fit.model is not None, estimate=estimate),
            pool,
            crew,
            self._maker.from_fit(fit),
            _by_group(answers, groups),
            self._maker.mistake_price,
        )
        skill = skill_above(fit.skills.accuracy_now, chance_accuracy(fit))
        state.outlook = with_forecast(state, snapshot, skill)
        _add_worth_of_checking(state, answers)
        return Outcome(self._plan(state, answers), fit, verdicts.paused)

    def _leverage(self, snapshot: Snapshot, fit: Fit, features: Features | None, crew: Crew) -> Any:
        if self._policy.overlap is not None:
            return 1
        return leverage(
            fit.probabilities,
            features,
            answer_counts=fit.answer_counts,
            goal=self._policy.goal,
            batch_size=round(1 / crew.arrays["wear"].max()),
            pending=snapshot.open_tasks[:, 0],
            seed=self._policy.seed,
        )

    def _plan(self, state: State, answers: Answers) -> Plan:
        parts = state.to_parts()
        chooser = chooser_for(state).arrays
        scratch = State.from_plan(Plan(state.outlook, parts), self._policy, self._maker)
        deliveries = _latest_deliveries(scratch, answers)
        return Plan(state.outlook, parts | {"chooser": {**chooser, "deliveries": deliveries}})


def _has_wages(snapshot: Snapshot) -> bool:
    return any(member.wage is not None for member in snapshot.members)


def _by_group(answers: Answers, groups: Ints) -> Roll:
    group = groups[answers.annotator]
    return Roll.of(answers.item[group >= 0], group[group >= 0])


def _dissent(answers: Answers, fit: Fit) -> Floats:
    against = np.bincount(answers.item, answers.label != fit.labels[answers.item], answers.n_items)
    dissent: Floats = against / (fit.answer_counts + 1)
    return dissent


def _add_worth_of_checking(state: State, answers: Answers) -> None:
    """Settling an item also shows whether those who answered it before were right."""
    crew = state.crew.arrays
    each = curiosity(state, crew["answers"], crew["variance"])
    total = np.bincount(answers.item, each[answers.annotator], answers.n_items)
    state.pool.leverage += total / np.sqrt(np.maximum(state.pool.answers, 1))


def _latest_deliveries(state: State, answers: Answers) -> Floats:
    """What the latest answers were worth, as the new fit sees it. Undoes them in `state`."""
    assert answers.time is not None
    rows = []
    for row in range(len(answers) - 1, max(len(answers) - REMEMBERED, 0) - 1, -1):
        item, annotator = int(answers.item[row]), int(answers.annotator[row])
        state.retract(item, annotator, answers.label[row])
        rows.append((annotator, answers.time[row], worth.rate(state, annotator, item)))
    return np.array(rows[::-1]).reshape(-1, 3)
