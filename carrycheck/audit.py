"""The Python API: what the commands do, without printing or exiting. Bad input raises `CarrycheckError`."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from carrycheck import checks, files, inputs, waivers, workers
from carrycheck import config as configuration
from carrycheck.errors import CarrycheckError
from carrycheck.findings import Finding, Hotspot, NotChecked, Remark, Report, Result, Revision, Rule, Tally
from carrycheck.forge.pull_request import PullRequest
from carrycheck.git.inference import Chooser, Given
from carrycheck.git.refs import Refs
from carrycheck.git.repository import Repository
from carrycheck.model.carry import Carry
from carrycheck.model.findings import LedgerLine
from carrycheck.prose import listed
from carrycheck.waivers.binding import with_facts

if TYPE_CHECKING:
    from datetime import date

    from carrycheck.config.editing import Document
    from carrycheck.git.snapshot import Snapshot
    from carrycheck.git.sync import Sync
    from carrycheck.matching.trees import Outlines
    from carrycheck.model.inventory import Across, Inventory
    from carrycheck.model.merges import Merged
    from carrycheck.model.repairs import Restoration
    from carrycheck.waivers.revising import Edit


@dataclass(frozen=True)
class Scope:
    """What to audit, as the arguments of `verify` say it. `revisions` are by tree, such as `old_upstream`."""

    repo: str | Path = "."
    revisions: Mapping[str, str | None] = field(default_factory=dict)
    config: str | Path | None = None
    companions: Mapping[str, str | Path] = field(default_factory=dict)
    pull_request: PullRequest | None = None
    only: tuple[str, ...] = checks.NAMES
    fetch: bool = False
    upstream_url: str | None = None
    parallel: bool = False
    upstream_prefix: str | None = None


@dataclass(frozen=True)
class _Run:
    report: Report
    context: checks.Context
    found: list[Finding]  # Also those that `ignore` and `rules` leave out.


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
    upstream_prefix: str | None = None,
) -> Report:
    """Audits a sync, or one tree where there is none. Revisions that are left out are inferred.

    `pull_request` supplies the base and the head where neither is named. `parallel` allows `os.fork`.
    `explain_all` fills the report's `ledger`.
    """
    named = {"old_upstream": old_upstream, "base": base, "upstream": upstream, "head": head}
    scope = Scope(repo, named, config, companions or {}, pull_request, tuple(only), fetch, upstream_url, parallel)
    return _run(replace(scope, upstream_prefix=upstream_prefix), progress, explain_all).report


def waive(scope: Scope, ids: Sequence[str], reason: str, until: date | None = None) -> Edit:
    """Writes a waiver, bound to its facts, for each finding that these ids of findings or carries name."""
    from carrycheck.waivers import revising

    today, reason = waivers.current_date(), reason.strip()
    if not any(map(str.isalnum, reason)):
        raise CarrycheckError("A waiver needs a reason. Say why the finding is acceptable.")
    if any("\ud800" <= each <= "\udfff" for each in reason):
        raise CarrycheckError("The reason has bytes that are no text in this locale. Use a UTF-8 locale.")
    if until and until < today:
        raise CarrycheckError(f"A waiver that ends on {until} would accept nothing: that day has passed.")
    run = _run(scope)
    with _edited(run, scope) as document:
        return revising.accept(document, run.report, ids, reason, until, today)


def prune(scope: Scope) -> Edit:
    """Removes the waivers that have ended, and those that match nothing though this run looked for it."""
    from carrycheck.waivers import revising

    run = _run(scope)
    if run.report.crashes:
        raise CarrycheckError(f"{run.report.crashes[0]} No waiver can be called unused after that.")
    findings = [*run.found, *run.report.findings]
    unchecked = [each.path for each in run.report.not_checked if each.path]
    with _edited(run, scope) as document:
        return revising.prune(document, run.context, findings, unchecked, waivers.current_date())


def restore(
    scope: Scope,
    only: Collection[str] = (),
    *,
    apply: bool = False,
    branch: str | None = None,
    check_with: str | None = None,
    progress: checks.Progress = checks.Context.progress,
) -> Restoration:
    """Repairs the errors of `carries` and `declared`, or the findings and carries with these ids.

    Nothing is written unless `apply` asks for the working tree, or `branch` for a new branch. `check_with` is a
    shell command that is run on a copy of the result. The repairs that make it fail are left out.
    """
    from carrycheck.git import writing
    from carrycheck.model.repairs import Restoration
    from carrycheck.restore import Restorer

    def examine(head: Snapshot, outlines: Outlines) -> Report:
        # After the first audit this process is large, and a forked one would soon hold a copy of much of it.
        parallel = context.parallel and head is context.sync.head
        return _of_a_merge(
            replace(context, sync=replace(context.sync, head=head), outlines=outlines, parallel=parallel)
        )

    if apply and branch is not None:
        raise CarrycheckError("Give --apply or --branch, not both.")
    with Repository(scope.repo, scope.upstream_prefix) as repository:
        if branch is not None:
            writing.check_branch(repository, branch)
        context = _context(replace(scope, only=("carries", "declared")), repository, progress)
        head, done = context.sync.head, Restorer(context.sync, examine, only, check_with)
        patch, paths = writing.patch(head, done.repaired), done.repaired.differs_from(head)
        if apply:
            writing.apply(repository, head, done.repaired)
        commits = writing.branch(repository, branch, head, done.steps()) if branch is not None else []
        return Restoration(done.repairs, patch, context.sync.revisions, done.not_checked, tuple(paths), tuple(commits))


def _run(scope: Scope, progress: checks.Progress = checks.Context.progress, explain_all: bool = False) -> _Run:
    with Repository(scope.repo, scope.upstream_prefix) as repository:
        with workers.preparing(scope.only if scope.parallel else ()):
            context = replace(_context(scope, repository, progress), explain_all=explain_all)
        harvest = workers.run(context)
        web_url = context.pull_request.web_url or inputs.web_url(repository)
        report = _assess(context, harvest.results)
        report = replace(report, revisions=context.sync.revisions, crashes=tuple(harvest.crashes), web_url=web_url)
        found = [with_facts(each) for each in harvest.results if isinstance(each, Finding)]
        return _Run(report, context, found)


def _context(scope: Scope, repository: Repository, progress: checks.Progress) -> checks.Context:
    request, names = scope.pull_request or PullRequest(), _check_names(scope.only)
    file = Path(scope.config) if scope.config else None
    sync, settings = inputs.gather(repository, scope.revisions, request, file, scope.fetch, scope.upstream_url)
    root = repository.folder if settings.in_tree else Path()
    folders = {name: root / folder for name, folder in settings.companions.items()}
    folders |= {name: Path(folder) for name, folder in scope.companions.items()}
    return checks.Context(sync, settings, folders, request, progress, names, scope.parallel)


def _of_a_merge(context: checks.Context) -> Report:
    """The context's checks, and that part of `references` which tells whether the two sides fit together."""
    from carrycheck.checks.references import misfits

    results = [each for name in context.only for each in checks.load(name).run(context)]
    return _assess(context, [*results, *misfits.of_a_merge(context.sync)])


def _assess(context: checks.Context, results: list[Result]) -> Report:
    """What the checks found, once the configuration has had its say."""
    found = [with_facts(each) if isinstance(each, Finding) else each for each in results]
    report = collect(waivers.apply([*context.sync.notes, *found], context))
    if not context.config.carries:
        return report
    from carrycheck.checks.declared.losses import joined

    again = collect(joined(report.findings, report.carries, context.config))
    return replace(report, findings=again.findings, carries=again.carries)


@contextmanager
def _edited(run: _Run, scope: Scope) -> Iterator[Document]:
    from carrycheck.config.editing import Document, locked

    file = Path(scope.config).resolve() if scope.config else configuration.file_to_edit(run.context.sync.repo)
    if file is None:
        raise CarrycheckError("This repository has no working tree. Name the file to edit with --config.")
    if file.is_symlink():
        raise CarrycheckError(f"{file} is a link, which is never followed. Make it a regular file.")
    try:
        with locked(file):
            data = files.read(file) if file.exists() else b"version: 1\n"
            document = Document(str(file), data)
            waivers.validate(document.config)
            yield document
            if document.data != data:
                files.replace(file, document.data)
    except OSError as error:
        raise CarrycheckError(f"Cannot write {file}: {error.strerror}.") from error


def plan(
    repo: str | Path = ".",
    *,
    upstream: str | None = None,
    base: str | None = None,
    old_upstream: str | None = None,
    config: str | Path | None = None,
    parallel: bool = False,
    progress: checks.Progress = checks.Context.progress,
    upstream_prefix: str | None = None,
) -> Report:
    """Forecasts a merge of `upstream` into `base`. In the middle of a merge or a rebase, git's state names both."""
    from carrycheck.checks.references import misfits

    named = {"old_upstream": old_upstream, "base": base, "upstream": upstream}
    with Repository(repo, upstream_prefix) as repository:
        sync, settings = inputs.gather_ahead(repository, named, Path(config) if config else None)
        context = checks.Context(
            sync,
            settings,
            progress=progress,
            only=(checks.PLAN, "crd", "rollout"),
            parallel=parallel,
            misfits=lambda merged: misfits.of_a_merge(replace(sync, head=merged)),
        )
        # These two judge upstream's own change, as the fork will get it.
        theirs = replace(sync, base=sync.old_upstream, head=sync.upstream or sync.head, tips=(), unmerged=())
        harvest = workers.run(context, replace(context, sync=theirs, deployed=sync.head))
        report = collect(waivers.heed([*sync.notes, *harvest.results, *misfits.ahead(sync)], settings))
        web_url = inputs.web_url(repository)
        return replace(report, revisions=sync.revisions, crashes=tuple(harvest.crashes), web_url=web_url)


def sync(scope: Scope, *, dry_run: bool = False, check_with: str | None = None) -> Merged:
    """Merges the scope's `upstream` into its `base`, and leaves the merge under way. `dry_run` writes objects only."""
    from carrycheck import syncing
    from carrycheck.git import merge_state

    with Repository(scope.repo, scope.upstream_prefix) as repository:
        if not dry_run:
            merge_state.check_clean(repository)
        named = {"upstream": None, **scope.revisions}
        ahead, settings = inputs.gather_ahead(repository, named, Path(scope.config) if scope.config else None)

        def examine(merged: Sync, outlines: Outlines) -> Report:
            context = checks.Context(merged, settings, only=("carries",), parallel=scope.parallel, outlines=outlines)
            return _of_a_merge(context)

        return syncing.run(ahead, examine, dry_run, check_with, scope.parallel)


def continue_sync(scope: Scope, *, check_with: str | None = None) -> tuple[Report, str]:
    """Audits the merge under way, and commits it. With the report comes what kept it from that, if anything."""
    from carrycheck.git import merge_state
    from carrycheck.git.command import Command
    from carrycheck.syncing import OLD_UPSTREAM

    with Repository(scope.repo, scope.upstream_prefix) as repository:
        base, upstream, message = merge_state.under_way(repository)
        if left := merge_state.unresolved(repository):
            return Report(), f"{listed(left, 5)} must be resolved and staged first."
        head, recorded = merge_state.drafted(repository), OLD_UPSTREAM.search(message)
        old = scope.revisions.get("old_upstream") or (recorded[1].decode() if recorded else None)
        named = {"old_upstream": old, "base": base, "upstream": upstream, "head": head}
        staged = replace(scope, revisions=named, only=("carries", "declared"))
        context = _context(staged, repository, checks.Context.progress)
        report = replace(_of_a_merge(context), revisions=context.sync.revisions, web_url=inputs.web_url(repository))
        if report.failed:
            return report, "the audit found errors. Mend them, as with `carrycheck restore --apply`, or waive them."
        if check_with and (said := Command(repository, check_with).complaints(repository.snapshot(head))):
            return report, "\n".join([f"`{check_with}` fails.", *said.values()][:20])
        merge_state.end(repository, head)
        return report, ""


def abort_sync(scope: Scope) -> None:
    from carrycheck.git import merge_state

    with Repository(scope.repo) as repository:
        merge_state.abort(repository)


def inventory(
    repo: str | Path = ".",
    *,
    head: str | None = None,
    upstream: str | None = None,
    config: str | Path | None = None,
    paths: Sequence[str] = (),
    upstream_tips: Sequence[str] = (),
) -> tuple[Inventory, Mapping[str, Revision]]:
    """The fork's carries at `head` that touch any of `paths`, and the two revisions that were compared.

    `upstream_tips` are commits whose releases may absorb a carry, beside the branches of upstream's remote.
    """
    from carrycheck.checks.declared import names
    from carrycheck.engine.catalogue import Catalogue
    from carrycheck.engine.inventory import inventory as take
    from carrycheck.git import upstream as ahead
    from carrycheck.matching.trees import Trees

    given = {"head": head, "upstream": upstream}
    with Repository(repo) as repository:
        chooser = Chooser(repository, {tree: Given(name, f"from --{tree}") for tree, name in given.items() if name})
        settings, refs = inputs.settings_of(repository, chooser, config), Refs(repository)
        built_on = chooser.upstream_of_head(settings.upstream_url)
        fork, origin = chooser.head, repository.snapshot(built_on.sha)
        is_wanted, trees = inputs.path_filter(paths, [fork, origin]), Trees(repository, origin, fork, origin, origin)
        found = take(repository, fork, origin, trees=trees, may_count=True)
        tips = [*upstream_tips, *(ref.sha for ref in ahead.branches(refs, settings.upstream_url))]
        releases = ahead.later(repository, ahead.releases(repository, refs, tips), built_on.sha)
        features = list(Catalogue(trees, releases).carries(found.carries))
        titles = names.titles(fork, settings, ((each.id, unit) for each in features for unit in each.units))
        chosen = [
            replace(x, title=titles.get(x.id, x.title)) for x in features if any(is_wanted(u.path) for u in x.units)
        ]
        kept = {id(unit) for each in chosen for unit in each.units}
        found = replace(found, carries=tuple(x for x in found.carries if id(x) in kept), features=tuple(chosen))
        return found, {"upstream": built_on, "head": chooser.head_revision}


def across(
    repo: str | Path = ".",
    *,
    revisions: Iterable[str],
    upstream: str | None = None,
    config: str | Path | None = None,
    paths: Sequence[str] = (),
) -> Across:
    """The fork's carries on several branches. A revision may be a pattern. Each branch's upstream is inferred."""
    from concurrent.futures import ThreadPoolExecutor

    from carrycheck.checks.declared import names as declared
    from carrycheck.engine.across import across as compare
    from carrycheck.git import branches
    from carrycheck.model.inventory import Branch

    def branch(name: str) -> tuple[str, Branch]:
        given = {"upstream": Given(upstream, "from --upstream")} if upstream else {}
        with Repository(repo) as own:
            chooser = Chooser(own, {"head": Given(name, "from --across"), **given})
            built_on = chooser.upstream_of_head(inputs.settings_of(own, chooser, config).upstream_url)
            repository.mount = repository.mount or own.mount
            return name, Branch(chooser.head_revision, built_on)

    # To find an upstream is mostly to wait for git, so threads do it while earlier branches are read.
    with Repository(repo) as repository, ThreadPoolExecutor(2) as threads:
        if not (names := branches.named(Refs(repository), revisions)):
            raise CarrycheckError("Name at least one revision to compare.")
        order = branches.in_release_order(names)
        table = compare(repository, threads.map(branch, names), order)
        heads = [repository.snapshot(table.branches[name].head.sha) for name in order]
        settings = configuration.load(heads[-1], Path(config) if config else None)
        titles = declared.titles(heads[-1], settings, ((row.carry, row.unit) for row in table.carries))
        is_wanted = inputs.path_filter(
            paths, [*heads, *(repository.snapshot(x.upstream.sha) for x in table.branches.values())]
        )
        chosen = {row.carry for row in table.carries if is_wanted(row.unit.path)}
        rows = (replace(row, title=titles.get(row.carry, row.title)) for row in table.carries if row.carry in chosen)
        return replace(table, carries=tuple(rows))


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
    """The most serious first. One whose findings the configuration has switched off is left out."""
    known = {result.id: result for result in found if isinstance(result, Carry)}
    members: defaultdict[str, list[str]] = defaultdict(list)
    for finding in ranked:
        if finding.carry and finding.carry in known:
            members[finding.carry].append(finding.id)
    worst = {each.carry: each for each in sorted(ranked, key=lambda each: each.waived)[::-1]}
    carries = (replace(known[carry], findings=tuple(ids)) for carry, ids in members.items())
    return tuple(sorted(carries, key=lambda c: (worst[c.id].waived, worst[c.id].severity.order, c.concern.order)))


def _check_names(only: Iterable[str]) -> tuple[str, ...]:
    wanted = set(only)
    if not wanted or wanted - set(checks.NAMES):
        unknown = ", ".join(sorted(wanted - set(checks.NAMES)))
        raise CarrycheckError(f"There is no check {unknown!r}. The checks are {', '.join(checks.NAMES)}.")
    return tuple(name for name in checks.NAMES if name in wanted)
