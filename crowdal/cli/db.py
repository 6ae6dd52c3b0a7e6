"""`crowdal db ...`"""

from contextlib import closing

import click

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
