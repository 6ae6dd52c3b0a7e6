"""How to reach a machine annotator. It is stored as JSON, and never holds a key."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from typing import Any, Literal


@dataclass(frozen=True)
class Prompt:
    """All that decides what an LLM says. An annotator's prompt never changes."""

    model: str
    question: str
    instructions: str
    classes: Sequence[str]
    # Pairs of an item's content and its label.
    examples: Sequence[tuple[Mapping[str, str], str]] = ()
    max_tokens: int = 100
    # Fields that are added to each request; None removes one.
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class TokenPrices:
    # Millionths per million tokens.
    input: int
    output: int
    # The most tokens that one image or sound is taken to need.
    file_tokens: int = 5_000


@dataclass(frozen=True)
class MachineSpec:
    kind: Literal["http", "llm", "python"]
    # A URL, or the import path of a function.
    target: str
    show: Sequence[str]
    concurrency: int = 8
    per_minute: float | None = None
    timeout: float = 60
    # The environment variable that holds the bearer key.
    key_env: str | None = None
    prompt: Prompt | None = None
    # Without these, every attempt costs the annotator's price.
    token_prices: TokenPrices | None = None

    def to_json(self) -> str:
        return json.dumps(asdict(self))


@lru_cache(maxsize=1024)
def spec_from_json(text: str) -> MachineSpec:
    fields = json.loads(text)
    for name, part in (("prompt", Prompt), ("token_prices", TokenPrices)):
        fields[name] = fields[name] and part(**fields[name])
    return MachineSpec(**fields)
