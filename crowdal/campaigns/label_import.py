"""Bringing in answers that were collected elsewhere, and the operator's own verdicts."""

import json
import math
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from typing import Any

from sqlalchemy import bindparam, func, select, update

from crowdal.campaigns.books import Books
from crowdal.campaigns.item_import import Added, item_numbers, parse_at
from crowdal.campaigns.members import annotator_rows
from crowdal.campaigns.question_rows import ensure_questions
from crowdal.campaigns.roster import enrol
from crowdal.campaigns.service import Service
from crowdal.campaigns.settings import checked_name
from crowdal.campaigns.truths import TruthSource, write_truths
from crowdal.errors import InputError
from crowdal.formats.answers import AnswerRows, read_answers, read_labels
from crowdal.formats.coded import Coded
from crowdal.questions.question import plain_question
from crowdal.store.bulk import batches, insert_rows, rows_matching
from crowdal.store.tables import annotators, answers

# A question's id and an annotator's number.
Pair = tuple[int, int]

# Exports give times to the millisecond.
SAME_MOMENT = 0.002

_COLUMNS = (
    "campaign_id",
    "question_id",
    "annotator",
    "value",
    "time",
    "seconds",
    "at_random",
    "superseded_at",
)


def import_answers(service: Service, campaign_id: int, source: Any) -> Added:
    """Store every row, free of charge and whatever the cap; the last of each pair counts.

    A pair whose last row agrees with the campaign's answer is left alone, so that repeating an
    import changes nothing.
    """
    rows = read_answers(source)
    with service.change(campaign_id, bulk=True) as books:
        values = _values(books, rows)
        pairs = _pairs(books, rows)
        latest = {pairs[row]: row for row in rows.latest().tolist()}
        stored = _stored_answers(books, list({question for question, _ in latest}))
        times = _filled(rows.time, None, len(rows))
        changed = {
            pair: row
            for pair, row in latest.items()
            if pair not in stored
            or not _has(stored[pair], values[rows.label.codes[row]], times[row])
        }
        replaced = (a.id for pair in changed for a in stored.get(pair, []) if not a.superseded_at)
        for batch in batches(replaced):
            books.connection.execute(
                update(answers).where(answers.c.id.in_(batch)).values(superseded_at=books.now)
            )
        kept = _insert(books, rows, values, pairs, changed)
        if kept:
            _recount(books)
            books.outdate_plan(may_reopen=True)
    return Added(kept, len(rows) - kept)


def import_truths(service: Service, campaign_id: int, source: Any, kind: TruthSource) -> int:
    """Store labels from a file, a frame or a mapping of item to label."""
    labels = dict(source) if isinstance(source, Mapping) else read_labels(source)
    with service.change(campaign_id, bulk=True) as books:
        numbers = item_numbers(books, list(labels))
        if unknown := [name for name in labels if name not in numbers]:
            raise InputError(f"The campaign has no item {unknown[0]!r}.")
        values = {
            numbers[name]: parse_at(books.settings, label, partial("Item {!r}".format, name))
            for name, label in labels.items()
        }
        write_truths(books, kind, values)
    return len(values)


def _values(books: Books, rows: AnswerRows) -> list[Any]:
    """The value to store for each of the file's distinct labels."""
    return [
        parse_at(books.settings, name, partial(_first_place, rows, rows.label, code))
        for code, name in enumerate(rows.label.names)
    ]


def _first_place(rows: AnswerRows, column: Coded, code: int) -> str:
    return rows.where(int((column.codes == code).argmax()))


def _pairs(books: Books, rows: AnswerRows) -> list[Pair]:
    numbers = item_numbers(books, rows.item.names)
    for code, name in enumerate(rows.item.names):
        if name not in numbers:
            raise InputError(
                f"{_first_place(rows, rows.item, code)}: the campaign has no item "
                f"{name!r}; add it first with `crowdal campaign add-items`."
            )
    question_ids = ensure_questions(books, [plain_question(numbers[n]) for n in rows.item.names])
    names = [checked_name(name, "annotator's name") for name in rows.annotator.names]
    known = {row.name: row.number for row in annotator_rows(books.connection, books.id)}
    known |= enrol(books, [name for name in names if name not in known])
    codes = zip(rows.item.codes.tolist(), rows.annotator.codes.tolist(), strict=True)
    return [(question_ids[item], known[names[annotator]]) for item, annotator in codes]


def _stored_answers(books: Books, question_ids: list[int]) -> dict[Pair, list[Any]]:
    wanted = select(*answers.c["question_id", "annotator", "id", "value", "time", "superseded_at"])
    by_pair = defaultdict(list)
    # Leading with the campaign would tempt the planner to walk all its answers for a small file.
    wanted = wanted.where(answers.c.campaign_id + 0 == books.id)
    for answer in rows_matching(books.connection, wanted, answers.c.question_id, question_ids):
        by_pair[answer.question_id, answer.annotator].append(answer)
    return by_pair


def _has(history: list[Any], value: Any, time: float | None) -> bool:
    """Whether this is the answer that counts or, going by its time, one since corrected."""
    return any(
        answer.superseded_at is None or (time is not None and abs(answer.time - time) < SAME_MOMENT)
        for answer in history
        if answer.value == value
    )


def _insert(
    books: Books, rows: AnswerRows, values: list[Any], pairs: list[Pair], changed: dict[Pair, int]
) -> int:
    campaign_id, now = books.id, books.now
    texts = [json.dumps(value) for value in values]
    labels = rows.label.codes.tolist()
    times, seconds = _filled(rows.time, now, len(rows)), _filled(rows.seconds, None, len(rows))
    kept = [
        (campaign_id, *pair, texts[labels[row]], times[row], seconds[row], True, superseded_at)
        for row, pair in enumerate(pairs)
        if pair in changed
        for superseded_at in [None if changed[pair] == row else now]
    ]
    insert_rows(books.connection, answers, _COLUMNS, kept)
    return len(kept)


def _filled(column: Any, gap: float | None, length: int) -> list[float | None]:
    if column is None:
        return [gap] * length
    return [gap if math.isnan(value) else value for value in column.tolist()]


def _recount(books: Books) -> None:
    counts = books.connection.execute(
        select(answers.c.annotator, func.count())
        .where(answers.c.campaign_id == books.id, answers.c.superseded_at.is_(None))
        .group_by(answers.c.annotator)
    ).all()
    books.connection.execute(
        update(annotators).filter_by(campaign_id=books.id, number=bindparam("annotator")),
        [{"annotator": number, "n_answers": count} for number, count in counts],
    )
    books.n_answers = sum(count for _, count in counts)
