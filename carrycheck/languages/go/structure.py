"""What is ordered and what is keyed in Go and in `go.mod`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from posixpath import dirname
from typing import ClassVar

import tree_sitter

from carrycheck.conventions import versions
from carrycheck.errors import ParseError
from carrycheck.files import decode
from carrycheck.languages.go import columns, imports, soundness, syntax
from carrycheck.languages.parsed_structure import ParsedStructure, field
from carrycheck.languages.structure import Files, Homes, Misfit, Node, Objection, Order, Site, Structure

_SWITCHES = ("expression_switch_statement", "type_switch_statement", "select_statement")
_LONE_IMPORT = re.compile(rb'(?m)^import ((?:[\w.]+ )?"(?!C")[^"\n]+".*)$')
_REQUIRED = re.compile(r"(?m)^(?:require |\s+)(\S+) (v\S+)(?!.*=>)")
_PINNED = re.compile(r"(?m)^(?:replace |\s+)(\S+) => \1 (v\S+)")
_STRAY = Objection("an entry would stand outside its block")
_SUITE = re.compile(rb"""(?:var _ = )?(?:\w+\.)?(?:Describe|Context|When|It|Run|Entry)\(\s*"[^"\n]*"\s*,""")


class _Go(ParsedStructure):
    is_typed = True
    token = re.compile(
        rb"""//[^\n]*|/\*(?s:.*?)\*/|,(?=\s*[)}])"""
        rb"""|("(?:[^"\\\n]|\\.)*"|`[^`]*`|'(?:[^'\\\n]|\\.)*'|[\w\x80-\xff]+|[-+*/%&|^<>=!:]=|&&|\|\||<-|\S)"""
    )
    preamble = re.compile(rb"(import)\b")
    clings = re.compile(rb"if (?:\w*[eE]rr\w* != nil|!ok)\b|defer |\w*\.?(?:NoError|Expect\(err)")
    orders: ClassVar = {
        **dict.fromkeys(("source_file", "import_spec_list", "field_declaration_list", "interface_type"), Order.KEYED),
        **dict.fromkeys(("const_declaration", "var_spec_list", "literal_value"), Order.KEYED),
        **dict.fromkeys(_SWITCHES, Order.LIST),
        "statement_list": Order.STEPS,
    }
    with_commas = ("argument_list", "parameter_list", "literal_value", "expression_list", "type_parameter_list")
    unbracketed = ("statement_list",)
    atoms = ("interpreted_string_literal", "raw_string_literal", "import_spec")

    def root(self, data: bytes) -> tree_sitter.Node:
        if (file := imports.parsed(data)).source != data:
            raise ParseError("it has mixed line ends, or is not UTF-8")
        return file.root

    def forget(self) -> None:
        soundness.forget()

    def order(self, node: tree_sitter.Node) -> Order:
        if node.type == "literal_value" and any(each.type == "literal_element" for each in node.children):
            return Order.LIST
        if node.type == "const_declaration" and re.search(rb"\biota\b", node.text or b""):
            return Order.STEPS  # Its place gives each its value.
        return super().order(node)

    def key(self, node: tree_sitter.Node) -> bytes | None:
        kind, text = node.type, node.text or b""
        if kind in ("function_declaration", "method_declaration"):
            return syntax.function_of(node).symbol.encode()
        if suite := _SUITE.match(text):
            return suite[0]
        if kind in ("type_declaration", "var_declaration", "const_declaration"):
            specs = syntax.children(node)
            name = field(specs[0], "name") if specs and b"(" not in text[: len("const (")] else b""
            return name if name not in (b"", b"_") else None
        if kind == "keyed_element":
            return syntax.children(node)[0].text
        if kind.endswith("_case"):
            return text.partition(b"\n")[0].rpartition(b":")[0]
        if kind in ("package_clause", "import_declaration"):
            return kind.encode()
        if kind == "import_spec":
            return field(node, "path")
        return field(node, "name") or (field(node, "type") if kind == "field_declaration" else None)

    def is_label(self, token: re.Match[bytes]) -> bool:
        before = token.string[max(0, token.start() - len("case ")) : token.start()]
        return token.string.startswith(b": ", token.end()) and before != b"case "

    def comparable(self, versions: Sequence[bytes]) -> Sequence[bytes]:
        if len({tuple(_LONE_IMPORT.findall(each)) for each in versions}) == 1:
            return versions
        return [
            _LONE_IMPORT.sub(rb"import (\n\t\1\n)", each) if each.count(b"\nimport ") == 1 else each
            for each in versions
        ]

    def qualifiers(self, user: Site, path: str, usual: str) -> list[str]:
        return imports.names_for(user, dirname(path))

    def following_imports(
        self, data: bytes, old: Site, side: Site, other: Files, moved: Callable[[str], str | None]
    ) -> bytes:
        data = imports.with_new_paths(data, old.files, side.files, other, moved)
        aliases = {} if old.files.oid(old.path) == side.files.oid(side.path) else imports.new_aliases(data, old, side)
        return self.renamed(data, aliases) if aliases else data

    def adapted(self, data: bytes, donor: Site, target: Site, old: Files, homes: Homes) -> bytes:
        return imports.requalified(data, donor, target, old, homes.values())

    def finished(self, data: bytes, target: Site, donors: Sequence[Site]) -> bytes:
        if (file := imports.parsed(data)).error_line or file.source != data:
            return data
        known = set(target.data.split(b"\n"))
        changed = {row for row, line in enumerate(data.split(b"\n")) if line not in known}
        lines = soundness.with_err_declared_once(file, changed)
        return imports.mended("\n".join(columns.aligned(lines, changed)).encode(), target, donors)

    def slips(self, merged: bytes, sides: Collection[bytes]) -> Iterable[Objection]:
        twice = _doubled(merged).difference(*map(_doubled, sides))
        yield from (Objection(f"{name} would stand twice") for name in sorted(twice))
        yield from soundness.slips(merged, sides)

    def misfits(self, merged: Site, lines: Collection[int], sides: Sequence[Site]) -> Iterable[Misfit]:
        return soundness.misfits(merged, lines, sides)

    def objections(self, repaired: Site, head: Site, donors: Sequence[Site]) -> Iterable[Objection]:
        return soundness.objections(repaired, head, donors)


def _doubled(data: bytes) -> set[str]:
    """Of what stands above the declarations."""
    names = [f"the import {name}" for name, _, _ in imports.imported(data) if name not in "_."]
    names += ["//go:build"] * (b"\n" + data.partition(b"\npackage ")[0]).count(b"\n//go:build ")
    return {name for name, times in Counter(names).items() if times > 1}


class _Module(Structure):
    """One flat list, since a requirement may stand in any of several blocks."""

    after_edits = "go mod tidy"
    token = re.compile(rb"//[^\n]*|(\S+)")

    def parse(self, data: bytes) -> Node:
        nodes = [*self._entries(data), Node(self, data, len(data), len(data), "end", b"end", is_item=False)]
        return Node(self, data, 0, len(data), "file", order=Order.KEYED, split=lambda: nodes)

    def _entries(self, data: bytes) -> Iterator[Node]:
        block, blocks = b"", list[bytes]()
        for line in self.lines(data):
            words = line.text.partition(b"=>")[0].split()
            if words[-1:] == [b"("] or words == [b")"]:
                if bool(block) != (words == [b")"]):
                    raise ParseError("its brackets do not match", data.count(b"\n", 0, line.start) + 1)
                blocks.append(name := block + b" ".join(words))
                line.key, line.is_item = b"%s %d" % (name, blocks.count(name)), False
                block = b"" if block else words[0]
            else:
                words = [block, *words] if block else words
                size = {b"require": 2, b"module": 1, b"go": 1, b"toolchain": 1}.get(b"".join(words[:1]))
                line.key, line.kind = b" ".join(words[:size]), "member" if block else "directive"
            line.split = tuple
            yield line

    def finished(self, data: bytes, target: Site, donors: Sequence[Site]) -> bytes:
        """An entry that has left its block goes into the last block of its kind, or into a new one."""
        sides = [each.data for each in (target, *donors)]
        if not (strays := self._strays(data, sides)):
            return data
        verbs = {each.text: (each.key or b"").split()[0] for side in sides for each in self._entries(side)}
        lines, waiting = data.split(b"\n"), dict[bytes, list[bytes]]()
        for each in (each for each in reversed(strays) if each.text in verbs):
            entry, verb = lines.pop(data.count(b"\n", 0, each.start)).strip(), verbs[each.text]
            waiting.setdefault(verb, []).insert(0, entry.removeprefix(verb + b" "))
        data = b"\n".join(lines)
        for verb, entries in waiting.items():
            if (opening := b"\n%s (\n" % verb) not in data:
                data = b"%s\n%s)\n" % (data.rstrip(), opening)
            end = data.find(b"\n)", data.rindex(opening)) + 1
            data = data[:end] + b"".join(b"\t%s\n" % each for each in entries) + data[end:]
        return data

    def slips(self, merged: bytes, sides: Collection[bytes]) -> Iterable[Objection]:
        return [_STRAY for _ in self._strays(merged, sides)]

    def objections(self, repaired: Site, head: Site, donors: Sequence[Site]) -> Iterator[Objection]:
        yield from self.slips(repaired.data, [each.data for each in (head, *donors)])
        now, *before = (dict(_REQUIRED.findall(decode(each.data))) for each in (head, *donors))
        for name, pin in sorted({*_PINNED.findall(decode(repaired.data))} - {*_PINNED.findall(decode(head.data))}):
            if name in now and all(versions.is_older(e, now[name]) for e in (pin, *(e.get(name, pin) for e in before))):
                yield Objection(f"it would hold {name} at {pin}, and the head has gone on to {now[name]}")

    def _strays(self, merged: bytes, sides: Collection[bytes]) -> list[Node]:
        """Entries that have left their block. Its word is a part of their key."""
        try:
            known = {each.key for data in sides for each in self._entries(data)}
            return [each for each in self._entries(merged) if each.is_item and each.key not in known]
        except ParseError:
            return []

    def newer(self, ours: Node, theirs: Node) -> Node | None:
        """Each asks for a version or any later one, as the go command reads them."""
        if ours.tokens[ours.kind == "directive" :] == theirs.tokens[theirs.kind == "directive" :]:
            return theirs  # One has it in a block, and the other on a line of its own.
        if ours.kind != theirs.kind or not (theirs.key or b"").startswith((b"require ", b"go", b"toolchain")):
            return None
        order = versions.compare(*(each.tokens[-1].removeprefix(b"go").decode("latin-1") for each in (ours, theirs)))
        return None if order is None else ours if (order or len(ours.text) - len(theirs.text)) > 0 else theirs


GO, GOMOD = _Go(), _Module()
