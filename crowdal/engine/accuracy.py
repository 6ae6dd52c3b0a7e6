"""How many of the pool's labels are right, and on what basis that is said."""

import math

import numpy as np

from crowdal.arrays import Ints
from crowdal.engine.plan import Estimate
from crowdal.engine.sample import random_slice
from crowdal.inference.answers import Answers
from crowdal.questions.fit import NO_LABEL, Fit

# Standard deviations on each side of a 90% interval.
Z = 1.645
FEWEST_REVIEWS = 20
# Reviews count from the start of the slice for as long as this share of it has one, so that
# reviewing only the suspects verifies nothing.
REVIEWED_SHARE = 0.8


def estimate_accuracy(fit: Fit, answers: Answers, reviewed: Ints, seed: int) -> Estimate | None:
    if not len(answers):
        return None
    return _verified(fit, reviewed, seed) or _from_model(fit, answers)


def _verified(fit: Fit, reviewed: Ints, seed: int) -> Estimate | None:
    if np.count_nonzero(reviewed != NO_LABEL) < FEWEST_REVIEWS:
        return None
    sample = random_slice(len(reviewed), seed)
    has_review = reviewed[sample] != NO_LABEL
    dense = has_review.cumsum() >= REVIEWED_SHARE * np.arange(1, len(sample) + 1)
    end = int(np.flatnonzero(dense).max(initial=-1)) + 1
    sample = sample[:end][has_review[:end]]
    if len(sample) < FEWEST_REVIEWS:
        return None
    right = float(np.mean(_unreviewed_labels(fit, sample) == reviewed[sample]))
    return Estimate(right, *_wilson(right, len(sample)), "verified")


def _unreviewed_labels(fit: Fit, items: Ints) -> Ints:
    """The labels that these items would have had without their reviews."""
    prior = fit.crowd.class_prior_ if fit.model is None else fit.model[items]
    labels = (fit.crowd.evidence_[items] * prior).argmax(1)
    return np.where((fit.answer_counts[items] > 0) | (fit.model is not None), labels, NO_LABEL)


def _from_model(fit: Fit, answers: Answers) -> Estimate:
    confidence = np.nan_to_num(fit.confidence)
    accuracy = float(confidence.mean())
    # Each label is right or wrong by chance; and the confidences rest on skills and a
    # calibration that were themselves learned from few comparisons.
    luck = float((confidence * (1 - confidence)).sum()) / len(confidence) ** 2
    comparisons = len(answers) - (np.count_nonzero(fit.answer_counts) if fit.model is None else 0)
    labeled = float(np.mean(fit.labels != NO_LABEL))
    right = accuracy / labeled
    spread = max(right * (1 - right), 1e-9)
    low, high = _wilson(right, 1 / (luck / labeled**2 / spread + 2 / (comparisons + 1)))
    return Estimate(accuracy, low * labeled, high * labeled, "model")


def _wilson(share: float, count: float) -> tuple[float, float]:
    pull = Z * Z / count
    centre = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * max(share * (1 - share), 0) + pull * pull / 4) / (1 + pull)
    return max(centre - margin, 0.0), min(centre + margin, 1.0)
