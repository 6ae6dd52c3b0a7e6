"""Imports and exports as jobs. Files travel through the database, as workers share no disk."""

import secrets
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from sqlalchemy import Connection, Row, select

from crowdal.campaigns.exports import Fitting, check_export, export_table
from crowdal.campaigns.item_import import Added, add_items
from crowdal.campaigns.jobs import Run, add_job, read_file, write_file
from crowdal.campaigns.label_import import import_answers
from crowdal.campaigns.service import Service
from crowdal.campaigns.views import iso_time
from crowdal.errors import ConflictError, InputError, NotFoundError
from crowdal.formats.limits import FILE_BYTES
from crowdal.formats.writing import check_writable, write_table, write_text
from crowdal.store.tables import jobs

KINDS = ("add-items", "import", "export")
# A file that kills its worker this many times is given up on.
MOST_STARTS = 3

_IMPORTERS: dict[str, Callable[[Service, int, Any], Added]] = {
    "add-items": add_items,
    "import": import_answers,
}


def submit_import(
    service: Service, campaign_id: int, kind: Literal["add-items", "import"], path: Path
) -> int:
    try:
        if path.stat().st_size > FILE_BYTES:
            raise InputError(f"{path} is larger than {FILE_BYTES:,} bytes; split it.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    with service.change(campaign_id) as books:
        if kind == "add-items" and books.settings.media:
            # The file's paths and URLs would be opened on a worker, with the worker's access.
            raise InputError("Items with images or audio cannot be added in the background.")
        job_id = add_job(books, kind, secrets.token_hex(8), {"file": path.name})
        write_file(books, job_id, data)
    return job_id


def submit_export(service: Service, campaign_id: int, what: str, file_name: str) -> int:
    check_export(what)
    if Path(file_name).name != file_name:
        raise InputError("Give the file's name alone; `crowdal job fetch --into` chooses a folder.")
    with tempfile.TemporaryDirectory() as folder:
        check_writable(Path(folder, file_name))
    with service.change(campaign_id) as books:
        payload = {"what": what, "file": file_name}
        return add_job(books, "export", secrets.token_hex(8), payload)


def transfer(run: Run, fit: Fitting) -> None:
    """Run an import or an export. Repeating an import changes nothing, so a rerun is harmless."""
    outcome, data = {"error": "The job ended its worker each time; it may need more memory."}, b""
    if run.row.starts <= MOST_STARTS:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, run.row.payload["file"])
            try:
                outcome = {"result": _work(run, path, fit)}
                data = path.read_bytes() if run.row.kind == "export" else b""
            except (InputError, ConflictError) as error:
                outcome = {"error": str(error).replace(f"{folder}/", "")}
    with run.change() as books:
        write_file(books, run.row.id, data)
        run.end(books, None, **outcome)


def list_transfers(service: Service, campaign_id: int) -> list[dict[str, Any]]:
    mine = select(jobs).where(jobs.c.campaign_id == campaign_id, jobs.c.kind.in_(KINDS))
    with service.database.connect() as connection:
        rows = connection.execute(mine.order_by(jobs.c.id)).all()
    return [
        {
            "job": row.id,
            "kind": row.kind,
            "file": row.payload["file"],
            "submitted": iso_time(row.created_at),
            "state": _state(row, service.clock()),
            "message": row.error or row.result,
        }
        for row in rows
    ]


def fetch_export(service: Service, campaign_id: int, job_id: int, folder: Path) -> Path:
    """Write a finished export under the name that it was asked for by."""
    with service.database.read() as connection:
        row = _export_row(connection, campaign_id, job_id)
        if (state := _state(row, service.clock())) != "done":
            raise ConflictError(f"Job {job_id} is {state}. {row.error or ''}".strip())
        text = read_file(connection, job_id).decode()
    path: Path = folder / row.payload["file"]
    check_writable(path)
    write_text([text], path)
    return path


def _export_row(connection: Connection, campaign_id: int, job_id: int) -> Row[Any]:
    wanted = select(jobs).filter_by(id=job_id, campaign_id=campaign_id, kind="export")
    row = connection.execute(wanted).first()
    if row is None:
        raise NotFoundError(f"The campaign has no export {job_id}; see `crowdal job list`.")
    return row


def _work(run: Run, path: Path, fit: Fitting) -> str:
    service, row = run.service, run.row
    if row.kind == "export":
        columns = export_table(service, row.campaign_id, row.payload["what"], fit)
        write_table(columns, path)
        return f"{len(next(iter(columns.values()))):,} rows"
    with service.database.read() as connection:
        path.write_bytes(read_file(connection, row.id))
    added = _IMPORTERS[row.kind](service, row.campaign_id, path)
    return f"{added.new:,} new, {added.repeated:,} already there"


def _state(row: Row[Any], now: float) -> str:
    if row.due_at is None:
        return "failed" if row.error else "done"
    return "running" if row.claimed_until > now else "waiting"
