"""Builders whose Go is older than the `go.mod` that they build."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from carrycheck.checks.references import rules, sources
from carrycheck.checks.references.facts import STOPS_THE_BUILD, Builder, Fault
from carrycheck.checks.references.sources import Kind
from carrycheck.conventions import versions
from carrycheck.findings import Place, Severity
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.ci.jobs import UNKNOWN, Toolchain
from carrycheck.languages.go import gomod

_GO_IMAGE = re.compile(r"(?:^|[/_-])(?:golang|go-toolset|go-builder|hardened-build-base|go)(?:-[\w.-]+)?$")
_GO_IN_TAG = re.compile(r"(?:golang|\bgo)[-_]?v?(1\.\d.*)")
_VERSION = re.compile(r"(?:go|v)?(1\.\d{1,3}(?:\.\d{1,3}|(?:rc|beta)\d{1,3})?)(?!\d)")
# These images set GOTOOLCHAIN=local.
_NEVER_DOWNLOADS = re.compile(r"(?:^|/)golang:|go-toolset")
# From this Go on, the `go` line is a requirement and no advice, and a newer Go can be downloaded.
_STRICT_FROM = "1.21"


def _version(text: str) -> str | None:
    match = _VERSION.match(text)
    return match[1] if match else None


def _parts(image: str) -> tuple[str, str, str]:
    """The name, tag and digest."""
    rest, _, digest = image.partition("@")
    folder, slash, last = rest.rpartition("/")
    name, _, tag = last.partition(":")
    return folder + slash + name, tag, digest


def version_of(toolchain: Toolchain) -> str | None:
    """Without a patch number, it floats to the newest patch."""
    if not toolchain.image:
        return _version(toolchain.version.lstrip("~"))
    name, tag, _ = _parts(toolchain.image)
    if spelled_out := _GO_IN_TAG.search(tag):
        return _version(spelled_out[1])
    return _version(tag) if _GO_IMAGE.search(name) else None


def _required(tree: Snapshot, go_mod: str) -> tuple[str, int] | None:
    directive = tree.parsed(go_mod, gomod.parse).first("go") if go_mod in tree else None
    version = _version(directive.words[0]) if directive else None
    return (version, directive.line) if directive and version else None


def older(tree: Snapshot, builder: Builder) -> Iterator[Fault]:
    """Raises `Unreadable`."""
    toolchain = builder.toolchain
    have, required = version_of(toolchain), _required(tree, builder.go_mod)
    if not have or not required or not versions.is_older(have, required[0]):
        return
    need, line = required
    severity, effect = None, "so the build fails unless that Go may download a newer one"
    if not toolchain.image or _NEVER_DOWNLOADS.search(toolchain.image):
        effect = "so the build fails"
    if versions.is_older(have, _STRICT_FROM):
        severity, effect = Severity.WARNING, "so the build fails wherever newer features are used"
    elif toolchain.may_download:
        severity, effect = Severity.WARNING, "so each run downloads another Go than the one named here"
    source = toolchain.image.replace(UNKNOWN, "*").partition("@")[0] or "setup-go"
    yield Fault(
        rules.TOOLCHAIN_OLDER,
        builder.site,
        builder.go_mod,
        f"It builds with Go {have} ({source}), but {builder.go_mod} asks for {need}, {effect}.",
        detail="downloads" if toolchain.may_download else "",
        severity=severity,
        places=(Place("asked for in", builder.go_mod, line),),
        weight=STOPS_THE_BUILD,
        old=have,
        new=need,
    )


def unless_overridden(fault: Fault, builders: Iterable[Builder]) -> Fault:
    """A Dockerfile's own default matters less where a build is seen to give it another image."""
    if fault.rule is not rules.TOOLCHAIN_OLDER or sources.kind_of(fault.site.file) is not Kind.DOCKERFILE:
        return fault
    if len({builder.toolchain.image for builder in builders if builder.site == fault.site}) < 2:
        return fault
    return replace(fault, severity=Severity.WARNING, evidence=("A build overrides this default with --build-arg.",))


def undecided(base: Snapshot, tree: Snapshot, builder: Builder) -> Iterator[Fault]:
    """Raises `Unreadable`. Whatever compiles Go is a Go builder, whatever its name."""
    image, file = builder.toolchain.image, builder.site.file
    digest = _parts(image)[2]
    if not digest or version_of(builder.toolchain) or builder.toolchain.may_download:
        return
    before, after = _required(base, builder.go_mod), _required(tree, builder.go_mod)
    if not before or not after:
        return
    old, new = before[0], after[0]
    if versions.key(old) < versions.key(new) and file in base and digest in base.text(file):
        yield Fault(
            rules.TOOLCHAIN_UNDECIDED,
            builder.site,
            builder.go_mod,
            f"Cannot decide whether its builder has Go {new}: {builder.go_mod} rose from {old}, "
            "and the image is pinned by a digest that did not change.",
            evidence=(image.replace(UNKNOWN, "*"),),
            places=(Place("asked for in", builder.go_mod, after[1]),),
            weight=STOPS_THE_BUILD,
            old=old,
            new=new,
        )
