"""How long a plan is trusted: often renewed at first, rarely later."""

import numpy as np

from crowdal.arrays import Bools, Floats
from crowdal.engine.policy import Policy
from crowdal.engine.snapshot import Snapshot

SHORTEST = 10
# A plan lasts until spending has grown by a twelfth, but no longer than a few answers per
# annotator unless that is under a fortieth.
GROWTH, PER_ANNOTATOR, LEAST_GROWTH = 1 / 12, 8, 1 / 40
# A refresh takes time in proportion to the items and answers, so it must serve at least this
# share of their number.
SHARE_OF_SIZE = 1 / 200


def wear(snapshot: Snapshot, policy: Policy, shares: Floats, on_trial: Bools) -> Floats:
    """The part of a plan's life that one answer uses up, by annotator.

    `shares` is each one's charge beside the usual one. An answer that costs next to nothing
    risks next to nothing on an old plan; one given on trial calls for a verdict soon.
    """
    who = snapshot.answers.annotator
    shares = shares.clip(max=1)
    bought = float(shares[who].sum())
    if policy.overlap is not None and policy.target_accuracy is None:
        # Only the status depends on the fit.
        life = bought / 4
    else:
        working = len(np.unique(who[-1000:]))
        life = max(min(GROWTH * bought, PER_ANNOTATOR * working), LEAST_GROWTH * bought)
    size = max(snapshot.n_items, len(who))
    shortest = max(SHORTEST, SHARE_OF_SIZE * size, 2 * len(snapshot.open_tasks))
    longest = max(shortest, len(who) / 2)
    return np.where(on_trial, 1, shares / max(life, SHORTEST)).clip(1 / longest, 1 / shortest)
