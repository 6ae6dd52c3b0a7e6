"""What crowdal is measured against: other ways to spend the same budget on the same crowd."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from crowdal.arrays import Ints
from crowdal.engine.encoding import encode_answers, encode_known
from crowdal.errors import InputError
from crowdal.questions.fit import NO_LABEL, Fit
from crowdal.questions.label_type import Fitter
from crowdal.simulation.books import Books
from crowdal.simulation.loop import Loop
from crowdal.simulation.pickers import Guided, IEThresh, Overlap, Picker, Selective
from crowdal.simulation.run import Moment, Run, Setup
from crowdal.simulation.source import Source


@dataclass(frozen=True)
class Baseline:
    title: str
    picker: type[Picker]
    # "crowdal" brings the content model with it.
    inference: str


BASELINES = {
    "majority": Baseline("Overlap, majority vote", Overlap, "majority"),
    "dawid-skene": Baseline("Overlap, Dawid-Skene", Overlap, "dawid-skene"),
    "random": Baseline("Random items, same model", Overlap, "crowdal"),
    "selective": Baseline("Selective relabeling", Selective, "crowdal"),
    "iethresh": Baseline("IEThresh", IEThresh, "crowdal"),
}
# The others refit the model as they go, which takes about as long as crowdal's own run.
QUICK_BASELINES = ("majority", "dawid-skene", "random")


def choose_baselines(wanted: str | None, scored: bool) -> list[str]:
    """Read a comma list of names, "all" or "none"."""
    if wanted is None:
        return list(QUICK_BASELINES) if scored else []
    if wanted in ("all", "none"):
        return list(BASELINES) if wanted == "all" else []
    names = [name.strip() for name in wanted.split(",")]
    if unknown := [name for name in names if name not in BASELINES]:
        raise InputError(
            f"There is no baseline {unknown[0]!r}; use all, none or some of {', '.join(BASELINES)}."
        )
    return list(dict.fromkeys(names))


def run_baseline(
    baseline: str | Baseline, source: Source, setup: Setup, checkpoints: Iterable[int] = ()
) -> Run:
    """Run a baseline. It also gets a moment at each checkpoint, an amount spent in millionths."""
    baseline = BASELINES[baseline] if isinstance(baseline, str) else baseline
    books = Books(source.n_items, source.members, setup.budget, setup.gold)
    picker = _picker(baseline, books, _supply(source, setup), setup)
    loop = Loop(source, books, picker, setup.task_seconds)
    reason = loop.play()
    spent = np.cumsum([0, *books.cost])
    counts = np.searchsorted(spent, list(checkpoints), side="right") - 1
    moments = []
    for count in sorted({*counts.tolist(), len(books)}):
        fit = refit(books, setup, baseline.inference, count)
        moments.append(Moment.of(fit, count, int(spent[count])))
    return Run(books, fit, moments, reason, loop.arrivals, loop.turned_away)


def refit(books: Books, setup: Setup, inference: str, count: int | None = None) -> Fit:
    """Fit the first `count` bought answers afresh, by "crowdal", "majority" or "dawid-skene"."""
    if inference == "crowdal":
        return _fit(_fitter(setup, inference), books, setup, count)
    fit = _fit(_fitter(setup, inference), books, replace(setup, features=None), count)
    return fit if setup.policy.mistake_costs else _with_random_ties(fit, setup.policy.seed)


def _picker(baseline: Baseline, books: Books, supply: Ints, setup: Setup) -> Picker:
    if not issubclass(baseline.picker, Guided):
        return baseline.picker(books, supply, setup.policy.seed)
    fitter = _fitter(setup, baseline.inference)
    guide = None if setup.features is None else lambda: _fit(fitter, books, setup)
    return baseline.picker(books, supply, setup.policy.seed, guide)


def _supply(source: Source, setup: Setup) -> Ints:
    able = np.zeros(source.n_items, dtype=np.int64)
    for annotator in range(len(source.members)):
        items = source.answerable(annotator)
        able[slice(None) if items is None else items] += 1
    return np.minimum(able, setup.policy.max_answers)


def _fitter(setup: Setup, inference: str) -> Fitter:
    return setup.label_type.fitter(inference, setup.policy.seed, setup.policy.mistake_costs)


def _fit(fitter: Fitter, books: Books, setup: Setup, count: int | None = None) -> Fit:
    snapshot = replace(books.snapshot(0.0, {}, None), answers=books.log(count))
    gold = encode_known(setup.gold, books.n_items, setup.label_type)
    return fitter.fit(encode_answers(snapshot, setup.label_type), setup.features, gold)


def _with_random_ties(fit: Fit, seed: int) -> Fit:
    """At even overlap many votes tie; always taking the first class would decide the score."""
    noise = 1e-9 * np.random.default_rng([seed, 4]).random(fit.probabilities.shape)
    labels = (fit.probabilities + noise).argmax(axis=1)
    return replace(fit, labels=np.where(fit.labels == NO_LABEL, NO_LABEL, labels))
