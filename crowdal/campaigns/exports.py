"""The tables that an operator can take out of a campaign, each as of one moment."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, Row, func, select

from crowdal.arrays import Columns
from crowdal.campaigns.books import campaign_row
from crowdal.campaigns.content import item_names, read_cells
from crowdal.campaigns.members import annotator_rows
from crowdal.campaigns.roster import annotator_view
from crowdal.campaigns.service import Service
from crowdal.campaigns.settings import settings_from_json
from crowdal.campaigns.snapshots import subject_of
from crowdal.campaigns.truths import read_truths
from crowdal.campaigns.views import iso_time
from crowdal.engine.sample import random_slice
from crowdal.errors import InputError
from crowdal.money import to_decimal_string
from crowdal.questions.fit import Fit
from crowdal.store.tables import answers, flags, ledger, question_items, tasks

Fitting = Callable[[Connection, Row[Any]], Fit]


def check_export(what: str) -> None:
    if what not in _TABLES:
        raise InputError(f"There is no export called {what!r}; choose from {', '.join(_TABLES)}.")


def export_table(service: Service, campaign_id: int, what: str, fit: Fitting) -> Columns:
    check_export(what)
    with service.database.read() as connection:
        return _TABLES[what](_Exporter(connection, campaign_row(connection, campaign_id), fit))


class _Exporter:
    def __init__(self, connection: Connection, campaign: Row[Any], fit: Fitting) -> None:
        self._connection = connection
        self._campaign = campaign
        self._fit = fit
        self._settings = settings_from_json(campaign.settings)
        self._annotators = annotator_rows(connection, campaign.id)
        self._annotator_names = [row.name for row in self._annotators]

    @cached_property
    def _item_names(self) -> list[str]:
        return item_names(self._connection, self._campaign.id)

    def labels(self) -> Columns:
        return self._fit(self._connection, self._campaign).label_columns(self._item_names)

    def annotators(self) -> Columns:
        fit = self._fit(self._connection, self._campaign)
        views = [annotator_view(row, self._settings) for row in self._annotators]
        standing = ("kind", "state", "pause_reason", "trusted", "group", "price", "wage", "earned")
        return {
            **fit.annotator_columns(self._annotator_names),
            **{name: [view[name] for view in views] for name in standing},
        }

    def answers(self) -> Columns:
        return self._answer_columns(self._answer_rows(answers.c.superseded_at.is_(None)))

    def history(self) -> Columns:
        rows = self._answer_rows()
        ended = [row.superseded_at and iso_time(row.superseded_at) for row in rows]
        return {**self._answer_columns(rows), "superseded_at": ended}

    def pay(self) -> Columns:
        totals = self._connection.execute(
            select(
                ledger.c.annotator,
                func.count().filter(ledger.c.kind == "answer"),
                func.sum(ledger.c.amount),
            )
            .where(ledger.c.campaign_id == self._campaign.id)
            .group_by(ledger.c.annotator)
            .order_by(ledger.c.annotator)
        ).all()
        return {
            "annotator": [self._annotator_names[number] for number, _, _ in totals],
            "answers": [count for _, count, _ in totals],
            "amount": [to_decimal_string(int(amount)) for _, _, amount in totals],
            "currency": [self._settings.currency] * len(totals),
        }

    def flags(self) -> Columns:
        rows = self._connection.execute(
            select(question_items.c.item, tasks.c.annotator, flags.c.comment, flags.c.time)
            .join_from(flags, tasks)
            .join(question_items, subject_of(tasks.c.question_id))
            .where(flags.c.campaign_id == self._campaign.id)
            .order_by(flags.c.time)
        ).all()
        return {
            **self._who_and_what(rows),
            "comment": [row.comment for row in rows],
            "time": [iso_time(row.time) for row in rows],
        }

    def sample(self) -> Columns:
        """The random slice with the operator's verdicts so far, and no hint of the crowd's."""
        reviewed = read_truths(self._connection, self._campaign.id, "review")
        to_cell = self._settings.label_type.to_cell
        labels = [to_cell(reviewed[item]) if item in reviewed else "" for item in self._slice]
        return self._sliced({"label": labels}, self._settings.show)

    def test_set(self) -> Columns:
        labels = self.labels()
        chosen: Columns = {
            name: [labels[name][item] for item in self._slice]
            for name in ("label", "confidence", "source")
        }
        return self._sliced(chosen, [*self._settings.show, *self._settings.features])

    @cached_property
    def _slice(self) -> list[int]:
        chosen: list[int] = random_slice(
            self._campaign.n_items, self._settings.policy.seed
        ).tolist()
        return chosen

    def _sliced(self, columns: Columns, content: Sequence[str]) -> Columns:
        table: Columns = {"item": [self._item_names[item] for item in self._slice], **columns}
        pool = range(self._campaign.n_items)
        for name, cells in read_cells(self._connection, self._campaign.id, content, pool).items():
            table[f"content:{name}" if name in table else name] = [cells[i] for i in self._slice]
        return table

    def _answer_rows(self, *conditions: Any) -> Sequence[Row[Any]]:
        wanted = ("annotator", "value", "time", "seconds", "superseded_at")
        return self._connection.execute(
            select(question_items.c.item, *answers.c[wanted])
            .join_from(answers, question_items, subject_of(answers.c.question_id))
            .where(answers.c.campaign_id == self._campaign.id, *conditions)
            .order_by(answers.c.id)
        ).all()

    def _answer_columns(self, rows: Sequence[Row[Any]]) -> Columns:
        return {
            **self._who_and_what(rows),
            "label": [self._settings.label_type.to_cell(row.value) for row in rows],
            "time": [iso_time(row.time) for row in rows],
            "seconds": [row.seconds and round(row.seconds, 3) for row in rows],
        }

    def _who_and_what(self, rows: Sequence[Any]) -> Columns:
        return {
            "item": [self._item_names[row.item] for row in rows],
            "annotator": [self._annotator_names[row.annotator] for row in rows],
        }


_TABLES: dict[str, Callable[[_Exporter], Columns]] = {
    "labels": _Exporter.labels,
    "answers": _Exporter.answers,
    "annotators": _Exporter.annotators,
    "pay": _Exporter.pay,
    "flags": _Exporter.flags,
    "history": _Exporter.history,
    "sample": _Exporter.sample,
    "test-set": _Exporter.test_set,
}
