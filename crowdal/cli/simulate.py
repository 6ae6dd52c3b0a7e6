"""`crowdal simulate`: try a campaign on a real log or a simulated crowd before paying for it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from crowdal.cli.campaign_options import campaign_options
from crowdal.cli.options import given, json_option, policy_from, split_list, warn
from crowdal.cli.output import print_json, print_rows
from crowdal.errors import InputError
from crowdal.money import to_millionths

if TYPE_CHECKING:
    from crowdal.simulation.study import Study

_PATH = click.Path(path_type=Path)


@click.command()
@click.option("--answers", type=_PATH, metavar="LOG", help="Replay these real answers.")
@click.option(
    "--crowd", metavar="SPEC", help="Simulate a crowd: mixed, drifting, experts or a TOML file."
)
@click.option(
    "--truth", type=_PATH, metavar="FILE", help="True labels. With --answers they only score."
)
@click.option("--items", type=_PATH, metavar="FILE|DIR", help="The items' content, for the model.")
@click.option("--budget", required=True, metavar="N", help="By default a number of answers.")
@click.option("-o", "--output", required=True, type=_PATH, metavar="DIR", help="Where to write.")
@click.option("--seed", type=click.IntRange(0, 2**31), default=0, metavar="S", help="[default: 0]")
@click.option(
    "--seeds",
    type=click.IntRange(1, 1000),
    default=1,
    metavar="N",
    help="Average N runs, from --seed on. The CSV files hold the first.  [default: 1]",
)
@click.option(
    "--baselines",
    metavar="NAMES",
    help="all, none, or some of majority, dawid-skene, random, selective, iethresh.  "
    "[default: the first three, given --truth]",
)
@click.option("--classes", metavar="a,b,c", help="[default: those in the log or the truth]")
@campaign_options
@json_option
def simulate(
    budget: str,
    output: Path,
    seed: int,
    seeds: int,
    baselines: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Try a campaign on a real log or a simulated crowd, beside fixed overlap.

    Needs no database. Writes labels.csv, answers.csv, annotators.csv and report.html.

    \b
      crowdal simulate --answers log.csv --truth truth.csv --budget 2000 -o out
      crowdal simulate --truth truth.csv --crowd drifting --items items.csv --budget 500 -o out
    """
    from threadpoolctl import threadpool_limits

    from crowdal.simulation import results
    from crowdal.simulation.baselines import choose_baselines
    from crowdal.simulation.comparison import check, compare
    from crowdal.simulation.report import Caption, write_report

    policy, millionths = policy_from(options, seed), to_millionths(budget, "budget")
    names = choose_baselines(baselines, scored=options["truth"] is not None)
    study = _read_study(options)
    check(study, millionths, policy, names)
    results.check_folder(output, [options[name] for name in ("answers", "truth", "items")])
    # The fits are many and small, so threads only add waiting, and rounding that varies by machine.
    with threadpool_limits(1), _progress_bar() as show:
        comparison = compare(study, millionths, policy, range(seed, seed + seeds), names, show)
    results.write_tables(comparison, output)
    source = Path(options["answers"] or options["crowd"]).name
    caption = Caption(source, options["question"], options["currency"])
    write_report(comparison, caption, output / "report.html")
    if as_json:
        print_json(results.summary(comparison))
    else:
        print_rows(results.table(comparison))
        click.echo(f"\n{results.ending(comparison)}")
    warn(f"The labels and answers are in {output}; open {output / 'report.html'} for the charts.")


@contextmanager
def _progress_bar() -> Iterator[Callable[[float], None]]:
    with click.progressbar(length=1000, label="Simulating", file=sys.stderr) as bar:
        yield lambda share: bar.update(round(1000 * share) - bar.pos)


def _read_study(options: dict[str, Any]) -> "Study":
    from crowdal.simulation.pool import read_pool
    from crowdal.simulation.spec_file import load_spec
    from crowdal.simulation.study import Study, choose_pay

    _check(options)
    crowd = None if options["crowd"] is None else load_spec(options["crowd"])
    terms = {name: options[name] for name in ("price", "wage", "currency", "paid_seconds")}
    pay = choose_pay(crowd, **terms)
    pool = read_pool(
        options["answers"],
        options["truth"],
        options["items"],
        classes=None if options["classes"] is None else split_list(options["classes"]),
        gold_column=options["gold"],
        **given({name: options[name] for name in ("kind", "show", "features")}),
    )
    return Study(pool, crowd, pay, options["task_seconds"] or Study.task_seconds)


def _check(options: dict[str, Any]) -> None:
    if (options["answers"] is None) == (options["crowd"] is None):
        raise InputError("Give either --answers LOG, or --truth FILE with --crowd SPEC.")
    if options["crowd"] is not None and options["truth"] is None:
        raise InputError("A simulated crowd answers from the true labels; add --truth FILE.")
    for name in ("show", "features", "gold"):
        if options["items"] is None and options[name] not in (None, "none"):
            raise InputError(f"--{name} names columns of the items; add --items FILE.")
    for seconds in (options["paid_seconds"], options["task_seconds"]):
        if seconds is not None and not 0 < seconds <= 86_400:
            raise InputError("A simulated task's time limits must be above 0 and at most a day.")
