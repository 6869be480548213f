"""What the head's carries.yaml no longer asks for, of all that the target branch's does."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from carrycheck.checks.declared.rules import CHANGED, DROPPED, WEAKENED
from carrycheck.config import Config
from carrycheck.config.history import Change
from carrycheck.config.implication import implies
from carrycheck.config.model import Carry
from carrycheck.findings import Finding, Impact, Severity
from carrycheck.git.refs import OWN_UPSTREAM, Refs
from carrycheck.git.sync import Sync
from carrycheck.languages.go.names import Name
from carrycheck.prover import Prover

_SETTINGS: dict[str, Callable[[Config], Any]] = {
    "build-tags": lambda config: config.build_tags,
    "network.namespace": lambda config: config.network.namespace,
    "network.platform": lambda config: config.network.platform,
    "network.dns": lambda config: config.network.dns,
    "network.kube-api": lambda config: config.network.kube_api,
    "network.go-values": lambda config: config.network.go_values,
}
_COLLECTIONS: dict[str, Callable[[Config], list[Any]]] = {
    "companions": lambda config: list(config.companions),
    "network.pods": lambda config: list(config.network.pods.items()),
    "network.namespaces": lambda config: list(config.network.namespaces.items()),
    "network.sources": lambda config: list(config.network.sources),
}


class Comparison:
    def __init__(self, sync: Sync, change: Change) -> None:
        self._sync = sync
        self._change = change
        self._path = change.head.path or change.seen.path

    @cached_property
    def _head(self) -> Prover:
        return Prover(self._sync.head, self._change.seen)

    @cached_property
    def _base(self) -> Prover:
        return Prover(self._sync.seen_base or self._sync.head, self._change.seen, like=self._head)

    def findings(self) -> Iterator[Finding]:
        for carry in self._change.seen.carries:
            yield from self._carry(carry)
        yield from self._flows()
        yield from self._upstream()
        if self._change.seen.path and self._change.head.path:
            yield from self._settings()

    def _carry(self, carry: Carry) -> Iterator[Finding]:
        """A requirement may move to another carry, and a carry may get another id."""
        head = self._change.head
        asked = [each for other in head.carries for each in other.require]
        still_on_base = [each for other in self._change.base.carries for each in other.require]
        successor = next((other for other in head.carries if other.id == carry.id), None)
        details: dict[str, Any] = {"symbol": carry.id, "why": carry.why, "owner": carry.owner, "pinned": True}
        details |= {"impact": Impact.PRODUCTION, "line": successor.line if successor else None}
        lost = []
        for old in carry.require:
            if old not in still_on_base or any(implies(new, old, self._is_respelled) for new in asked):
                continue
            if renamed := next((new for new in asked if implies(new, old, self._is_renamed)), None):
                message = f"The carry {carry.id} follows a rename: check that it is the same code."
                evidence = [f"- {old}", f"+ {renamed}"]
                yield CHANGED.finding(self._path, message, key=str(old), evidence=evidence, **details)
            else:
                lost.append(old)
        if not lost:
            return
        evidence = [f"- {old}" for old in lost]
        evidence += [f"+ {new}" for new in (successor.require if successor else ()) if new not in carry.require]
        for verdict in map(self._head.prove, lost):
            evidence.append(f"{'it still holds' if verdict.holds else 'it no longer holds'}: {verdict.message}")
        if successor:
            rule, message = WEAKENED, f"This pull request asks less of the carry {carry.id}."
        else:
            rule, message = DROPPED, f"This pull request {self._removal} the carry {carry.id}."
        yield rule.finding(self._path, message, key="\n".join(map(str, lost)), evidence=evidence, **details)

    @property
    def _removal(self) -> str:
        return "drops" if self._change.head.path else f"deletes {self._path}, and with it"

    def _is_respelled(self, new: str, old: str) -> bool:
        """Two names of one declaration, as when a package is added to tell it from a newcomer."""
        if new == old or new.endswith((f".{old}", f"/{old}")):
            return True
        found = self._head.code.names.find(Name.of(new))
        return len(found) == 1 and found == self._head.code.names.find(Name.of(old))

    def _is_renamed(self, new: str, old: str) -> bool:
        """The base declares only the old name, and the head only the new one."""
        if self._is_respelled(new, old):
            return True
        names = (Name.of(old), Name.of(new))
        present = [bool(tree.code.names.find(name)) for tree in (self._base, self._head) for name in names]
        return present == [True, False, False, True]

    def _flows(self) -> Iterator[Finding]:
        seen, base, head = (config.network for config in (self._change.seen, self._change.base, self._change.head))
        asked = {replace(flow, id="") for flow in head.flows}
        for flow in seen.flows:
            if flow in base.flows and replace(flow, id="") not in asked:
                successor = next((other for other in head.flows if other.id == flow.id), None)
                rule, verb = (WEAKENED, "changes") if successor else (DROPPED, self._removal)
                message = f"This pull request {verb} the flow {flow.id}."
                line = successor.line if successor else None
                yield rule.finding(self._path, message, symbol=flow.id, key="flow", line=line, pinned=True)
        for direction in seen.assume_default_deny if head.flows else ():
            if direction in base.assume_default_deny and direction not in head.assume_default_deny:
                message = f"This pull request no longer assumes a default deny of {direction}."
                yield WEAKENED.finding(self._path, message, symbol="assume-default-deny", key=direction, pinned=True)

    def _upstream(self) -> Iterator[Finding]:
        """These choose what the fork is compared with, also where the target branch has no file."""
        sync, seen, base, head = self._sync, self._change.seen, self._change.base, self._change.head
        if head.path and head.upstream_url not in (seen.upstream_url, base.upstream_url):
            if is_own := self._has_the_base(head.upstream_url):
                message = "This pull request names the fork itself as `upstream`, against which it has no carries."
            else:
                message = "This pull request changes `upstream`, on which verdicts depend."
            level = Severity.ERROR if is_own else None
            yield CHANGED.finding(self._path, message, symbol="upstream", severity=level, pinned=True)
        if head.path and head.upstream_prefix not in (seen.upstream_prefix, base.upstream_prefix):
            message = "This pull request changes `upstream.prefix`, on which verdicts depend."
            # To say where upstream has always lived is harmless. To say another place may hide this very sync.
            mount = sync.repo.mount  # It holds a commit that has its files at the root.
            is_elsewhere = seen.upstream_prefix or (mount and sync.base and mount.holds(sync.base.commit))
            level = Severity.ERROR if is_elsewhere and (sync.upstream or sync.blind_spot) else None
            yield CHANGED.finding(self._path, message, symbol="upstream.prefix", severity=level, pinned=True)

    def _has_the_base(self, url: str | None) -> bool:
        refs, base = Refs(self._sync.repo), self._sync.seen_base
        prefixes = [OWN_UPSTREAM, *(f"refs/remotes/{name}/" for name in refs.remotes_at(url))]
        # A fork's first pull request has a base that is upstream's own.
        is_first = "upstream" in refs.remotes_at(url)
        return bool(url and base and not is_first and any(refs.containing(base.commit, each) for each in prefixes))

    def _settings(self) -> Iterator[Finding]:
        seen, base, head = self._change.seen, self._change.base, self._change.head
        changed = [name for name, of in _SETTINGS.items() if of(head) not in (of(seen), of(base))]
        for name, of in _COLLECTIONS.items():
            if any(item in of(base) and item not in of(head) for item in of(seen)):
                changed.append(name)
        for name in changed:
            if not name.startswith("network") or seen.network.flows or seen.carries:
                message = f"This pull request changes `{name}`, on which verdicts depend."
                yield CHANGED.finding(self._path, message, symbol=name, pinned=True)
