"""`carrycheck sync`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from carrycheck.cli.flags import CheckWith, ConfigFile, OldUpstream, Repo, UpstreamPrefix, formats_among
from carrycheck.cli.output import check_writable, finish, say, write_after
from carrycheck.errors import CarrycheckError

if TYPE_CHECKING:
    from carrycheck.audit import Scope


def command(
    upstream: Annotated[str | None, typer.Argument(metavar="[UPSTREAM]", help="What to merge.")] = None,
    repo: Repo = Path("."),
    base: Annotated[str | None, typer.Option(metavar="REV", help="The fork. By default HEAD.")] = None,
    old_upstream: OldUpstream = None,
    upstream_prefix: UpstreamPrefix = None,
    config: ConfigFile = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write objects only. A bare repository will do.")] = False,
    check_with: CheckWith = None,
    formats: Annotated[list[str] | None, formats_among("terminal", "markdown", "json")] = None,
    go_on: Annotated[bool, typer.Option("--continue", help="Audit the merge under way, and commit it.")] = False,
    abort: Annotated[bool, typer.Option("--abort", help="Give up the merge under way.")] = False,
) -> None:
    """Merge upstream with the carries kept, as `git merge --no-commit` would leave it."""
    from carrycheck import audit
    from carrycheck.model.merges import Outcome
    from carrycheck.report import merges

    if (go_on or abort) == (upstream is not None) or (go_on and abort) or ((go_on or abort) and (dry_run or base)):
        raise CarrycheckError("Give UPSTREAM to begin a merge, or one of --continue and --abort to end it.")
    pairs = [value.partition("=")[::2] for value in formats or ()]
    pairs += [("terminal", "")] * all(file for _, file in pairs)
    check_writable(file for _, file in pairs)
    named = {"old_upstream": old_upstream, "base": base, "upstream": upstream}
    scope = audit.Scope(repo, named, config, upstream_prefix=upstream_prefix, parallel=True)
    if abort:
        audit.abort_sync(scope)
    elif go_on:
        _continue(scope, check_with, formats)
    else:
        done = audit.sync(scope, dry_run=dry_run, check_with=check_with)
        is_told = write_after([(merges.FORMS[form](done), file) for form, file in pairs], done.is_under_way)
        raise typer.Exit(int(bool(done.having(Outcome.CONFLICT)) or not is_told))


def _continue(scope: "Scope", check_with: str | None, formats: list[str] | None) -> NoReturn:
    from carrycheck import audit

    report, obstacle = audit.continue_sync(scope, check_with=check_with)
    say(f"Nothing was committed: {obstacle}" if obstacle else f"Committed {report.revisions['head'].sha[:9]}.")
    if obstacle and not report.failed:
        raise typer.Exit(1)
    finish(report, formats, None, None, False)
