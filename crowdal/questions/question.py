"""What is put to an annotator, whatever its type."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Question:
    """A type, a key that is canonical within the type, any number of items, and a payload."""

    type: str
    key: str
    items: tuple[int, ...]
    payload: Mapping[str, Any] = field(default_factory=dict)


def plain_question(item: int) -> Question:
    """The campaign's own question, about one item."""
    return Question("plain", str(item), (item,))
