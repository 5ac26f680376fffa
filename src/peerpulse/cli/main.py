"""The `peerpulse` command."""

import sys
import warnings
from typing import Annotated

import typer

from peerpulse import __version__
from peerpulse.cli import (
    classifying,
    coding,
    collecting,
    comparing,
    concepts,
    deaths,
    experiments,
    forgetting,
    housekeeping,
    links,
    main_job,
    topics,
    workbench,
)
from peerpulse.cli.helping import PlainHelp
from peerpulse.cli.terminal import say
from peerpulse.errors import PeerpulseError
from peerpulse.files import lack_of_room
from peerpulse.study import activity

# Tracebacks stay plain: Typer's own would print local variables, which hold people's posts.
app = typer.Typer(cls=PlainHelp, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for module in (
    main_job,
    collecting,
    concepts,
    topics,
    links,
    coding,
    classifying,
    experiments,
    deaths,
    comparing,
    workbench,
    forgetting,
    housekeeping,
):
    app.add_typer(module.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"peerpulse {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """From posts in online health communities to findings that a researcher can publish.

    Start with: peerpulse run posts.csv --study my-study
    """
    activity.command.set(context.invoked_subcommand or "")


def _unraisable(problem: "sys.UnraisableHookArgs") -> None:
    """A workbook that met a full disk fails once more when it is thrown away. The cause has been told by then."""
    if not (problem.exc_value and lack_of_room(problem.exc_value)):
        sys.__unraisablehook__(problem)


def main() -> None:
    sys.unraisablehook = _unraisable
    warnings.showwarning = lambda message, *details, **more: say(f"Warning: {message}")
    try:
        app(prog_name="peerpulse")
    except PeerpulseError as error:
        say(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        say(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
        sys.exit(1)
    except MemoryError:
        say("Error: there is not enough memory. Finished work is kept: close other programs and run the command again.")
        sys.exit(1)
    except SystemExit as end:
        if end.code == 130:
            say("Stopped. Finished work is kept: run the same command to go on.")
        raise
