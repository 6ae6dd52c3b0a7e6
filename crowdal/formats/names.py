"""Column names: those that crowdal gives a meaning, and how they are matched and listed."""

from collections import Counter
from collections.abc import Iterable, Sequence

from crowdal.errors import InputError
from crowdal.formats import limits

ANSWER_NAMES = ("item", "annotator", "label", "time", "seconds", "task", "worker")
CONTENT_NAMES = ("text", "image", "audio")
KNOWN_NAMES = frozenset((*ANSWER_NAMES, *CONTENT_NAMES, "gold"))


def tidy_name(name: str) -> str:
    """` Item ` is `item`; a name of the user's own keeps its case."""
    name = name.strip()
    return name.lower() if name.lower() in KNOWN_NAMES else name


def check_names(names: Sequence[str], place: str) -> None:
    if len(names) > limits.COLUMNS:
        raise InputError(
            f"{place}: {len(names):,} columns is past the limit of {limits.COLUMNS:,}."
        )
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            raise InputError(
                f"{place}: {count} columns are named {shown(name)}; keep or rename one."
            )


def shown(value: str) -> str:
    """A user's value, short and on one line, for a message."""
    return repr(value if len(value) <= 80 else value[:77] + "...")


def listed(names: Iterable[str], most: int = 12) -> str:
    every = list(names)
    rest = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(map(shown, every[:most])) + rest
