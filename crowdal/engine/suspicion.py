"""Rebuilds, from the log, the running test for collapse that the fast path keeps up."""

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.engine.crew import MOST_SURPRISE, MOST_SUSPICION
from crowdal.inference.answers import Answers
from crowdal.questions.fit import Fit
from crowdal.selection.choice_beliefs import blind_guess

# How many of their latest answers can raise suspicion of an annotator.
SUSPICION_SPAN = 40


def suspicions(answers: Answers, fit: Fit) -> Floats:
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
    prior = np.broadcast_to(fit.prior, fit.probabilities.shape)
    before = np.where(alone, prior[item, label], before)
    lead = right - wrong
    return np.asarray((wrong + lead * blind) / (wrong + lead * before))
