"""Drafts a `carries.yaml` from the fork's discovered carries. Each requirement holds here, and fails on upstream."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from carrycheck import config, forking
from carrycheck.config import writing
from carrycheck.git.inference import Chooser, Wish
from carrycheck.git.refs import Refs
from carrycheck.git.repository import Repository
from carrycheck.model.inventory import CarriedUnit, Inventory
from carrycheck.prover import Prover
from carrycheck.prover.verdict import State
from carrycheck.starter.entries import Entry, free_id
from carrycheck.starter.proposals import Proposal, Proposer, Worth
from carrycheck.starter.settings import Item
from carrycheck.starter.stages import Stages

# More than a few requirements say nothing new about one place, and each is one more to keep up.
_REQUIREMENTS_A_CARRY = 3
_REQUIREMENTS_OF_WIRING = 8
_TRIES_A_CARRY = 12  # Each is two proofs, and the best candidates come first.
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


class _Pin(NamedTuple):
    """A proposal with the requirements that were proved."""

    title: str
    worth: Worth
    carry: CarriedUnit
    items: list[Item]


def draft(
    repo: str | Path = ".",
    *,
    head: str | None = None,
    upstream: str | None = None,
    limit: int = 40,
    parallel: bool = False,
) -> Draft:
    """`parallel` allows `os.fork`. Raises `CarrycheckError`."""
    given = {"head": head, "upstream": upstream}
    with Repository(repo) as repository:
        chooser = Chooser(repository, {tree: Wish(name, f"from --{tree}") for tree, name in given.items() if name})
        built_on = chooser.upstream_of_head(None)
        fork, origin = chooser.head, repository.snapshot(built_on.sha)
        stages = Stages(repository, fork, origin)
        here = Prover(fork, config.Config(), quick=True)
        there = Prover(origin, config.Config(), like=here, quick=True)
        proposer = Proposer(stages, here.code)

        def pins(take: Callable[[], Inventory], may_fork: bool = False) -> tuple[list[_Pin], int]:
            """One more than the limit shows that there are more."""
            with repository:
                inventory = take()
                proposals = iter(proposer.proposals(inventory.carries))
                first = in_two_halves(list(islice(proposals, limit + 1))) if may_fork else []
                proved = chain(first, (_pin(each, here, there) for each in proposals))
                return list(islice(filter(None, proved), limit + 1)), len(inventory.not_checked)

        def in_two_halves(proposals: list[Proposal]) -> list[_Pin | None]:
            def prove(half: list[Proposal]) -> list[_Pin | None]:
                with repository:
                    return [_pin(each, here, there) for each in half]

            middle = len(proposals) // 2
            with forking.forked(lambda: prove(proposals[middle:])) as later:
                return prove(proposals[:middle]) + (later() or prove(proposals[middle:]))

        with ExitStack() as stack:
            is_forked = parallel and forking.cores() > 1
            aside = stack.enter_context(forking.forked(lambda: pins(stages.other_edits))) if is_forked else None
            # Most forks need these too, and they take a third of the time. Nothing waits for them otherwise.
            ahead = stack.enter_context(forking.forked(lambda: pins(stages.whole_files))) if is_forked else None
            taken = [pins(stages.code, is_forked), (aside and aside()) or pins(stages.other_edits)]
            if sum(len(each) for each, _ in taken) <= limit:
                taken.append((ahead and ahead()) or pins(stages.whole_files))
        found = sorted((pin for each, _ in taken for pin in each), key=lambda pin: pin.worth)
        not_checked = sum(number for _, number in taken)
        entries = tuple(_entries(found[:limit]))
        parts = [_HEADER.format(upstream=_printable(built_on.name[:40]))]
        url = Refs(repository).remotes.get("upstream", "")
        if re.match(r"https?://", url):  # Less any credentials.
            parts.append(writing.block({"upstream": {"url": re.sub(r"//[^/]*@", "//", url)}}))
        parts += ["carries:", *(each.text for each in entries)] if entries else ["carries: []\n"]
        if found[limit:]:
            parts.append("\n# There are more. `carrycheck list` shows all, and `init --limit` drafts more of them.\n")
        return Draft("".join([*parts, _FOOTER]), len(entries), not_checked, entries)


def _pin(proposal: Proposal, here: Prover, there: Prover) -> _Pin | None:
    found = (_first_that_pins(ways, here, there) for ways in proposal.options[:_TRIES_A_CARRY])
    most = _REQUIREMENTS_OF_WIRING if proposal.worth in (Worth.WIRING, Worth.REPLACEMENTS) else _REQUIREMENTS_A_CARRY
    items = list({repr(item): item for item in islice(filter(None, found), most)}.values())
    return _Pin(proposal.title, proposal.worth, proposal.carry, items) if items else None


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


def _entries(chosen: Iterable[_Pin]) -> Iterator[Entry]:
    taken: set[str] = set()
    for title, _, carry, items in chosen:
        name = free_id(_slug(title), taken)
        taken.add(name)
        commit = carry.commits[0] if carry.commits else None
        why = _printable(commit.subject).strip() if commit else ""
        place = f"{carry.path}, since {commit.sha[:9]}" if commit else carry.path
        yield Entry(name, why or f"The fork changes {_printable(title)}.", items, _printable(place))


def _slug(title: str) -> str:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", "/".join(title.split("/")[-2:])).lower()
    return re.sub(r"[^a-z0-9]+", "-", re.sub(r"\.(?:go|py|[jt]sx?|ya?ml)$", "", words)).strip("-") or "carry"


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text).replace("##[", "## [")
