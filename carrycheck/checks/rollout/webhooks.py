"""Admission webhooks: each new one stands between users and the API server."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Literal, NamedTuple

from carrycheck.checks.rollout import manifests, rules
from carrycheck.checks.rollout.changes import MOST_NAMED, Changes, copies, grouped, paired
from carrycheck.checks.rollout.manifests import shown, texts
from carrycheck.languages.data.yaml import Node
from carrycheck.model.findings import Finding, Severity
from carrycheck.prose import listed, plural

_KINDS = {
    **dict.fromkeys(("ValidatingWebhookConfiguration", "ValidatingAdmissionWebhook"), "validating"),
    **dict.fromkeys(("MutatingWebhookConfiguration", "MutatingAdmissionWebhook"), "mutating"),
}
_OUTCOMES = {"Fail": ", so an outage refuses those requests", "Ignore": ", so an outage lets those requests through"}


class Request(NamedTuple):
    operation: str
    resource: str
    group: str
    scope: str

    def is_within(self, others: frozenset[Request]) -> bool:
        """`*` is every resource and no subresource. `pods/*` and `*/*` are both."""
        whole, slash, part = self.resource.partition("/")
        resources = (f"{name}{end}" for name in (whole, "*") for end in (slash + part, "/*"))
        return not others.isdisjoint(product((self.operation, "*"), resources, (self.group, "*"), (self.scope, "*")))


class Limit(NamedTuple):
    """A condition that spares requests from the webhook."""

    field: str
    key: str
    operator: str = ""
    values: frozenset[str] = frozenset()

    def implies(self, other: Limit) -> bool:
        is_tighter = self.values >= other.values if self.operator == "NotIn" else self.values <= other.values
        return self[:3] == other[:3] and is_tighter


@dataclass(frozen=True)
class Webhook:
    kind: str
    name: str
    policy: str
    sees: frozenset[Request]
    limits: tuple[Limit, ...]
    path: str
    line: int


class _News(NamedTuple):
    hook: Webhook
    change: Literal["new", "wider", "unlimited", "changed", "gone"]
    sees: frozenset[Request]
    was: str = ""  # The failure policy that it no longer has, or the fields that spared more.


def _webhooks(path: str, data: bytes) -> Iterator[Webhook]:
    for key, within in (("clientConfig", "webhooks"), ("webhookdefinitions", "webhookdefinitions")):
        for manifest in manifests.holding(data, key, within):
            is_beta = manifest.root.text_at("apiVersion").endswith("/v1beta1")  # It has other defaults.
            entries = manifest.root.get(within) or manifest.root.get("spec", within)
            for entry in entries.sequence if entries else ():
                kind = _KINDS.get(entry.text_at("type") or manifest.kind)
                if kind and (found := entry.get("rules")):  # One without rules is a patch, or sees nothing.
                    sees = frozenset(each for rule in found.sequence for each in _seen_by(rule))
                    policy = shown(entry.text_at("failurePolicy")) or ("Ignore" if is_beta else "Fail")
                    name, line = (
                        shown(entry.text_at("name") or entry.text_at("generateName")),
                        manifest.offset + entry.line,
                    )
                    yield Webhook(kind, name, policy, sees, tuple(_limits(entry, is_beta)), path, line)


def _seen_by(rule: Node) -> Iterator[Request]:
    groups, scope = texts(rule, "apiGroups") or [""], rule.text_at("scope") or "*"
    return map(Request._make, product(texts(rule, "operations"), texts(rule, "resources"), groups, [scope]))


def _limits(entry: Node, is_beta: bool) -> Iterator[Limit]:
    for field in ("namespaceSelector", "objectSelector"):
        labels, expressions = entry.get(field, "matchLabels"), entry.get(field, "matchExpressions")
        for key, value in labels.mapping.items() if labels else ():
            yield Limit(field, key, "In", frozenset([value.text]))
        for each in expressions.sequence if expressions else ():
            yield Limit(field, each.text_at("key"), each.text_at("operator"), frozenset(texts(each, "values")))
    conditions = entry.get("matchConditions")
    for each in conditions.sequence if conditions else ():
        yield Limit("matchConditions", " ".join(each.text_at("expression").split()))
    if entry.text_at("matchPolicy") == "Exact" or (is_beta and not entry.get("matchPolicy")):
        yield Limit("matchPolicy", "Exact")


def _wider(was: Webhook, now: Webhook) -> Iterator[Request]:
    """A resource that it saw before is named with what is new about it."""
    known = {each[:2] for each in was.sees}
    for each in (each for each in now.sees if not each.is_within(was.sees)):
        group = {"": "the core group", "*": "any API group"}.get(each.group, each.group)
        is_scope = any(other[:3] == each[:3] for other in was.sees)
        told = f"{each.resource} in {'a wider scope' if is_scope else group}"
        yield each._replace(resource=told) if each[:2] in known else each


def _requests(sees: frozenset[Request]) -> str:
    operations, resources = sorted({each.operation for each in sees}), sorted({each.resource for each in sees})
    return shown(f"{'/'.join(operations)} of {listed(resources, MOST_NAMED)}") if sees else "templated requests"


def findings(changes: Changes) -> Iterator[Finding]:
    old, new = changes.declared(changes.manifests, _webhooks)
    kept, gone, added = paired(
        old,
        new,
        lambda hook: (hook.path, hook.kind, hook.name),
        lambda hook: (hook.kind, hook.name),
        lambda hook: (hook.kind, hook.sees),
    )
    news = [_News(now, "changed", now.sees, was.policy) for was, now in kept if was.policy != now.policy]
    for was, now in kept:
        if more := frozenset(_wider(was, now)):
            news.append(_News(now, "wider", more))
        if lifted := [x.field for x in was.limits if not any(each.implies(x) for each in now.limits)]:
            news.append(_News(now, "unlimited", now.sees, listed(lifted, MOST_NAMED)))
    news += [_News(hook, "new", hook.sees) for hook in added if not _is_copy(changes, hook, old)]
    news += [_News(hook, "gone", hook.sees) for hook in gone if not _is_copy(changes, hook, new)]
    news.sort(key=lambda each: not manifests.is_source_of_copies(each.hook.path))
    alike = grouped(news, lambda each: (each.hook.kind, each.hook.name, each.change, each.sees))
    for group in grouped(alike, lambda x: (x[0].hook.path, x[0].hook.kind, x[0].hook.policy, x[0].change, x[0].was)):
        yield _finding([each[0] for each in group], [copy.hook for each in group for copy in each[1:]])


def _finding(news: list[_News], others: list[Webhook]) -> Finding:
    """One change to webhooks of one file."""
    hook, change, _, was = news[0]
    names = [each.hook.name for each in news]
    requests = listed((_requests(each) for each in _by_operations(news)), MOST_NAMED)
    verb = "are" if names[1:] else "is"
    effect = hook.policy + _OUTCOMES.get(hook.policy, "")
    told = {
        "new": f"{verb} new, for {requests}. The failure policy is {effect}.",
        "wider": f"{verb} now also asked about {requests}. The failure policy is {effect}.",
        "unlimited": f"for {requests} may be asked about more, by another {was}. The failure policy is {effect}.",
        "changed": f"for {requests} had the failure policy {was}. It is now {effect}.",
        "gone": f"for {requests} {verb} gone.",
    }
    return rules.WEBHOOK.finding(
        hook.path,
        f"The {hook.kind} {plural(len(names), 'webhook')} {listed(names, MOST_NAMED)} {told[change]}",
        symbol=hook.name,
        key=f"{hook.kind} {change}",
        line=None if change == "gone" else hook.line,
        severity=Severity.NOTE if change in ("new", "wider", "unlimited") and hook.policy == "Ignore" else None,
        places=() if change == "gone" else copies((each.path, each.line) for each in others),
    )


def _by_operations(news: list[_News]) -> Iterator[frozenset[Request]]:
    for group in grouped(news, lambda each: frozenset(x.operation for x in each.sees)):
        yield frozenset().union(*(each.sees for each in group))


def _is_copy(changes: Changes, hook: Webhook, others: list[Webhook]) -> bool:
    known = (*others, *changes.unchanged_manifests(hook.name.partition("{{")[0], _webhooks))
    return any((each.kind, each.name) == (hook.kind, hook.name) for each in known)
