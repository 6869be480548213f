"""`carrycheck waive`: accepts findings in carries.yaml, or removes the waivers that accept nothing."""

import os
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from carrycheck.cli.flags import (
    Base,
    Companions,
    ConfigFile,
    Fetch,
    Head,
    OldUpstream,
    Repo,
    Upstream,
    UpstreamPrefix,
    UpstreamUrl,
    companion_of,
)
from carrycheck.cli.output import say
from carrycheck.errors import CarrycheckError


def command(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Of findings, or of whole carries.")
    ] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why they are acceptable.")] = None,
    until: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="The last day, such as 2030-01-31.")
    ] = None,
    prune: Annotated[
        bool, typer.Option("--prune", help="Remove the waivers that match nothing or have ended.")
    ] = False,
    repo: Repo = Path("."),
    base: Base = None,
    head: Head = None,
    upstream: Upstream = None,
    old_upstream: OldUpstream = None,
    config: ConfigFile = None,
    companion: Companions = None,
    fetch: Fetch = False,
    upstream_url: UpstreamUrl = None,
    upstream_prefix: UpstreamPrefix = None,
) -> None:
    """Accept findings as they are now. Anything else that is lost in their places stays an error."""
    from carrycheck import audit
    from carrycheck.forge import ci

    if prune and (ids or reason is not None or until):
        raise CarrycheckError("--prune takes no id, --reason or --until. Run it on its own.")
    if not prune and not (ids and reason is not None):
        raise CarrycheckError("Give the ids of findings or carries together with --reason, or give --prune.")
    scope = audit.Scope(
        repo,
        {"old_upstream": old_upstream, "base": base, "upstream": upstream, "head": head},
        config,
        dict(map(companion_of, companion or ())),
        ci.pull_request(os.environ),
        fetch=fetch,
        upstream_url=upstream_url,
        upstream_prefix=upstream_prefix,
        parallel=True,
    )
    edit = audit.prune(scope) if prune else audit.waive(scope, ids or (), reason or "", until.date() if until else None)
    for waiver in edit.added:
        say(f"Waived {waiver}.")
    for waiver in edit.removed:
        say(f"Removed the waiver of {waiver}{'' if prune else ', which a new one replaces'}.")
    for waiver in edit.unjudged:
        say(f"Kept the waiver of {waiver}: this run saw no sync, or could not read a file that it may be for.")
    say(f"Wrote {edit.path}." if edit.added or edit.removed else f"{edit.path} needs no change.")
