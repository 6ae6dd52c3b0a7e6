"""`crowdal export`, `crowdal import` and `crowdal review`."""

import click

from crowdal.cli.job import background_option, print_submitted
from crowdal.cli.options import warn
from crowdal.cli.output import counted
from crowdal.cli.store_options import db_option, open_campaign

_EXPORTS = ["labels", "answers", "annotators", "pay", "flags", "history", "sample", "test-set"]


@click.command()
@click.argument("name")
@click.option("--what", type=click.Choice(_EXPORTS), default="labels", show_default=True)
@click.option(
    "-o",
    "--output",
    default="-",
    metavar="FILE",
    help="A .csv, .tsv or .jsonl file.  [default: CSV on standard output]",
)
@background_option
@db_option
def export(name: str, what: str, output: str, background: bool) -> None:
    """Write a campaign's labels, answers or annotators.

    \b
    labels      every item's label and confidence, from every stored answer
    answers     the answers that count
    annotators  each annotator's accuracy, overall and now
    pay         what each annotator has earned
    flags       annotators' comments on items
    history     every answer, those that were undone or replaced too
    sample      a random slice of the items, to fill in for `crowdal review`
    test-set    that slice with its labels
    """
    campaign = open_campaign(name)
    if background:
        file_name = f"{what}.csv" if output == "-" else output
        print_submitted(campaign, campaign.submit_export(file_name, what))
        return
    rows = campaign.export(output, what)
    if output != "-":
        warn(f"Wrote {counted(rows, 'row')} to {output}.")


@click.command("import")
@click.argument("name")
@click.argument("file")
@background_option
@db_option
def import_answers(name: str, file: str, background: bool) -> None:
    """Add answers that were collected elsewhere.

    FILE has the columns item, annotator and label, and may have time and seconds. Imported
    answers cost nothing.
    """
    campaign = open_campaign(name)
    if background:
        print_submitted(campaign, campaign.submit_import("import", file))
        return
    added = campaign.import_answers(file)
    repeated = f"; it already had the other {added.repeated:,}" if added.repeated else ""
    click.echo(f"Imported {counted(added.new, 'answer')} into {name}{repeated}.")


@click.command()
@click.argument("name")
@click.argument("file")
@click.option("--gold", is_flag=True, help="Store them as gold, which annotators are checked on.")
@db_option
def review(name: str, file: str, gold: bool) -> None:
    """Store your own verdicts on some items.

    FILE has the columns item and label. To get a verified accuracy, fill in the labels of
    `crowdal export NAME --what sample` from the top, without looking at the crowd's.
    """
    count = open_campaign(name).review(file, gold=gold)
    click.echo(f"Stored {counted(count, 'gold label' if gold else 'verdict')} in {name}.")
