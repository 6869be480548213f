"""`carrycheck plan`."""

from pathlib import Path
from typing import Annotated

import typer

from carrycheck.cli import progress
from carrycheck.cli.flags import ConfigFile, FailOn, Formats, NoCache, Output, Repo, Strict, UpstreamPrefix, Verbose
from carrycheck.cli.output import finish


def command(
    upstream: Annotated[
        str | None, typer.Argument(metavar="[UPSTREAM]", help="What to merge. In a merge or rebase, git knows it.")
    ] = None,
    repo: Repo = Path("."),
    base: Annotated[str | None, typer.Option(metavar="REV", help="The fork. By default HEAD.")] = None,
    old_upstream: Annotated[str | None, typer.Option(metavar="REV", help="The one that the base is built on.")] = None,
    upstream_prefix: UpstreamPrefix = None,
    config: ConfigFile = None,
    formats: Formats = None,
    output: Output = None,
    fail_on: FailOn = "error",
    strict: Strict = False,
    verbose: Verbose = False,
    no_cache: NoCache = False,
) -> None:
    """Before a sync: find the carries that upstream's change puts at risk."""
    from carrycheck import audit

    with progress.bar() as advance:
        report = audit.plan(
            repo,
            upstream=upstream,
            base=base,
            old_upstream=old_upstream,
            config=config,
            upstream_prefix=upstream_prefix,
            parallel=True,
            progress=advance,
        )
    finish(report, formats, output, fail_on, strict, verbose=verbose)
