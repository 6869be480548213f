"""What the target branch gained after the head branched off. Merging will keep it."""

from __future__ import annotations

from collections.abc import Iterator

from carrycheck.checks.carries import quoting, rules
from carrycheck.conventions.roles import impact_of, is_lock_file
from carrycheck.engine.comparison import Version
from carrycheck.engine.history.authors import Authors
from carrycheck.git.snapshot import Snapshot
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import Fact, Kind
from carrycheck.model.findings import Finding, Place


def findings(trees: Trees, target: Snapshot) -> Iterator[Finding]:
    seen = trees.base
    paths = [path for path in trees.changed(seen, target) if target.oid(path) != trees.head.oid(path)]
    authors = Authors(trees.repo, target.commit, [seen.commit, trees.head.commit], paths)
    for path in paths:
        before, now, head = ({e.unit.name: e for e in trees.units(tree, [path])} for tree in (seen, target, trees.head))
        gained, dropped = _beyond(now, before, head, has=False), _beyond(before, now, head, has=True)
        if is_lock_file(path) or not (gained or dropped):
            continue
        credits = tuple(commit.credit("changed by") for commit in authors.touching(path)[:3])
        rows = [("-", text) for text in quoting.at_lines(trees.lines(target, path), gained)]
        rows = rows or [("+", text) for text in quoting.at_lines(trees.lines(seen, path), dropped)]
        what = "changed" if path in seen and path in target else "added" if path in target else "deleted"
        yield rules.PENDING.finding(
            path,
            f"The head is behind: the target branch has since {what} this file.",
            evidence=[*map(str, credits), *quoting.shorten(rows)],
            places=(Place("on the target branch", path, gained[0].line, target.commit),) if gained else (),
            commits=credits,
            impact=impact_of(path),
            weight=-1,
        )


def _beyond(one: dict[str, Located], other: dict[str, Located], head: dict[str, Located], has: bool) -> list[Fact]:
    """Facts of `one` that `other` lacks, and that the head has or lacks."""
    facts: list[Fact] = []
    for name, each in one.items():
        if name not in other or other[name].unit.source != each.unit.source:
            extra = each.unit.counts - other[name].unit.counts if name in other else each.unit.counts
            now = head[name].unit.counts if name in head else {}
            facts += Version(each).pick(
                {key: n for key, n in extra.items() if (now.get(key, 0) >= each.unit.counts[key]) == has}
            )
    return [fact for fact in facts if fact.kind is not Kind.COMMENT]
