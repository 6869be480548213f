"""The imports, calls and signatures of a Python module."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from inspect import Parameter, Signature

from tree_sitter import Node

from carrycheck.languages.grammars import parts, text
from carrycheck.languages.links import Arguments, Link, Links
from carrycheck.languages.python import declarations, syntax
from carrycheck.languages.python.names import bound_by
from carrycheck.languages.scripted.cutting import captured

_USES = "(import_statement) @it (import_from_statement) @it (call) @it"
_CALLEE = re.compile(r"(?:(self|cls|super\(.*\))\.)?(\w+(?:\.\w+)*)")
_SELF = re.compile(r"\(\s*self\s*[,)]")
# These leave the parameters as they are, and no other is known to.
_TRANSPARENT = re.compile(
    r"@(?:\w+\.)*(?:staticmethod|classmethod|abstractmethod|override|(?:lru_)?cache|\w*contextmanager)\b"
)
_SPREADS = {"list_splat_pattern": Parameter.VAR_POSITIONAL, "dictionary_splat_pattern": Parameter.VAR_KEYWORD}


def of(data: bytes) -> Links:
    """Raises `ParseError`."""
    root, links = syntax.parse(data), Links()
    nodes, sources = captured(syntax.query(_USES), root), defaultdict(set)
    for statement, each in ((node, each) for node in nodes for each in syntax.imports(node)):
        links.is_open |= each.member == "*"
        is_package = not each.member and each.node.type == "dotted_name"  # `import a.b` binds `a`.
        sources[each.name].add("" if _is_optional(statement) else each.name if is_package else each.source)
        if "" not in sources[each.name]:
            links.uses.append((Link(each.source.removesuffix(".*")), each.node.start_point[0] + 1))
    _declare(root, "", links)
    links.is_open |= "__getattr__" in links.signatures
    own = links.signatures.keys() | links.bases.keys()
    links.signatures.update(dict.fromkeys(own & sources.keys()))  # Which of the two is meant depends on the place.
    sure = ((name, found.pop()) for name, found in sources.items() if len(found) == 1 and name not in own)
    links.sources = {name: source for name, source in sure if source}
    for call in (node for node in nodes if node.type == "call"):
        link = links.link(callee := _callee(call, links))
        if link.source or callee.partition(".")[0] in own:
            link = link if link.source else Link("", callee)
            links.uses.append((link._replace(arguments=_arguments(call)), call.start_point[0] + 1))
    return links


def _outer(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def _is_optional(statement: Node) -> bool:
    """The import is only tried, or only a type checker reads it."""
    return any(
        each.type == "try_statement" or text(each.child_by_field_name("condition")).endswith("TYPE_CHECKING")
        for each in _outer(statement)
    )


def _declare(body: Node | None, owner: str, links: Links) -> None:
    for statement in parts(body):
        if not (found := declarations.declared(statement, owner)):
            continue
        node = statement.child_by_field_name("definition") or statement
        decorators = [text(each) for each in statement.named_children if each.type == "decorator"]
        if node.type == "class_definition" and not owner:
            bases = parts(node.child_by_field_name("superclasses"))
            links.bases[found.name] = text(bases[0]) if bases else ""
            _declare(found.members, found.name, links)
            if decorators:  # Such as `dataclass`, which writes a constructor.
                links.signatures.setdefault(f"{found.name}.__init__", None)
        elif found.is_function and found.name not in links.signatures and all(map(_TRANSPARENT.match, decorators)):
            links.signatures[found.name] = _signature(node, has_self=bool(owner) and "@staticmethod" not in decorators)
        else:
            links.signatures[found.name] = None


def _signature(function: Node, has_self: bool) -> Signature | None:
    found: list[Parameter] = []
    is_keyword = False
    try:
        for node in parts(function.child_by_field_name("parameters")):
            spread = _SPREADS.get((parts(node)[0] if node.type == "typed_parameter" else node).type)
            is_keyword |= spread is not None or node.type == "keyword_separator"
            kind = spread or (Parameter.KEYWORD_ONLY if is_keyword else Parameter.POSITIONAL_OR_KEYWORD)
            default = None if node.child_by_field_name("value") else Parameter.empty
            found += (Parameter(text(name), kind, default=default) for name in bound_by(node))
        return Signature(found[has_self and bool(found) and found[0].kind is Parameter.POSITIONAL_OR_KEYWORD :])
    except ValueError:  # The grammar takes lists that Python refuses.
        return None


def _callee(call: Node, links: Links) -> str:
    """Dotted, with `self` and `super()` as their classes. Empty where it is not known without types."""
    if not (found := _CALLEE.fullmatch(text(call.child_by_field_name("function")))):
        return ""
    if not found[1]:
        is_through_class = re.search(r"(?<!\w)[A-Z]\w*\.\w+$", found[2])  # It may then get `self` as an argument.
        return "" if is_through_class and _SELF.match(text(call.child_by_field_name("arguments"))) else found[2]
    owners = [text(each.child_by_field_name("name")) for each in _outer(call) if each.type == "class_definition"]
    if len(owners) != 1 or owners[0] not in links.bases:
        return ""
    return f"{links.bases[owners[0]] if found[1].startswith('super') else owners[0]}.{found[2]}"


def _arguments(call: Node) -> Arguments:
    passed = call.child_by_field_name("arguments")
    nodes = [passed] if passed and passed.type == "generator_expression" else parts(passed)
    keywords = tuple(text(each.child_by_field_name("name")) for each in nodes if each.type == "keyword_argument")
    spread = sum(each.type.endswith("_splat") for each in nodes)
    return Arguments(len(nodes) - len(keywords) - spread, keywords, bool(spread))
