"""Roles that grant more, or less."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from posixpath import dirname

from carrycheck.checks.rollout import bindings, grants, manifests, rules
from carrycheck.checks.rollout.changes import MOST_NAMED, Changes, copies, paired
from carrycheck.checks.rollout.grants import Grant
from carrycheck.checks.rollout.manifests import shown
from carrycheck.languages.data.yaml import Node
from carrycheck.model.findings import Finding, Severity
from carrycheck.prose import listed

# An object of no kind is a patch, or a template's helper.
_KINDS = ("Role", "ClusterRole", "")
_OF_AN_OPERATOR = {"permissions": "Role", "clusterPermissions": "ClusterRole"}
# Scaffolding makes these for administrators to hand out, and the product itself is not bound to them.
_FOR_PEOPLE = re.compile(r"(?:editor|viewer|admin|reader)(?:[-_]role)?$")
_LONGEST_MESSAGE = 200  # Of the rest, it names only the resources.
_ALIKE = 0.6  # Roles of different programs share the basics, such as events and leases, and little more.


@dataclass(frozen=True)
class Role:
    kind: str
    name: str
    path: str
    grants: Mapping[Grant, int]  # Each with its line.

    @property
    def is_named(self) -> bool:
        return bool(self.name.replace("{{...}}", ""))

    def __str__(self) -> str:
        return f"{self.kind or 'role'} {self.name}" if self.is_named else f"templated {self.kind or 'role'}"


@dataclass(frozen=True)
class _Difference:
    role: Role
    grants: frozenset[Grant]
    verb: str  # Such as "may now".
    is_new: bool = False


def _roles(path: str, data: bytes) -> Iterator[Role]:
    for manifest in manifests.holding(data, "verbs", within="rules"):
        holders = [(manifest.kind, manifest.name, manifest.root)]
        if manifest.kind == "ClusterServiceVersion":
            lists = ((kind, manifest.root.get("spec", "install", "spec", key)) for key, kind in _OF_AN_OPERATOR.items())
            holders = [
                (kind, f"of {x.text_at('serviceAccountName')}", x) for kind, at in lists if at for x in at.sequence
            ]
        for kind, name, node in holders:
            if (kind in _KINDS or "{{" in shown(kind)) and (found := _grants(node, manifest.offset)):
                yield Role(kind if kind in _KINDS else "", name, path, found)


def _grants(node: Node, offset: int) -> dict[Grant, int]:
    holders = [each for each in node.walk() if "verbs" in each.mapping]
    return {grant: offset + rule.line for rule in reversed(holders) for grant in grants.of_rule(rule)}


def findings(changes: Changes) -> Iterator[Finding]:
    kept, gone, added = paired(
        *changes.declared(changes.manifests, _roles),
        lambda role: (role.path, role.kind, role.name),
        lambda role: (role.path, role.name),
        lambda role: (role.kind, role.name, frozenset(role.grants)),
        lambda role: role.name and "{{" not in role.name and (role.kind, role.name),
        lambda role: (role.path, role.kind),
        lambda role: (role.kind, frozenset(role.grants)),
    )
    kept += _refiled(gone, added)
    gone, added = ([role for role in side if all(role not in pair for pair in kept)] for side in (gone, added))
    # A new or deleted copy of a role, as in a chart or a bundle, grants nothing that its namesake did not.
    namesakes = [each for pair in kept for each in pair]
    added, gone = ([role for role in side if not _is_copy(changes, role, namesakes)] for side in (added, gone))
    wider = [_Difference(role, frozenset(role.grants), "may", is_new=True) for role in added]
    narrower = [_Difference(role, frozenset(role.grants), "is gone. It could") for role in gone]
    for was, now in kept:
        if (was.kind, now.kind) == ("Role", "ClusterRole"):
            wider.append(_Difference(now, frozenset(now.grants), "was a Role, and may now in every namespace"))
        else:
            wider.append(_Difference(now, _beyond(now, was), "may now"))
        if (was.kind, now.kind) == ("ClusterRole", "Role"):
            narrower.append(_Difference(now, frozenset(was.grants), "was a ClusterRole. It may no longer everywhere"))
        else:
            narrower.append(_Difference(now, _beyond(was, now), "may no longer"))
    wider, narrower = _without_splits(wider, narrower)
    for side, is_wider in ((wider, True), (narrower, False)):
        differences = sorted((each for each in side if each.grants), key=_rank)
        for group in _with_copies(differences):
            yield _finding(changes, group, is_wider)
    new_roles, recast = {role.name for role in added}, {now.name for was, now in kept if was.kind != now.kind}
    yield from bindings.findings(changes, new_roles, {(was.name, now.name) for was, now in kept}, recast | new_roles)


def _refiled(gone: list[Role], added: list[Role]) -> Iterator[tuple[Role, Role]]:
    """Rules that went under another name or into a template's helper, and changed a little on the way."""
    for was in gone:
        beside = (now for now in added if dirname(now.path) == dirname(was.path))
        alike = [(_likeness(was, now), now) for now in beside if not now.kind or was.kind in ("", now.kind)]
        likeness, now = max(alike, key=lambda each: each[0], default=(0, was))
        if likeness >= _ALIKE:
            yield was, now


def _likeness(one: Role, other: Role) -> float:
    return len(one.grants.keys() & other.grants.keys()) / len(one.grants.keys() | other.grants.keys())


def _with_copies(differences: list[_Difference]) -> list[list[_Difference]]:
    """Each change with its copies. A chart's nameless copy may lag behind the manifest that it follows."""

    def repeats(copy: _Difference, first: _Difference) -> bool:
        is_same = copy.grants == first.grants if copy.role.is_named else copy.grants <= first.grants
        is_namesake = copy.role.is_named and copy.role.name.endswith(first.role.name or "?")
        return is_same and copy.is_new == first.is_new and (is_namesake or _likeness(copy.role, first.role) >= _ALIKE)

    groups: list[list[_Difference]] = []
    for each in differences:
        if group := next((group for group in groups if repeats(each, group[0])), None):
            group.append(each)
        else:
            groups.append([each])
    return groups


def _beyond(role: Role, other: Role) -> frozenset[Grant]:
    return frozenset(grant for grant in role.grants if not grant.is_within(other.grants))


def _is_copy(changes: Changes, role: Role, changed: list[Role]) -> bool:
    def is_original(other: Role) -> bool:
        return other.kind == role.kind and role.name.endswith(other.name) and not _beyond(role, other)

    if not role.name or "{{" in role.name:
        return False
    return any(is_original(other) for other in changed if other.name) or any(
        is_original(other) for other in changes.unchanged_manifests(role.name, _roles) if other.name
    )


def _without_splits(
    wider: list[_Difference], narrower: list[_Difference]
) -> tuple[list[_Difference], list[_Difference]]:
    """Grants that went from a role to a new one of its kind beside it were only filed anew."""
    for at, new in enumerate(wider):
        for index, old in enumerate(narrower):
            is_beside = (new.role.kind, dirname(new.role.path)) == (old.role.kind, dirname(old.role.path))
            if new.is_new and is_beside and (moved := wider[at].grants & old.grants):
                wider[at] = _Difference(new.role, wider[at].grants - moved, new.verb, is_new=True)
                narrower[index] = _Difference(old.role, old.grants - moved, old.verb)
    return wider, narrower


def _rank(difference: _Difference) -> tuple[bool, bool, str]:
    role = difference.role
    return not manifests.is_source_of_copies(role.path), role.kind != "ClusterRole", role.path


def _line(difference: _Difference) -> int | None:
    riskiest = min(difference.grants, key=lambda grant: (-grant.risk, grant))
    return difference.role.grants.get(riskiest)


def _finding(changes: Changes, group: list[_Difference], is_wider: bool) -> Finding:
    first = group[0]
    role, risk = first.role, max(grant.risk for grant in first.grants)
    clauses, resources = zip(*grants.clauses(first.grants), strict=True)
    told = max(1, sum(len("; ".join(clauses[: end + 1])) <= _LONGEST_MESSAGE for end in range(len(clauses))))
    rest = f"; and act on {listed(chain(*resources[told:]), MOST_NAMED)}" if clauses[told:] else ""
    message = f"The {'new ' if first.is_new else ''}{role} {first.verb} {'; '.join(clauses[:told])}{rest}."
    is_routine = (
        first.is_new
        and _FOR_PEOPLE.search(role.name)
        and all(
            x.risk < 2 or (x.verb == "*" and "." in x.group and not x.group.endswith("k8s.io")) for x in first.grants
        )
    )
    data = sorted(f"{grant.verb} {grant.target}" for grant in first.grants)
    return (rules.WIDENED if is_wider else rules.NARROWED).finding(
        role.path,
        message,
        symbol=role.name if role.is_named else role.kind,
        key=role.kind,
        line=_line(first) if role.path in changes.new else None,
        severity=Severity.NOTE if is_routine else None,
        evidence=[f"also: {clause}" for clause in clauses[told:]],
        places=copies((each.role.path, _line(each)) for each in group[1:] if each.role.path in changes.new),
        old=None if is_wider else data,
        new=data if is_wider else None,
        weight=10 * (risk + 1) + (not first.is_new) if is_wider else 0,
    )
