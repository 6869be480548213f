"""The Go that a module asks for. It sets the defaults of the runtime and of TLS, besides what builds it."""

from __future__ import annotations

from collections.abc import Iterator

from carrycheck.checks.rollout import rules
from carrycheck.checks.rollout.changes import Changes, copies, grouped, is_product, paired
from carrycheck.conventions import versions
from carrycheck.languages.go import gomod
from carrycheck.model.findings import Finding, Impact, Severity


def _asked(path: str, data: bytes) -> Iterator[tuple[str, int, str]]:
    if directive := gomod.parse(data).first("go"):
        yield path, directive.line, directive.words[0]


def findings(changes: Changes) -> Iterator[Finding]:
    named = (path for path in changes.paths if path.rpartition("/")[2] == "go.mod")
    modules = [path for path in named if is_product(path.removesuffix("go.mod") + "main.go")]
    pairs, _, _ = paired(*changes.declared(sorted(modules, key=len), _asked), lambda each: each[0])
    changed = [(was[2], *now) for was, now in pairs if versions.key(was[2]) != versions.key(now[2])]
    for (old, path, line, new), *rest in grouped(changed, lambda each: (each[0], each[3])):
        is_older = versions.is_older(new, old)
        yield rules.GO_VERSION.finding(
            path,
            f"The module now asks for {'the older ' if is_older else ''}Go {new} instead of {old}.",
            symbol="go",
            line=line,
            severity=Severity.WARNING if is_older else None,
            places=copies(each[1:3] for each in rest),
            old=old,
            new=new,
            impact=Impact.BUILD,
        )
