"""A campaign's operations, in-process."""

from collections.abc import Callable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack

from crowdal.arrays import Columns
from crowdal.campaigns import (
    item_import,
    label_import,
    lifecycle,
    machine_roster,
    roster,
    transfers,
    webhooks,
)
from crowdal.campaigns.content import item_of_task
from crowdal.campaigns.creation import Blueprint, create_campaign
from crowdal.campaigns.exports import export_table
from crowdal.campaigns.item_import import Added
from crowdal.campaigns.jobs import owed_refreshes
from crowdal.campaigns.labeling import Labeling, Reply
from crowdal.campaigns.machine_roster import MachineOptions
from crowdal.campaigns.members import Caller, named_annotator
from crowdal.campaigns.roster import Invitation, Terms
from crowdal.campaigns.service import Service, public_url
from crowdal.campaigns.settings import Choices
from crowdal.campaigns.status import campaign_status
from crowdal.campaigns.truths import TruthSource
from crowdal.formats.frames import to_frame
from crowdal.formats.writing import check_writable, write_table
from crowdal.money import Amount
from crowdal.questions.fit import Fit
from crowdal.store.schema import open_database

if TYPE_CHECKING:
    from crowdal.campaigns.refresh import Refresher
    from crowdal.campaigns.trial import Trial


class Campaign:
    """A stored campaign. `db` is a database URL, by default that of the command line.

    Wherever a table is taken, it can be a path or a pandas or Polars frame. Tasks come as the HTTP
    API sends them. With `auto_refresh`, a refresh that falls due runs before the call returns.
    """

    def __init__(self, name: str, db: str | None = None, *, auto_refresh: bool = True) -> None:
        self.name = name
        self.auto_refresh = auto_refresh
        self._service = Service(open_database(db))
        self._id = self._service.find(name)

    @classmethod
    def create(
        cls,
        name: str,
        items: Any,
        classes: Sequence[str],
        budget: Amount,
        *,
        db: str | None = None,
        **settings: Unpack[Blueprint],
    ) -> Self:
        """The keywords are the options of `crowdal campaign create`, with '_' for '-'."""
        create_campaign(db, name, items, classes, budget, **settings)
        return cls(name, db)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._service.database.close()

    def status(self) -> dict[str, Any]:
        return campaign_status(self._service, self._id, self.refresh if self.auto_refresh else None)

    def add_items(self, items: Any) -> Added:
        return item_import.add_items(self._service, self._id, items)

    def set_budget(self, budget: Amount) -> None:
        lifecycle.set_budget(self._service, self._id, budget)

    def configure(self, **settings: Unpack[Choices]) -> None:
        lifecycle.change_settings(self._service, self._id, **settings)
        self._take_in_change()

    def pause(self) -> None:
        lifecycle.set_paused(self._service, self._id, True)

    def resume(self) -> None:
        lifecycle.set_paused(self._service, self._id, False)

    def delete(self) -> None:
        lifecycle.delete_campaign(self._service, self._id)

    def add_annotator(self, name: str, **terms: Unpack[Terms]) -> Invitation:
        return roster.add_annotator(self._service, self._id, name, terms)

    def add_machine(
        self, name: str, *, paused: bool = False, **options: Unpack[MachineOptions]
    ) -> Invitation:
        """Add an HTTP service (`url`), an LLM (`llm`) or a function (`python`).

        `crowdal serve` or `crowdal worker` then calls it.
        """
        return machine_roster.add_machine(self._service, self._id, name, options, paused=paused)

    def trial(self, machine: str, size: int = 20) -> "Trial":
        """Call a machine on a sample. The budget pays, and the answers are not stored."""
        from crowdal.campaigns.trial import run_trial

        return run_trial(self._service, self._id, machine, size, self._fit)

    def set_annotator(self, name: str, **terms: Unpack[Terms]) -> None:
        roster.set_terms(self._service, self._id, name, terms)

    def replace_link(self, annotator: str) -> Invitation:
        return roster.replace_link(self._service, self._id, annotator)

    def revoke(self, annotator: str) -> None:
        roster.revoke(self._service, self._id, annotator)

    def pause_annotator(self, annotator: str) -> None:
        roster.suspend(self._service, self._id, annotator)

    def reinstate(self, annotator: str) -> None:
        roster.reinstate(self._service, self._id, annotator)

    def roster(self) -> list[dict[str, Any]]:
        return roster.list_annotators(self._service, self._id)

    def next_task(self, annotator: str) -> dict[str, Any]:
        if self.auto_refresh and self._id in owed_refreshes(self._service):
            self._refresher.try_refresh(self._id)
        return self._act(annotator, Labeling.next_task)

    def answer(
        self, annotator: str, task_id: str, label: object, *, next: bool = True
    ) -> dict[str, Any]:
        return self._act(annotator, lambda me: me.answer(task_id, label, lease_next=next))

    def skip(self, annotator: str, task_id: str, *, next: bool = True) -> dict[str, Any]:
        return self._act(annotator, lambda me: me.skip(task_id, lease_next=next))

    def undo(self, annotator: str, task_id: str) -> dict[str, Any]:
        return self._act(annotator, lambda me: me.undo(task_id))

    def item_of(self, task_id: str) -> str:
        """The id of the item that a task is about, which its annotator is never told."""
        return item_of_task(self._service, self._id, task_id)

    def import_answers(self, answers: Any) -> Added:
        added = label_import.import_answers(self._service, self._id, answers)
        if added.new:
            self._take_in_change()
        return added

    def review(self, labels: Any, *, gold: bool = False) -> int:
        """Store the operator's own labels: a table of `item` and `label`, or a mapping."""
        kind: TruthSource = "gold" if gold else "review"
        count = label_import.import_truths(self._service, self._id, labels, kind)
        self._take_in_change()
        return count

    def refresh(self) -> None:
        self._refresher.refresh(self._id)

    def labels(self) -> Any:
        """A pandas frame of every item's label, from every stored answer."""
        return self.table("labels")

    def table(self, what: str) -> Any:
        """Any export as a pandas frame: "answers", "annotators", "pay", ..."""
        return to_frame(self._columns(what))

    def export(self, path: str | PathLike[str], what: str = "labels") -> int:
        """Write an export, and return its number of rows."""
        check_writable(path)
        columns = self._columns(what)
        write_table(columns, path)
        return len(next(iter(columns.values())))

    def submit_import(self, kind: Literal["add-items", "import"], path: str | PathLike[str]) -> int:
        """Have a worker add a file of items or of answers; return the job's id."""
        return transfers.submit_import(self._service, self._id, kind, Path(path))

    def submit_export(self, file_name: str, what: str = "labels") -> int:
        """Have a worker prepare an export, for `fetch_export`; return the job's id."""
        return transfers.submit_export(self._service, self._id, what, file_name)

    def jobs(self) -> list[dict[str, Any]]:
        return transfers.list_transfers(self._service, self._id)

    def fetch_export(self, job: int, folder: str | PathLike[str] = ".") -> Path:
        return transfers.fetch_export(self._service, self._id, job, Path(folder))

    def add_webhook(self, url: str, events: Sequence[str] = ()) -> str:
        """Return the secret that signs its messages. With no events named, it gets them all."""
        return webhooks.add_webhook(self._service, self._id, url, events)

    def remove_webhook(self, url: str) -> None:
        webhooks.remove_webhook(self._service, self._id, url)

    def webhooks(self) -> list[dict[str, Any]]:
        return webhooks.list_webhooks(self._service, self._id)

    @cached_property
    def _refresher(self) -> "Refresher":
        # Imported late: it brings scikit-learn, which most operations never need.
        from crowdal.campaigns.refresh import Refresher

        return Refresher(self._service)

    def _fit(self, *moment: Any) -> Fit:
        return self._refresher.infer(*moment).fit

    def _columns(self, what: str) -> Columns:
        return export_table(self._service, self._id, what, self._fit)

    def _act(self, annotator: str, action: Callable[[Labeling], Reply]) -> dict[str, Any]:
        with self._service.database.connect() as connection:
            row = named_annotator(connection, self._id, annotator)
        caller = Caller(self._id, self.name, row.number, row.token_hash)
        labeling = Labeling(self._service, caller, public_url())
        reply = action(labeling)
        if self.auto_refresh and reply.refresh_owed and self._refresher.try_refresh(self._id):
            # The wait may have been for this very refresh.
            return (labeling.next_task() if reply.body["status"] == "wait" else reply).body
        return reply.body

    def _take_in_change(self) -> None:
        if self.auto_refresh:
            self.refresh()
