"""How many of the pool's labels are right, and on what basis that is said."""

import math

import numpy as np

from crowdal.arrays import Bools, Ints
from crowdal.engine.plan import Estimate
from crowdal.engine.sample import random_slice
from crowdal.inference.answers import Answers
from crowdal.questions.fit import NO_LABEL, Fit

# Standard deviations on each side of a 90% interval.
Z = 1.645
FEWEST_REVIEWS = 20
# Reviews count from the start of the slice for as long as this share of it has one, so that
# reviewing only the suspects verifies nothing.
COVERED_SHARE = 0.9
# In items: how much of an audit it takes to be half believed.
AUDIT_PRIOR = 20


def estimate_accuracy(fit: Fit, answers: Answers, reviewed: Ints, seed: int) -> Estimate | None:
    if not len(answers):
        return None
    return _verified(fit, reviewed, seed) or _from_model(fit, answers, seed)


def _verified(fit: Fit, reviewed: Ints, seed: int) -> Estimate | None:
    if np.count_nonzero(reviewed != NO_LABEL) < FEWEST_REVIEWS:
        return None
    sample = _covered_start(reviewed != NO_LABEL, seed)
    if len(sample) < FEWEST_REVIEWS:
        return None
    right = float(np.mean(_unreviewed_labels(fit, sample) == reviewed[sample]))
    return Estimate(right, *_wilson(right, len(sample)), "verified")


def _unreviewed_labels(fit: Fit, items: Ints) -> Ints:
    """The labels that these items would have had without their reviews."""
    prior = np.broadcast_to(fit.prior, fit.probabilities.shape)[items]
    labels = (fit.crowd.evidence_[items] * prior).argmax(1)
    return np.where((fit.answer_counts[items] > 0) | (fit.model is not None), labels, NO_LABEL)


def _from_model(fit: Fit, answers: Answers, seed: int) -> Estimate:
    confidence = np.nan_to_num(fit.confidence)
    accuracy = min(max(float(confidence.mean()) + _audit_correction(fit, seed), 0.0), 1.0)
    # Each label is right or wrong by chance; and the confidences rest on skills and a
    # calibration that were themselves learned from few comparisons.
    luck = float((confidence * (1 - confidence)).sum()) / len(confidence) ** 2
    comparisons = len(answers) - (np.count_nonzero(fit.answer_counts) if fit.model is None else 0)
    labeled = float(np.mean(fit.labels != NO_LABEL))
    right = accuracy / labeled
    spread = max(right * (1 - right), 1e-9)
    low, high = _wilson(right, 1 / (luck / labeled**2 / spread + 2 / (comparisons + 15)))
    if fit.model is not None:
        # A model is calibrated on noisy answers, which cannot show an error rate far under the
        # crowd's own. So the labels that rest on it alone may all be right.
        high = max(high, float(np.where(fit.answer_counts > 0, confidence, 1).mean()))
    return Estimate(accuracy, low * labeled, high * labeled, "model")


def _audit_correction(fit: Fit, seed: int) -> float:
    """What to add for the model's being too sure, or too modest, of the items it alone labels.

    Only the answered start of the random slice can show that: other items were chosen for doubt.
    """
    unasked = fit.answer_counts == 0
    if fit.model is None or not unasked.any():
        return 0.0
    sample = _covered_start(fit.answer_counts > 0, seed)
    claimed = fit.model[sample].max(1)
    found = fit.probabilities[sample, fit.model[sample].argmax(1)]
    alike = claimed >= np.quantile(fit.confidence[unasked], 0.05)
    bias = (found - claimed)[alike].sum() / (alike.sum() + AUDIT_PRIOR)
    return float(bias * unasked.mean())


def _covered_start(covered: Bools, seed: int) -> Ints:
    """The covered items in the longest start of the random slice that is nearly all covered."""
    sample = random_slice(len(covered), seed)
    dense = covered[sample].cumsum() >= COVERED_SHARE * np.arange(1, len(sample) + 1)
    sample = sample[: np.flatnonzero(dense).max(initial=-1) + 1]
    return sample[covered[sample]]


def _wilson(share: float, count: float) -> tuple[float, float]:
    pull = Z * Z / count
    centre = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * max(share * (1 - share), 0) + pull * pull / 4) / (1 + pull)
    return max(centre - margin, 0.0), min(centre + margin, 1.0)
