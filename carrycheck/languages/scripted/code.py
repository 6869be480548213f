"""The facts of calls, conditions, exits, assignments and functions, worded as Go's are."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import ClassVar, NamedTuple

from tree_sitter import Node

from carrycheck.languages.grammars import parts, text
from carrycheck.languages.scripted import noise
from carrycheck.languages.scripted.data import DataReading
from carrycheck.languages.scripted.names import Import
from carrycheck.model.facts import LOCAL, SIGNATURE, Guard, Kind, Noise, readable

_AND, _OR, _NOT = ("and", "&&"), ("or", "||"), ("not", "!")
_OPPOSITES = {"==": "!=", "===": "!==", "is": "is not", "in": "not in"}
_OPPOSITES |= {negative: positive for positive, negative in _OPPOSITES.items()}
_POLARITY = re.compile(r"^(?:!|not )|(?<= )(?:[!=]==?|is not|is|not in|in)(?= )")
_PLAIN = re.compile(f"(?:{LOCAL}\\w+|None|null|undefined|this|[ ,])*")
_CONSTANT = re.compile(r"(?i)true|false|-?[\d.]+")
_TRUTHS = {"true": True, "1": True, "false": False, "0": False, "none": False, "null": False}
_ENDS_PROGRAM = re.compile(r"(?:(?:sys|process)\.|os\._)?exit\(\)")


class Argument(NamedTuple):
    node: Node
    keyword: str
    value: Node | None


class Arm(NamedTuple):
    """One `if`, `elif` or, with no condition, `else`."""

    condition: Node | None
    body: Node | None


class CodeReading(DataReading):
    exits: ClassVar[frozenset[str]]
    hoisted: ClassVar[frozenset[str]] = frozenset()  # Statements that count even after an exit.
    negation: ClassVar[str]
    equality: ClassVar[str]

    def __init__(self, aliases: Mapping[str, str], name: str) -> None:
        super().__init__(aliases, name)
        self._when = ("", 0)  # The innermost condition, and its line.
        self._ends: dict[str, int] = {}  # For each kind of exit, the last line that it would skip.
        self._is_logged = False

    def _statements(self, nodes: Iterable[Node]) -> None:
        reachable = True
        with self._within(owner=""):
            for node in nodes:
                if reachable or node.is_extra or node.type in self.hoisted:
                    self._visit(node)
                    reachable = reachable and not (self._ends and self._leaves(node))

    def _leaves(self, node: Node | None) -> bool:
        """Nothing after this statement runs."""
        if node is None or node.type in self.exits:
            return node is not None
        if node.type == "expression_statement":
            return bool(_ENDS_PROGRAM.fullmatch(self._words.brief(node.named_children[0])))
        if node.type == "if_statement":
            is_certain = self._truth(node.child_by_field_name("condition"))
            return bool(is_certain) and self._leaves(node.child_by_field_name("consequence"))
        return node.type in ("block", "statement_block") and any(map(self._leaves, parts(node)))

    # Conditions.

    def _connective(self, node: Node) -> str:
        operator = self._words.operator(node) if node.type in self._words.operations else ""
        return operator if operator in (*_AND, *_OR, *_NOT) else ""

    def _truth(self, condition: Node | None) -> bool | None:
        """Of a condition that is the same on every run."""
        if condition is None:
            return None
        node = self._words.bare(condition)
        if not (operator := self._connective(node)):
            return None if node.child_count else _TRUTHS.get(text(node).lower())
        truths = [self._truth(part) for part in parts(node)]
        if operator in _NOT:
            return None if truths[0] is None else not truths[0]
        return (operator in _OR) if (operator in _OR) in truths else None

    def _condition(self, node: Node, verb: str = "if", is_negated: bool = False, joint: str = "") -> list[Guard]:
        """One fact for each operand of `and` and `or`, with negations moved inwards."""
        part = self._words.bare(node)
        if operator := self._connective(part):
            if operator not in _NOT:
                joint = " or" if (operator in _OR) != is_negated else ""
            is_negated ^= operator in _NOT
            return [guard for each in parts(part) for guard in self._condition(each, verb, is_negated, joint)]
        said = self._negated(part) if is_negated else self._words.brief(part)
        shape, is_constant = f"{verb} {_POLARITY.sub('', said)}", self._truth(part) is not None
        guard = self._add(
            Kind.BRANCH, part, f"{verb} {said}{joint}", shape=shape, name=readable(said), weak=is_constant
        )
        self._visit(node)
        return [guard]

    def _negated(self, node: Node) -> str:
        words = self._words
        opposite = node.type in words.operations and len(parts(node)) == 2 and _OPPOSITES.get(words.operator(node))
        return (
            f" {opposite} ".join(map(words.operand, parts(node))) if opposite else self.negation + words.operand(node)
        )

    def _logical(self, node: Node) -> None:
        """As a value: the right side runs only as the left one allows."""
        operator = self._connective(node)
        if operator not in (*_AND, *_OR):
            self._visit_children(node)
            return
        left, right = parts(node)
        if self._truth(left) is not (operator in _OR):
            guards = self._condition(left, joint=" or" * (operator in _OR))
            with self._within(*((key, operator in _AND) for key, _ in guards)):
                self._visit(right)

    @contextmanager
    def _under(self, guards: Iterable[Guard], said: str, at: Node) -> Iterator[None]:
        outer, self._when = self._when, (said, at.start_point[0] + 1)
        with self._within(*guards):
            yield
        self._when = outer

    def _arms(self, arms: Sequence[Arm]) -> None:
        """Later arms are under the first condition alone, since both sides may add one to the same chain."""
        failed: list[Guard] = []
        last = ""
        for condition, body in arms:
            if (truth := self._truth(condition)) is False or body is None:
                continue
            with self._within(*failed):
                guards = self._condition(condition) if condition else []
                last = self._words.brief(condition) if condition else f"not {last}"
                with self._under(guards, last, condition or body):
                    self._visit(body)
            failed = failed or [(key, False) for key, _ in guards]
            if truth:
                break

    def _heading(self, node: Node, said: str, name: str = "") -> Guard:
        """What holds statements as a condition does: a loop, a handler, a case."""
        return self._add(Kind.BRANCH, node, said, shape=_POLARITY.sub("", said), name=name or readable(said))

    def _case(self, node: Node, subject: str, value: str) -> Guard:
        """Worded as the `if` that it could be rewritten to."""
        return self._heading(node, f"if {subject} {self.equality} {value}", f"case {readable(value)}")

    def _loop(self, node: Node, guards: Iterable[Guard]) -> None:
        outer, end = self._ends, node.end_point[0] + 1
        self._ends = outer | {"continue": end, "break": end}
        with self._within(*guards):
            self._visit(node.child_by_field_name("body"))
        self._ends = outer

    def _range(self, node: Node, verb: str = "range") -> Guard:
        subject = node.child_by_field_name("right") or node
        said = self._words.brief(subject)
        guard = self._heading(subject, f"{verb} {said}", f"for each of {readable(said)}")
        self._modifiers(node, said)
        self._visit(subject)
        self._bind(node.child_by_field_name("left"))
        return guard

    def _on_while_statement(self, node: Node) -> None:
        if (condition := node.child_by_field_name("condition")) and self._truth(condition) is not False:
            self._loop(node, self._condition(condition, "while"))
        self._visit(node.child_by_field_name("alternative"))

    def _attempt(self, body: Node | None, handlers: Sequence[tuple[Node, list[str]]], rest: Iterable[Node]) -> None:
        """What is tried stands where each handler's condition fails."""
        with self._within(*((said, False) for _, caught in handlers for said in caught)):
            self._visit(body)
        for clause, caught in (*handlers, *((each, [each.children[0].type]) for each in rest)):
            self._remarks_in(clause)
            with self._under([self._heading(clause.children[0], said) for said in caught], caught[0], clause):
                self._visit(parts(clause)[-1])

    # Exits.

    def _exit(self, node: Node, verb: str, values: Sequence[Node]) -> None:
        if verb == "return" and len(values) == 1 and self._is_verdict(values[0]):
            self._condition(values[0])
            return
        said = " ".join(map(self._words.brief, values))
        said = "" if said in ("None", "undefined") else said
        when, line = self._when
        if when or said:
            skips = (line, self._ends[verb]) if when and self._ends.get(verb) else None
            weak = not when and (bool(_PLAIN.fullmatch(said)) or said in ("<>", "{}", "[]"))
            key = f"{verb} {said} when {when}"
            self._add(Kind.EXIT, node, key, shape=f"{verb} {said}", name=verb, weak=weak, skips=skips)
        with self._within(owner=verb):
            for value in values:
                self._visit(value)

    def _is_verdict(self, value: Node) -> bool:
        """A conjunction, whose operands are facts enough. `or` more often gives a default."""
        return self._connective(self._words.bare(value)) in _AND and not self._words.brief(value).endswith("<>")

    # Calls.

    def _call(self, node: Node, callee: str, arguments: Sequence[Argument]) -> Guard:
        """The facts of the call alone. Keywords have no order."""
        name = readable(callee).strip("?.<>")
        sort = noise.of_call(name, self._is_logged)
        is_markup = callee.startswith("<") and name.islower() and "." not in name
        guard = self._add(Kind.CALL, node, f"call {callee}", name=name, noise=sort, weak=is_markup)
        for position, (at, keyword, value) in enumerate(sorted(arguments, key=lambda each: each.keyword)):
            said = self._words.brief(value) if value else "true"
            # Only its position tells one `True` from another. A call is a fact of its own, wherever its result goes.
            where = f"#{position}" if not keyword and _CONSTANT.fullmatch(said) else ""
            weak = not keyword and (bool(_PLAIN.fullmatch(said)) or said.endswith("()"))
            said = f"{keyword}={said}" if keyword else said
            key, shape, says = f"{callee}{where}({said})", f"{callee}({said})", noise.of_argument(sort, name, said)
            self._add(Kind.ARGUMENT, at, key, shape=shape, name=name, weak=weak, noise=says)
        outer, self._is_logged = self._is_logged, sort is Noise.LOG
        for _, keyword, value in arguments:
            is_callback = self._words.brief(value) == "func"
            with self._within(*[guard] * is_callback, owner=f"{callee}({keyword})"):
                self._visit(value)
        self._is_logged = outer
        return guard

    def _keyword(self, node: Node, word: str, subject: str = "") -> None:
        name = f"{word} before {readable(subject).lstrip('.')}" if subject else word
        self._add(Kind.KEYWORD, node, f"{word} {subject}", name=name)

    def _modifiers(self, node: Node, subject: str = "") -> None:
        for child in node.children:
            if child.type in ("async", "await", "new") and not child.is_named:
                self._keyword(child, child.type, subject)

    def _awaited(self, node: Node) -> None:
        self._keyword(node, "await", self._words.brief(node))
        self._visit_children(node)

    def _on_decorator(self, node: Node) -> None:
        value = self._words.bare(parts(node)[0])
        said = self._words.brief(value).removesuffix("()")
        self._add(Kind.DECORATOR, node, f"@{said}", name=f"@{readable(said)}")
        first = len(self._facts)
        self._visit_children(node)
        self._facts[first:] = [fact for fact in self._facts[first:] if fact.key != f"call {said}"]

    # Names.

    def _bind(self, pattern: Node | None) -> None:
        """Makes locals of the names in a pattern."""
        raise NotImplementedError

    def _import(self, each: Import, acts: bool) -> None:
        """One that does not act by itself shows in the code that uses it."""
        key, slot = f"import {each.name} = {each.source}", each.name and f"import {each.name}"
        self._add(Kind.IMPORT, each.node, key, shape=each.source, slot=slot, name=each.source, weak=not acts)

    def _nested(self, node: Node) -> list[Guard]:
        """A function or class that is no unit of its own is the guard of its statements."""
        name = node.child_by_field_name("name")
        if not name or (not self._ends and text(name).strip("\"'") == self._name.rpartition(".")[2]):
            return []
        if self._ends and name.type == "identifier":
            self._bind(name)
        subject = f"set {self._words.brief(name)}"
        return [self._add(Kind.ASSIGNMENT, name, f"{subject} = func", slot=subject, name=text(name))]

    def _assign(self, target: Node, value: Node, operator: str = "=", declares: bool = False) -> None:
        words, said = self._words, self._words.brief(value)
        is_pattern = target.type.endswith(("_pattern", "pattern_list"))
        if declares and self._ends:
            self._bind(target)
        # A declaration's own name is in none of its facts, so that it can be followed through a rename.
        subject = "" if not self._ends and text(target) == self._name else "[]" if is_pattern else words.brief(target)
        is_local = is_pattern or (target.type == "identifier" and subject.startswith(LOCAL))
        is_result = words.bare(value).type in words.calls
        if is_local and self._is_verdict(value):
            self._condition(value)
            return
        guards = []
        # Which local holds a result is no fact: the call is one, and so is each use.
        if not (is_local and is_result and declares) and (subject or said != "func"):
            slot, name = f"set {subject}" if operator == "=" and not is_pattern else "", " ".join(text(target).split())
            key, weak = f"set {subject} {operator} {said}", is_local and is_result
            guards = [self._add(Kind.ASSIGNMENT, target, key, slot=slot, name=name, weak=weak)] * (said == "func")
        with self._within(*(guards if subject else ()), owner=subject):
            self._visit(value)
        if not is_pattern:
            self._visit(target)

    def _field(self, node: Node, name: str, kind: Node | None, value: Node | None, marks: str = "") -> None:
        """Of a class, a record type or an enumeration."""
        said = marks + self._words.brief(kind)
        self._add(Kind.FIELD, node, f"field {name} = {said}", slot=f"field {name}", name=name)
        with self._within(owner=name):
            self._visit(kind)
            if value:
                self._add(
                    Kind.ASSIGNMENT, node, f"set {name} = {self._words.brief(value)}", slot=f"set {name}", name=name
                )
                self._visit(value)

    def _typed(self, node: Node, role: str, kind: Node | None) -> None:
        self._add(Kind.ARGUMENT, node, f"{role} {self._words.brief(kind)}".rstrip(), name=SIGNATURE)
        with self._within(owner=""):
            self._visit(kind)  # It may hold a record's fields, or a dependency that a framework calls.

    def _default(self, node: Node, name: Node, value: Node) -> None:
        subject = f"default {self._words.brief(name)}"
        self._add(Kind.ASSIGNMENT, node, f"{subject} = {self._words.brief(value)}", slot=subject, name=text(name))
        with self._within(owner=subject):
            self._visit(value)

    def _parameter(self, node: Node, is_named: bool) -> None:
        """`is_named` is false for a callback, whose caller decides what it takes."""
        raise NotImplementedError

    def _function(self, node: Node) -> None:
        outer = self._ends, self._when, self._is_logged, self._words.locals
        is_named = not self._ends or node.child_by_field_name("name") is not None
        self._ends, self._when, self._is_logged = {"return": node.end_point[0] + 1}, ("", 0), False
        self._modifiers(node)
        single = node.child_by_field_name("parameter")
        for each in [single] if single else parts(node.child_by_field_name("parameters")):
            self._parameter(each, is_named)
        if result := node.child_by_field_name("return_type"):
            self._typed(result, "result", result)
        self._remarks_in(node)
        body = node.child_by_field_name("body")
        if body and not body.type.endswith("block"):
            self._exit(body, "return", [body])
        else:
            self._visit(body)
        self._ends, self._when, self._is_logged, self._words.locals = outer

    def _remarks_in(self, node: Node | None) -> None:
        for child in node.named_children if node else ():
            if child.is_extra:
                self._visit(child)
