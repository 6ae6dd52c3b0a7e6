"""The `crowdal` command."""

import sys
from importlib import import_module
from typing import NoReturn

import click

from crowdal.cli.store_options import db_option
from crowdal.errors import CrowdalError

# A command's module is imported only when it is needed, which keeps start-up quick.
COMMANDS = {
    "demo": "demo:demo",
    "campaign": "campaign:campaign",
    "annotator": "annotator:annotator",
    "serve": "serve:serve",
    "worker": "worker:worker",
    "export": "transfer:export",
    "import": "transfer:import_answers",
    "review": "transfer:review",
    "aggregate": "aggregate:aggregate",
    "simulate": "simulate:simulate",
    "webhook": "webhook:webhook",
    "job": "job:job",
    "doctor": "doctor:doctor",
    "db": "db:db",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, _, name = COMMANDS[cmd_name].partition(":")
        command: click.Command = getattr(import_module(f"{__name__}.{module}"), name)
        return command


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="crowdal")
@db_option
def crowdal() -> None:
    """Buy labels of the quality you want for the least money.

    Start with `crowdal demo`, or with `crowdal campaign create --help`.
    """


def main(args: list[str] | None = None) -> NoReturn:
    """Run a command, and report any mistake of the user's in one line."""
    try:
        sys.exit(crowdal.main(args, prog_name="crowdal", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except CrowdalError as error:
        _fail(str(error), 1)
    except click.Abort:
        _fail("Stopped.", 130)


def _fail(message: str, exit_code: int) -> NoReturn:
    click.echo(f"Error: {' '.join(line.strip() for line in message.splitlines())}", err=True)
    sys.exit(exit_code)
