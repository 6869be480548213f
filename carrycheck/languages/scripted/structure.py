"""What merges of Python and of TypeScript share: every name must be bound, and calls must fit."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from posixpath import dirname
from typing import ClassVar

import tree_sitter

from carrycheck.errors import ParseError
from carrycheck.languages.parsed_structure import ParsedStructure
from carrycheck.languages.scripted import Scripted, soundness
from carrycheck.languages.scripted.names import Import, Names
from carrycheck.languages.structure import Objection, Site
from carrycheck.model.facts import NAME


class ScriptedStructure(ParsedStructure):
    language: ClassVar[Scripted]

    def names(self, data: bytes) -> Names:
        """Raises `ParseError`."""
        raise NotImplementedError

    def imports(self, statement: tree_sitter.Node) -> Iterable[Import]:
        raise NotImplementedError

    def _statements(self, data: bytes) -> Iterator[tuple[tree_sitter.Node, list[Import]]]:
        return ((node, found) for node in self.root(data).named_children if (found := list(self.imports(node))))

    def finished(self, data: bytes, target: Site, donors: Sequence[Site]) -> bytes:
        """Code that moved takes its imports along. One whose last use the merge took out goes, if no donor has it."""
        with suppress(ParseError):
            now, idle = self.names(data), set(self.names(target.data).used - self.names(data).used)
            for donor in donors:
                idle -= self.names(donor.data).bound
                for node, found in self._statements(donor.data) if donor.path != target.path else ():
                    is_reachable = dirname(donor.path) == dirname(target.path) or not found[0].module.startswith(".")
                    if is_reachable and any(each.name in now.used and now.is_unbound(each.name) for each in found):
                        at = max((each.end_byte + 1 for each, _ in self._statements(data)), default=0)
                        data = data[:at] + (node.text or b"") + b"\n" + data[at:]
            for node, found in reversed(list(self._statements(data)) if idle else ()):
                if all(each.name in idle for each in found):
                    data = data[: node.start_byte] + data[node.end_byte + 1 :]
        return data

    def slips(self, merged: bytes, sides: Collection[bytes]) -> Iterator[Objection]:
        return (Objection(f"{name} is not defined there") for name in self._unbound(merged, sides))

    def _unbound(self, merged: bytes, sides: Collection[bytes]) -> list[str]:
        try:
            now, before = self.names(merged), list(map(self.names, sides))
        except ParseError:
            return []
        return sorted(filter(now.is_unbound, now.used.difference(*(each.used - each.bound for each in before))))

    def objections(self, repaired: Site, head: Site, donors: Sequence[Site]) -> Iterator[Objection]:
        for name in self._unbound(repaired.data, [each.data for each in (head, *donors)]):
            binds = re.compile(
                rb"\b(?:import|def|class|function|const|let|var|type|interface|enum|as|for)\b[^=(]*\b%s\b"
                rb"|^\s*%s\b *(?:[=:]|,?$)" % ((re.escape(name.encode()),) * 2)
            )
            lines = ((each.path, at, line) for each in donors for at, line in enumerate(each.data.split(b"\n"), 1))
            yield Objection(
                f"{name} is not defined there", tuple((p, at) for p, at, line in lines if binds.search(line))
            )
        new = b"\n".join({*repaired.data.split(b"\n")} - {*head.data.split(b"\n")})
        for donor in donors:
            yield from soundness.objections(
                self.language, repaired, donor, set(NAME.findall(new.decode("utf-8", "replace")))
            )
