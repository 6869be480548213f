"""Takes the fork's inventory in three stages, and only of files that a draft can pin.

Most of an inventory's time goes to CRDs, test data and the fork's own files. A large fork fills its draft without them.
"""

from __future__ import annotations

import re

from carrycheck import config
from carrycheck.conventions.roles import impact_of, is_vendored
from carrycheck.engine.inventory import inventory
from carrycheck.errors import Unreadable
from carrycheck.findings import Impact
from carrycheck.git.repository import Repository
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import language_of
from carrycheck.model.inventory import Inventory
from carrycheck.netpol.kinds import SUFFIXES

# Leftovers that nobody would miss, and files that a tool rewrites whole.
_NOT_WORTH_A_PIN = re.compile(r"\.(?:out|log|orig|rej|bak|swp|DS_Store)$|(?:swagger|openapi)[^/]*\.(?:json|ya?ml)$")
_KIND = re.compile(rb"\nkind: (\w+)")


class Stages:
    def __init__(self, repository: Repository, fork: Snapshot, upstream: Snapshot) -> None:
        self.fork = fork
        self.upstream = upstream
        self._repository = repository
        self._paths = [path for path in fork.differs_from(upstream) if not is_vendored(path) and self._can_pin(path)]
        self._has_moves = any(path not in fork and _is_product_code(path) for path in self._paths)

    def code(self) -> Inventory:
        """What the fork changed in upstream's product code, wherever it may have moved that."""
        return self._carries([path for path in self._paths if self._is_edit(path) and _is_product_code(path)])

    def other_edits(self) -> Inventory:
        """What it changed in upstream's other files. In a typical fork, that is about as much work."""
        return self._carries([path for path in self._paths if self._is_edit(path) and not _is_product_code(path)])

    def whole_files(self) -> Inventory:
        """The other files that it added or deleted."""
        return self._carries([path for path in self._paths if not self._is_edit(path)])

    def is_own_file(self, path: str) -> bool:
        return path not in self.upstream and not self._has_moves

    def _is_shared(self, path: str) -> bool:
        return path in self.fork and path in self.upstream

    def _is_edit(self, path: str) -> bool:
        return self._is_shared(path) or (self._has_moves and _is_product_code(path))

    def _can_pin(self, path: str) -> bool:
        impact = impact_of(path)
        if impact is Impact.DOCS or (impact is Impact.TESTS and not language_of(path).is_test_file(path)):
            return False
        if path in config.NAMES:
            return False
        return not _NOT_WORTH_A_PIN.search(path) and not (self._is_shared(path) and self._holds_only_crds(path))

    def _holds_only_crds(self, path: str) -> bool:
        """They are generated, and their Go fields are pinned instead."""
        try:
            return path.endswith(SUFFIXES) and set(_KIND.findall(self.fork.read(path))) == {b"CustomResourceDefinition"}
        except Unreadable:
            return False

    def _carries(self, paths: list[str]) -> Inventory:
        return inventory(self._repository, self.fork, self.upstream, only=set(paths))


def _is_product_code(path: str) -> bool:
    return path.endswith(".go") and impact_of(path) is not Impact.TESTS
