"""The label types, by the name that `--kind` takes."""

from collections.abc import Callable, Sequence

from crowdal.errors import InputError
from crowdal.questions.label_type import LabelType
from crowdal.questions.single_choice import SingleChoice

DEFAULT_KIND = SingleChoice.kind
KINDS: dict[str, Callable[[Sequence[str]], LabelType]] = {SingleChoice.kind: SingleChoice}


def label_type(kind: str, classes: Sequence[str]) -> LabelType:
    if kind not in KINDS:
        raise InputError(f"There is no kind of label called {kind!r}; use {', '.join(KINDS)}.")
    return KINDS[kind](classes)
