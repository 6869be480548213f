"""Versions that a branch name or a title gives for the sync."""

from __future__ import annotations

import re
from collections.abc import Iterator

from carrycheck.checks.hygiene import rules
from carrycheck.conventions import versions
from carrycheck.findings import Finding, Impact
from carrycheck.git.releases import Release

_VERSION = re.compile(r"(?i)(?:([a-z]+)[ _/-]?)??v?(?<![\d.])(\d+\.\d+(?:\.\d+)?|(?<=v)\d+[-_]\d+[-_]\d+)(?![.]?\d)")
# The word before a version may say that it is the version of something else.
_OF_SOMETHING_ELSE = frozenset({"go", "golang", "ocp", "openshift", "rhel", "ubi", "python", "from"})
_NO_PRODUCT = frozenset({"release", "stable", "upstream", "sync", "merge", "rebase", "tag", "version"})


def products(target: str, synced: Release | None, releases: list[Release]) -> frozenset[str]:
    """The fork's own numbered products, as its target branch and its tags name them: "acme" for `acme-2.4`."""
    upstreams = {_product(release.tag) for release in releases if synced and release.commit == synced.commit}
    named = {_product(name) for name in (target, *(release.tag for release in releases if synced))}
    return frozenset(named - upstreams - _NO_PRODUCT - {""})


def _product(name: str) -> str:
    series = versions.series_of(name.rpartition("/")[2]) or ""
    return "".join([word for word in re.split("[-_]", series.lower()) if word not in ("", "v")][-1:])


def named_in(text: str, synced: Release | None, releases: list[Release], others: frozenset[str]) -> list[str]:
    """The versions in the text that may be upstream's: of the synced major version, and tagged, near or in full."""
    found = []
    for word, spelled in _VERSION.findall(text):
        version = re.sub("[-_]", ".", spelled)
        tagged = any(_is_of(release.version, version) for release in releases)
        numbers, own = version.split("."), synced.version.split(".") if synced else []
        plausible = numbers[:1] == own[:1] and (tagged or numbers[:2] == own[:2] or len(numbers) == 3)
        if word.lower() not in _OF_SOMETHING_ELSE | others and (plausible if synced else tagged):
            found.append(version)
    return found


def _is_of(version: str, line: str) -> bool:
    """1.6.2 is of 1.6, and of 1.6.2."""
    return f"{version}.".startswith(f"{line}.") or line == f"{version}.0"


def findings(
    texts: dict[str, str], synced: Release, releases: list[Release], others: frozenset[str]
) -> Iterator[Finding]:
    """`texts` has the branch and the title under those names. `others` are the fork's `products`."""
    for where, text in texts.items():
        named = named_in(text, synced, releases, others)
        if named and not any(_is_of(synced.version, version) for version in named):
            yield rules.WRONG_VERSION.finding(
                "",
                f"The {where} names {named[-1]}, but the head holds upstream's {synced.tag}.",
                symbol=where,
                evidence=[f"{where}: {text}"],
                old=named[-1],
                new=synced.version,
                impact=Impact.DOCS,
                weight=1,
            )
