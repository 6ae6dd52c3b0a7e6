"""Who has turned useless, and how they get back."""

from dataclasses import dataclass, field

import numpy as np

from crowdal.arrays import Bools, Floats
from crowdal.engine.crew import Profile
from crowdal.engine.snapshot import Snapshot
from crowdal.inference.skills import Skills

# Shown to the annotator as well as to the operator.
REASONS = {
    "": "Recent answers are little better than guesses.",
    "constant": "Recent answers are nearly all the same, whatever the item.",
    "flipper": "Recent answers are wrong more often than guesses would be.",
}
WAY_BACK = " A few trial tasks will be offered later; good answers to those end the pause."
# On a scale from 0 for guessing to 1 for a decent annotator: pausing takes an accuracy under the
# first and a whole interval under the second. Someone who was much better before is more likely
# to be guessing than merely weak, so it takes less.
USELESS, USELESS_AFTER_FALL = (0.25, 0.55), (0.33, 0.5)
FALL = 0.2
# With few classes a guesser is often right, and the interval closes too slowly to wait for.
LENIENCE_PER_CHANCE = 0.6
# The pause ends above this.
USEFUL = 0.5
# The quantile of the working crowd that counts as decent.
DECENT = 0.6
# A crowd that is less than this share of the way from guessing to perfect cannot single anyone out.
SMALLEST_LEAD = 0.35
# Nor can one that has fallen to this share of its usual lead: the items or the task have changed.
SHARED_FALL = 0.75
# The same, for the lead over chance of agreement within the latest so many pairs of answers.
SHARED_DISAGREEMENT = {10: 0.4, 30: 0.6}
PAIRS_REMEMBERED, FEWEST_EARLIER_PAIRS = 1000, 10
FEWEST_ANSWERS = 12
# Checks that one plan gives to someone on trial.
TRIAL_TASKS = 8
# However poor they look, pausing never leaves fewer than this to do the work.
FEWEST_WORKING = 2
# The crowd's level is judged from those who gave one of this many latest answers, per member.
RECENT_ANSWERS = 20

# A trial comes after this many answers by others for each paused annotator, or this long.
REST_ANSWERS = 60
REST_SECONDS = 1800
LONGEST_TRIAL = 15


@dataclass(frozen=True)
class Verdicts:
    # The reason, by annotator.
    paused: dict[int, str] = field(default_factory=dict)
    # Those who look useless, but of whom too little is known to pause them.
    on_trial: list[int] = field(default_factory=list)


def judge(snapshot: Snapshot, skills: Skills, chance: float) -> Verdicts:
    """Looks at skill, never at price, and only at skill beside that of the others."""
    log, members = snapshot.answers, snapshot.members
    if not skills.identified or not len(log.item):
        return Verdicts()
    lead = _crowd_level(snapshot, skills.accuracy_now) - chance
    if lead <= 0:
        return Verdicts()
    was_paused = np.isin(np.arange(len(members)), list(snapshot.paused))
    fell = skills.accuracy - skills.accuracy_now > FALL * lead
    most, most_high = chance + lead * np.where(fell[:, None], USELESS_AFTER_FALL, USELESS).T
    poor = skills.accuracy_now < np.where(was_paused, chance + USEFUL * lead, most)
    surely = was_paused | (skills.high < most_high + fell * LENIENCE_PER_CHANCE * chance * lead)
    constant = skills.conduct == "constant"
    usual_lead = _crowd_level(snapshot, skills.accuracy) - chance
    if _others_fell_too(snapshot, poor | was_paused, chance):
        # That also clears whoever was paused for being the first to show it.
        poor &= was_paused & ~fell
    if lead < max(SMALLEST_LEAD * (1 - chance), SHARED_FALL * usual_lead):
        poor &= was_paused
    suspects = _pausable(snapshot, skills, poor | constant)
    return Verdicts(
        {
            annotator: REASONS.get(skills.conduct[annotator], REASONS[""]) + WAY_BACK
            for annotator in suspects
            if surely[annotator] or constant[annotator]
        },
        [annotator for annotator in suspects if not (surely[annotator] or constant[annotator])],
    )


def _crowd_level(snapshot: Snapshot, accuracy: Floats) -> float:
    """The accuracy of a decent member of the crowd that is at work."""
    recent = snapshot.answers.annotator[-RECENT_ANSWERS * len(snapshot.members) :]
    return float(np.quantile(accuracy[np.unique(recent)], DECENT))


def _others_fell_too(snapshot: Snapshot, suspect: Bools, chance: float) -> bool:
    """Whether those not under suspicion have lately stopped agreeing with one another.

    Inference tends to explain a shared fall as the collapse of a few, so this goes by raw answers.
    Only an item's first two are compared, since later ones are bought where there is dispute.
    """
    log = snapshot.answers
    rows = np.flatnonzero(~suspect[log.annotator])
    if len(rows) == len(log.item):
        return False
    rows = rows[np.argsort(log.item[rows], kind="stable")]
    opens = np.diff(log.item[rows], prepend=-1) != 0
    seconds = np.flatnonzero(opens[:-1] & ~opens[1:]) + 1
    seconds = seconds[np.argsort(rows[seconds])][-PAIRS_REMEMBERED:]
    agree = np.array([log.value[rows[at]] == log.value[rows[at - 1]] for at in seconds])
    return any(
        agree[-recent:].mean() - chance < share * (agree[:-recent].mean() - chance)
        for recent, share in SHARED_DISAGREEMENT.items()
        if len(agree) >= recent + FEWEST_EARLIER_PAIRS
    )


def _pausable(snapshot: Snapshot, skills: Skills, poor: Bools) -> list[int]:
    """The worst first, as far as the operator and the size of the crowd allow."""
    log, members = snapshot.answers, snapshot.members
    since = np.array([-np.inf if m.reinstated_at is None else m.reinstated_at for m in members])
    judged = np.bincount(log.annotator[log.time > since[log.annotator]], minlength=len(members))
    askable = [annotator for annotator, member in enumerate(members) if member.askable]
    suspects = [
        annotator
        for annotator in askable
        if poor[annotator] and judged[annotator] >= FEWEST_ANSWERS
        if not members[annotator].trusted
    ]
    suspects.sort(key=lambda annotator: skills.accuracy_now[annotator])
    return suspects[: max(len(askable) - FEWEST_WORKING, 0)]


def probation_due(profile: Profile, n_paused: int, turn: int, now: float) -> bool:
    """A trial goes on while its answers are right, so a guesser's costs an answer or two."""
    if profile.streak % LONGEST_TRIAL:
        return True
    rested = turn - profile.last_turn >= REST_ANSWERS * n_paused
    return rested or now - profile.last_time >= REST_SECONDS
