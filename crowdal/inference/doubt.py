"""The doubt that remains when the answers are in: shared errors, and ambiguous items.

Agreement cannot reveal an error that everyone shares, and a minority of attentive annotators is
right more often than independence implies. So each rival class keeps some odds against the
likeliest one. This lowers confidence and never changes which class is likeliest.
"""

import numpy as np

from crowdal.arrays import Bools, Floats, Ints
from crowdal.inference.fitting import Fitting
from crowdal.inference.numerics import normalize, row_maxima, sum_by, tally

# A rival's odds per unit of its votes over the leader's, from a crowd that is not seen to share
# errors to one that shares them all.
DISSENT, AMBIGUOUS_DISSENT = (0.05, 0.4), (0.5, 1.0)
# The least odds against any label; and the range of what is added where no sharing is seen.
LEAST_UNSEEN, UNSEEN_IF_UNSHARED = 0.0055, (0.0035, 0.005)
HIGHEST_ODDS = 0.9
# Errors count as wholly shared once this part of them coincide beyond chance.
FULL_SHARING = 0.6

FEWEST_TO_BE_AMBIGUOUS = 5
# Prior odds that an item lies between two classes, and that nobody can tell its class at all.
BETWEEN_TWO, UNTELLABLE = 0.05, 0.01


def with_doubt(posterior: Floats, fit: Fitting, accuracy: Floats, ambiguous: Bools) -> Floats:
    """`posterior` and `ambiguous` are by slot, and `accuracy` by annotator."""
    layout = fit.layout
    heed = np.maximum(fit.attends, 0) * fit.items.weight
    votes = tally(layout.slot, layout.label, layout.shape, heed)
    sharing = error_sharing(fit, posterior)
    # Two of the best annotators erring together stands in for the errors that all would share.
    both_wrong = (1 - best_accuracy(accuracy, fit.annotators.timeline.count)) ** 2
    unseen = LEAST_UNSEEN + np.interp(
        sharing, [0, 1], [np.clip(both_wrong, *UNSEEN_IF_UNSHARED), both_wrong]
    )
    usual, if_ambiguous = (
        np.interp(sharing, [0, 1], ends) for ends in (DISSENT, AMBIGUOUS_DISSENT)
    )
    votes *= (np.where(ambiguous, if_ambiguous, usual) / (row_maxima(votes) + 1e-9))[:, None]
    kept = np.minimum(votes + unseen / max(layout.n_classes - 1, 1), HIGHEST_ODDS)
    odds = posterior / row_maxima(posterior)[:, None]
    return normalize(odds + (1 - odds) * kept)


def best_accuracy(accuracy: Floats, answers: Ints) -> float:
    """The accuracy that the authors of a tenth of the answers reach."""
    if not answers.any():
        return 1.0
    return float(np.quantile(accuracy, 0.9, weights=answers, method="inverted_cdf"))


def error_sharing(fit: Fitting, posterior: Floats) -> float:
    """From 0 to 1: how much more often than by chance two wrong answers name the same class.

    With two classes they always do, and an item that is hard is an item that misleads.
    """
    layout = fit.layout
    if not fit.crowd.has_hard_items or layout.n_classes <= 2:
        return float(fit.crowd.has_hard_items)
    votes = tally(layout.slot, layout.label, layout.shape)
    wrong = layout.overlap[:, None] - votes
    same = ((1 - posterior) * votes * (votes - 1)).sum()
    coincide = same / ((posterior * wrong * (wrong - 1)).sum() + 1)
    chance = 1 / (layout.n_classes - 1)
    return float(np.clip((coincide - chance) / (1 - chance) / FULL_SHARING, 0, 1))


def find_ambiguous(posterior: Floats, fit: Fitting) -> Bools:
    """By slot: are the answers too split for annotators this good to be looking at one class?"""
    layout, k = fit.layout, fit.layout.n_classes
    ambiguous = np.zeros(len(posterior), bool)
    asked = np.searchsorted(layout.overlap, FEWEST_TO_BE_AMBIGUOUS)
    if k < 2 or asked == len(posterior):
        return ambiguous
    # Slots and answers are both sorted by overlap.
    answers = slice(layout.overlap[:asked].sum(), None)
    slot, label = layout.slot[answers] - asked, layout.label[answers]
    attends, rest, weight = fit.attends[answers], fit.rest[answers], fit.items.weight[answers]

    def log_fit(looks: Floats) -> Floats:
        return sum_by(slot, weight * np.log(attends * looks + rest))

    clear = fit.crowd.patterns[0].astype(np.float32)
    leaders = np.argpartition(posterior[asked:], -2, axis=1)[:, -2:].T
    one, other = (clear[leader[slot], label] for leader in leaders)
    single = np.logaddexp(log_fit(one), log_fit(other))
    between = log_fit((one + other) / 2) + np.log(BETWEEN_TWO * 2 / (k - 1))
    untellable = log_fit(clear.mean(axis=0)[label]) + np.log(UNTELLABLE * k)
    ambiguous[asked:] = np.logaddexp(between, untellable) > single
    return ambiguous
