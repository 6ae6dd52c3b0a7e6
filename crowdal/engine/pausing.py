"""Who has turned useless, and how they get back."""

import numpy as np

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
# Both on a scale from 0 for guessing to 1 for the crowd's middle annotator.
USELESS, USEFUL = 0.45, 0.6
FEWEST_ANSWERS = 12
# However poor they look, pausing never leaves fewer than this to do the work.
FEWEST_WORKING = 2
# The crowd's level is judged from those who gave one of this many latest answers, per member.
RECENT_ANSWERS = 20

# A trial comes after this many answers by others for each paused annotator, or this long.
REST_ANSWERS = 40
REST_SECONDS = 1800
LONGEST_TRIAL = 15


def pauses(snapshot: Snapshot, skills: Skills, chance: float) -> dict[int, str]:
    """Looks at skill, never at price, and only at skill beside that of the others."""
    log, members = snapshot.answers, snapshot.members
    if not skills.identified or not len(log.item):
        return {}
    recent = np.unique(log.annotator[-RECENT_ANSWERS * len(members) :])
    lead = float(np.median(skills.accuracy_now[recent])) - chance
    reinstated = np.array([m.reinstated_at or -np.inf for m in members])
    judged = np.bincount(
        log.annotator[log.time > reinstated[log.annotator]], minlength=len(members)
    )
    was_paused = np.isin(np.arange(len(members)), list(snapshot.paused))
    useless = np.where(
        was_paused,
        skills.accuracy_now < chance + USEFUL * lead,
        skills.high < chance + USELESS * lead,
    )
    useless &= (judged >= FEWEST_ANSWERS) & (lead > 0)
    return _leaving_enough(snapshot, np.flatnonzero(useless).tolist(), skills)


def _leaving_enough(snapshot: Snapshot, useless: list[int], skills: Skills) -> dict[int, str]:
    members = snapshot.members
    askable = {a for a, member in enumerate(members) if not (member.absent or member.suspended)}
    candidates = [a for a in useless if a in askable and not members[a].trusted]
    candidates.sort(key=lambda annotator: skills.accuracy_now[annotator])
    return {
        annotator: REASONS.get(skills.conduct[annotator], REASONS[""]) + WAY_BACK
        for annotator in candidates[: max(len(askable) - FEWEST_WORKING, 0)]
    }


def probation_due(profile: Profile, n_paused: int, turn: int, now: float) -> bool:
    """A trial goes on while its answers are right, so a guesser's costs an answer or two."""
    if profile.streak % LONGEST_TRIAL:
        return True
    rested = turn - profile.last_turn >= REST_ANSWERS * n_paused
    return rested or now - profile.last_time >= REST_SECONDS
