"""The commands: each module has a `command` that reads flags, calls the API and sets the exit code."""

import gc
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from carrycheck import __version__
from carrycheck.cli.output import say
from carrycheck.errors import CarrycheckError

_COMMANDS = (
    *("plan", "sync", "verify", "restore", "list", "fleet"),
    *("init", "waive", "crd", "network", "report", "explain"),
)


def application(wanted: str = "") -> typer.Typer:
    """With the wanted command alone, if there is such a one: to set up each takes time."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None, no_args_is_help=True)
    app.callback()(_options)
    for name in [wanted] if wanted in _COMMANDS else _COMMANDS:
        app.command(name)(import_module(f"{__name__}.{name}").command)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"carrycheck {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Finds the patches that a fork lost when it synced with upstream."""


def main() -> NoReturn:
    # A run builds millions of small objects and next to no cycles, so looking for cycles is wasted time.
    gc.disable()
    sys.setswitchinterval(0.0005)  # A thread that talks to git would else wait 5 ms at each of its many steps.
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # A cancelled job cleans up as Ctrl-C does.
    status = _run()
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)  # Every file and process is closed by now. Freeing each object would take a tenth of the run.


def _run() -> int:
    try:
        application("".join(sys.argv[1:2]))(prog_name="carrycheck")
    except SystemExit as end:
        return int(end.code or 0)
    except CarrycheckError as error:
        say(str(error))
    except KeyboardInterrupt:
        return 130
    except Exception as error:  # Python would exit with 1, which means findings.
        say(f"crashed with {error!r:.300}. This is a fault of carrycheck.")
    return 2
