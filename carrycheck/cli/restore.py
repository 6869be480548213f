"""`carrycheck restore`."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from carrycheck.cli import progress
from carrycheck.cli.flags import (
    Base,
    CheckWith,
    ConfigFile,
    Fetch,
    Head,
    NoCache,
    OldUpstream,
    Repo,
    Upstream,
    UpstreamPrefix,
    UpstreamUrl,
    formats_among,
)
from carrycheck.cli.output import check_writable, write_after


def command(
    repo: Repo = Path("."),
    base: Base = None,
    head: Head = None,
    upstream: Upstream = None,
    old_upstream: OldUpstream = None,
    config: ConfigFile = None,
    fetch: Fetch = False,
    upstream_url: UpstreamUrl = None,
    upstream_prefix: UpstreamPrefix = None,
    only: Annotated[list[str] | None, typer.Option(metavar="ID", help="A finding or a carry. Repeatable.")] = None,
    formats: Annotated[list[str] | None, formats_among("patch", "json")] = None,
    apply: Annotated[bool, typer.Option("--apply", help="Write the repairs to the working tree.")] = False,
    branch: Annotated[str | None, typer.Option(metavar="NAME", help="Commit them on a new branch, by carry.")] = None,
    check_with: CheckWith = None,
    no_cache: NoCache = False,
) -> None:
    """Put back what a sync lost, as a patch for `git apply`."""
    from carrycheck import audit
    from carrycheck.forge import ci
    from carrycheck.report import repairs

    named = {"old_upstream": old_upstream, "base": base, "upstream": upstream, "head": head}
    request = ci.pull_request(os.environ)
    scope = audit.Scope(
        repo,
        named,
        config,
        pull_request=request,
        fetch=fetch,
        upstream_url=upstream_url,
        upstream_prefix=upstream_prefix,
        parallel=True,
    )
    pairs = [value.partition("=")[::2] for value in formats or ()]
    check_writable(file for _, file in pairs)
    with progress.bar() as advance:
        done = audit.restore(scope, only or (), apply=apply, branch=branch, check_with=check_with, progress=advance)
    if not apply and branch is None and not any(form == "patch" or not file for form, file in pairs):
        pairs.append(("patch", ""))
    reports = [(done.patch if form == "patch" else repairs.as_json(done), file) for form, file in pairs]
    is_told = write_after(reports, has_written=bool(done.commits or (apply and done.files)))
    with suppress(OSError):
        sys.stderr.write(repairs.as_text(done) + f"They are on the branch {branch}.\n" * bool(done.commits))
    raise typer.Exit(int(bool(done.manual) or not is_told))
