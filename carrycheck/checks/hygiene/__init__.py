"""Whether the pull request is what it says: its version, its description, and how current its head is."""

from collections.abc import Iterator

from carrycheck.checks import Context
from carrycheck.checks.hygiene import description, lacking, versions
from carrycheck.checks.hygiene.rules import RULES
from carrycheck.findings import Remark, Result
from carrycheck.git.releases import Releases

__all__ = ["RULES", "run"]


def run(context: Context) -> Iterator[Result]:
    sync, request = context.sync, context.pull_request
    if request.body is not None:
        yield from description.findings(request.body, [*filter(None, [sync.base]), sync.head])
    elif sync.base:
        yield Remark("No pull request was supplied, so its description was not read.")
    if sync.base and sync.seen_base and sync.seen_base is not sync.base and not sync.replayed_to:
        yield from lacking.behind(sync, sync.base, sync.seen_base)
    yield from _release(context)


def _release(context: Context) -> Iterator[Result]:
    sync, request = context.sync, context.pull_request
    old, upstream = sync.old_upstream, sync.upstream
    if upstream is None or (old and old.commit == upstream.commit):
        return
    releases = Releases(sync.repo)
    synced = releases.of(sync, "upstream")
    texts = {
        where: text for where, text in (("branch", request.branch or sync.branch), ("title", request.title)) if text
    }
    others = versions.products(sync.revisions["base"].name if "base" in sync.revisions else "", synced, releases.all)
    if synced is None:
        yield Remark("The synced upstream commit has no release tag, so no version was compared with it.")
    else:
        yield from versions.findings(texts, synced, releases.all, others)
    if old is None:
        return
    # The head may claim a later release than the one that it was found to hold.
    claims = {version for text in texts.values() for version in versions.named_in(text, synced, releases.all, others)}
    later = (
        release
        for release in releases.all
        if release.final and release.version in claims and release.commit != upstream.commit
        if sync.repo.is_ancestor(upstream.commit, release.commit)
    )
    if named := next(later, synced):
        yield from lacking.tag_content(sync, old, sync.repo.snapshot(named.commit), named.tag)
