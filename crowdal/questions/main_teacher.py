"""Finds the annotator, or declared group, who supplied most of the content model's labels."""

import numpy as np

from crowdal.arrays import Bools, Floats, Ints
from crowdal.inference.answers import Answers
from crowdal.inference.skills import Skills
from crowdal.learning.classifier import MainTeacher
from crowdal.learning.examples import with_known

# Clear of one half, so that two equal annotators do not take turns at it.
_MOST = 0.55


def find_main_teacher(
    answers: Answers, skills: Skills, known: Ints, groups: Ints | None
) -> MainTeacher | None:
    source = np.arange(answers.n_annotators)
    if groups is not None:
        source = np.where(groups >= 0, answers.n_annotators + groups, source)
    # An item is one label, shared among those who answered it, or else the operator's own.
    shares = (known < 0)[answers.item] / np.bincount(answers.item)[answers.item]
    taught = np.bincount(source[answers.annotator], shares, minlength=1)
    if taught.max() <= _MOST * (taught.sum() + (known >= 0).sum()):
        return None
    theirs = source[answers.annotator] == taught.argmax()
    return MainTeacher(
        accuracy=float(skills.accuracy[answers.annotator[theirs]].mean()),
        evidence=_one_witness(answers, theirs, skills),
        others_evidence=with_known(_many_witnesses(answers, ~theirs, skills), known),
    )


def _one_witness(answers: Answers, chosen: Bools, skills: Skills) -> Floats:
    """The mean of the chosen answers' likelihoods, since they share their mistakes."""
    total = np.full((answers.n_items, answers.n_classes), 1e-9)
    for annotator in np.unique(answers.annotator[chosen]).tolist():
        rows = answers.annotator == annotator
        total[answers.item[rows]] += skills.confusion(annotator).T[answers.label[rows]]
    return np.asarray(total / total.sum(axis=1, keepdims=True))


def _many_witnesses(answers: Answers, chosen: Bools, skills: Skills) -> Floats:
    """The product of the chosen answers' likelihoods, from each annotator's accuracy."""
    accuracy = skills.accuracy[answers.annotator[chosen]].clip(1 / answers.n_classes, 0.99)
    votes = np.zeros((answers.n_items, answers.n_classes))
    odds = accuracy * (answers.n_classes - 1) / (1 - accuracy)
    np.add.at(votes, (answers.item[chosen], answers.label[chosen]), np.log(odds))
    likelihood = np.exp(votes - votes.max(axis=1, keepdims=True))
    return np.asarray(likelihood / likelihood.sum(axis=1, keepdims=True))
