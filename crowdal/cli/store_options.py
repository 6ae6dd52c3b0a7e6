"""How commands find their database and their campaign."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from crowdal.campaigns.campaign import Campaign

_URL = "crowdal.database_url"


def _remember(context: click.Context, _: click.Parameter, url: str | None) -> None:
    if url is not None:
        context.meta[_URL] = url


# Accepted before or after any command's name.
db_option = click.option(
    "--db",
    metavar="URL",
    expose_value=False,
    callback=_remember,
    help="The database.  [default: CROWDAL_DATABASE_URL, else sqlite:///crowdal.db]",
)


def database_url() -> str | None:
    url: str | None = click.get_current_context().meta.get(_URL)
    return url


def open_campaign(name: str) -> "Campaign":
    from crowdal.campaigns.campaign import Campaign

    return click.get_current_context().with_resource(Campaign(name, database_url()))
