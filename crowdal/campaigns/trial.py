"""Trying a machine on a sample: how far it agrees with what is known, and what it would cost."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import Row

from crowdal.campaigns.books import Books, campaign_row
from crowdal.campaigns.exports import Fitting
from crowdal.campaigns.ledger import credit
from crowdal.campaigns.machine_roster import build_request
from crowdal.campaigns.members import named_annotator
from crowdal.campaigns.service import Service
from crowdal.campaigns.settings import settings_from_json
from crowdal.errors import ConflictError, InputError
from crowdal.machines.calls import Calls
from crowdal.machines.machine import Attempt, Fault
from crowdal.machines.spec import MachineSpec, spec_from_json
from crowdal.money import to_decimal_string
from crowdal.questions.fit import SOURCES, Fit
from crowdal.questions.question import plain_question

LARGEST_TRIAL = 1000


@dataclass(frozen=True)
class Trial:
    calls: int
    usable: int
    # Of the usable answers: how many are on items that have a label, and how many match it.
    compared: int
    agreed: int
    cost: str
    # Of one call for every item.
    projected_cost: str
    # The cause of the last failure.
    problem: str | None


def run_trial(service: Service, campaign_id: int, name: str, size: int, fit: Fitting) -> Trial:
    """The calls are charged to the budget, and their answers are not stored."""
    if not 1 <= size <= LARGEST_TRIAL:
        raise InputError(f"A trial takes from 1 to {LARGEST_TRIAL:,} items.")
    with service.database.read() as connection:
        campaign = campaign_row(connection, campaign_id)
        annotator = named_annotator(connection, campaign_id, name)
        if annotator.machine is None:
            raise InputError(f"{name!r} is not a machine.")
        spec, settings = spec_from_json(annotator.machine), settings_from_json(campaign.settings)
        if spec.kind == "http" and settings.media.keys() & set(spec.show):
            raise InputError("A service cannot be tried on images or audio: links need a task.")
        sample = _sample(fit(connection, campaign), size, own_answers=annotator.n_answers > 0)
    with Calls[int](spec, settings.label_type) as calls:
        results = _call_each(lambda: service.change(campaign_id), annotator, spec, calls, sample)
    usable = {item: attempt.label for item, (attempt, _) in results.items() if not attempt.fault}
    causes = [attempt.cause for attempt, _ in results.values() if attempt.fault]
    cost = sum(cost for _, cost in results.values())
    return Trial(
        calls=len(results),
        usable=len(usable),
        compared=sum(sample[item] is not None for item in usable),
        agreed=sum(sample[item] == label for item, label in usable.items()),
        cost=to_decimal_string(cost),
        projected_cost=to_decimal_string(cost * campaign.n_items // len(results)),
        problem=causes[-1] if causes else None,
    )


def _sample(fit: Fit, size: int, own_answers: bool) -> dict[int, Any]:
    """Random items with the label to compare with, those that have one first."""
    # The crowd's labels rest in part on a machine that has answered, and would flatter it.
    weakest = SOURCES.index("review" if own_answers else "crowd")
    known = fit.sources >= weakest
    order = np.lexsort((np.random.default_rng(0).random(len(known)), ~known))[:size]
    values = fit.label_values()
    return {item: values[item] if known[item] else None for item in order.tolist()}


def _call_each(
    change: Callable[[], Any],
    annotator: Row[Any],
    spec: MachineSpec,
    calls: Calls[int],
    sample: dict[int, Any],
) -> dict[int, tuple[Attempt, int]]:
    """One call at a time, until the sample, the budget or the service gives out."""
    results: dict[int, tuple[Attempt, int]] = {}
    books: Books
    for item in sample:
        if results and spec.per_minute:
            time.sleep(60 / spec.per_minute)
        # Charged first and corrected after, so that no crash can leave a call unpaid.
        with change() as books:
            request = build_request(books, spec, calls.machine, plain_question(item))
            worst = calls.machine.worst_case(request) or annotator.price
            if worst > books.money_left:
                break
            credit(books, annotator.number, worst, "trial")
        calls.start(item, request)
        while not (ended := calls.collect(spec.timeout)):
            pass
        attempt = ended[item]
        with change() as books:
            cost = worst if attempt.cost is None else min(attempt.cost, worst + books.money_left)
            credit(books, annotator.number, cost - worst, "trial")
        results[item] = attempt, cost
        if attempt.fault in (Fault.SERVICE, Fault.SETUP):
            break
    if not results:
        raise ConflictError("The budget does not cover one call of the trial.")
    return results
