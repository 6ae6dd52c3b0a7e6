"""`crowdal.aggregate`."""

import logging
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from crowdal.aggregation.inputs import Inputs, read_inputs
from crowdal.aggregation.result import Aggregation
from crowdal.errors import InputError
from crowdal.formats.items import Items, read_items
from crowdal.formats.names import shown
from crowdal.questions.kinds import DEFAULT_KIND, label_type
from crowdal.questions.label_type import Fitter

if TYPE_CHECKING:
    from crowdal.learning.features import Features

log = logging.getLogger(__name__)


def aggregate(
    answers: Any,
    items: Any = None,
    *,
    kind: str = DEFAULT_KIND,
    method: str = "crowdal",
    classes: Sequence[Any] | None = None,
    features: str | Sequence[str] | None = None,
    gold: Any = None,
    gold_column: str | None = None,
    reviewed: Any = None,
    groups: Iterable[Iterable[Any]] = (),
    seed: int = 0,
) -> Aggregation:
    """Infer each item's label and each annotator's skill. Tables are paths, or frames.

    answers      item, annotator, label (or task, worker, label) and optionally time;
                 or item and a column per annotator
    items        item and content columns. Content becomes one more witness, and labels the
                 items that nobody answered.
    method       "crowdal", or a baseline: "majority" or "dawid-skene"
    classes      by default those that occur
    features     the content columns to learn from: names, globs or "none"
    gold         item and label, for items whose truth is known
    gold_column  the column of `items` that holds known labels; by default "gold"
    reviewed     item and label, for labels that someone has checked; gold overrules them
    groups       lists of annotators who are not independent, such as two prompts of one model
    seed         for the content model; nothing else is random
    """
    if items is None and (features is not None or gold_column is not None):
        raise InputError("Features and a gold column are columns of the items; give those too.")
    table = None if items is None else read_items(items, gold_column)
    inputs = read_inputs(answers, table, classes, gold, reviewed, groups)
    fitter = _fitter(inputs, kind, method, seed)
    content = None if table is None or len(inputs.classes) < 2 else _features(table, features, seed)
    fit = fitter.fit(inputs.answers, content, inputs.gold, inputs.reviewed, inputs.groups)
    return Aggregation(inputs, fit, like=answers)


def _fitter(inputs: Inputs, kind: str, method: str, seed: int) -> Fitter:
    if len(inputs.classes) > 1 or kind != DEFAULT_KIND:
        return label_type(kind, inputs.classes).fitter(method, seed)
    # A question needs two classes, but answers collected so far may well show only one.
    from crowdal.questions.single_choice_fitter import SingleChoiceFitter

    log.warning("Every label is %s, so nothing is in doubt.", shown(inputs.classes[0]))
    return SingleChoiceFitter(tuple(inputs.classes), method, seed, None)


def _features(table: Items, spec: str | Sequence[str] | None, seed: int) -> "Features | None":
    columns = table.feature_columns(spec)
    if not columns:
        return None
    # Imported here so that answers without content never wait for scikit-learn to load.
    from crowdal.learning.features import featurize

    return featurize(table.content(columns), seed)
