"""The facts of Go statements.

They are small on purpose. When upstream and the fork each add an argument to one call, the merged call is new text,
but every fact of both sides is still in it.
"""

from __future__ import annotations

import re

from tree_sitter import Node

from carrycheck.languages.go import exits, syntax
from carrycheck.languages.go.facts import noise, recall
from carrycheck.languages.go.facts.data import CONSTANTS, DataReading, Reach
from carrycheck.languages.go.facts.wording import pointed_to
from carrycheck.languages.go.syntax import children, text
from carrycheck.model.facts import LOCAL, SIGNATURE, Kind, Noise, loosened, readable
from carrycheck.prose import count

_ERROR_TEST = re.compile(f"{LOCAL}?\\w*[eE]rr\\w* [!=]= nil|!?{LOCAL}(?:ok|found|exists)")
_FAILURE = re.compile(r"(?i)err|\bfalse\b")
_PLAIN = re.compile(f"(?:{LOCAL}\\w+|nil|[ ,])*")
_POLARITY = re.compile(r"!(?!=)|(?<= )[!=]=(?= )")


class Reading(DataReading):
    """Adds what only code has: calls, conditions, exits and assignments."""

    def __init__(self, imports: dict[str, str], offset: int) -> None:
        super().__init__(imports, offset)
        self._guard = ("", 0)  # The innermost condition, and its line.
        self._ends: dict[str, int] = {}  # For each kind of exit, the last line that it would skip.
        self._stored_call = ""  # The call whose result was stored last, which is what a bare `err != nil` is about.
        self._is_logged = False  # What is being read is an argument of a logger.
        self._jumps = 0  # Exits whose facts depend on the code around their statement.

    def _declare(self, names: list[Node]) -> None:
        if self._ends:  # Only within a function.
            self._words.locals |= {text(name) for name in names if name.type == "identifier"} - {"_"}

    def _on_function_declaration(self, node: Node) -> None:
        outer = self._ends, self._guard, self._owner
        self._ends, self._guard, self._owner = {"return": self._offset + syntax.end_line(node)}, ("", 0), ""
        for role in ("receiver", "parameters", "result"):
            part = node.child_by_field_name(role)
            for each in children(part) if part and part.type == "parameter_list" else filter(None, [part]):
                names = each.children_by_field_name("name") if each.type.endswith("parameter_declaration") else []
                self._declare(names)
                if role != "receiver" and node.type != "func_literal":
                    said = self._words.brief(each.child_by_field_name("type") if names else each)
                    for _ in names or [each]:
                        self._add(Kind.ARGUMENT, each, f"{role} {said}", name=SIGNATURE)
        self._visit(node.child_by_field_name("body"))
        self._ends, self._guard, self._owner = outer

    _on_method_declaration = _on_func_literal = _on_function_declaration

    def _on_statement_list(self, node: Node) -> None:
        reachable, statements = True, node.named_children
        for statement in statements:
            reachable = reachable or statement.type == "labeled_statement"
            if reachable:
                self._statement(statement)
                reachable = statement is statements[-1] or not exits.exit_of(statement, _constant)

    def _statement(self, node: Node) -> None:
        if node.type == "comment" or node.end_byte - node.start_byte > recall.LONGEST_BYTES:
            self._visit(node)
            return
        words, (row, column) = self._words, node.start_point
        line, setting = self._offset + row + 1, (node.text, self._guard[0], self._stored_call, column)
        if known := recall.recall(setting, words):
            self._facts += known.facts_at(line)
            self._stored_call = known.stored_call
            if known.declared:
                words.locals |= known.declared
            return
        first, jumps, before = len(self._facts), self._jumps, words.locals
        self._visit(node)
        if jumps == self._jumps:
            facts, declared = self._facts[first:], words.locals - before
            statement = recall.Statement(facts, line, words.import_pairs, before, declared, self._stored_call)
            recall.remember(setting, statement)

    def _on_call_expression(self, node: Node) -> None:
        function = node.child_by_field_name("function")
        self._visit(function)
        callee = self._words.brief(function)
        if inner := pointed_to(node, callee):
            self._visit(inner)
            return
        member = function and (function.child_by_field_name("field") or function)
        name = "" if callee[:1] == "." else text(function)
        if not name or "\n" in name:
            name = "a function literal" if callee == "func" else readable(callee).lstrip(".")
        sort = noise.of_call(node, name, self._is_logged)
        self._add(Kind.CALL, member or node, f"call {callee}", name=name, noise=sort)
        arguments = node.child_by_field_name("arguments")
        for position, argument in enumerate(children(arguments)):
            said = self._words.brief(argument)
            # Only its position tells one `true` from another.
            where = f"#{position}" if argument.type in CONSTANTS else ""
            # A call is a fact of its own, whether it stands here or its result is put in a local first.
            weak = bool(_PLAIN.fullmatch(said)) or said.endswith("()")
            key, shape, says = f"{callee}{where}({said})", f"{callee}({said})", noise.of_argument(sort, name, said)
            self._add(Kind.ARGUMENT, argument, key, shape=shape, name=name, weak=weak, noise=says)
        outer, self._is_logged = self._is_logged, sort is Noise.LOG
        self._visit(arguments)
        self._is_logged = outer

    def _on_defer_statement(self, node: Node) -> None:
        said = f"{node.children[0].type} {self._words.brief(children(node)[0])}"
        reach = (node.start_point[0] + 1, node.end_point[0] - 1, node.end_point[0] - 1)
        self._add(Kind.KEYWORD, node, said, name=readable(said), reach=reach)
        self._visit_children(node)

    _on_go_statement = _on_defer_statement

    def _on_fallthrough_statement(self, node: Node) -> None:
        self._add(Kind.KEYWORD, node, f"fallthrough when {self._guard[0]}", shape="fallthrough", name="fallthrough")

    def _condition(self, node: Node, reach: Reach | None = None) -> None:
        """One fact for each operand of `&&` and `||`, with negations moved inwards."""
        pending = [(node, "", "")]
        while pending:
            part, sign, joint = pending.pop()
            operator = text(part.child_by_field_name("operator"))
            if part.type == "parenthesized_expression" or operator in ("&&", "||", "!"):
                inner = ("" if sign else "!") if operator == "!" else sign
                if operator in ("&&", "||"):
                    joint = " or" if (operator == "||") != bool(sign) else ""
                pending.extend((child, inner, joint) for child in reversed(children(part)))
                continue
            said = sign + self._words.brief(part)
            weak = bool(_ERROR_TEST.fullmatch(said))
            shape = "if " + _POLARITY.sub("", said)
            key = f"if {said}{joint}{self._about(said)}"
            name = sign + " ".join(text(part).split())
            sort = noise.of_call(part, name, False) if name.endswith(".Enabled()") else None
            self._add(Kind.BRANCH, part, key, shape=shape, name=name, weak=weak, reach=reach, noise=sort)
            self._visit(part)

    def _about(self, condition: str) -> str:
        return f" after {self._stored_call}" if _ERROR_TEST.fullmatch(condition) else ""

    def _guarded(self, guard: str, at: Node, body: list[Node | None]) -> None:
        outer, self._guard = self._guard, (guard, self._line(at))
        for node in body:
            self._visit(node)
        self._guard = outer

    def _on_if_statement(self, node: Node) -> None:
        self._visit(node.child_by_field_name("initializer"))
        condition = node.child_by_field_name("condition")
        said = self._words.brief(condition)
        if condition and not _is_false(condition):
            consequence = node.child_by_field_name("consequence")
            self._condition(condition, _reach(consequence, node))
            self._guarded(said + self._about(said), node, [consequence])
        if _constant(condition) is not True:
            self._guarded(f"not {said}", node, [node.child_by_field_name("alternative")])

    def _on_for_statement(self, node: Node) -> None:
        outer, end = self._ends, self._offset + syntax.end_line(node)
        self._ends = outer | {"continue": end, "break": end}
        for part in node.named_children:
            if part.type in ("block", "comment", "for_clause", "range_clause"):
                self._visit(part)
            else:
                self._condition(part, _loop_reach(part))
        self._ends = outer

    def _on_for_clause(self, node: Node) -> None:
        start = node.child_by_field_name("initializer")
        counts_up = re.fullmatch(r"(\w+) := 0; \1 < (.+); \1\+\+", text(node))
        condition = node.child_by_field_name("condition")
        if counts_up and start and condition:  # The same as `range n`.
            self._declare(children(start.child_by_field_name("left")))
            self._loop_over(condition.child_by_field_name("right"), node)
            return
        self._visit(start)
        if condition:
            self._condition(condition, _loop_reach(node))
        self._visit(node.child_by_field_name("update"))

    def _on_range_clause(self, node: Node) -> None:
        self._loop_over(node.child_by_field_name("right"), node)
        self._declare(children(node.child_by_field_name("left")))

    def _loop_over(self, subject: Node | None, clause: Node) -> None:
        if subject:
            said = f"range {self._words.brief(subject)}"
            self._add(Kind.BRANCH, subject, said, name=readable(said), reach=_loop_reach(clause))
            self._visit(subject)

    def _on_expression_switch_statement(self, node: Node) -> None:
        self._visit(node.child_by_field_name("initializer"))
        self._declare(children(node.child_by_field_name("alias")))
        subject = node.child_by_field_name("value")
        self._visit(subject)
        outer, self._ends = self._ends, self._ends | {"break": 0}
        for case in node.named_children:
            if not case.type.endswith("_case"):
                continue
            values = children(case.child_by_field_name("value")) or case.children_by_field_name("type")
            body = [part for part in case.named_children if part.type in ("statement_list", "comment")]
            last = body[-1].named_children[-1].end_point[0] if body and body[-1].named_children else 0
            reach = (body[0].start_point[0], last, last) if last else None
            for value in (value for value in values if value.is_named):
                if subject is None:
                    self._condition(value, reach)
                    continue
                # Worded as the `if` that it could be rewritten to.
                said = f"if {self._words.brief(subject)} == {self._words.brief(value)}"
                self._add(
                    Kind.BRANCH, value, said, shape=_POLARITY.sub("", said), name=f"case {text(value)}", reach=reach
                )
                self._visit(value)
            self._guarded(" ".join(map(self._words.brief, values)) or "default", case, [*body])
        self._ends = outer

    _on_type_switch_statement = _on_expression_switch_statement

    def _on_return_statement(self, node: Node) -> None:
        verb = node.children[0].type
        values = [value for part in children(node) for value in children(part)]
        said = ", ".join(map(self._words.brief, values))
        guard, guard_line = self._guard
        if len(values) == 1 and _is_logical(values[0]):
            self._condition(values[0])
            return
        if guard or said:
            is_ordinary = guard and not _ERROR_TEST.search(guard) and not _FAILURE.search(said) and self._ends.get(verb)
            skips = (guard_line, self._ends[verb]) if is_ordinary else None
            passes_on = _PLAIN.fullmatch(said) and (not guard or _ERROR_TEST.fullmatch(guard.partition(" after ")[0]))
            key, shape = f"{verb} {said} when {guard}", f"{verb} {said}"
            self._add(Kind.EXIT, node, key, shape=shape, name=verb, weak=bool(passes_on), skips=skips)
            self._jumps += bool(skips) or verb in ("break", "continue")
        self._visit_children(node)

    _on_continue_statement = _on_break_statement = _on_goto_statement = _on_return_statement

    def _assign(self, targets: list[Node], values: list[Node], operator: str, declares: bool) -> None:
        first = len(self._facts)
        for value in values:
            if _is_logical(value):
                self._condition(value)
            elif value.type != "func_literal" or text(targets[0]) != "_":  # A closure that is thrown away never runs.
                self._visit(value)
        said = [self._words.brief(value) for value in values]
        if said and said[-1].endswith("()"):
            self._stored_call = loosened(said[-1])
            self._note_results(first, f"call {said[-1][:-2]}", len(targets) - len(values) + 1)
        if declares:
            self._declare(targets)
        for position, target in enumerate(targets if values else ()):
            value = values[min(position, len(values) - 1)]
            subject = self._words.brief(target) if self._ends else ""
            is_local = target.type == "identifier" and subject.startswith(LOCAL)
            # Which local holds a result is no fact: the call is one, and so is each use.
            is_result = value.type == "call_expression" and not pointed_to(value, self._words.callee(value))
            if subject == "_":
                continue
            if not is_local or not (_is_logical(value) or (is_result and (declares or _FAILURE.search(subject)))):
                key = f"set {subject} {operator} {said[min(position, len(said) - 1)]}"
                slot = f"set {subject}" if operator == "=" else ""
                weak = is_local and (is_result or declares)
                # Since Go 1.22 a loop copies its variables by itself.
                sort = Noise.IDLE if declares and text(target) == text(value) else None
                self._add(
                    Kind.ASSIGNMENT, target, key, slot=slot, name=text(target), weak=weak and is_result, noise=sort
                )
            if not declares:
                self._visit(target)

    def _note_results(self, first: int, call: str, number: int) -> None:
        for at in range(first, len(self._facts)):
            if self._facts[at].key == call:
                self._facts[at] = self._facts[at]._replace(read_as=f"used for {count(number, 'result')}")
                return

    def _on_assignment_statement(self, node: Node) -> None:
        left, right = (children(node.child_by_field_name(side)) for side in ("left", "right"))
        operator = text(node.child_by_field_name("operator")) or "="
        self._assign(left, right, operator, declares=node.type == "short_var_declaration")

    _on_short_var_declaration = _on_assignment_statement

    def _on_var_spec(self, node: Node) -> None:
        names = [name for name in node.children_by_field_name("name") if name.is_named]
        if (kind := node.child_by_field_name("type")) and not self._ends:
            self._add(Kind.FIELD, kind, f"type = {self._words.brief(kind)}", slot="type", name="its type")
        self._assign(names, children(node.child_by_field_name("value")), "=", declares=True)

    _on_const_spec = _on_var_spec

    def _on_inc_statement(self, node: Node) -> None:
        self._add(Kind.ASSIGNMENT, node, self._words.brief(node), name=text(node))
        self._visit_children(node)

    _on_dec_statement = _on_send_statement = _on_inc_statement

    def _on_receive_statement(self, node: Node) -> None:
        source = node.child_by_field_name("right")
        self._add(Kind.BRANCH, node, f"if {self._words.brief(source)}", name=text(source))
        self._visit(source)
        self._declare(children(node.child_by_field_name("left")))


def _is_logical(node: Node) -> bool:
    return text(node.child_by_field_name("operator")) in ("&&", "||", "!", "==", "!=", "<", ">", "<=", ">=")


def _is_false(node: Node) -> bool:
    if node.type == "parenthesized_expression" or text(node.child_by_field_name("operator")) == "&&":
        return any(map(_is_false, children(node)))
    return node.type == "false"


def _constant(condition: Node | None) -> bool | None:
    return None if condition is None else False if _is_false(condition) else condition.type == "true" or None


def _reach(block: Node | None, statement: Node) -> Reach | None:
    """The rows between a block's braces, and from there to the end of its statement."""
    return block and (block.start_point[0] + 1, block.end_point[0] - 1, statement.end_point[0] - 1)


def _loop_reach(clause: Node) -> Reach | None:
    loop = clause.parent
    return loop and _reach(loop.child_by_field_name("body"), loop)
