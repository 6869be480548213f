"""`carrycheck fleet`."""

from pathlib import Path
from typing import Annotated

import typer

from carrycheck.cli import progress
from carrycheck.cli.flags import Output
from carrycheck.cli.output import wants_colour, write
from carrycheck.errors import CarrycheckError
from carrycheck.report import Style

_FORMATS = ("terminal", "markdown", "json", "html")


def command(
    file: Annotated[Path, typer.Argument(metavar="[FILE]", help="The list of forks.")] = Path("fleet.yaml"),
    fetch: Annotated[bool, typer.Option("--fetch", help="Fetch each fork's upstream first.")] = False,
    form: Annotated[str, typer.Option("--format", metavar="F", help=f"{', '.join(_FORMATS)}.")] = "terminal",
    output: Output = None,
) -> None:
    """Show how several forks stand, one row each, the worst first."""
    from carrycheck import fleet
    from carrycheck.config.fleet import load
    from carrycheck.report.fleet import render

    if form not in _FORMATS:
        raise CarrycheckError(f"`fleet` writes {', '.join(_FORMATS)}, not {form!r}.")
    forks = load(file)
    with progress.bar() as advance:
        rows = fleet.survey(forks, fleet.Options(fetch, history=form == "html"), advance)
    write(render(rows, form, Style(colour=wants_colour(output))), output)
    raise typer.Exit(2 if any(row.error for row in rows) else int(any(row.last_sync_errors for row in rows)))
