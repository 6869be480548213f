"""The attributes that a Python module sets and reads."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tree_sitter import Node

from carrycheck.files import decode
from carrycheck.languages.grammars import parts, text
from carrycheck.languages.links import Attributes
from carrycheck.languages.python import declarations, syntax
from carrycheck.languages.python.names import bound_by
from carrycheck.languages.scripted.cutting import captured
from carrycheck.model.facts import NAME

_NODES = "(class_definition) @it (attribute) @it"
_TARGETS = "(assignment left: (attribute) @it)" + "".join(
    f" ({each} (attribute) @it)" for each in ("pattern_list", "tuple_pattern", "list_pattern", "as_pattern_target")
)
_OWN = (("self", "identifier"), ("cls", "identifier"), ("super", "call"))
_FIRST_NAME = re.compile(rb"\w*")  # To take a holder's whole text is quadratic in a long chain.
_QUOTED = re.compile(r"""(?P<flag>dest=|(?=.--))?["']-*+(?P<word>[\w-]++)["']""")
_COMMENT = re.compile(r"(?<!\S)#.*")
_STORE = r"\.(\w++)(?=(?:, *+[\w.]++){1,9} = | *+(?::[^=\n]{1,200}+)?=(?!=))"
_FROM_OUTSIDE = re.compile(rf"""attr\([^,\n]{{1,200}}+, *+["'](\w++)|(?<!\bself){_STORE}""")
# A field, or a line of a long import. Not a local that is only set from that attribute.
_FIELD = r"^[ \t]*+(?P<name>\w++)(?:(?: *+:| ++=)(?!.{0,200}\.(?P=name)\b)|,$)"
_ANYHOW = re.compile(rf"""(?m){_STORE}|\b(?:def|class|as) (\w++)|\bimport (.*)|["']-*+([\w-]++)["']|{_FIELD}""")


def may_set(lines: str, from_outside: bool) -> set[str]:
    found = (_FROM_OUTSIDE if from_outside else _ANYHOW).findall(_COMMENT.sub("", lines))
    return set(NAME.findall(" ".join(map("".join, found)).replace("-", "_")))


def of(data: bytes) -> Attributes:
    """Raises `ParseError`."""
    found, around = Attributes(), list[tuple[int, str]]()
    root, source = syntax.parse(data), decode(data)
    parsed = source.encode()  # What the nodes' offsets refer to.
    targets = set(captured(syntax.query(_TARGETS), root))
    for node in captured(syntax.query(_NODES), root):
        around, line = [each for each in around if each[0] > node.start_byte], node.start_point[0] + 1
        if node.type == "class_definition":
            around.append((node.end_byte, owner := text(node.child_by_field_name("name"))))
            bases = (text(each).partition("[")[0] for each in parts(node.child_by_field_name("superclasses")))
            found.bases[owner] = [each for each in bases if "=" not in each]
            for member in parts(node.child_by_field_name("body")):
                found.given |= {(owner, name): member.start_point[0] + 1 for name in _bound(member)}
            continue
        first = next(_FIRST_NAME.finditer(parsed, node.start_byte))[0].decode()
        is_own = around and (first, node.children[0].type) in _OWN
        key = around[-1][1] if is_own else "", text(node.child_by_field_name("attribute"))
        if node in targets:
            found.given.setdefault(key, line)
        else:
            found.read.setdefault(key, {})[line] = first
    for line, row in enumerate(source.split("\n"), 1):
        for each in _QUOTED.finditer(row):
            found.quoted.add(each["word"])
            if each["flag"] is not None:  # `argparse` sets it.
                found.given["", each["word"].replace("-", "_")] = line
    return found


def _bound(statement: Node) -> Iterator[str]:
    if member := declarations.declared(statement, ""):
        yield member.name
    else:
        yield from (text(name) for each in parts(statement) for name in bound_by(each.child_by_field_name("left")))
