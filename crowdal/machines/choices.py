"""Turn an operator's description of a machine into a checked MachineSpec."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict
from urllib.parse import urlsplit

from crowdal.errors import InputError
from crowdal.formats.items import choose_columns, read_items
from crowdal.machines.machine import AttemptError
from crowdal.machines.python_function import load_function
from crowdal.machines.spec import MachineSpec, Prompt, TokenPrices
from crowdal.money import Amount, to_millionths
from crowdal.questions.label_type import LabelType

MOST_EXAMPLES = 200
_RANGES = {
    "concurrency": (1, 256),
    "per_minute": (0.01, 10**6),
    "timeout": (0.01, 3600),
    "max_tokens": (1, 10**6),
    "file_tokens": (1, 10**6),
}
_KINDS: Mapping[str, Any] = {"url": "http", "llm": "llm", "python": "python"}
# These decide what is asked, or what it can cost.
_FIXED_FIELDS = ("model", "messages", "stream", "n", "max_tokens", "max_completion_tokens")


class LlmChoices(TypedDict, total=False):
    model: str
    # A table of the shown columns and `label`.
    examples: Any
    # Per million tokens.
    input_price: Amount
    output_price: Amount
    max_tokens: int
    file_tokens: int
    # Each "FIELD=JSON".
    llm_option: Sequence[str]


class MachineChoices(LlmChoices, total=False):
    url: str
    llm: str
    python: str
    show: str | Sequence[str]
    concurrency: int
    per_minute: float
    timeout: float
    key_env: str


def make_spec(
    choices: Mapping[str, Any],
    label_type: LabelType,
    *,
    question: str,
    instructions: str,
    shown: Sequence[str],
    showable: Sequence[str],
) -> MachineSpec:
    option = _check(choices)
    show = choose_columns(choices["show"], showable) if "show" in choices else list(shown)
    if not show:
        raise InputError("A machine needs at least one column in --show.")
    prompt = None
    if option == "llm":
        prompt = Prompt(
            choices["model"],
            question,
            instructions,
            label_type.classes,
            examples=_examples(choices.get("examples"), show, label_type),
            options=_llm_options(choices.get("llm_option", ())),
            **_given(choices, "max_tokens"),
        )
    return MachineSpec(
        _KINDS[option],
        choices[option],
        show,
        prompt=prompt,
        token_prices=_token_prices(choices),
        **_given(choices, "concurrency", "per_minute", "timeout", "key_env"),
    )


def checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable() or " " in url:
        raise InputError("The address must be a whole URL, starting with http:// or https://.")
    if parts.username or parts.password:
        raise InputError("The URL holds a password, which would be stored; leave it out.")
    return url


def _check(choices: Mapping[str, Any]) -> str:
    """Return the option that says what kind of machine this is."""
    named = [option for option in _KINDS if option in choices]
    if len(named) != 1:
        raise InputError("A machine annotator needs exactly one of --url, --llm and --python.")
    (option,) = named
    if option != "llm" and (stray := _given(choices, *LlmChoices.__annotations__)):
        raise InputError(f"{_flag(next(iter(stray)))} is only for an annotator added with --llm.")
    if option == "llm" and not choices.get("model"):
        raise InputError("An LLM annotator needs --model.")
    for name, value in _given(choices, *_RANGES).items():
        low, high = _RANGES[name]
        if not low <= value <= high:
            raise InputError(f"{_flag(name)} must be from {low:g} to {high:,}.")
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,99}", choices.get("key_env", "_")):
        raise InputError(
            "--key-env takes the name of an environment variable, in capitals, not the key itself."
        )
    if option != "python":
        checked_url(choices[option])
        return option
    try:
        load_function(choices[option])
    except AttemptError as error:
        raise InputError(str(error)) from None
    return option


def _token_prices(choices: Mapping[str, Any]) -> TokenPrices | None:
    prices = _given(choices, "input_price", "output_price")
    if len(prices) == 1:
        raise InputError("Give both --input-price and --output-price.")
    if not prices:
        return None
    reading, writing = (to_millionths(price, "token price") for price in prices.values())
    return TokenPrices(reading, writing, **_given(choices, "file_tokens"))


def _examples(
    source: Any, show: Sequence[str], label_type: LabelType
) -> list[tuple[Mapping[str, str], str]]:
    if source is None:
        return []
    rows = read_items(source, "label")
    if len(rows) > MOST_EXAMPLES:
        raise InputError(f"Give at most {MOST_EXAMPLES} examples; each is paid for in every call.")
    columns = [column for column in show if column in rows.columns]
    if not columns or rows.media_kinds(columns):
        raise InputError(f"Examples are text, in the shown columns: {', '.join(show)}.")
    examples: list[tuple[Mapping[str, str], str]] = []
    for row, cell in enumerate(rows.gold or ()):
        try:
            label = label_type.parse(cell)
        except InputError as error:
            raise InputError(f"{rows.where(row)}: {error}") from None
        examples.append(({column: rows.columns[column][row] for column in columns}, label))
    return examples


def _llm_options(entries: Sequence[str]) -> dict[str, Any]:
    options = {}
    for entry in entries:
        name, _, value = entry.partition("=")
        if name in _FIXED_FIELDS:
            raise InputError(f"--llm-option cannot set {name!r}; see --model and --max-tokens.")
        try:
            options[name] = json.loads(value)
        except ValueError:
            raise InputError(
                f"Write --llm-option as FIELD=JSON, such as temperature=0.2 or "
                f"'reasoning_effort=\"low\"', not {entry!r}."
            ) from None
    return options


def _given(choices: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: choices[name] for name in names if name in choices}


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
