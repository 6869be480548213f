"""New holders of a role that was there before. A new role is a finding of its own."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from carrycheck.checks.rollout import manifests, rules
from carrycheck.checks.rollout.changes import Changes, copies, grouped, paired
from carrycheck.checks.rollout.manifests import shown
from carrycheck.model.findings import Finding

_FILLED_IN = re.compile(r"\$[({]|\{\{")


class Binding(NamedTuple):
    kind: str
    role: str
    subject: str
    path: str
    line: int
    role_kind: str
    namespace: str  # The subject's.


def _bindings(path: str, data: bytes) -> Iterator[Binding]:
    for manifest in manifests.holding(data, "roleRef", within="roleRef"):
        subjects = manifest.root.get("subjects")
        for subject in subjects.sequence if subjects else ():
            role, kind = (shown(manifest.root.text_at("roleRef", key)) for key in ("name", "kind"))
            who, namespace = f"{subject.text_at('kind')} {subject.text_at('name')}", shown(subject.text_at("namespace"))
            yield Binding(manifest.kind, role, shown(who), path, manifest.offset + subject.line, kind, namespace)


def findings(changes: Changes, new_roles: set[str], names: set[tuple[str, str]], recast: set[str]) -> Iterator[Finding]:
    """`names` are the old and the new name of each role that is still there. `recast` changed their own kind."""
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
    filled_in = {each[:2] for each in (*old, *(now for _, now in kept)) if _FILLED_IN.search(each.subject)}
    added = [each for each in added if not (each.subject.startswith("ServiceAccount") and each[:2] in filled_in)]
    for first, *rest in grouped(added, lambda each: each[:3]):
        if all(each[:3] != first[:3] for each in changes.unchanged_manifests(first.role.partition("{{")[0], _bindings)):
            yield _finding(first, rest, first.subject, f"the role {first.role}")
    for (first, who, what), *others in grouped(_namesakes(old, new, recast), lambda each: each[1:]):
        yield _finding(first, [each[0] for each in others], who, what)


def _namesakes(old: list[Binding], new: list[Binding], recast: set[str]) -> Iterator[tuple[Binding, str, str]]:
    """The same names as before in one file, of an account in another namespace or of a role of another kind."""
    before = {group[0][:4]: group for group in grouped(old, lambda each: each[:4])}
    for now in (each for each in new if each[:4] in before):
        kinds, namespaces = zip(*((x.role_kind, x.namespace) for x in before[now[:4]]), strict=True)
        if _is_another(now.role_kind, kinds) and now.role not in recast:
            yield now, now.subject, f"the {now.role_kind} {now.role}, and not the {kinds[0]} of that name,"
        elif _is_another(now.namespace, namespaces):
            yield now, f"{now.subject} of the namespace {now.namespace}", f"the role {now.role}"


def _is_another(now: str, before: tuple[str, ...]) -> bool:
    return now not in before and all(each and not _FILLED_IN.search(each) for each in (now, *before))


def _finding(first: Binding, rest: list[Binding], who: str, what: str) -> Finding:
    scope = "in every namespace" if first.kind == "ClusterRoleBinding" else "in one namespace"
    return rules.WIDENED.finding(
        first.path,
        f"The {who} now holds {what} {scope}.",
        symbol=first.role,
        key=f"{first.kind} {who}",
        line=first.line,
        places=copies(each[3:5] for each in rest),
        new=[" ".join(first[:3])],
        weight=50 if first.role == "cluster-admin" or first.subject.startswith("Group system:") else 15,
    )
