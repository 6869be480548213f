"""Admission webhooks: each new one stands between users and the API server."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Literal, NamedTuple

from carrycheck.checks.rollout import manifests, rules
from carrycheck.checks.rollout.changes import MOST_NAMED, Changes, copies, grouped, paired
from carrycheck.checks.rollout.manifests import shown, text, texts
from carrycheck.model.findings import Finding, Severity
from carrycheck.prose import listed, plural

_KINDS = {"ValidatingWebhookConfiguration": "validating", "MutatingWebhookConfiguration": "mutating"}
_OUTCOMES = {"Fail": ", so an outage refuses those requests", "Ignore": ", so an outage lets those requests through"}


@dataclass(frozen=True)
class Webhook:
    kind: str
    name: str
    policy: str
    sees: frozenset[tuple[str, str]]  # Operations and resources.
    path: str
    line: int


class _News(NamedTuple):
    hook: Webhook
    change: Literal["new", "wider", "changed", "gone"]
    sees: frozenset[tuple[str, str]]
    was: str = ""  # The failure policy that it no longer has.


def _webhooks(path: str, data: bytes) -> Iterator[Webhook]:
    for manifest in manifests.holding(data, "clientConfig", within="webhooks"):
        entries = manifest.root.get("webhooks")
        for entry in entries.sequence if entries and manifest.kind in _KINDS else ():
            if found := entry.get("rules"):  # One without rules is a patch, or sees nothing.
                sees = (
                    x for rule in found.sequence for x in product(texts(rule, "operations"), texts(rule, "resources"))
                )
                policy = shown(text(entry, "failurePolicy")) or "Fail"
                name, line = shown(text(entry, "name")), manifest.offset + entry.line
                yield Webhook(_KINDS[manifest.kind], name, policy, frozenset(sees), path, line)


def _requests(sees: frozenset[tuple[str, str]]) -> str:
    operations, resources = (sorted(set(column)) for column in zip(*sees, strict=True)) if sees else ([], [])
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
        if more := frozenset(x for x in now.sees if was.sees.isdisjoint(product((x[0], "*"), (x[1], "*")))):
            news.append(_News(now, "wider", more))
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
        "changed": f"for {requests} had the failure policy {was}. It is now {effect}.",
        "gone": f"for {requests} {verb} gone.",
    }
    return rules.WEBHOOK.finding(
        hook.path,
        f"The {hook.kind} {plural(len(names), 'webhook')} {listed(names, MOST_NAMED)} {told[change]}",
        symbol=hook.name,
        key=f"{hook.kind} {change}",
        line=None if change == "gone" else hook.line,
        severity=Severity.NOTE if change in ("new", "wider") and hook.policy == "Ignore" else None,
        places=() if change == "gone" else copies((each.path, each.line) for each in others),
    )


def _by_operations(news: list[_News]) -> Iterator[frozenset[tuple[str, str]]]:
    for group in grouped(news, lambda each: frozenset(operation for operation, _ in each.sees)):
        yield frozenset().union(*(each.sees for each in group))


def _is_copy(changes: Changes, hook: Webhook, others: list[Webhook]) -> bool:
    known = (*others, *changes.unchanged_manifests(hook.name.partition("{{")[0], _webhooks))
    return any((each.kind, each.name) == (hook.kind, hook.name) for each in known)
