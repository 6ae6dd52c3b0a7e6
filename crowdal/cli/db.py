"""`crowdal db ...`"""

from contextlib import closing
from pathlib import Path

import click

from crowdal.cli.options import warn
from crowdal.cli.output import counted
from crowdal.cli.store_options import database_url, db_option


@click.group()
@db_option
def db() -> None:
    """Look after the database."""


@db.command()
@db_option
def upgrade() -> None:
    """Create the tables, or bring them up to this version."""
    from crowdal.store import schema
    from crowdal.store.database import Database

    with closing(Database(database_url())) as database:
        changed = schema.upgrade(database)
    click.echo(f"{database} is {'now' if changed else 'already'} up to date.")


@db.command()
@click.argument("file", type=click.Path(path_type=Path))
@db_option
def backup(file: Path) -> None:
    """Save every campaign to FILE, a new SQLite database.

    Labeling can go on meanwhile. Open the file with --db sqlite:///FILE, or restore it with
    `crowdal db copy --from sqlite:///FILE`.
    """
    from crowdal.store.schema import open_database
    from crowdal.store.transfer import back_up

    with closing(open_database(database_url())) as database:
        back_up(database, file)
    click.echo(f"Saved {database} to {file} ({file.stat().st_size / 1e6:,.1f} MB).")


@db.command()
@click.option("--from", "source_url", metavar="URL", help="The database to read.")
@click.option("--to", "target_url", metavar="URL", help="The database to fill; it must be empty.")
@db_option
def copy(source_url: str | None, target_url: str | None) -> None:
    """Copy every campaign to another database, SQLite or PostgreSQL.

    Give --from, --to or both; the one left out is the usual database. Everything is copied or
    nothing is, and annotators' links keep working. Stop the servers and workers first: later
    answers would stay behind.
    """
    from crowdal.store.database import Database
    from crowdal.store.schema import open_database
    from crowdal.store.transfer import copy_database

    if not source_url and not target_url:
        raise click.UsageError("Name the other database with --from URL or --to URL.")
    with (
        closing(open_database(source_url or database_url())) as source,
        closing(Database(target_url or database_url())) as target,
    ):
        rows = copy_database(source, target)
    click.echo(
        f"Copied {counted(rows['campaigns'], 'campaign')}, {counted(rows['items'], 'item')} and "
        f"{counted(rows['answers'], 'answer')} from {source} to {target}."
    )
    warn("Serve only one of the two from now on, or each will spend the whole budget.")
