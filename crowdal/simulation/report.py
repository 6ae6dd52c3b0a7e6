"""report.html: one page with no script and nothing to fetch."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from crowdal.arrays import Floats
from crowdal.formats.writing import write_text
from crowdal.simulation import results
from crowdal.simulation.chart import Axis, Plot
from crowdal.simulation.comparison import Comparison
from crowdal.simulation.crowds import SimulatedCrowd
from crowdal.simulation.run import Run
from crowdal.simulation.source import Source

MOST_PANELS = 24


@dataclass(frozen=True)
class Caption:
    """What the user called things."""

    source: str
    question: str | None = None
    currency: str | None = None


@dataclass(frozen=True)
class Series:
    title: str
    # Its CSS class.
    style: str
    spends: Floats
    middle: Floats
    low: Floats
    high: Floats


def write_report(comparison: Comparison, caption: Caption, path: Path) -> None:
    loader = PackageLoader("crowdal.simulation")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    pages.filters["amount"] = results.amount_text
    run, pool = comparison.run, comparison.study.pool
    source = comparison.study.source(comparison.seed)
    series = _scored_series(comparison) if pool.truth else []
    series += _estimated_series(run)
    busiest = np.argsort(np.negative(run.books.answered), kind="stable")[:MOST_PANELS].tolist()
    page = pages.get_template("report.html").render(
        caption=caption,
        comparison=comparison,
        pool=pool,
        simulated=comparison.study.crowd is not None,
        n_annotators=len(source.names),
        score=results.score_text(comparison.crowdal),
        duration=results.duration_text(comparison.crowdal.mean("seconds")),
        table=results.table(comparison),
        ending=results.ending(comparison),
        series=series,
        plot=_quality_plot(comparison, series),
        reasons=Counter(run.books.reason).most_common(),
        depths=_depths(run),
        panels=[_panel(run, source, who) for who in busiest if run.books.answered[who]],
    )
    write_text([page.lstrip()], path)


def _scored_series(comparison: Comparison) -> list[Series]:
    series = []
    for each in comparison.contenders:
        spends, scores = each.curves()
        spread = scores.min(axis=0), scores.max(axis=0)
        series.append(Series(each.title, each.name, spends, scores.mean(axis=0), *spread))
    return series


def _estimated_series(run: Run) -> list[Series]:
    rows = [
        (moment.spent, p.accuracy, p.accuracy_low, p.accuracy_high)
        for moment in run.moments
        if (p := moment.progress) and p.accuracy is not None
    ]
    return [Series("crowdal's own estimate", "estimate", *np.array(rows).T)] if rows else []


def _quality_plot(comparison: Comparison, series: list[Series]) -> Plot:
    most = max(trial.spent for each in comparison.contenders for trial in each.trials)
    # Every curve starts near zero; showing all of that would squeeze where they differ.
    late = [np.interp(0.4 * most, each.spends, each.middle) for each in series]
    floor = max(0.0, np.floor(20 * min(late, default=0) - 1) / 20)
    top = min(1.0, np.ceil(20 * max((s.middle.max() for s in series), default=1) + 0.5) / 20)
    return Plot(
        Axis(0, most, 66, 766, results.amount_text, steps=7),
        Axis(floor, top, 340, 12, _percent, steps=7),
    )


def _depths(run: Run) -> list[tuple[str, int]]:
    """How many items got each number of answers."""
    counts = np.bincount(np.minimum(run.fit.answer_counts, 6)).tolist()
    return [(str(n) if n < 6 else "6 or more", count) for n, count in enumerate(counts) if count]


def _panel(run: Run, source: Source, who: int) -> dict[str, Any]:
    """One annotator's skill over their own answers."""
    own = np.flatnonzero(np.array(run.books.annotator) == who)
    plot = Plot(Axis(0, len(own), 42, 214, "{:,.0f}".format), Axis(0, 1, 100, 8, _percent, 2))
    path = run.fit.skills.trajectory(who)
    # Drawn from the left edge, since a lone point would not show.
    steps = np.append(0, path.answers)
    low, middle, high = (np.append(ys[:1], ys) for ys in (path.low, path.accuracy, path.high))
    paused = [
        now.answers
        for before, now in pairwise(run.moments)
        if who in now.paused and who not in before.paused
    ]
    truth = ""
    if isinstance(source, SimulatedCrowd):
        actual = [source.accuracy(who, n, run.books.time[row]) for n, row in enumerate(own)]
        truth = plot.line(np.arange(len(own) + 1), [actual[0], *actual])
    return {
        "name": source.names[who],
        "answers": len(own),
        "now": run.fit.skills.accuracy_now[who],
        "paused": run.moments[-1].paused.get(who),
        "plot": plot,
        "line": plot.line(steps, middle) if len(middle) else "",
        "band": plot.band(steps, low, high) if len(middle) else "",
        "truth": truth,
        "pauses": plot.x.place(np.searchsorted(own, paused)).tolist(),
    }


def _percent(share: float) -> str:
    return f"{share:.0%}"
