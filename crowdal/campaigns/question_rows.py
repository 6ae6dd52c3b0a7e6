"""Questions in the store, and the room that they have under the cap."""

from typing import Any

from sqlalchemy import and_, bindparam, exists, func, insert, or_, select

from crowdal.campaigns.books import Books
from crowdal.questions.question import Question
from crowdal.store.bulk import insert_rows, rows_matching
from crowdal.store.tables import (
    TaskState,
    annotators,
    answers,
    question_items,
    questions,
    tasks,
    truths,
)

_QUESTION = questions.c.id
_ANNOTATOR = bindparam("annotator", type_=tasks.c.annotator.type)
_INSERT = insert(questions)
_INSERT_ITEMS = insert(question_items)
_STANDING = select(
    _QUESTION,
    select(func.count())
    .where(tasks.c.question_id == _QUESTION, tasks.c.state == TaskState.OPEN)
    .scalar_subquery()
    .label("open_tasks"),
    select(func.count())
    .select_from(answers.join(annotators))
    .where(
        answers.c.question_id == _QUESTION,
        answers.c.superseded_at.is_(None),
        annotators.c.pause_reason.is_(None),
        ~annotators.c.suspended,
    )
    .scalar_subquery()
    .label("live_answers"),
    or_(
        exists().where(tasks.c.question_id == _QUESTION, tasks.c.annotator == _ANNOTATOR),
        exists().where(answers.c.question_id == _QUESTION, answers.c.annotator == _ANNOTATOR),
    ).label("seen"),
    exists()
    .where(
        question_items.c.question_id == _QUESTION,
        and_(truths.c.campaign_id == question_items.c.campaign_id, truths.c.source == "gold"),
        truths.c.item == question_items.c.item,
    )
    .label("is_gold"),
)
_STANDING_BY_ID = _STANDING.where(bindparam("question") == _QUESTION)
_STANDING_BY_KEY = _STANDING.where(
    questions.c.campaign_id == bindparam("campaign"),
    questions.c.type == bindparam("type"),
    questions.c.key == bindparam("key"),
)


def admit(books: Books, question: Question, annotator: int) -> int | None:
    """The question's id, if this annotator may be given it; its row is added when first asked."""
    key = {"type": question.type, "key": question.key}
    standing = books.connection.execute(
        _STANDING_BY_KEY, {"campaign": books.id, "annotator": annotator, **key}
    ).first()
    if standing is not None:
        return standing.id if _fits(books, standing) and not standing.seen else None
    inserted: Any = books.connection.execute(
        _INSERT, {"campaign_id": books.id, "payload": question.payload, **key}
    ).inserted_primary_key
    for position, item in enumerate(question.items):
        books.connection.execute(
            _INSERT_ITEMS,
            {
                "question_id": inserted.id,
                "position": position,
                "campaign_id": books.id,
                "item": item,
            },
        )
    return int(inserted.id)


def has_room(books: Books, question_id: int, annotator: int) -> bool:
    """Whether one more open task fits under the cap."""
    pair = {"question": question_id, "annotator": annotator}
    return _fits(books, books.connection.execute(_STANDING_BY_ID, pair).one())


def _fits(books: Books, standing: Any) -> bool:
    taken = standing.open_tasks + standing.live_answers
    return bool(standing.is_gold or taken < books.settings.policy.max_answers)


def ensure_questions(books: Books, wanted: list[Question]) -> list[int]:
    """The ids of many questions of one type that have no payload, adding those that are new."""
    known = _ids_by_key(books, wanted)
    new = [question for question in wanted if question.key not in known]
    campaign_id = books.id
    insert_rows(
        books.connection,
        questions,
        ("campaign_id", "type", "key", "payload"),
        ((campaign_id, question.type, question.key, "{}") for question in new),
    )
    known |= _ids_by_key(books, new)
    insert_rows(
        books.connection,
        question_items,
        ("question_id", "position", "campaign_id", "item"),
        (
            (known[question.key], position, campaign_id, item)
            for question in new
            for position, item in enumerate(question.items)
        ),
    )
    return [known[question.key] for question in wanted]


def _ids_by_key(books: Books, wanted: list[Question]) -> dict[str, int]:
    if not wanted:
        return {}
    found = select(questions.c.key, questions.c.id).filter_by(
        campaign_id=books.id, type=wanted[0].type
    )
    keys = [question.key for question in wanted]
    return dict(rows_matching(books.connection, found, questions.c.key, keys))
