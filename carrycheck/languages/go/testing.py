"""What `go test` runs: functions by their name and signature, Ginkgo specs, and what skips them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from carrycheck.languages.go.syntax import Function, GoFile, children, end_line, line, text, walk

_PARAMETERS = {"Test": "T", "Benchmark": "B", "Fuzz": "F", "Example": ""}
_OUTPUT = re.compile(r"(?i)(?://|/\*|\s)*(?:unordered )?output:")
_SKIPS = ("Skip", "Skipf", "SkipNow")
_GINKGO_NODE = re.compile(
    r"(?P<prefix>[FPX]?)(?:(?P<spec>It|Specify|Entry)|Describe|Context|When|DescribeTable|DescribeTableSubtree)"
)
_GINKGO_CALL = re.compile(rb"(?:It|Specify|Entry|Describe|Context|When|Table|Subtree)[ \t]*\(")
_GINKGO_SETUP = ("BeforeEach", "JustBeforeEach", "BeforeAll")


@dataclass(frozen=True)
class Skip:
    """What stops a test on every run. `cause` is a clause, such as "it calls t.Skip"."""

    cause: str
    line: int


@dataclass(frozen=True)
class Spec:
    """A Ginkgo spec, or a container of specs."""

    text: str
    containers: tuple[str, ...]  # The texts around it, outermost first.
    node: Node
    is_container: bool
    focused: bool  # It or a container around it has focus, which skips every spec of the suite that has none.
    skip: Skip | None

    @property
    def full_text(self) -> str:
        return " ".join((*self.containers, self.text))


def kind_of(name: str) -> str | None:
    """`Test`, `Benchmark`, `Fuzz` or `Example`. No lower-case letter may follow: `Testify` is no test."""
    return next((kind for kind in _PARAMETERS if name.startswith(kind) and not name[len(kind) :][:1].islower()), None)


def flaw(function: Function) -> str | None:
    """Why `go test` would not run this function even from a `_test.go` file, as a clause."""
    kind = kind_of(function.name)
    if function.receiver_type:
        return "it is a method"
    if kind is None:
        return "its name is not `Test` followed by anything but a lower-case letter"
    if function.node.child_by_field_name("type_parameters"):
        return "it has type parameters"
    if text(function.node.child_by_field_name("result")) not in ("", "()"):
        return "it has results"
    types = _parameter_types(function)
    if kind == "Example":
        if types:
            return "it has parameters"
        return None if _OUTPUT.match(_last_comment(function)) else "its last comment does not begin with `Output:`"
    # go test cannot tell how `testing` was imported either, and looks at the last name alone.
    if len(types) != 1 or not re.fullmatch(rf"\*\s*(\w+\.)?{_PARAMETERS[kind]}", types[0]):
        return f"it does not take exactly one `*testing.{_PARAMETERS[kind]}`"
    return None


def test_functions(file: GoFile) -> list[Function]:
    """The functions whose name and signature `go test` accepts. `TestMain(m)` is not one: it only starts the others."""
    return [function for function in file.functions if kind_of(function.name) and flaw(function) is None]


def unconditional_skip(function: Function, file: GoFile | None = None) -> Skip | None:
    """A skip or `return` that every run meets before it has tested anything. With `file`, also in its helpers."""
    helpers = {helper.name: helper for helper in file.functions if not helper.receiver_type} if file else {}
    return _skip_in(function.body, helpers)


def specs(file: GoFile) -> list[Spec]:
    """Every Ginkgo spec and container whose text is written out, in source order."""
    if b"ginkgo" not in file.source:
        return []
    found: list[Spec] = []
    around: list[Spec] = []
    for call in _ginkgo_calls(file):
        while around and around[-1].node.end_byte <= call.start_byte:
            around.pop()
        outer = around[-1] if around else None
        if (outer is None or outer.is_container) and (spec := _spec_of(call, outer)):
            found.append(spec)
            around.append(spec)
    return found


def _ginkgo_calls(file: GoFile) -> Iterator[Node]:
    """Found in the text, since a walk through every node of a suite takes ten times as long."""
    for match in _GINKGO_CALL.finditer(file.source):
        opening = file.root.descendant_for_byte_range(match.end() - 1, match.end())
        call = opening.parent.parent if opening and opening.type == "(" and opening.parent else None
        if call is not None and call.type == "call_expression":
            yield call


def called_name(call: Node) -> str:
    """`It` for both `It(...)` and `ginkgo.It(...)`."""
    callee = call.child_by_field_name("function")
    return text(callee.child_by_field_name("field") if callee and callee.type == "selector_expression" else callee)


def _last_comment(function: Function) -> str:
    """Comments on lines that follow each other are one."""
    group: list[Node] = []
    for comment in (node for node in walk(function.node) if node.type == "comment"):
        if group and line(comment) > end_line(group[-1]) + 1:
            group.clear()
        group.append(comment)
    return "\n".join(map(text, group))


def _parameter_types(function: Function) -> list[str]:
    return [
        ("..." if parameter.type.startswith("variadic") else "") + text(parameter.child_by_field_name("type"))
        for parameter in children(function.node.child_by_field_name("parameters"))
        for _ in parameter.children_by_field_name("name") or [parameter]
    ]


def _spec_of(call: Node, outer: Spec | None) -> Spec | None:
    name = called_name(call)
    kind = _GINKGO_NODE.fullmatch(name)
    arguments = children(call.child_by_field_name("arguments"))
    if not kind or not arguments:
        return None
    literals = [node for node in walk(arguments[0]) if node.type.endswith("string_literal")]
    title = "".join(text(literal)[1:-1].replace('\\"', '"') for literal in literals) or text(arguments[0])
    decorators = {text(argument).rpartition(".")[2] for argument in arguments[1:] if argument.type != "func_literal"}
    body = next((node.child_by_field_name("body") for node in arguments if node.type == "func_literal"), None)
    if kind["prefix"] in ("P", "X") or "Pending" in decorators:
        skip: Skip | None = Skip(f"`{name}` is marked as pending", line(call))
    else:
        skip = _skip_in(body, {}) if kind["spec"] else _skip_in_setup(body)
    return Spec(
        text=title,
        containers=(*outer.containers, outer.text) if outer else (),
        node=call,
        is_container=not kind["spec"],
        focused=kind["prefix"] == "F" or "Focus" in decorators or bool(outer and outer.focused),
        skip=(outer.skip if outer else None) or skip,
    )


def _skip_in_setup(body: Node | None) -> Skip | None:
    for statement in children(body):
        for call in children(statement):
            if call.type == "call_expression" and called_name(call) in _GINKGO_SETUP:
                for setup in children(call.child_by_field_name("arguments")):
                    if skip := _skip_in(setup.child_by_field_name("body"), {}, returns=False):
                        return skip
    return None


def _skip_in(body: Node | None, helpers: dict[str, Function], *, returns: bool = True) -> Skip | None:
    """`returns`: a `return` with statements after it counts too."""
    statements = list(_always_run(body))
    for statement in statements:
        if statement.type == "return_statement":
            is_early = returns and statement != statements[-1]
            return Skip("it returns before the rest of its body", line(statement)) if is_early else None
        if statement.type == "expression_statement" and (call := children(statement)[0]).type == "call_expression":
            callee = text(call.child_by_field_name("function"))
            if called_name(call) in _SKIPS and callee not in helpers:
                return Skip(f"it calls `{callee}`", line(call))
            if callee in helpers and _skip_in(helpers[callee].body, {}, returns=False):
                return Skip(f"it calls `{callee}`, which always skips", line(call))
        elif _may_return(statement):
            return None
    return None


def _always_run(body: Node | None) -> Iterator[Node]:
    """The statements of a body, with bare blocks and `if true` opened up."""
    pending = children(body)[::-1]
    while pending:
        statement = pending.pop()
        if statement.type == "block":
            pending += children(statement)[::-1]
        elif statement.type == "if_statement" and text(statement.child_by_field_name("condition")) == "true":
            pending += children(statement.child_by_field_name("consequence"))[::-1]
        else:
            yield statement


def _may_return(statement: Node) -> bool:
    pending = [statement] if "return" in text(statement) else []
    while pending:
        node = pending.pop()
        if node.type == "return_statement":
            return True
        pending.extend(child for child in node.named_children if child.type != "func_literal")
    return False
