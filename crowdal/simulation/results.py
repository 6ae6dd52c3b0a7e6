"""A comparison as files, as JSON and as a table."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from crowdal.arrays import Columns
from crowdal.errors import InputError
from crowdal.formats.writing import write_table
from crowdal.money import UNIT, to_decimal_string
from crowdal.simulation.books import Books
from crowdal.simulation.comparison import Comparison, Contender, Trial
from crowdal.simulation.pool import Pool
from crowdal.simulation.run import Run

# The date of second 0 in answers.csv; plainly not a real one.
_START = datetime(2000, 1, 1, tzinfo=UTC)
_FILES = ("labels.csv", "answers.csv", "annotators.csv", "report.html")

STOP_REASONS = {
    "budget": "the budget ran out",
    "target-accuracy": "the target accuracy was reached",
    "settled": "every item was settled, capped or ambiguous",
    "not-worth-price": "no answer was worth its price",
    "crowd-exhausted": "nobody had anything left to answer",
    "stalled": "for a simulated hour nobody who came was given a task",
}


def check_folder(folder: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse, before the run, a folder that cannot be made or in which an input would be lost."""
    try:
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        outputs = [folder / name for name in _FILES if (folder / name).exists()]
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
    if not nearest.is_dir():
        raise InputError(f"Cannot write to {folder}: {nearest} is a file; name a folder with -o.")
    for path in filter(None, inputs):
        if any(map(path.samefile, outputs)):
            raise InputError(f"The results would overwrite {path}; choose another folder with -o.")


def write_tables(comparison: Comparison, folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make {folder}: {error.strerror}.") from None
    pool, run = comparison.study.pool, comparison.run
    names = comparison.study.source(comparison.seed).names
    labels = _in_order(run.fit.label_columns(pool.ids), pool.file_order or range(len(pool.ids)))
    by_name = sorted(range(len(names)), key=names.__getitem__)
    write_table(labels, folder / "labels.csv")
    write_table(_answer_columns(run.books, pool, names), folder / "answers.csv")
    write_table(_in_order(_annotator_columns(run, names), by_name), folder / "annotators.csv")


def _in_order(columns: Columns, rows: Sequence[int]) -> Columns:
    return {name: [cells[row] for row in rows] for name, cells in columns.items()}


def _annotator_columns(run: Run, names: Sequence[str]) -> Columns:
    paid = np.zeros(len(names), dtype=np.int64)
    np.add.at(paid, run.books.annotator, run.books.cost)
    return {
        **run.fit.annotator_columns(names),
        "paid": [to_decimal_string(amount) for amount in paid.tolist()],
        "paused": [run.moments[-1].paused.get(who, "") for who in range(len(names))],
    }


def _answer_columns(books: Books, pool: Pool, names: Sequence[str]) -> Columns:
    moments = (_START + timedelta(seconds=time) for time in books.time)
    return {
        "item": [pool.ids[item] for item in books.item],
        "annotator": [names[who] for who in books.annotator],
        "label": [pool.label_type.to_cell(value) for value in books.value],
        "time": [moment.isoformat(timespec="milliseconds") for moment in moments],
        "seconds": books.seconds,
        "cost": [to_decimal_string(cost) for cost in books.cost],
        "reason": books.reason,
    }


def summary(comparison: Comparison) -> dict[str, Any]:
    """The top level describes the run in the files; `methods` holds every run."""
    progress = comparison.run.moments[-1].progress
    assert progress is not None
    return {
        "items": len(comparison.study.pool.ids),
        "budget": to_decimal_string(comparison.budget),
        **_trial_summary(comparison.crowdal.trials[0]),
        "estimate": {
            "accuracy": progress.accuracy,
            "low": progress.accuracy_low,
            "high": progress.accuracy_high,
            "basis": progress.basis,
        },
        "methods": [_method_summary(comparison, each) for each in comparison.contenders],
    }


def _method_summary(comparison: Comparison, contender: Contender) -> dict[str, Any]:
    matched = comparison.matched_at(contender)
    return {
        "name": contender.name,
        "score": contender.score,
        "score_error": contender.score_error,
        "matched_at": None if matched is None else to_decimal_string(matched),
        "runs": [_trial_summary(trial) for trial in contender.trials],
    }


def _trial_summary(trial: Trial) -> dict[str, Any]:
    return {
        "seed": trial.seed,
        "answers": trial.answers,
        "spent": to_decimal_string(trial.spent),
        **({} if trial.score is None else {"score": trial.score}),
        "stop_reason": trial.stop_reason,
        "arrivals": trial.arrivals,
        "turned_away": trial.turned_away,
        "hours": round(trial.seconds / 3600, 3),
    }


def table(comparison: Comparison) -> list[list[str]]:
    """A header, then one row per method, with means over the seeds."""
    rows = [["method", "score", "answers", "spent", "turned away", "time", "crowdal matches at"]]
    for contender in comparison.contenders:
        matched = comparison.matched_at(contender)
        unmatched = "" if contender is comparison.crowdal else "not reached"
        rows.append(
            [
                contender.title,
                score_text(contender),
                f"{contender.mean('answers'):,.0f}",
                amount_text(contender.mean("spent")),
                f"{contender.mean('turned_away') / max(1, contender.mean('arrivals')):.0%}",
                duration_text(contender.mean("seconds")),
                unmatched if matched is None else amount_text(matched),
            ]
        )
    filled = [column for column in zip(*rows, strict=True) if any(column[1:])]
    return [list(row) for row in zip(*filled, strict=True)]


def ending(comparison: Comparison) -> str:
    """Why the run in the files stopped, and how good it believed its labels to be."""
    run, progress = comparison.run, comparison.run.moments[-1].progress
    text = f"Seed {comparison.seed} stopped: {STOP_REASONS.get(run.stop_reason, run.stop_reason)}."
    if progress is None or progress.accuracy is None:
        return text
    return (
        f"{text} Without the truth, crowdal estimated {progress.accuracy:.1%} of labels right "
        f"({progress.accuracy_low:.1%} to {progress.accuracy_high:.1%}; basis: {progress.basis}, "
        "which cannot see errors that the whole crowd shares)."
    )


def score_text(contender: Contender) -> str:
    if contender.score is None:
        return ""
    error = "" if contender.score_error is None else f" ± {100 * contender.score_error:.1f}"
    return f"{contender.score:.1%}{error}"


def amount_text(millionths: float) -> str:
    amount = millionths / UNIT
    return f"{amount:,.0f}" if amount >= 100 else to_decimal_string(int(float(f"{millionths:.3g}")))


def duration_text(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"
