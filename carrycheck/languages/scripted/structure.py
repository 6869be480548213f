"""What merges of Python and of TypeScript share: every name must be bound, and calls must fit."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import ClassVar

import tree_sitter

from carrycheck.errors import ParseError
from carrycheck.files import decode
from carrycheck.languages.parsed_structure import ParsedStructure
from carrycheck.languages.scripted import Scripted, modules, soundness
from carrycheck.languages.scripted.names import Import
from carrycheck.languages.structure import Files, Homes, Objection, Site
from carrycheck.model.facts import NAME

_PREAMBLE = re.compile(rb'''\A(?:(?:#.*|//.*|["']use .*|/\*(?s:.*?)\*/|r?"""(?s:.*?)""")?\n)*''')
# The names that a line imports, or sets in a block.
_BINDS = re.compile(rb"(?m)^(?:\s*(?:const|let) |(?:from \S+ )?import |[ \t]+(?=\w+ = ))(.*?)(?: = | from |$)")


class ScriptedStructure(ParsedStructure):
    is_imported = True
    language: ClassVar[Scripted]

    def spellings(self, module: str, importer: str, was: str, now: str) -> Iterable[str]:
        """How a file may name the file `now`, in the manner in which `module` names `was`."""
        raise NotImplementedError

    def imports(self, statement: tree_sitter.Node) -> Iterable[Import]:
        raise NotImplementedError

    def _statements(self, data: bytes) -> Iterator[tuple[tree_sitter.Node, list[Import]]]:
        return ((node, found) for node in self.root(data).named_children if (found := list(self.imports(node))))

    def following_imports(
        self, data: bytes, old: Site, side: Site, other: Files, moved: Callable[[str], str | None]
    ) -> bytes:
        return modules.followed(self, data, Site(other, old.path), side, old.files, moved)

    def adapted(self, data: bytes, donor: Site, target: Site, old: Files, homes: Homes) -> bytes:
        def home(path: str, member: str) -> str:
            has_left = (path, member) in homes and member not in self.language.names(
                Site(target.files, path).data
            ).bound
            return homes[path, member] if has_left else path

        with suppress(ParseError):
            return modules.redirected(self, data, Site(donor.files, target.path), target, home) if homes else data
        return data

    def finished(self, data: bytes, target: Site, donors: Sequence[Site]) -> bytes:
        """Code takes its imports along. One whose last use the merge took out goes, if no donor has it."""
        with suppress(ParseError):
            now = self.language.names(data)
            idle, lacking = set(self.language.names(target.data).used - now.used), set(filter(now.is_unbound, now.used))
            # What a donor imported for code that is gone goes with it, unless a package offers it to others.
            spare = {name for donor in donors for name in self.language.names(donor.data).used} - now.used
            spare = set() if target.path.endswith("__init__.py") else spare - self.language.names(target.data).bound
            for donor in donors:
                idle -= self.language.names(donor.data).bound
                if lacking & self.language.names(donor.data).bound:
                    given = modules.redirected(self, donor.data, donor, target, lambda path, _: path)
                    earlier = list[Import]()
                    for statement, each in ((node, each) for node, found in self._statements(given) for each in found):
                        if each.name in lacking and modules.is_there(self.language, each, donor, target):
                            data, lacking = self._with_import(data, statement, each, earlier), lacking - {each.name}
                        earlier.append(each)
            for node, found in reversed(list(self._statements(data)) if idle or spare else ()):
                if all(each.name in idle | spare for each in found):
                    data = data[: node.start_byte] + data[node.end_byte + 1 :]
        return data

    def _with_import(self, data: bytes, statement: tree_sitter.Node, new: Import, earlier: list[Import]) -> bytes:
        """After what stood before it in its own file: within a statement for its module, or else alone."""
        present, before = list(self._statements(data)), {(each.module, each.name) for each in earlier}
        text, source, start = new.node.text or b"", statement.text or b"", statement.start_byte
        is_type = source.startswith(b"import type")
        kin = [
            each
            for node, found in present
            for each in found
            if new.member and each.name and each.member and each.module == new.module
            if is_type == (node.text or b"").startswith(b"import type")
        ]
        if kin:
            last = next((each.node for each in reversed(kin) if (each.module, each.name) in before), None)
            node = last or kin[0].node
            margin = data[data.rfind(b"\n", 0, node.start_byte) : node.start_byte]
            gap, at = b"," + (margin if margin.isspace() else b" "), node.end_byte if last else node.start_byte
            return data[:at] + (gap + text if last else text + gap) + data[at:]
        row = [each.node for each in self.imports(statement) if each.node.parent == new.node.parent]
        alone = source[: row[0].start_byte - start] + text + source[row[-1].end_byte - start :]
        known = {module for module, _ in before}
        ends = [node.end_byte for node, found in present if found[0].module in known]
        if not present:
            at = len(_PREAMBLE.findall(data)[0].rstrip())
            return data[:at] + b"\n\n" * bool(at) + alone + b"\n" * (2 + self.is_indented) + data[at:].lstrip()
        at = data.find(b"\n", ends[-1]) + 1 if ends else present[0][0].start_byte
        return data[:at] + alone + b"\n" + data[at:]

    def slips(self, merged: bytes, sides: Collection[bytes]) -> Iterator[Objection]:
        yield from (Objection(f"{name} is not defined there") for name in self.unbound(merged, sides))
        with suppress(ParseError):
            if twice := self._imported_twice(merged):
                twice = twice.difference(*map(self._imported_twice, sides))
                yield from (Objection(f"the import {name} would stand twice") for name in sorted(twice))

    def _imported_twice(self, data: bytes) -> set[str]:
        """`import a.b` and `import a.c` both bind `a`, and rightly so."""
        found = (each for _, imports in self._statements(data) for each in imports)
        names = Counter(each.name for each in found if each.name and not each.module.startswith(f"{each.name}."))
        return {name for name, times in names.items() if times > 1}

    def unbound(self, merged: bytes, sides: Collection[bytes]) -> list[str]:
        try:
            now, before = self.language.names(merged), list(map(self.language.names, sides))
        except ParseError:
            return []
        return sorted(filter(now.is_unbound, now.used.difference(*(each.used - each.bound for each in before))))

    def objections(self, repaired: Site, head: Site, donors: Sequence[Site]) -> Iterator[Objection]:
        for name in _unbound(self, repaired.data, *(each.data for each in (head, *donors))):
            wants = (place for donor in donors for place in soundness.binding(name, repaired, head, donor))
            yield Objection(f"{name} is not defined there", tuple(wants))
        changed = b"\n".join({*repaired.data.split(b"\n")} ^ {*head.data.split(b"\n")})
        for donor in dict.fromkeys(donors):
            had, before, after = (Counter(self.tokens(each.data)) for each in (donor, head, repaired))
            for word in sorted({each for line in _BINDS.findall(changed) for each in self.tokens(line)}):
                if after[word] == 1 < had[word] and not before[word] and decode(word).isidentifier():
                    yield Objection(f"nothing would read {decode(word)}")
            yield from soundness.objections(self.language, repaired, head, donor, set(NAME.findall(decode(changed))))


@lru_cache(maxsize=256)  # All repairs are tried together again whenever one is left out.
def _unbound(structure: ScriptedStructure, merged: bytes, *sides: bytes) -> list[str]:
    return structure.unbound(merged, sides)
