"""The facts of Python's statements."""

from __future__ import annotations

import re

from tree_sitter import Node

from carrycheck.languages.grammars import parts, text
from carrycheck.languages.python import syntax
from carrycheck.languages.python.names import bound_by
from carrycheck.languages.python.wording import PythonWording
from carrycheck.languages.scripted.code import Argument, Arm, CodeReading
from carrycheck.model.facts import Guard, Kind, Noise, readable

_UNUSED_ON_PURPOSE = re.compile(r"noqa(?!:)|F401|unused-import")


class Reading(CodeReading):
    wording = PythonWording
    exits = frozenset({"return_statement", "raise_statement", "break_statement", "continue_statement"})
    negation, equality = "not ", "=="

    _globals: frozenset[str] = frozenset()
    _is_in_class = False

    _on_string = _on_concatenated_string = CodeReading._string
    _on_dictionary = _on_list = _on_tuple = _on_set = _on_expression_list = CodeReading._literal
    _on_boolean_operator = CodeReading._logical
    _on_await = CodeReading._awaited
    _on_lambda = CodeReading._function

    def _on_block(self, node: Node) -> None:
        self._statements(node.named_children)

    def _on_expression_statement(self, node: Node) -> None:
        if (first := self._words.bare(node.named_children[0])).type in self._words.strings:
            self._remark(self._words.content(first), first)
        else:
            self._visit_children(node)

    def _on_import_statement(self, node: Node) -> None:
        after = node.next_sibling
        remarks = text(node) + (text(after) if after and after.start_point[0] == node.end_point[0] else "")
        for each in syntax.imports(node):
            acts = not each.name or each.module == "__future__" or bool(_UNUSED_ON_PURPOSE.search(remarks))
            self._import(each, acts)

    _on_import_from_statement = _on_future_import_statement = _on_import_statement

    # Declarations.

    def _on_function_definition(self, node: Node) -> None:
        outer, self._is_in_class = (self._is_in_class, self._globals), False
        with self._within(*self._nested(node)):
            self._function(node)
        self._is_in_class, self._globals = outer

    def _on_class_definition(self, node: Node) -> None:
        with self._within(*self._nested(node)):
            for each in parts(node.child_by_field_name("superclasses")):
                said = self._words.brief(each)
                self._add(Kind.FIELD, each, f"base {said}", name=f"{readable(said)} (a base class)")
                self._visit(each)
            self._remarks_in(node)
            outer, self._is_in_class = self._is_in_class, True
            self._visit(node.child_by_field_name("body"))
            self._is_in_class = outer

    def _parameter(self, node: Node, is_named: bool) -> None:
        self._bind(node)
        name = next(bound_by(node), None)
        if is_named:
            stars = re.match(r"[*/]*", text(node))
            said = f"parameters {stars[0] if stars else ''}{self._words.brief(name)}"
            self._typed(node, said, node.child_by_field_name("type"))
        if name and (value := node.child_by_field_name("value")):
            self._default(node, name, value)

    def _bind(self, pattern: Node | None) -> None:
        self._words.locals |= {text(name) for name in bound_by(pattern)} - self._globals

    def _on_global_statement(self, node: Node) -> None:
        for name in parts(node):
            self._keyword(name, node.children[0].type, self._words.brief(name))
        self._globals |= set(map(text, parts(node)))

    _on_nonlocal_statement = _on_global_statement

    def _on_assignment(self, node: Node) -> None:
        target, value = _target(node), node.child_by_field_name("right")
        while value and value.type == "assignment":  # As in `a = b = 1`.
            self._visit(value)
            value = _target(value)
        if self._is_in_class and target.type == "identifier":
            self._field(target, text(target), node.child_by_field_name("type"), value)
        elif value:
            is_first = target.type != "identifier" or text(target) not in self._words.locals
            self._assign(target, value, declares=is_first)

    def _on_augmented_assignment(self, node: Node) -> None:
        target, value = parts(node)
        self._assign(target, value, text(node.child_by_field_name("operator")))

    def _on_named_expression(self, node: Node) -> None:
        self._visit(node.child_by_field_name("value"))

    def _on_delete_statement(self, node: Node) -> None:
        for target in self._spread(parts(node)):
            said = self._words.brief(target)
            self._add(Kind.KEYWORD, target, f"del {said}", name=f"del before {readable(said)}")
            self._visit(target)

    def _on_type_alias_statement(self, node: Node) -> None:
        name, value = parts(node)
        self._field(node, self._words.brief(name), value, None)
        self._visit(name)  # The grammar also takes `type(x).y = z` for one.

    # Calls.

    def _on_call(self, node: Node) -> None:
        function, given = parts(node)
        self._visit(function)
        arguments = [
            Argument(each, text(parts(each)[0]), parts(each)[1])
            if each.type == "keyword_argument"
            else Argument(each, "", each)
            for each in (parts(given) if given.type == "argument_list" else [given])
        ]
        self._call(function.child_by_field_name("attribute") or function, self._words.callee(node), arguments)
        self._remarks_in(given)

    # Branches.

    def _condition(self, node: Node, verb: str = "if", is_negated: bool = False, joint: str = "") -> list[Guard]:
        for each in (self._words.bare(part) for part in (node, *parts(self._words.bare(node)))):
            if each.type == "named_expression":
                self._bind(each.child_by_field_name("name"))
        return super()._condition(node, verb, is_negated, joint)

    def _on_if_statement(self, node: Node) -> None:
        clauses = [node, *node.children_by_field_name("alternative")]
        self._arms([Arm(each.child_by_field_name("condition"), _block(each)) for each in clauses])
        for each in clauses:
            self._remarks_in(each)

    def _on_conditional_expression(self, node: Node) -> None:
        first, condition, second = parts(node)
        self._arms([Arm(condition, first), Arm(None, second)])

    def _on_assert_statement(self, node: Node) -> None:
        condition, *message = parts(node)
        self._condition(condition, "assert")
        for each in message:
            self._add(Kind.ARGUMENT, each, f"assert({self._words.brief(each)})", name="assert", noise=Noise.TEXT)

    def _on_for_statement(self, node: Node) -> None:
        self._remarks_in(node)
        self._loop(node, [self._range(node)])
        self._visit(node.child_by_field_name("alternative"))

    def _on_else_clause(self, node: Node) -> None:
        """Of a loop."""
        with self._under([self._heading(node.children[0], "else")], "else", node):
            self._visit_children(node)

    def _on_list_comprehension(self, node: Node) -> None:
        outer, guards = self._words.locals, list[Guard]()
        element, *clauses = parts(node)
        for clause in clauses:
            guards += self._condition(parts(clause)[0]) if clause.type == "if_clause" else [self._range(clause)]
        with self._within(*guards):
            self._entry(element, *self._keyed(element))
        self._words.locals = outer

    _on_set_comprehension = _on_dictionary_comprehension = _on_generator_expression = _on_list_comprehension

    def _on_with_statement(self, node: Node) -> None:
        guards = []
        for item in self._spread([parts(each)[0] for each in parts(parts(node)[0])]):
            value = parts(item)[0] if item.type == "as_pattern" else item
            guards.append(self._heading(value, f"with {self._words.brief(value)}"))
            self._visit(value)
            self._modifiers(node, self._words.brief(value))
            self._bind(item.child_by_field_name("alias"))
        self._remarks_in(node)
        with self._within(*guards):
            self._visit(node.child_by_field_name("body"))

    def _on_try_statement(self, node: Node) -> None:
        body, *clauses = parts(node)
        handlers = []
        for clause in (each for each in clauses if each.type.startswith("except")):
            caught = parts(clause)[:-1]
            if caught and caught[0].type == "as_pattern":
                self._bind(caught[0].child_by_field_name("alias"))
                caught = parts(caught[0])[:1]
            kinds = sorted(map(self._words.brief, self._spread(caught)))
            handlers.append((clause, [f"except {kind}" for kind in kinds] or ["except"]))
        self._remarks_in(node)
        self._attempt(body, handlers, (each for each in clauses if not each.type.startswith("except")))

    def _on_match_statement(self, node: Node) -> None:
        subjects = node.children_by_field_name("subject")
        for each in subjects:
            self._visit(each)
        subject = " ".join(map(self._words.brief, self._spread(subjects)))
        for case in parts(node.child_by_field_name("body")):
            patterns = [each for each in parts(case) if each.type == "case_pattern"]
            if len(patterns) == 1 and (inner := parts(patterns[0])) and inner[0].type == "union_pattern":
                patterns = parts(inner[0])
            said = [self._words.brief(each) for each in patterns]
            guards = [self._case(each, subject, value) for each, value in zip(patterns, said, strict=True)]
            if extra := case.child_by_field_name("guard"):
                guards += self._condition(parts(extra)[0])
            with self._under(guards, " ".join(said), case):
                self._visit(_block(case))

    # Exits.

    def _on_return_statement(self, node: Node) -> None:
        verb = " ".join(each.type for each in node.children[:2] if each.type in _VERBS)
        cause = node.child_by_field_name("cause")
        self._exit(node, verb, self._spread([each for each in parts(node) if each != cause]))
        if cause:
            self._keyword(cause, "from", self._words.brief(cause))

    _on_raise_statement = _on_break_statement = _on_continue_statement = _on_yield = _on_return_statement

    def _spread(self, values: list[Node]) -> list[Node]:
        """The members of a lone tuple, which needs no brackets."""
        inner = self._words.bare(values[0]) if len(values) == 1 else None
        if inner and inner.type in ("tuple", "expression_list") and parts(inner):
            return [
                self._words.bare(each) if self._words.bare(each).type == "as_pattern" else each for each in parts(inner)
            ]
        return [inner] if inner and inner.type == "as_pattern" else values


_VERBS = ("return", "raise", "break", "continue", "yield", "from")


def _target(assignment: Node) -> Node:
    target = assignment.named_children[0]
    is_bracketed = target.type == "tuple_pattern" and all(each.type != "," for each in target.children)
    return (parts(target) or [target])[0] if is_bracketed else target


def _block(clause: Node) -> Node | None:
    return clause.child_by_field_name("consequence") or clause.child_by_field_name("body")
