"""What is deployed together, and the files from which such units are found."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from posixpath import dirname
from typing import TYPE_CHECKING, NamedTuple

from carrycheck.conventions import roles
from carrycheck.conventions.paths import outermost
from carrycheck.errors import Unreadable
from carrycheck.findings import NotChecked
from carrycheck.git.snapshot import Snapshot
from carrycheck.netpol.kinds import CHART

if TYPE_CHECKING:
    from carrycheck.netpol.model import Deployment

_DEFINITIONS = re.compile(r"/crds?/")  # The largest manifests by far, and no place for a policy.
_HINT = re.compile(r"network|netpol|polic")


class Unit(NamedTuple):
    """A chart, a kustomize folder, a folder of manifests, or the Go code. `read` raises `Unreadable`."""

    name: str
    read: Callable[[Snapshot], Deployment]
    is_go: bool = False
    switches: tuple[str, ...] = ()  # The values with which a chart is read, beyond its own.


def is_named_after_policies(path: str) -> bool:
    return bool(_HINT.search(path.lower()))


def is_among_definitions(path: str) -> bool:
    return not path.endswith(".go") and bool(_DEFINITIONS.search(f"/{path}")) and not is_named_after_policies(path)


class Shipped:
    """The shipped files of the base and the head."""

    def __init__(self, base: Snapshot, head: Snapshot) -> None:
        self.base, self.head = self.snapshots = (base, head)
        self.changed = {path for path in head.differs_from(base) if roles.is_shipped(path)}
        self.notes: list[NotChecked] = []

    def paths(self, *suffixes: str) -> list[str]:
        found = {path for snapshot in self.snapshots for path in snapshot.files(*suffixes)}
        return sorted(path for path in found if roles.is_shipped(path))

    def named(self, *names: str) -> list[str]:
        return [path for path in self.paths(*names) if path.rpartition("/")[2] in names]

    @cached_property
    def charts(self) -> list[str]:
        return outermost(map(dirname, self.named(CHART)))

    def versions(self, path: str) -> Iterator[bytes]:
        """Each content that the file has."""
        for snapshot in {each.oid(path): each for each in self.snapshots if path in each}.values():
            try:
                yield snapshot.read(path)
            except Unreadable as error:
                if path in self.changed and is_named_after_policies(path):
                    self.notes.append(NotChecked(path, error.reason))

    def holding(self, paths: Iterable[str], test: Callable[[bytes], bool]) -> list[str]:
        """The files of which some version passes the test."""
        wanted = [path for path in paths if not is_among_definitions(path)]
        self.head.expect(wanted, beside=[self.base])
        return [path for path in wanted if any(map(test, self.versions(path)))]
