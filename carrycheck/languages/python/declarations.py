"""A Python file as functions, classes, methods and constants."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tree_sitter import Node

from carrycheck.languages.grammars import parts, text
from carrycheck.languages.language import Language, Outline
from carrycheck.languages.python import syntax
from carrycheck.languages.python.body import Reading
from carrycheck.languages.scripted.cutting import Cutter, Declared, captured, repeated_keys
from carrycheck.model.facts import WORD

# These give one name several definitions on purpose.
_REPEATS = re.compile(r"\b(?:overload|register|dispatch|multimethod)\b")
_ACCESSOR = re.compile(r"@\w+\.(\w+)$")
# These change how a function is called. Any other may hand it to a framework.
_PLAIN_DECORATOR = re.compile(r"@(?:\w+\.)?(?:staticmethod|classmethod|(?:lru_)?cache|\w*contextmanager|wraps)\b")


def outline(data: bytes, language: Language) -> Outline:
    root = syntax.parse(data)

    def aliases() -> dict[str, str]:
        found = (each for statement in root.named_children for each in syntax.imports(statement))
        return {each.name: each.member or each.module for each in found if each.node.type == "aliased_import"}

    result = Cutter(declared, Reading, aliases).outline(root, language)
    holders = syntax.query("(dictionary) @keys (class_definition body: (_) @keys)")
    result.repeated_keys = lambda: [*repeated_keys(captured(holders, root), _key), *_rebound(root)]
    return result


def _rebound(root: Node) -> Iterator[tuple[str, int]]:
    """Of two imports that give one name to different things, the last wins."""
    sources: dict[str, str] = {}
    for each in (each for statement in root.named_children for each in syntax.imports(statement)):
        if each.name and each.member and sources.setdefault(each.name, each.source) != each.source:
            yield f"an import of {each.name}", each.node.start_point[0] + 1


def declared(statement: Node, owner: str) -> Declared | None:
    node = statement.child_by_field_name("definition") or statement
    name = ".".join(filter(None, (owner, own := text(node.child_by_field_name("name")))))
    decorators = [text(each) for each in statement.named_children if each.type == "decorator"]
    is_registered = not all(map(_PLAIN_DECORATOR.match, decorators))
    if node.type == "class_definition":
        return Declared(name, False, is_registered, node.child_by_field_name("body"), hides="definition")
    if node.type == "function_definition":
        accessors = (
            found[1] for each in decorators if (found := _ACCESSOR.match(each)) and each.startswith(f"@{own}.")
        )
        hides = "" if own == "_" or any(map(_REPEATS.search, decorators)) else next(accessors, "definition")
        return Declared(name, True, is_registered or (own.startswith("__") and own.endswith("__")), hides=hides)
    if not owner and (name := _assigned(statement)):
        return Declared(name, hides="constant" if name.isupper() and _key(statement) else "")
    return None


def _assigned(statement: Node) -> str:
    inner = statement.named_children[0] if statement.type == "expression_statement" else statement
    target = inner.child_by_field_name("left") if inner.type in ("assignment", "augmented_assignment") else None
    return text(target) if target and target.type == "identifier" else ""


def _key(element: Node) -> str:
    """What an entry of a dictionary or a statement of a class sets, without regard to its earlier value."""
    if element.type == "pair":
        key = parts(element)[0]
        return "" if "(" in text(key) or "\n" in text(key) else Reading.wording({}).brief(key)
    name = _assigned(element)
    is_update = not name or parts(element)[0].type != "assignment" or WORD.findall(text(element)).count(name) > 1
    return "" if is_update else name
