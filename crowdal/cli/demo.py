"""`crowdal demo`"""

import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from socket import socket
from typing import TYPE_CHECKING, Any

import click

from crowdal.cli.options import warn
from crowdal.cli.output import print_rows
from crowdal.cli.serve import address_options, run_server

if TYPE_CHECKING:
    from crowdal.demo.digits import Demo


@click.command()
@click.option("--serve", is_flag=True, help="Then stay up, and print a link to label by hand.")
@click.option("-o", "--output", default="demo-labels.csv", show_default=True, metavar="FILE")
@address_options
def demo(serve: bool, output: str, host: str, port: int) -> None:
    """Label digit images with a simulated crowd.

    It uses a temporary database, and leaves only the labels behind.
    """
    from threadpoolctl import threadpool_limits

    from crowdal.formats.writing import check_writable

    check_writable(output)
    with ExitStack() as stack:
        listener = None
        if serve:
            from crowdal.web.server import listen

            listener = stack.enter_context(listen(host, port))
        warn("Loading scikit-learn's images of handwritten digits.")
        from crowdal.demo.digits import Demo

        stack.enter_context(threadpool_limits(1))
        digits = Demo(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        stack.enter_context(digits.campaign)
        _compare(digits)
        _describe_crowd(digits.campaign.table("annotators"))
        click.echo(f"\nWrote {digits.campaign.export(output):,} labels to {output}.")
        if listener:
            _serve(digits, listener)
        else:
            warn("To label some yourself: crowdal demo --serve")


def _compare(digits: "Demo") -> None:
    from crowdal.demo.digits import BUDGET, CROWD

    groups = ", ".join(f"{group.count} {group.name}" for group in CROWD.groups)
    click.echo(f"{len(digits.truth):,} images, labeled by a simulated crowd: {groups}.")
    click.echo("crowdal is not told who is who, and each answer costs 1.\n")
    with click.progressbar(length=BUDGET, label="Labeling", show_pos=True, file=sys.stderr) as bar:
        ours = digits.label(lambda: bar.update(1))
    rows = [
        (result.method, f"{result.accuracy:.1%}", f"{result.answers:,}")
        for result in (ours, *digits.baselines(ours.answers))
    ]
    print_rows([("", "accuracy", "spent"), *rows])


def _describe_crowd(annotators: Any) -> None:
    ranked = annotators.sort_values("accuracy_now", ascending=False)
    rows = [
        (row.annotator, row.answers, f"{row.accuracy_now:.0%}", row.state)
        for row in ranked.itertuples()
    ]
    click.echo()
    print_rows([("annotator", "answers", "accuracy now", ""), *rows])
    drifter = annotators.loc[(annotators.accuracy - annotators.accuracy_now).idxmax()]
    click.echo(
        f"\n{drifter.annotator} drifted most: right {drifter.accuracy:.0%} of the time overall, "
        f"but {drifter.accuracy_now:.0%} by the end."
    )


def _serve(digits: "Demo", listener: socket) -> None:
    from crowdal.background.local import local_jobs
    from crowdal.campaigns.service import public_url
    from crowdal.demo.digits import BUDGET
    from crowdal.store.schema import open_database
    from crowdal.web import server

    campaign = digits.campaign
    campaign.set_budget(BUDGET + len(digits.truth))
    # The visitor gets the images that are most in doubt, however sure the model is of the rest.
    campaign.configure(turn_away=False, ask_every_item=True)
    link = campaign.add_annotator("you").link
    address = public_url(server.address(listener))
    click.echo(f"\nLabel by hand at {link.replace(public_url(), address, 1)}")
    warn("Ctrl-C stops the server and discards the campaign.")
    database = open_database(digits.database_url)
    run_server(database, listener, local_jobs(database))
