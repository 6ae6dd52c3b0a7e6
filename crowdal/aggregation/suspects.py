"""The labels most worth a second look."""

from collections.abc import Sequence

import numpy as np

from crowdal.arrays import Bools, Columns
from crowdal.inference.numerics import normalize
from crowdal.questions.fit import NO_LABEL, SOURCES, Fit

LEAST_DOUBT = 0.1
# A known label was put there by someone who meant it, so only a likelier rival makes it suspect.
LEAST_DOUBT_OF_KNOWN = 0.5


def suspect_columns(fit: Fit, ids: Sequence[str]) -> Columns:
    """Most doubtful first. A gold or reviewed label is judged by the answers and content alone."""
    known = np.isin(fit.sources, [SOURCES.index("gold"), SOURCES.index("review")])
    answered = fit.answer_counts > 0
    belief = fit.probabilities.copy()
    prior = fit.crowd.class_prior_ if fit.model is None else fit.model[known & answered]
    belief[known & answered] = normalize(fit.crowd.evidence_[known & answered] * prior)
    doubt = 1 - belief[np.arange(len(belief)), fit.labels]
    suspect = doubt >= np.where(known, LEAST_DOUBT_OF_KNOWN, LEAST_DOUBT)
    rows = np.flatnonzero(suspect & (fit.labels != NO_LABEL))
    rows = rows[np.argsort(-doubt[rows], kind="stable")]
    reason = np.select(
        [known, fit.ambiguous, ~answered, _content_disagrees(fit), fit.answer_counts == 1],
        ["answers disagree", "ambiguous", "no answers", "content disagrees", "one answer"],
        "weak agreement",
    )
    rivals = belief[rows]
    rivals[np.arange(len(rows)), fit.labels[rows]] = -1
    return {
        "item": [ids[row] for row in rows.tolist()],
        "label": [fit.classes[code] for code in fit.labels[rows].tolist()],
        "doubt": doubt[rows].round(6),
        "alternative": [fit.classes[code] for code in rivals.argmax(axis=1).tolist()],
        "reason": reason[rows].tolist(),
        "answers": fit.answer_counts[rows],
        "source": [SOURCES[code] for code in fit.sources[rows].tolist()],
    }


def _content_disagrees(fit: Fit) -> Bools:
    if fit.model is None:
        return np.zeros(len(fit.labels), bool)
    return np.asarray(fit.model.argmax(axis=1) != fit.labels)
