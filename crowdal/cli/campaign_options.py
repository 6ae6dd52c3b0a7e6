"""A campaign's settings as options, which `campaign create` and `simulate` share."""

import tomllib
from pathlib import Path

import click

from crowdal.cli.options import option_set, policy_options

changeable_options = option_set(
    click.option("--question", help="What annotators are asked about each item."),
    click.option("--instructions", help="Guidance that annotators can open beside the question."),
    click.option("--price", metavar="P", help="What an answer costs.  [default: 1]"),
    click.option("--wage", metavar="W", help="Pay by the hour instead; needs --currency."),
    click.option(
        "--paid-seconds",
        type=float,
        metavar="S",
        help="The most time per task that a wage pays for.  [default: 120]",
    ),
    click.option(
        "--task-seconds",
        type=float,
        metavar="S",
        help="How long a task is held before it is offered to others.  [default: 600]",
    ),
    policy_options,
)


def _load_config(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    """Make a TOML file's values the defaults of the command's options."""
    if path is None:
        return
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise click.UsageError(f"{path} is not valid TOML: {error}.") from None
    defaults = {key.replace("-", "_"): value for key, value in document.items()}
    options = {option.name for option in context.command.params} - {"name", "config", "db"}
    if unknown := sorted(defaults.keys() - options):
        raise click.UsageError(f"{path} sets {unknown[0]!r}, which is not an option here.")
    for key, value in defaults.items():
        if key == "items":
            defaults[key] = path.parent / str(value)
        elif key == "mistake_cost" and not isinstance(value, list):
            defaults[key] = [value]
        elif key != "mistake_cost" and isinstance(value, list):
            defaults[key] = ",".join('"{}"'.format(str(v).replace('"', '""')) for v in value)
    context.default_map = defaults


campaign_options = option_set(
    click.option("--currency", metavar="CODE", help="What budget and pay are in, such as USD."),
    click.option("--kind", help="The kind of label.  [default: single-choice]"),
    click.option(
        "--show",
        metavar="COLS",
        help="The columns that annotators see; takes globs.  [default: text, image and audio]",
    ),
    click.option(
        "--features",
        metavar="COLS|none",
        help="The columns that the model learns from.  [default: those shown]",
    ),
    click.option("--gold", metavar="COL", help="A column of known labels.  [default: gold]"),
    changeable_options,
    click.option(
        "--config",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        is_eager=True,
        expose_value=False,
        callback=_load_config,
        help="A TOML file of these same options.",
    ),
)
