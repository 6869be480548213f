"""Parses TypeScript or JavaScript, and reads its imports."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, lru_cache

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser, Query

from carrycheck.conventions.roles import is_minified
from carrycheck.errors import ParseError
from carrycheck.files import decode
from carrycheck.languages import grammars
from carrycheck.languages.grammars import parts, text
from carrycheck.languages.scripted.names import Import

FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
NAMED_FUNCTIONS = ("function_declaration", "generator_function_declaration", "function_signature")
METHODS = ("method_definition", "method_signature", "abstract_method_signature")
CLASSES = ("class_declaration", "abstract_class_declaration", "class")
VARIABLES = ("lexical_declaration", "variable_declaration")
# `<T>value` is a cast in the second, and an element in the first.
_GRAMMARS = (Language(tree_sitter_typescript.language_tsx()), Language(tree_sitter_typescript.language_typescript()))
# Types that the grammar refuses. Each is blanked to its own length.
_TOO_NEW = re.compile(
    rb"""(?<=typeof )import\(['"][^'"\n]*['"]\)|(?<=[<:] )import\(['"][^'"\n]*['"]\)(?=\.[A-Z])"""
    rb"""|(?<=<)import\(['"][^'"\n]*['"]\)|(?<=export )type(?= \*)|(?<=<)(?:in |out )+(?=[A-Z])"""
)
_AMPERSAND = re.compile(rb"(?<!&)&(?![&=]|#?\w+;)")  # In markup, it takes one only as the start of an entity.


@cache
def query(grammar: Language, source: str) -> Query:
    return Query(grammar, source)


@lru_cache(maxsize=4)
def parse(data: bytes) -> tuple[Node, Language]:
    """Raises `ParseError`."""
    if is_minified(data):  # One line of it may hold all of its facts.
        raise ParseError("it is minified")
    source, lines = decode(data).encode(), []
    for grammar in _GRAMMARS:
        root = grammars.parse(Parser(grammar), source).root_node
        if root.has_error and (mended := _mended(source, root)) != source:
            root = grammars.parse(Parser(grammar), mended).root_node
        if not (line := grammars.error_line(root)):
            return root, grammar
        lines.append(line)
    raise ParseError("not valid TypeScript or JavaScript", max(lines))


def _mended(source: bytes, root: Node) -> bytes:
    lines, pending, rows = _TOO_NEW.sub(_blanked, source).split(b"\n"), [root], set[int]()
    while pending:
        node = pending.pop()
        if node.is_error:
            rows.update(range(node.start_point[0], node.end_point[0] + 1))
        else:
            pending += [child for child in node.children if child.has_error]
    for row in rows:
        lines[row] = _AMPERSAND.sub(b"+", lines[row])
    return b"\n".join(lines)


def _blanked(found: re.Match[bytes]) -> bytes:
    return (b"_" if found[0].startswith(b"import") else b" ") * len(found[0])


def imports(statement: Node) -> Iterator[Import]:
    """Also of `const name = require("module")`."""
    if statement.type in VARIABLES:
        for each in parts(statement):
            yield from _required(each)
    if statement.type != "import_statement":
        return
    clause = parts(statement)[0]
    module = text(statement.child_by_field_name("source") or clause.child_by_field_name("source"))[1:-1]
    if clause.type == "string":
        yield Import(statement, "", module, "")
    for part in parts(clause) if clause.type != "string" else ():
        if part.type == "named_imports":
            for each in parts(part):
                yield Import(each, text(parts(each)[-1]), module, text(parts(each)[0]))
        elif part.type != "string":
            yield Import(part, text((parts(part) or [part])[0]), module, "")


def _required(declarator: Node) -> Iterator[Import]:
    target, value = declarator.child_by_field_name("name"), declarator.child_by_field_name("value")
    if not (target and value and text(value.child_by_field_name("function")) == "require"):
        return
    module = text(value.child_by_field_name("arguments")).strip("()'\" \n,")
    for each in parts(target) if target.type == "object_pattern" else ():
        names = parts(each) or [each]
        yield Import(each, text(each.child_by_field_name("value") or names[0]), module, text(names[0]))
    if target.type == "identifier":
        yield Import(target, text(target), module, "")
