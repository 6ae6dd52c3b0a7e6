"""Turns a snapshot's stored values into the arrays that a fit takes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from crowdal.arrays import Ints
from crowdal.engine.snapshot import Snapshot
from crowdal.inference.answers import Answers
from crowdal.questions.fit import NO_LABEL
from crowdal.questions.label_type import LabelType


def encode_answers(snapshot: Snapshot, label_type: LabelType) -> Answers:
    log = snapshot.answers
    return Answers(
        log.item,
        log.annotator,
        label_type.encode(log.value),
        snapshot.n_items,
        len(snapshot.members),
        len(label_type.classes),
        log.time,
        log.at_random,
    )


def encode_known(known: Mapping[int, Any], n_items: int, label_type: LabelType) -> Ints:
    """A class for every item: NO_LABEL but where `known` has a value."""
    codes = np.full(n_items, NO_LABEL)
    codes[list(known)] = label_type.encode(list(known.values()))
    return codes
