"""The Python API: what the commands do, without printing or exiting. Bad input raises `CarrycheckError`."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from carrycheck import checks, inputs, waivers, workers
from carrycheck import config as configuration
from carrycheck.errors import CarrycheckError
from carrycheck.findings import Finding, Hotspot, NotChecked, Remark, Report, Result, Revision, Rule, Tally
from carrycheck.forge.pull_request import PullRequest
from carrycheck.git.inference import Chooser, Wish
from carrycheck.git.repository import Repository
from carrycheck.model.carry import Carry
from carrycheck.model.findings import LedgerLine

if TYPE_CHECKING:
    from carrycheck.model.inventory import Inventory


def verify(
    repo: str | Path = ".",
    *,
    base: str | None = None,
    head: str | None = None,
    upstream: str | None = None,
    old_upstream: str | None = None,
    config: str | Path | None = None,
    companions: Mapping[str, str | Path] | None = None,
    pull_request: PullRequest | None = None,
    only: Iterable[str] = checks.NAMES,
    fetch: bool = False,
    upstream_url: str | None = None,
    parallel: bool = False,
    progress: checks.Progress = checks.Context.progress,
    explain_all: bool = False,
) -> Report:
    """Audits a sync, or one tree where there is none. Revisions that are left out are inferred.

    `pull_request` supplies the base and the head where neither is named. `parallel` allows `os.fork`.
    `explain_all` fills the report's `ledger`.
    """
    request, names = pull_request or PullRequest(), _check_names(only)
    named = {"old_upstream": old_upstream, "base": base, "upstream": upstream, "head": head}
    file = Path(config) if config else None
    with Repository(repo) as repository:
        sync, settings = inputs.gather(repository, named, request, file, fetch, upstream_url)
        root = repository.folder if settings.in_tree else Path()
        folders = {name: root / folder for name, folder in settings.companions.items()}
        folders |= {name: Path(folder) for name, folder in (companions or {}).items()}
        context = checks.Context(sync, settings, folders, request, progress, names, parallel, explain_all)
        harvest = workers.run(context)
        report = collect(waivers.apply([*sync.notes, *harvest.results], context))
        web_url = request.web_url or inputs.web_url(repository)
        return replace(report, revisions=sync.revisions, crashes=tuple(harvest.crashes), web_url=web_url)


def inventory(
    repo: str | Path = ".", *, head: str | None = None, upstream: str | None = None, config: str | Path | None = None
) -> tuple[Inventory, Mapping[str, Revision]]:
    """The fork's carries at `head`, and the two revisions that were compared."""
    from carrycheck.engine.inventory import inventory as take

    given = {"head": head, "upstream": upstream}
    with Repository(repo) as repository:
        chooser = Chooser(repository, {tree: Wish(name, f"from --{tree}") for tree, name in given.items() if name})
        built_on = chooser.upstream_of_head(
            configuration.load(chooser.head, Path(config) if config else None).upstream_url
        )
        found = take(repository, chooser.head, repository.snapshot(built_on.sha))
        return found, {"upstream": built_on, "head": chooser.head_revision}


def rules() -> dict[str, Rule]:
    """Every rule, by id."""
    return dict(waivers.all_rules())


def collect(results: Iterable[Result]) -> Report:
    """Ranks what checks yielded into a report."""
    found = list(results)
    findings = sorted(
        (result for result in found if isinstance(result, Finding)),
        key=lambda f: (f.severity.order, f.impact, -f.weight, f.path, f.line or 0, f.id, f.message),
    )
    seen: Counter[str] = Counter()
    for position, finding in enumerate(findings):
        seen[finding.id] += 1
        if seen[finding.id] > 1:
            findings[position] = replace(finding, id=f"{finding.id}-{seen[finding.id]}")
    return Report(
        findings=tuple(findings),
        not_checked=tuple(dict.fromkeys(result for result in found if isinstance(result, NotChecked))),
        fates=next((result.fates for result in found if isinstance(result, Tally)), {}),
        hotspots=tuple(result for result in found if isinstance(result, Hotspot)),
        remarks=tuple(dict.fromkeys(result.text for result in found if isinstance(result, Remark))),
        carries=_carries(found, findings),
        ledger=tuple(result for result in found if isinstance(result, LedgerLine)),
    )


def _carries(found: list[Result], ranked: list[Finding]) -> tuple[Carry, ...]:
    """In the order of their worst findings. One whose findings the configuration has switched off is left out."""
    known = {result.id: result for result in found if isinstance(result, Carry)}
    members: defaultdict[str, list[str]] = defaultdict(list)
    for finding in ranked:
        if finding.carry and finding.carry in known:
            members[finding.carry].append(finding.id)
    return tuple(replace(known[carry], findings=tuple(ids)) for carry, ids in members.items())


def _check_names(only: Iterable[str]) -> tuple[str, ...]:
    wanted = set(only)
    if not wanted or wanted - set(checks.NAMES):
        unknown = ", ".join(sorted(wanted - set(checks.NAMES)))
        raise CarrycheckError(f"There is no check {unknown!r}. The checks are {', '.join(checks.NAMES)}.")
    return tuple(name for name in checks.NAMES if name in wanted)
