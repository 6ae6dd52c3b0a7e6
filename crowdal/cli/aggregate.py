"""`crowdal aggregate`: labels from answers that were collected elsewhere."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from crowdal.cli.options import given, json_option, split_list, warn
from crowdal.cli.output import counted, print_json
from crowdal.errors import InputError

STDOUT = "-"


@click.command()
@click.argument("answers")
@click.option("-o", "--output", required=True, metavar="LABELS", help="Where to write the labels.")
@click.option("--annotators", metavar="FILE", help="Also write each annotator's skill.")
@click.option("--suspects", metavar="FILE", help="Also write the doubtful labels, worst first.")
@click.option("--trajectories", metavar="FILE", help="Also write each annotator's skill over time.")
@click.option("--items", metavar="FILE|DIR", help="The items' content, as one more witness.")
@click.option("--features", metavar="COLS|none", help="The content columns to learn from.")
@click.option("--kind", metavar="KIND", help="The kind of label.  [default: single-choice]")
@click.option("--classes", metavar="a,b,c", help="[default: those that occur]")
@click.option(
    "--method",
    type=click.Choice(["crowdal", "majority", "dawid-skene"]),
    default="crowdal",
    help="The last two are baselines.  [default: crowdal]",
)
@click.option("--gold", metavar="FILE", help="Known labels: item, label.")
@click.option("--gold-column", metavar="COL", help="Known labels in the items.  [default: gold]")
@click.option("--reviewed", metavar="FILE", help="Labels that someone has checked: item, label.")
@click.option(
    "--group",
    "groups",
    multiple=True,
    metavar="a,b",
    help="Annotators who are not independent, such as two prompts of one model. Repeatable.",
)
@click.option("--seed", type=click.IntRange(0, 2**31), metavar="S", help="For the content model.")
@json_option
def aggregate(
    output: str,
    annotators: str | None,
    suspects: str | None,
    trajectories: str | None,
    classes: str | None,
    groups: tuple[str, ...],
    as_json: bool,
    **options: Any,
) -> None:
    """Turn answers that you already have into labels and annotator skill.

    ANSWERS has the columns item, annotator, label and optionally time; or item and a column per
    annotator. Needs no database. An output named - goes to stdout.

    \b
      crowdal aggregate answers.csv -o labels.csv --annotators annotators.csv
      crowdal aggregate answers.csv --items items.csv -o labels.csv --suspects check.csv
    """
    from crowdal import aggregation
    from crowdal.formats.writing import write_table

    tables = [
        (output, aggregation.Aggregation.label_columns),
        (annotators, aggregation.Aggregation.annotator_columns),
        (suspects, aggregation.Aggregation.suspect_columns),
        (trajectories, aggregation.Aggregation.trajectory_columns),
    ]
    paths = [path for path, _ in tables if path is not None]
    sources = [options[name] for name in ("answers", "items", "gold", "reviewed")]
    _check_outputs(paths, [source for source in sources if source is not None], as_json)
    if trajectories is not None and options["method"] != "crowdal":
        raise InputError(f"{options['method']} does not follow skill over time; drop --method.")
    result = aggregation.aggregate(
        classes=None if classes is None else split_list(classes),
        groups=[split_list(group) for group in groups],
        **given(options),
    )
    for path, columns in tables:
        if path is not None:
            write_table(columns(result), path)
    if as_json:
        print_json(result.summary())
    else:
        report = warn if STDOUT in paths else click.echo
        report(_describe(result.summary(), options["method"]))


def _check_outputs(paths: list[str], sources: list[str], as_json: bool) -> None:
    from crowdal.formats.writing import check_writable

    if paths.count(STDOUT) + as_json > 1:
        raise InputError("Only one output can go to stdout; name a file for the others.")
    taken = {Path(source).resolve() for source in sources}
    for path in paths:
        if path != STDOUT:
            check_writable(path)
            if Path(path).resolve() in taken:
                raise InputError(f"{path} is already an input or an output; name another file.")
            taken.add(Path(path).resolve())


def _describe(summary: dict[str, Any], method: str) -> str:
    labeled = summary["items"] - summary["unlabeled"]
    alpha = "undefined" if summary["alpha"] is None else f"{summary['alpha']:.2f}"
    lines = [
        f"Labeled {counted(labeled, 'item')} from {counted(summary['answers'], 'answer')} "
        f"by {counted(summary['annotators'], 'annotator')}.",
        f"Agreement (Krippendorff's alpha) is {alpha}. Mean confidence is "
        f"{summary['mean_confidence']:.1%}, which errors that the crowd shares make optimistic.",
        f"Suspect labels: {summary['suspects']:,} (see --suspects). "
        f"Ambiguous items: {summary['ambiguous']:,}.",
    ]
    if summary["conduct"]:
        found = Counter(summary["conduct"].values())
        lines.append(
            "Conduct: "
            + ", ".join(f"{found[name]:,} {name}" for name in sorted(found))
            + " (see --annotators)."
        )
    if summary["unlabeled"]:
        lines.append(f"No label for {counted(summary['unlabeled'], 'item')} with no answers.")
    if summary["superseded"]:
        rows = counted(summary["superseded"], "row")
        lines.append(f"Left out {rows} where the same annotator answered the item again later.")
    if method == "crowdal" and not summary["identified"]:
        lines.append("Skill is unidentified: it takes three annotators who overlap, or gold.")
    return "\n".join(lines)
