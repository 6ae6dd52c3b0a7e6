"""Boils a fit down to what the fast path needs on each annotator."""

from collections.abc import Sequence

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.engine.accuracy import Z
from crowdal.engine.crew import BARGAIN, HOUR, MOST_SURPRISE, MOST_SUSPICION, Crew, Profile
from crowdal.engine.lifetime import wear
from crowdal.engine.pausing import Verdicts
from crowdal.engine.policy import Policy
from crowdal.engine.snapshot import Member, Snapshot
from crowdal.engine.timing import Timing
from crowdal.engine.worth import ANSWER_VARIANCE
from crowdal.inference.answers import Answers
from crowdal.questions.fit import Fit
from crowdal.selection.choice_beliefs import blind_guess

# It takes this many annotators for their agreement to show which of them is right.
FEWEST_WITNESSES = 3
NEWCOMER_SPREAD = 0.2
# What one overlapping answer shows about its author, beside one on gold.
OVERLAP_WORTH = 0.5
# How many of their latest answers can raise suspicion of an annotator.
SUSPICION_SPAN = 40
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
    skills, members = fit.skills, snapshot.members
    chance = chance_accuracy(fit)
    skill = skill_above(np.append(skills.accuracy_now, skills.typical), chance)
    best = max(skill.max(), 0.01)
    spread = np.append(skills.high - skills.low, skills.typical_high - skills.typical_low) / (2 * Z)
    checkable = bool(snapshot.gold) or np.count_nonzero(skills.answers) >= FEWEST_WITNESSES
    terms = [*members, _typical_terms(members)]
    last_turn = _last_turns(answers, np.arange(len(answers)))
    missed = np.flatnonzero(answers.label != fit.labels[answers.item])
    since_miss = np.arange(len(answers)) >= _last_turns(answers, missed)[answers.annotator]
    price = np.array([member.price for member in terms])
    wage = np.array([-1 if member.wage is None else member.wage for member in terms])
    seconds = timing.seconds if timing else np.full(len(terms), Profile().seconds)
    charge = np.where(wage < 0, price, np.minimum(price, wage * seconds / HOUR))
    share = charge / charge[-1] if charge[-1] else np.ones(len(terms))
    given = np.append(skills.answers, 0)
    prolific = given > HEAD_START + MOST_PER_OTHER_ANSWER * (len(answers) - given)
    return Crew(
        {
            "price": price,
            "wage": wage,
            "wear": wear(snapshot, policy, share),
            "dominant": prolific & (share <= BARGAIN) & (fit.model is not None),
            "group": np.append(group_numbers(members), -1),
            "suspended": np.array([member.suspended for member in terms]),
            "seconds": seconds,
            "answers": given,
            "standing": np.maximum(skill, 0.01) / best,
            "standing_error": spread / (1 - chance) / best,
            "variance": np.minimum(spread**2, _unexplored(answers, fit)) * checkable,
            "pause": np.array([verdicts.paused.get(a, "") for a in range(len(terms))]),
            "on_trial": np.isin(np.arange(len(terms)), verdicts.on_trial),
            "suspicion": _suspicion(answers, fit),
            "last_time": np.append(0, snapshot.answers.time)[last_turn],
            "last_turn": last_turn,
            "streak": np.bincount(answers.annotator[since_miss], minlength=len(terms)),
        }
    )


def _unexplored(answers: Answers, fit: Fit) -> Floats:
    """The variance that more overlap could still remove.

    An interval stays wider than this where items differ or skill may drift, however many checks
    are bought.
    """
    overlapping = np.bincount(
        answers.annotator, fit.answer_counts[answers.item] > 1, answers.n_annotators + 1
    )
    return 1 / (NEWCOMER_SPREAD**-2 + OVERLAP_WORTH * overlapping / ANSWER_VARIANCE)


def _suspicion(answers: Answers, fit: Fit) -> Floats:
    """`Profile.weigh_answer` over each annotator's latest answers, all at once."""
    order = np.argsort(answers.annotator, kind="stable")
    ends = np.bincount(answers.annotator, minlength=answers.n_annotators).cumsum()
    rows = order[ends[answers.annotator[order]] - np.arange(len(order)) <= SUSPICION_SPAN]
    who = answers.annotator[rows]
    steps = np.log(_surprises(answers, fit, rows).clip(1e-3, MOST_SURPRISE))
    totals = np.bincount(who, steps, answers.n_annotators).cumsum()
    from_here_on = totals[who] - steps.cumsum() + steps
    return np.bincount(who, np.exp(from_here_on), answers.n_annotators + 1).clip(0, MOST_SUSPICION)


def _surprises(answers: Answers, fit: Fit, rows: Ints) -> Floats:
    """`Beliefs.surprise` for answers that the fit has taken in, with one number for a skill."""
    item, label = answers.item[rows], answers.label[rows]
    right = fit.skills.accuracy_now[answers.annotator[rows]].clip(0.01, 0.99)
    wrong = (1 - right) / (answers.n_classes - 1)
    after, blind = fit.probabilities[item, label], blind_guess(fit.crowd.class_prior_)[label]
    before = after * wrong / (after * wrong + (1 - after) * right)
    alone = (fit.answer_counts[item] == 1) & (after < 1)
    before = np.where(
        alone, np.broadcast_to(fit.prior, fit.probabilities.shape)[item, label], before
    )
    lead = right - wrong
    return np.asarray((wrong + lead * blind) / (wrong + lead * before))


def _typical_terms(members: Sequence[Member]) -> Member:
    members = [member for member in members if member.askable] or [Member(price=0)]
    middle = sorted(members, key=lambda member: member.price)[len(members) // 2]
    return Member(middle.price, middle.wage)


def _last_turns(answers: Answers, rows: Ints) -> Ints:
    """The place of each annotator's last answer among these rows, from 1; 0 for none."""
    turns = np.zeros(answers.n_annotators + 1, np.int64)
    np.maximum.at(turns, answers.annotator[rows], rows + 1)
    return turns
