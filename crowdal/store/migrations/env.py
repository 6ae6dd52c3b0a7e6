"""Alembic's entry point; `crowdal.store.schema.upgrade` supplies the connection."""

from alembic import context

from crowdal.store.schema import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
