"""Drafts a `carries.yaml` from the fork's discovered carries. Each requirement holds here, and fails on upstream."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from carrycheck import config
from carrycheck.config import writing
from carrycheck.git.inference import Chooser, Given
from carrycheck.git.refs import Refs
from carrycheck.git.repository import Repository
from carrycheck.prover import Prover
from carrycheck.prover.verdict import State
from carrycheck.starter.entries import Entry, free_id
from carrycheck.starter.proposals import Proposal, Proposer, Worth, pinnable
from carrycheck.starter.settings import Item

# More than a few requirements say nothing new about one place, and each is one more to keep up.
_REQUIREMENTS_A_CARRY = 4
_REQUIREMENTS_OF_WIRING = 8
_TRIES_A_CARRY = 16  # Each is two proofs, and the best candidates come first.
_HEADER = """\
# What this fork must never lose. `carrycheck verify` proves each requirement, on any branch.
#
# Drafted by `carrycheck init` from what differs from upstream ({upstream}), the most valuable first.
# Each requirement holds on this branch and fails on upstream. Delete those that do not matter, and rewrite each `why`
# to say what breaks without the carry: reports show it to whoever breaks it. `init --force` keeps what you change.
version: 1
"""
_FOOTER = """
# Findings that are accepted go under `waivers`: `carrycheck waive` writes them.

# Paths whose findings are left out, as in .gitignore.
# ignore: [docs/]
"""


@dataclass(frozen=True)
class Draft:
    text: str
    carries: int
    not_checked: int = 0
    entries: tuple[Entry, ...] = ()


def draft(
    repo: str | Path = ".",
    *,
    head: str | None = None,
    upstream: str | None = None,
    limit: int = 100,
) -> Draft:
    """Raises `CarrycheckError`."""
    given = {"head": head, "upstream": upstream}
    with Repository(repo) as repository:
        chooser = Chooser(repository, {tree: Given(name, f"from --{tree}") for tree, name in given.items() if name})
        built_on = chooser.upstream_of_head(None)
        fork, origin = chooser.head, repository.snapshot(built_on.sha)
        taken = pinnable(repository, fork, origin)
        here = Prover(fork, config.Config(), quick=True)
        there = Prover(origin, config.Config(), like=here, quick=True)
        proposals = Proposer(fork, origin, here.code).proposals(taken.carries)
        proved = ((each, items) for each in proposals if (items := _pins(each, here, there)))
        found = list(islice(proved, limit + 1))  # One more than the limit shows that there are more.
        entries = tuple(_entries(sorted(found[:limit], key=lambda each: each[0].rank())))
        parts = [_HEADER.format(upstream=_printable(built_on.name[:40]))]
        url = Refs(repository).remotes.get("upstream", "")
        if re.match(r"https?://", url):  # Less any credentials.
            parts.append(writing.block({"upstream": {"url": re.sub(r"//[^/]*@", "//", url)}}))
        parts += ["carries:", *(each.text for each in entries)] if entries else ["carries: []\n"]
        if found[limit:]:
            parts.append("\n# There are more. `carrycheck list` shows all, and `init --limit` drafts more of them.\n")
        return Draft("".join([*parts, _FOOTER]), len(entries), len(taken.not_checked), entries)


def _pins(proposal: Proposal, here: Prover, there: Prover) -> list[Item]:
    def pinning(options: Iterable[Iterable[Item]]) -> list[Item]:
        found = (_first_that_pins(ways, here, there) for ways in islice(options, _TRIES_A_CARRY))
        return list({repr(item): item for item in islice(filter(None, found), most)}.values())

    is_rich = proposal.worth in (Worth.WIRING, Worth.REPLACEMENTS, Worth.SETTINGS)
    most = _REQUIREMENTS_OF_WIRING if is_rich else _REQUIREMENTS_A_CARRY
    return pinning(proposal.options) or pinning(proposal.fallbacks)[:2]


def _first_that_pins(ways: Iterable[Item], here: Prover, there: Prover) -> Item | None:
    """It is read back as a user's file would be, so that what is proved is what is written."""
    for item in ways:
        try:
            (requirement,) = Entry("draft", "draft", [item]).declared.require
        except config.ConfigError:
            continue
        if here.prove(requirement).state is State.HOLDS:
            return None if there.prove(requirement).holds else item
    return None


def _entries(chosen: Iterable[tuple[Proposal, list[Item]]]) -> Iterator[Entry]:
    taken: set[str] = set()
    for proposal, items in chosen:
        name, unit = free_id(_slug(proposal.title), taken), proposal.carry
        taken.add(name)
        place = f"{unit.path}, since {unit.commits[0].sha[:9]}" if unit.commits else unit.path
        yield Entry(name, _printable(proposal.feature).strip(), items, _printable(place))


def _slug(title: str) -> str:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", "/".join(title.split("/")[-2:])).lower()
    return re.sub(r"[^a-z0-9]+", "-", re.sub(r"\.(?:go|py|[jt]sx?|ya?ml)$", "", words)).strip("-") or "carry"


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text).replace("##[", "## [")
