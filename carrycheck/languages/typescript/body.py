"""The facts of TypeScript's statements, and of the elements that it renders."""

from __future__ import annotations

import html
from itertools import groupby

from tree_sitter import Node

from carrycheck.languages.grammars import parts, text
from carrycheck.languages.scripted.code import Argument, Arm
from carrycheck.languages.typescript import syntax
from carrycheck.languages.typescript.names import bound_by
from carrycheck.languages.typescript.shapes import ShapeReading
from carrycheck.model.facts import Guard, Kind, readable
from carrycheck.model.span import LINE_END

_TEXT = ("jsx_text", "html_character_reference")


class Reading(ShapeReading):
    exits = frozenset({"return_statement", "throw_statement", "break_statement", "continue_statement"})
    hoisted = frozenset(syntax.NAMED_FUNCTIONS)
    negation, equality = "!", "==="

    _on_string = _on_template_string = ShapeReading._string
    _on_object = _on_array = ShapeReading._literal
    _on_binary_expression = ShapeReading._logical
    _on_await_expression = ShapeReading._awaited
    _on_arrow_function = _on_function_expression = _on_generator_function = ShapeReading._function
    _on_do_statement = ShapeReading._on_while_statement
    _on_hash_bang_line = ShapeReading._on_comment

    def _on_statement_block(self, node: Node) -> None:
        outer = self._words.locals
        for statement in parts(node) if self._ends else ():  # A closure may use a name above its declaration.
            self._bind(statement)
        self._statements(node.named_children)
        self._words.locals = outer

    def _on_expression_statement(self, node: Node) -> None:
        if (first := self._words.bare(parts(node)[0])).type == "string":
            said = self._words.brief(first)
            self._add(Kind.MARKER, node, f"directive {said}", name=said)
        else:
            self._visit_children(node)

    def _on_as_expression(self, node: Node) -> None:
        self._visit(parts(node)[0])

    _on_satisfies_expression = _on_as_expression

    def _on_type_arguments(self, node: Node) -> None:
        """They do nothing at run time."""

    # Declarations.

    def _on_function_declaration(self, node: Node) -> None:
        with self._within(*self._nested(node)):
            self._function(node)

    _on_generator_function_declaration = _on_function_declaration

    def _on_method_definition(self, node: Node) -> None:
        if node.parent and node.parent.type == "object":
            self._function(node)
        else:
            self._on_function_declaration(node)

    def _keyed(self, element: Node) -> tuple[str, Node]:
        if element.type in ("shorthand_property_identifier", "method_definition"):
            return text(element.child_by_field_name("name") or element).strip("\"'"), element
        return super()._keyed(element)

    def _bind(self, pattern: Node | None) -> None:
        self._words.locals |= set(map(text, bound_by(pattern)))

    def _parameter(self, node: Node, is_named: bool) -> None:
        self._bind(node)
        pattern = node.child_by_field_name("pattern") or node
        for each in node.children_by_field_name("decorator"):  # It only says where the value comes from.
            self._typed(each, "".join(text(each).replace("'", '"').split()).replace(",)", ")"), None)
        if is_named:
            name = "{}" if pattern.type in ("object_pattern", "array_pattern") else self._words.brief(pattern)
            name += "?" * (node.type == "optional_parameter")
            self._typed(node, f"parameters {name}", node.child_by_field_name("type"))
        self._taken(pattern)
        if value := node.child_by_field_name("value"):
            self._default(node, pattern, value)

    def _taken(self, pattern: Node) -> None:
        """The properties that a pattern takes, and their defaults."""
        for each in parts(pattern) if pattern.type.endswith("_pattern") else ():
            if pattern.type == "object_pattern" and each.type != "rest_pattern":
                self._typed(each, "takes " + text((parts(each) or [each])[0]).strip("\"'"), None)
            self._taken(each)
        if pattern.type.endswith("assignment_pattern"):
            self._default(pattern, *parts(pattern))

    def _on_lexical_declaration(self, node: Node) -> None:
        if any(syntax.imports(node)) and len(parts(node)) == 1:
            self._on_import_statement(node)
            return
        for each in parts(node):
            target, value = parts(each)[0], each.child_by_field_name("value")
            if self._ends:
                self._bind(target)
            if value:
                self._assign(target, value, declares=True)
            self._taken(target)

    _on_variable_declaration = _on_lexical_declaration

    def _on_assignment_expression(self, node: Node) -> None:
        target, value = parts(node)
        self._assign(self._words.bare(target), value, text(node.child_by_field_name("operator")) or "=")

    _on_augmented_assignment_expression = _on_assignment_expression

    def _on_update_expression(self, node: Node) -> None:
        subject = self._words.brief(parts(node)[0])
        self._add(Kind.ASSIGNMENT, node, f"set {subject} {self._words.operator(node)[0]}= 1", name=readable(subject))
        self._visit_children(node)

    def _on_unary_expression(self, node: Node) -> None:
        if self._words.operator(node) == "delete":
            self._keyword(node, "delete", self._words.brief(parts(node)[0]))
        self._visit_children(node)

    # Calls.

    def _on_call_expression(self, node: Node) -> None:
        function, given = parts(node)[0], node.child_by_field_name("arguments")
        self._visit(function)
        values = parts(given) if not given or given.type == "arguments" else [given]
        callee = self._words.callee(node) + "?." * any(each.type in ("?.", "optional_chain") for each in node.children)
        self._call(function.child_by_field_name("property") or function, callee, [Argument(v, "", v) for v in values])
        self._modifiers(node, callee)
        self._remarks_in(given)

    _on_new_expression = _on_call_expression

    def _on_jsx_self_closing_element(self, node: Node) -> None:
        self._tag(node)

    def _tag(self, node: Node) -> list[Guard]:
        """An element is a call, and is the guard of its children."""
        if not (name := node.child_by_field_name("name")):
            return []
        arguments = [
            Argument(each, text(parts(each)[0]), next(iter(parts(each)[1:]), None))
            if each.type == "jsx_attribute"
            else Argument(each, "", each)
            for each in node.children_by_field_name("attribute")
        ]
        is_markup = name.type == "identifier" and text(name).islower()
        first = len(self._facts)
        guard = self._call(name, f"<{text(name) if is_markup else self._words.brief(name)}>", arguments)
        spreads = sum(not each.keyword for each in arguments)
        if is_markup and len(arguments) > spreads:  # One `div` is told from the next by a named attribute.
            return [(self._facts[first + 1 + spreads].key, True)]
        return [] if text(name) in ("div", "span", "p") or text(name).endswith("Fragment") else [guard]

    def _on_jsx_element(self, node: Node) -> None:
        opening, *inner, _ = parts(node)
        with self._within(*self._tag(opening), owner=""):
            for is_text, run in groupby(inner, lambda each: self._text_of(each) is not None):
                if is_text:
                    self._text(list(run))
                else:
                    for each in run:
                        self._child(each)

    def _text_of(self, node: Node) -> str | None:
        inner = self._words.bare(node)
        return text(node) if node.type in _TEXT else self._words.content(inner) if inner.type == "string" else None

    def _text(self, run: list[Node]) -> None:
        """A formatter fills its lines anew, so it is one fact however it is broken."""
        said = " ".join(html.unescape(" ".join(self._text_of(each) or "" for each in run)).split())
        if first := next((each for each in run if said and (self._text_of(each) or "").strip()), None):
            self._add(Kind.LINE, first, f"text: {said}", name=said, weak=not any(map(str.isalnum, said)))
            blank = text(first)[: -len(text(first).lstrip())].count("\n")
            self._facts[-1] = self._facts[-1]._replace(line=self._facts[-1].line + blank, extent=(0, 0, LINE_END))

    def _child(self, node: Node) -> None:
        value = self._words.bare(node)
        said = self._words.brief(value)
        if node.type == "jsx_expression" and value != node and not said.endswith(("()", "<>")):
            self._add(Kind.ENTRY, value, f"shows {said}", name=readable(said))
        self._visit(node)

    # Branches.

    def _on_if_statement(self, node: Node) -> None:
        arms, clause = [], node
        while clause.type == "if_statement":
            arms.append(Arm(clause.child_by_field_name("condition"), clause.child_by_field_name("consequence")))
            self._remarks_in(clause)
            if not (rest := clause.child_by_field_name("alternative")):
                break
            clause = parts(rest)[0]
        else:
            arms.append(Arm(None, clause))
        self._arms(arms)

    def _on_ternary_expression(self, node: Node) -> None:
        condition, first, second = parts(node)
        self._arms([Arm(condition, first), Arm(None, second)])

    def _on_for_in_statement(self, node: Node) -> None:
        verb = "keys" if text(node.child_by_field_name("operator")) == "in" else "range"
        self._loop(node, [self._range(node, verb)])

    def _on_for_statement(self, node: Node) -> None:
        self._bind(node.child_by_field_name("initializer"))
        self._visit(node.child_by_field_name("initializer"))
        condition = node.child_by_field_name("condition")
        self._loop(node, self._condition(condition, "while") if condition and parts(condition) else [])
        self._visit(node.child_by_field_name("increment"))

    def _on_switch_statement(self, node: Node) -> None:
        subject, body = parts(node)
        self._visit(subject)
        outer, self._ends = self._ends, self._ends | {"break": 0}
        for case in parts(body):
            value = case.child_by_field_name("value")
            said = self._words.brief(value) or "default"
            guard = self._case(value or case.children[0], self._words.brief(subject), said)
            self._visit(value)
            if statements := [each for each in case.named_children if each != value]:
                for each in statements:
                    self._bind(each)
                with self._under([guard], said, case):
                    self._statements(statements)
        self._ends = outer

    def _on_try_statement(self, node: Node) -> None:
        body, handler, final = (node.child_by_field_name(field) for field in ("body", "handler", "finalizer"))
        self._bind(handler)
        self._attempt(body, [(handler, ["catch"])] if handler else [], filter(None, [final]))

    def _on_return_statement(self, node: Node) -> None:
        self._exit(node, node.children[0].type, parts(node))

    _on_throw_statement = _on_break_statement = _on_continue_statement = _on_yield_expression = _on_return_statement
