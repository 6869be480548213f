"""New holders of a role that was there before. A new role is a finding of its own."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from carrycheck.checks.rollout import manifests, rules
from carrycheck.checks.rollout.changes import Changes, copies, grouped, paired
from carrycheck.checks.rollout.manifests import shown, text
from carrycheck.model.findings import Finding


class Binding(NamedTuple):
    kind: str
    role: str
    subject: str
    path: str
    line: int


def _bindings(path: str, data: bytes) -> Iterator[Binding]:
    for manifest in manifests.holding(data, "roleRef", within="roleRef"):
        subjects = manifest.root.get("subjects")
        for subject in subjects.sequence if subjects else ():
            role, who = (
                shown(text(manifest.root, "roleRef", "name")),
                f"{text(subject, 'kind')} {text(subject, 'name')}",
            )
            yield Binding(manifest.kind, role, shown(who), path, manifest.offset + subject.line)


def findings(changes: Changes, new_roles: set[str], names: set[tuple[str, str]]) -> Iterator[Finding]:
    """`names` are the old and the new name of each role that is still there."""
    old, new = changes.declared(changes.manifests, _bindings)
    renamed = {now: was for was, now in names if was != now}
    kept, _, added = paired(
        old,
        new,
        lambda each: each[:4],
        lambda each: (each.kind, renamed.get(each.role, each.role), each.path, each.subject),
        lambda each: each[:3],
        lambda each: (each.kind, renamed.get(each.role, each.role), each.subject),
        # A service account or a templated role that was only renamed.
        lambda each: each.subject.startswith("ServiceAccount") and (each.kind, each.role, each.path),
        lambda each: "{{" in each.role and (each.kind, each.path),
    )
    known = {each[:3] for each in (*old, *(now for _, now in kept))} | {("RoleBinding", *each[1:3]) for each in old}
    added = [each for each in added if each.role not in new_roles and each[:3] not in known]
    # A rendered copy spells out the account that its source leaves to kustomize or Helm.
    filled_in = {each[:2] for each in (*old, *(now for _, now in kept)) if re.search(r"\$\(|\{\{", each.subject)}
    added = [each for each in added if not (each.subject.startswith("ServiceAccount") and each[:2] in filled_in)]
    for first, *rest in grouped(added, lambda each: each[:3]):
        if all(each[:3] != first[:3] for each in changes.unchanged_manifests(first.role.partition("{{")[0], _bindings)):
            scope = "in every namespace" if first.kind == "ClusterRoleBinding" else "in one namespace"
            yield rules.WIDENED.finding(
                first.path,
                f"The {first.subject} now holds the role {first.role} {scope}.",
                symbol=first.role,
                key=f"{first.kind} {first.subject}",
                line=first.line,
                places=copies(each[3:] for each in rest),
                new=[" ".join(first[:3])],
                weight=50 if first.role == "cluster-admin" or first.subject.startswith("Group system:") else 15,
            )
