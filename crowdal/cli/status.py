"""A campaign's status, for a person to read."""

from typing import Any

from crowdal.cli.options import warn
from crowdal.cli.output import counted, print_rows

NO_WORKER = (
    "Background work is waiting, and nothing is running it: start `crowdal serve` or, "
    "with a broker, `crowdal worker`."
)
_STOPPED = {
    "budget": "the budget is spent",
    "target-accuracy": "the target accuracy is reached",
    "settled": "every item is settled, capped or ambiguous",
    "crowd-exhausted": "every annotator has had all that is open; add another to go on",
    "not-worth-price": "no answer is worth its price",
}
_BASIS = {
    "model": "model: assumes that annotators do not share mistakes, so it is optimistic",
    "verified": "verified: by blind review of a random sample",
}


def print_status(status: dict[str, Any]) -> None:
    unit = f" {status['currency']}" if status["currency"] else ""
    state = status["state"]
    if reason := status["stop_reason"]:
        state += f": {_STOPPED.get(reason, reason)}"
    held = f", {status['reserved']} held for open tasks" if status["open_tasks"] else ""
    rows = [
        ("campaign", status["name"]),
        ("state", state),
        ("policy", status["policy"]),
        ("items", f"{status['items']:,}, of which {status['open_items']:,} could use an answer"),
        ("answers", f"{status['answers']:,}"),
        ("open tasks", f"{status['open_tasks']:,}"),
        ("spent", f"{status['spent']} of {status['budget']}{unit}{held}"),
        ("accuracy", _accuracy(status)),
        ("to finish", _forecast(status, unit)),
        ("annotators", f"{status['annotators']:,}"),
        *(("paused", f"{name}: {why}") for name, why in status["paused_annotators"].items()),
        ("flags", status["flags"] and f"{status['flags']:,} (export them with --what flags)"),
    ]
    print_rows([row for row in rows if row[1]])
    if status["waiting_for_worker"]:
        warn(NO_WORKER)


def _accuracy(status: dict[str, Any]) -> str:
    if status["accuracy"] is None:
        return "not known yet"
    interval = f"{status['accuracy_low']:.1%} to {status['accuracy_high']:.1%}"
    return f"{status['accuracy']:.1%}, 90% interval {interval} ({_BASIS[status['accuracy_basis']]})"


def _forecast(status: dict[str, Any], unit: str) -> str | None:
    if status["state"] == "done" or status["forecast_cost"] is None:
        return None
    cost = f"about {float(status['forecast_cost']):,.{2 if unit else 0}f}{unit} more"
    seconds = status["forecast_seconds"]
    return cost if seconds is None else f"{cost}, and {_duration(seconds)} at the recent pace"


def _duration(seconds: float) -> str:
    for length, noun in ((86_400, "day"), (3_600, "hour")):
        if seconds >= 2 * length:
            return counted(round(seconds / length), noun)
    return counted(max(1, round(seconds / 60)), "minute")
