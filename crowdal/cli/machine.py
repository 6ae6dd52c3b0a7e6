"""The options that describe a machine annotator, and the report of its trial."""

from typing import Any

import click

from crowdal.cli.options import option_set
from crowdal.cli.output import print_rows

machine_options = option_set(
    click.option("--url", help='A service that is posted each task and replies {"label": ...}.'),
    click.option("--python", metavar="MODULE:FUNCTION", help="A function from task to label."),
    click.option("--llm", metavar="URL", help="An OpenAI-compatible API, up to and including /v1."),
    click.option("--show", metavar="COLS", help="The columns that the machine is sent."),
    click.option("--key-env", metavar="NAME", help="The environment variable that holds its key."),
    click.option("--concurrency", type=int, metavar="N", help="Calls at once.  [default: 8]"),
    click.option("--per-minute", type=float, metavar="N", help="The most calls in a minute."),
    click.option("--timeout", type=float, metavar="S", help="Per call.  [default: 60]"),
    click.option("--model", help="The LLM's name at that API."),
    click.option("--examples", metavar="FILE", help="Items with a label column, for the prompt."),
    click.option("--input-price", metavar="P", help="Per million tokens read."),
    click.option("--output-price", metavar="P", help="Per million tokens written."),
    click.option("--max-tokens", type=int, metavar="N", help="Of a reply.  [default: 100]"),
    click.option(
        "--file-tokens",
        type=int,
        metavar="N",
        help="Reserved for each image or sound.  [default: 5000]",
    ),
    click.option(
        "--llm-option",
        multiple=True,
        metavar="FIELD=JSON",
        help="Set a field of each request; null removes it.",
    ),
)


def print_trial(trial: dict[str, Any]) -> None:
    agreement = "unknown: no item has a label to compare with"
    if trial["compared"]:
        share = trial["agreed"] / trial["compared"]
        agreement = (
            f"{share:.0%} ({trial['agreed']} of {trial['compared']} items that have a label)"
        )
    rows = [
        ("usable replies", f"{trial['usable']} of {trial['calls']}"),
        ("last problem", trial["problem"]),
        ("agreement", trial["usable"] and agreement),
        ("cost of the trial", trial["cost"]),
        ("to ask about every item", trial["usable"] and trial["projected_cost"]),
    ]
    print_rows([row for row in rows if row[1]])
