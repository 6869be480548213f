"""`carrycheck verify`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from carrycheck import files
from carrycheck.cli import progress
from carrycheck.cli.flags import (
    Comment,
    ConfigFile,
    FailOn,
    Formats,
    Head,
    Number,
    Output,
    Repo,
    Strict,
    Upstream,
    Verbose,
)
from carrycheck.cli.output import finish
from carrycheck.errors import CarrycheckError, ParseError, Unreadable


def command(
    repo: Repo = Path("."),
    base: Annotated[str | None, typer.Option(metavar="REV", help="The target branch before the sync.")] = None,
    head: Head = None,
    upstream: Upstream = None,
    old_upstream: Annotated[str | None, typer.Option(metavar="REV", help="The one that the base is built on.")] = None,
    config: ConfigFile = None,
    companion: Annotated[
        list[str] | None, typer.Option(metavar="NAME=DIR", help="Another repository whose pipelines name these paths.")
    ] = None,
    check: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Run only this check. Repeatable.")] = None,
    fetch: Annotated[bool, typer.Option("--fetch", help="Fetch upstream, and deepen a shallow clone.")] = False,
    upstream_url: Annotated[str | None, typer.Option(metavar="URL", help="In place of upstream.url.")] = None,
    pr_title: Annotated[str | None, typer.Option(metavar="TEXT", help="The pull request's title.")] = None,
    pr_body: Annotated[str | None, typer.Option(metavar="TEXT", help="Its description.")] = None,
    pr_body_file: Annotated[Path | None, typer.Option(metavar="FILE", help="A file with its description.")] = None,
    formats: Formats = None,
    output: Output = None,
    fail_on: FailOn = "error",
    strict: Strict = False,
    verbose: Verbose = False,
    explain_all: Annotated[
        bool, typer.Option("--explain-all", help="Say of every fact that differs why it is reported or not.")
    ] = False,
    comment: Comment = False,
    number: Number = None,
) -> None:
    """Find what a sync lost or broke. Revisions that are left out are inferred."""
    from carrycheck import audit, checks
    from carrycheck.forge import ci

    request = ci.pull_request(os.environ)
    body = _description(pr_body_file) if pr_body_file else pr_body
    request = replace(request, title=pr_title or request.title, body=request.body if body is None else body)
    with progress.bar() as advance:
        report = audit.verify(
            repo,
            base=base,
            head=head,
            upstream=upstream,
            old_upstream=old_upstream,
            config=config,
            companions=dict(map(_companion, companion or ())),
            pull_request=request,
            only=check or checks.NAMES,
            fetch=fetch,
            upstream_url=upstream_url,
            parallel=True,
            progress=advance,
            explain_all=explain_all,
        )
    finish(report, formats, output, fail_on, strict, verbose=verbose, comment=comment, number=number)


def _companion(flag: str) -> tuple[str, Path]:
    name, _, folder = flag.partition("=")
    if not name or not folder:
        raise CarrycheckError(f"--companion takes NAME=DIR, not {flag!r}.")
    if not Path(folder).is_dir():
        raise CarrycheckError(f"--companion {name}: {folder} is not a folder.")
    return name, Path(folder)


def _description(file: Path) -> str:
    try:
        return files.text(files.read(file))
    except ParseError as error:
        raise Unreadable(str(file), error.cause) from error
