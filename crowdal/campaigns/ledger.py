"""Charges. The ledger, the annotator's totals and the campaign's move together."""

from sqlalchemy import bindparam, insert, update

from crowdal.campaigns.books import Books
from crowdal.store.tables import annotators, ledger

_INSERT = insert(ledger)
_CREDIT = (
    update(annotators)
    .where(
        annotators.c.campaign_id == bindparam("campaign"),
        annotators.c.number == bindparam("annotator"),
    )
    .values(
        n_answers=annotators.c.n_answers + bindparam("count"),
        earned=annotators.c.earned + bindparam("amount"),
    )
)


def credit(
    books: Books,
    annotator: int,
    amount: int,
    kind: str = "answer",
    task_id: str | None = None,
    attempt: int = 0,
    *,
    answers: int = 0,
) -> None:
    """Pay an annotator `amount`, and add `answers` to their count."""
    if amount:
        entry = {"annotator": annotator, "task_id": task_id, "attempt": attempt, "kind": kind}
        books.connection.execute(
            _INSERT, {**entry, "campaign_id": books.id, "amount": amount, "time": books.now}
        )
    change = {"count": answers, "amount": amount, **({"paid_until": books.now} if amount else {})}
    books.connection.execute(_CREDIT, {"campaign": books.id, "annotator": annotator, **change})
    books.n_answers += answers
    books.spent += amount
