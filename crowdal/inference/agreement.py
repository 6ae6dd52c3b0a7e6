"""Agreement between annotators, without any model of them."""

import numpy as np

from crowdal.inference.answers import Answers


def krippendorff_alpha(answers: Answers) -> float | None:
    """For nominal labels: 1 is full agreement, 0 is chance. None without overlap or variety."""
    overlap = np.bincount(answers.item)[answers.item]
    paired = overlap > 1
    label, others = answers.label[paired], overlap[paired] - 1
    claim = answers.item[paired].astype(np.int64) * answers.n_classes + label
    _, same, backers = np.unique(claim, return_inverse=True, return_counts=True)
    by_class = np.bincount(label).astype(float)
    chance_pairs = by_class @ (len(label) - by_class)
    if not chance_pairs:
        return None
    disagreement = (1 - (backers[same] - 1) / others).sum()
    return float(1 - (len(label) - 1) * disagreement / chance_pairs)
