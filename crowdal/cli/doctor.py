"""`crowdal doctor`"""

import click

from crowdal.cli.options import json_option
from crowdal.cli.output import print_json, print_rows
from crowdal.cli.store_options import database_url, db_option


@click.command()
@json_option
@db_option
def doctor(as_json: bool) -> None:
    """Check this host's setup, and say how to fix what is missing.

    Run it with the environment of the server or the worker. It changes nothing, and exits with 1
    if it finds a problem; a warning alone does not count.
    """
    from crowdal.cli.checkup import examine

    findings = list(examine(database_url()))
    if as_json:
        print_json([finding._asdict() for finding in findings])
    else:
        print_rows(findings)
    if any(finding.verdict == "problem" for finding in findings):
        click.get_current_context().exit(1)
