"""`carrycheck list`."""

from pathlib import Path
from typing import Annotated

import typer

from carrycheck.cli.flags import ConfigFile, Head, Output, Repo, Upstream
from carrycheck.cli.output import wants_colour, write
from carrycheck.errors import CarrycheckError
from carrycheck.report import Style

_FORMATS = ("terminal", "markdown", "json")


def command(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Only the carries that touch these files or folders."),
    ] = None,
    repo: Repo = Path("."),
    head: Head = None,
    upstream: Upstream = None,
    across: Annotated[
        list[str] | None, typer.Option(metavar="REV", help="Compare branches. Repeat it, or give a quoted pattern.")
    ] = None,
    config: ConfigFile = None,
    form: Annotated[str, typer.Option("--format", metavar="F", help=f"{', '.join(_FORMATS)}.")] = "terminal",
    output: Output = None,
) -> None:
    """List the fork's carries, with what each does and where it comes from."""
    from carrycheck import audit
    from carrycheck.report import across as table
    from carrycheck.report.inventory import render

    if form not in _FORMATS:
        raise CarrycheckError(f"`list` writes {', '.join(_FORMATS)}, not {form!r}.")
    style = Style(colour=wants_colour(output))
    if across and head:
        raise CarrycheckError("--head names one branch, and --across several. Give that one as --across too.")
    if across:
        spread = audit.across(repo, revisions=across, upstream=upstream, config=config, paths=paths or ())
        write(table.render(spread, form, style), output)
        return
    found, revisions = audit.inventory(repo, head=head, upstream=upstream, config=config, paths=paths or ())
    write(render(found, revisions, form, style), output)
