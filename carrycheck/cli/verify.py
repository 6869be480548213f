"""`carrycheck verify`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from carrycheck import files
from carrycheck.cli import progress
from carrycheck.cli.flags import (
    Base,
    Comment,
    Companions,
    ConfigFile,
    FailOn,
    Fetch,
    Formats,
    Head,
    NoCache,
    Number,
    OldUpstream,
    Output,
    Repo,
    Strict,
    Upstream,
    UpstreamPrefix,
    UpstreamUrl,
    Verbose,
    companion_of,
)
from carrycheck.cli.output import finish
from carrycheck.errors import ParseError, Unreadable


def command(
    repo: Repo = Path("."),
    base: Base = None,
    head: Head = None,
    upstream: Upstream = None,
    old_upstream: OldUpstream = None,
    config: ConfigFile = None,
    companion: Companions = None,
    check: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Run only this check. Repeatable.")] = None,
    fetch: Fetch = False,
    upstream_url: UpstreamUrl = None,
    upstream_prefix: UpstreamPrefix = None,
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
    no_cache: NoCache = False,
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
            head=head or ci.pushed(os.environ),
            upstream=upstream,
            old_upstream=old_upstream,
            config=config,
            companions=dict(map(companion_of, companion or ())),
            pull_request=request,
            only=check or checks.NAMES,
            fetch=fetch,
            upstream_url=upstream_url,
            upstream_prefix=upstream_prefix,
            parallel=True,
            progress=advance,
            explain_all=explain_all,
        )
    finish(report, formats, output, fail_on, strict, verbose=verbose, comment=comment, number=number)


def _description(file: Path) -> str:
    try:
        return files.text(files.read(file))
    except ParseError as error:
        raise Unreadable(str(file), error.cause) from error
