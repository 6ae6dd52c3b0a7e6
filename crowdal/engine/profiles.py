"""Boils a fit down to what the fast path needs on each annotator."""

from collections.abc import Sequence

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.engine.accuracy import Z
from crowdal.engine.checking import ANSWER_VARIANCE
from crowdal.engine.crew import BARGAIN, Crew, Profile, charges
from crowdal.engine.lifetime import wear
from crowdal.engine.pausing import TRIAL_TASKS, Verdicts
from crowdal.engine.plan import Arrays
from crowdal.engine.policy import Policy
from crowdal.engine.snapshot import Member, Snapshot
from crowdal.engine.suspicion import suspicions
from crowdal.engine.timing import Timing
from crowdal.inference.answers import Answers
from crowdal.questions.fit import Fit

# It takes this many annotators for their agreement to show which of them is right.
FEWEST_WITNESSES = 3
# The widest standard deviation that an accuracy is taken to have.
NEWCOMER_SPREAD = 0.2
# What one overlapping answer shows about its author, beside one on gold.
OVERLAP_WORTH = 0.5
# What a model can learn from one cheap source before it needs others to check that source.
HEAD_START, MOST_PER_OTHER_ANSWER = 80, 4


def group_numbers(members: Sequence[Member]) -> Ints:
    names = sorted({member.group for member in members if member.group is not None})
    numbers: dict[str | None, int] = {name: number for number, name in enumerate(names)}
    return np.array([numbers.get(member.group, -1) for member in members], np.int64)


def chance_accuracy(fit: Fit) -> float:
    return 1 / len(fit.classes)


def skill_above(accuracy: Floats, chance: float) -> Floats:
    return ((accuracy - chance) / (1 - chance)).clip(min=0)


def profile_crew(
    snapshot: Snapshot,
    policy: Policy,
    answers: Answers,
    fit: Fit,
    verdicts: Verdicts,
    timing: Timing | None,
) -> Crew:
    """Columns have a row per member, and a last one for a newcomer."""
    terms = _terms(snapshot.members, timing)
    charge = charges(terms["price"], terms["wage"], terms["seconds"])
    share = charge / charge[-1] if charge[-1] else np.ones(len(charge))
    given = np.append(fit.skills.answers, 0)
    prolific = given > HEAD_START + MOST_PER_OTHER_ANSWER * (len(answers) - given)
    on_trial = np.isin(np.arange(len(given)), verdicts.on_trial)
    return Crew(
        {
            **terms,
            **_skill(answers, fit, has_gold=bool(snapshot.gold)),
            **_recent_work(answers, fit, snapshot.answers.time),
            "answers": given,
            "wear": wear(snapshot, policy, share, on_trial),
            "dominant": prolific & (share <= BARGAIN) & (fit.model is not None),
            "pause": np.array([verdicts.paused.get(row, "") for row in range(len(given))]),
            "trial_tasks": on_trial * TRIAL_TASKS,
        }
    )


def _terms(members: Sequence[Member], timing: Timing | None) -> Arrays:
    rows = [*members, _typical_terms(members)]
    return {
        "price": np.array([member.price for member in rows]),
        "wage": np.array([-1 if member.wage is None else member.wage for member in rows]),
        "seconds": timing.seconds if timing else np.full(len(rows), Profile().seconds),
        "group": np.append(group_numbers(members), -1),
        "suspended": np.array([member.suspended for member in rows]),
    }


def _skill(answers: Answers, fit: Fit, has_gold: bool) -> Arrays:
    skills, chance = fit.skills, chance_accuracy(fit)
    skill = skill_above(np.append(skills.accuracy_now, skills.typical), chance)
    best = max(skill.max(), 0.01)
    spread = np.append(skills.high - skills.low, skills.typical_high - skills.typical_low) / (2 * Z)
    checkable = has_gold or np.count_nonzero(skills.answers) >= FEWEST_WITNESSES
    return {
        "standing": np.maximum(skill, 0.01) / best,
        "standing_error": spread / (1 - chance) / best,
        "variance": np.minimum(spread**2, _unexplored(answers, fit)) * checkable,
    }


def _recent_work(answers: Answers, fit: Fit, time: Floats) -> Arrays:
    rows = np.arange(len(answers))
    last_turn = _last_turns(answers, rows)
    last_miss = _last_turns(answers, rows[answers.label != fit.labels[answers.item]])
    since_miss = rows >= last_miss[answers.annotator]
    return {
        "last_turn": last_turn,
        "last_time": np.append(0, time)[last_turn],
        "streak": np.bincount(answers.annotator[since_miss], minlength=len(last_turn)),
        "suspicion": suspicions(answers, fit),
    }


def _unexplored(answers: Answers, fit: Fit) -> Floats:
    """The variance that more overlap could still remove.

    An interval stays wider than this where items differ or skill may drift, however many checks
    are bought.
    """
    overlapping = np.bincount(
        answers.annotator, fit.answer_counts[answers.item] > 1, answers.n_annotators + 1
    )
    return 1 / (NEWCOMER_SPREAD**-2 + OVERLAP_WORTH * overlapping / ANSWER_VARIANCE)


def _typical_terms(members: Sequence[Member]) -> Member:
    members = [member for member in members if member.askable] or [Member(price=0)]
    middle = sorted(members, key=lambda member: member.price)[len(members) // 2]
    return Member(middle.price, middle.wage)


def _last_turns(answers: Answers, rows: Ints) -> Ints:
    """The place of each annotator's last answer among these rows, from 1; 0 for none."""
    turns = np.zeros(answers.n_annotators + 1, np.int64)
    np.maximum.at(turns, answers.annotator[rows], rows + 1)
    return turns
