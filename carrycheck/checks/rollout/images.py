"""Images that a cluster must now pull. A new tag of a known image is no news."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile
from posixpath import dirname
from typing import NamedTuple

from carrycheck.checks.rollout import manifests, rules
from carrycheck.checks.rollout.changes import MOST_NAMED, Changes, copies, grouped, paired
from carrycheck.errors import Unreadable
from carrycheck.files import decode, is_binary
from carrycheck.languages.data import yaml
from carrycheck.model.findings import Finding, Place, Severity
from carrycheck.prose import listed, plural

_REPOSITORY = r"[a-z0-9][\w.-]*(?::\d+(?=/))?(?:/[\w.-]+)*"
_END = r"""(?::[^\s@"']*)?(?:@\S+?)?["']?,?[ \t]*(?:#.*)?$|:\{\{"""
# In a container, a chart's values, a kustomization, or a variable that names an image.
_IMAGE = re.compile(
    r"""(?m)^[ \t-]*+(?:"?(?:\w*[iI]mage|newName|repository)"?: +"""
    r"""|name: \w*IMAGE\w*\s+value: +|[\w.-]*(?i:image)[\w.-]*=)"""
    rf"""["']?({_REPOSITORY})(?={_END})"""
)
_DEFAULT_REGISTRY = "docker.io"


class Image(NamedTuple):
    name: str
    path: str
    line: int

    @property
    def registry(self) -> str:
        host, slash, _ = self.name.partition("/")
        return host if slash and re.search(r"[.:]|^localhost$", host) else _DEFAULT_REGISTRY


def _images(path: str, data: bytes) -> Iterator[Image]:
    source = yaml.source(data) if is_binary(data) else decode(data)
    if any(word in source for word in ("mage", "IMAGE")) and "openAPIV3Schema" not in source:
        line, counted = 1, 0
        for match in _IMAGE.finditer(source):
            line, counted = line + source.count("\n", counted, match.end()), match.end()
            name = re.sub(r"^docker\.io/(?:library/)?", "", _registry_beside(source, match) + match[1])
            # A bare word with no tag is a placeholder that kustomize fills in, or no image at all.
            if "/" in name or (source.startswith((":", "@"), match.end()) and name != "controller"):
                yield Image(name, path, line)


def _registry_beside(source: str, match: re.Match[str]) -> str:
    """A chart's values often hold `registry` and `repository` apart."""
    indent, key, _ = match[0].partition("repository:")
    if not key or not indent.isspace():
        return ""
    before, after = source[: match.start()].split("\n")[-2::-1], source[match.end() :].split("\n")[1:]
    siblings = (line for side in (before, after) for line in takewhile(lambda x: x.startswith(indent) or not x, side))
    found = (re.match(rf"""{indent}registry: +["']?({_REPOSITORY})""", line) for line in siblings)
    return next((f"{each[1]}/" for each in found if each), "")


def findings(changes: Changes) -> Iterator[Finding]:
    old, new = changes.declared(changes.manifests, _images)
    before, after = ({image.name for image in side} for side in (old, new))
    held = {image[:2] for image in old}, {image[:2] for image in new}
    arrived = {image[:2]: image for image in reversed(new) if image[:2] not in held[0]}.values()
    left = {image[:2]: image for image in old if image[:2] not in held[1]}.values()
    renamed, _, added = paired(
        left, arrived, lambda x: x.name, lambda x: (x.path, x.name.rpartition("/")[2]), lambda x: (x.path, x.line)
    )
    renamed = [
        (was, now) for was, now in renamed if was.name != now.name and not (was.name in after and now.name in before)
    ]
    renamed.sort(key=lambda pair: not manifests.is_source_of_copies(pair[1].path))
    for (was, now), *rest in grouped(renamed, lambda pair: (pair[0].name, pair[1].name)):
        is_undone = _is_the_forks(changes, was, now)
        yield rules.IMAGE.finding(
            now.path,
            f"The image {was.name} is now {now.name}.",
            remedy="Put the fork's image back, unless it is meant to go." * is_undone,
            symbol=now.name,
            line=now.line,
            places=copies(each[1:] for _, each in rest),
            old=was.name,
            new=now.name,
        )
    known = before | {now.name for _, now in renamed}
    # A short name whose longer form is there too is a placeholder, or takes its registry from elsewhere.
    known |= {x.name for x in added if any(name.endswith(f"/{x.name}") for name in after)}
    fresh = sorted({x.name: x for x in added if x.name not in known and not _is_named(changes, x.name)}.values())
    registries = {image.registry for image in old}
    for group in grouped(fresh, lambda image: (image.registry, dirname(image.path))):
        first, names = group[0], [image.name for image in group]
        word = "" if first.registry == _DEFAULT_REGISTRY else first.registry
        is_known = first.registry in registries or any(
            image.registry == first.registry for image in changes.unchanged_manifests(word, _images)
        )
        source = "" if is_known else f", from {first.registry}, a registry that they did not use"
        yield rules.IMAGE.finding(
            first.path,
            f"The manifests now name the {plural(len(names), 'image')} {listed(names, MOST_NAMED)}{source}.",
            symbol=first.name,
            line=first.line,
            severity=Severity.NOTE if is_known else None,
            places=tuple(Place(f"{each.name} in", each.path, each.line) for each in group[1:]),
            new=names,
        )


def _is_the_forks(changes: Changes, was: Image, now: Image) -> bool:
    """The fork had put its own in place of upstream's."""
    old = changes.origin
    try:
        names = {image.name for image in _images(was.path, old.read(was.path))} if old else set()
    except Unreadable:
        return False
    return now.name in names and was.name not in names


def _is_named(changes: Changes, name: str) -> bool:
    return any(image.name == name for image in changes.unchanged_manifests(name, _images))
