"""`test`: `go test` would run it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from posixpath import dirname

from tree_sitter import Node

from carrycheck.config.requirements import GoTest
from carrycheck.config.shapes import nearest
from carrycheck.conventions.roles import is_go_test
from carrycheck.languages.go import constraints, syntax, testing
from carrycheck.languages.go.constants import literal
from carrycheck.languages.go.program import Declaration, Unit
from carrycheck.languages.go.scopes import arguments, holds
from carrycheck.languages.go.syntax import line, text
from carrycheck.prover.code import LISTED, Code
from carrycheck.prover.verdict import State, Verdict

_FUNCTION = re.compile(r"(?:(?P<suite>\w+)\.)?(?P<name>\w+)(?:/(?P<subtest>.+))?")
_MAY_FOCUS = re.compile(rb"\b(?:Focus|F(?:It|Specify|Entry|Describe|Context|When))")


@dataclass(frozen=True)
class Candidate:
    path: str
    line: int
    flaw: str | None  # Why it does not run, as a clause.


def prove_test(code: Code, requirement: GoTest) -> Verdict:
    search, wanted = _Search(code, requirement), requirement.test
    candidates = list(search.functions()) or list(search.specs())
    running = [each for each in candidates if each.flaw is None]
    if len(running) > 1:
        message = f"{wanted} has {len(running)} candidates: name one with `in`, or with the texts around a spec."
        return Verdict(State.UNRESOLVED, message, evidence=tuple(f"{each.path}:{each.line}" for each in running))
    if running:
        return Verdict(State.HOLDS, f"go test runs {wanted}.", running[0].path, running[0].line)
    if candidates:
        first, *others = candidates
        evidence = tuple(f"nor that at {each.path}:{each.line}: {each.flaw}" for each in others[:LISTED])
        return Verdict(State.BROKEN, f"go test never runs {wanted}: {first.flaw}.", first.path, first.line, evidence)
    where = f" in {requirement.within}" if requirement.within else ""
    spelling = search.nearest() if code.explains else None
    return Verdict(
        State.BROKEN, f"There is no test {wanted}{where}.", evidence=(f"did you mean {spelling}?",) if spelling else ()
    )


class _Search:
    def __init__(self, code: Code, requirement: GoTest) -> None:
        self._code = code
        self._program = code.program
        self._wanted = requirement.test
        self._within = (requirement.within or "").removeprefix("./").strip("/")
        self._tags = constraints.tags(*requirement.tags) if requirement.tags else code.program.tags

    def functions(self) -> Iterator[Candidate]:
        parts = _FUNCTION.fullmatch(self._wanted)
        if parts is None:
            return
        name, sources = parts["name"], self._code.sources
        # One in another file never runs, and is looked for only to say so.
        paths = sources.paths if self._code.explains else filter(is_go_test, sources.paths)
        holders = (path for path in paths if name.encode() in sources.read(path) and name in sources.functions_in(path))
        for found in self._program.functions(name, filter(self._is_in_place, holders), compiled=False):
            if parts["suite"] in (None, found.owner or found.unit.file.package):
                flaw = self._function_flaw(found) or self._subtest_flaw(found, parts["subtest"])
                yield Candidate(found.unit.path, found.line, flaw)

    def specs(self) -> Iterator[Candidate]:
        """By its own text, or with the texts of the containers around it. A container counts if one spec in it runs."""
        suites = filter(self._is_in_place, self._code.sources.containing("ginkgo"))
        for unit in map(self._program.unit, filter(self._may_hold_text, suites)):
            specs = self._code.specs(unit.file)
            for spec in specs:
                texts = (*spec.containers, spec.text)
                if any(" ".join(texts[start:]) == self._wanted for start in range(len(texts))):
                    inner = [each for each in specs if not each.is_container and holds(spec.node, each.node)]
                    flaws = [self._spec_flaw(unit, each) for each in inner] or ["it holds no spec"]
                    yield Candidate(unit.path, line(spec.node), flaws[0] if all(flaws) else None)

    def nearest(self) -> str | None:
        if _FUNCTION.fullmatch(self._wanted) and testing.kind_of(name := self._wanted.partition("/")[0]):
            return nearest(name, (each for each in self._code.sources.function_names() if testing.kind_of(each)))
        longest = max(re.findall(r"\w+", self._wanted), key=len, default="")
        units = self._program.holding("ginkgo", longest, compiled=False)
        return nearest(self._wanted, (spec.text for unit in units for spec in self._code.specs(unit.file)))

    def _may_hold_text(self, path: str) -> bool:
        """All its words but one, which may be made of two strings."""
        source = self._code.sources.read(path)
        return sum(word.encode() not in source for word in set(re.findall(r"\w+", self._wanted))) <= 1

    def _is_in_place(self, path: str) -> bool:
        return not self._within or any(f"/{each}".endswith(f"/{self._within}") for each in (path, dirname(path)))

    def _file_flaw(self, path: str) -> str | None:
        if not is_go_test(path):
            return "its file's name does not end in _test.go"
        return self._exclusion(path)

    def _exclusion(self, path: str) -> str | None:
        return constraints.exclusion(path, self._code.sources.read(path), self._tags)

    def _neighbours(self, folder: str, word: str) -> list[Unit]:
        """The test files of a package that are compiled and hold a word."""
        units = self._program.holding(word, among=self._program.package(folder), compiled=False)
        return [unit for unit in units if not self._file_flaw(unit.path)]

    def _function_flaw(self, found: Declaration) -> str | None:
        function = syntax.function_of(found.node)
        if flaw := self._file_flaw(found.unit.path) or (None if found.owner else testing.flaw(function)):
            return flaw
        if found.owner and not (found.name.startswith("Test") and self._is_started(found.unit.folder, found.owner)):
            return f"it is a method, and no test runs the suite {found.owner} with it"
        if skip := testing.unconditional_skip(function, found.unit.file):
            return f"{skip.cause} on line {skip.line}"
        if not syntax.children(function.body):
            return "its body is empty"
        for unit in self._neighbours(found.unit.folder, "TestMain"):
            for main in unit.by_name.get("TestMain", ()):
                nodes = self._code.flow.of(main).nodes
                if not any((local := unit.scopes(node).of(node)) and local.position == 0 for node in nodes):
                    return f"TestMain ({main.place}) never uses its `*testing.M`"
        return None

    def _is_started(self, folder: str, word: str) -> bool:
        """Whether a running test of the package uses this name, itself or through a function of its file."""
        for unit in self._neighbours(folder, word):
            for test in unit.declarations:
                if not test.owner and test.name.startswith("Test") and test.code and not self._function_flaw(test):
                    used = {text(node) for node in self._code.flow.of(test).nodes if not node.child_count}
                    if word in used or any(
                        word in text(each.code) for name in used for each in unit.by_name.get(name, ())
                    ):
                        return True
        return False

    def _subtest_flaw(self, test: Declaration, subtest: str | None) -> str | None:
        """The name may be an argument of `t.Run`, or stand in a table of cases."""
        for part in subtest.split("/") if subtest else ():
            wanted = part.replace(" ", "_")
            named = [node for node in self._code.flow.of(test).nodes if str(literal(node)).replace(" ", "_") == wanted]
            if not named:
                return f"{test.name} has no subtest `{part}` that can run"
            if all(skips := [_skip_of_subtest(node) for node in named]) and skips[0]:
                return f"{skips[0].cause} on line {skips[0].line}"
        return None

    def _spec_flaw(self, unit: Unit, spec: testing.Spec) -> str | None:
        if spec.skip:
            return f"{spec.skip.cause} on line {spec.skip.line}"
        if flaw := self._exclusion(unit.path):
            return flaw
        holder = next((each for each in unit.declarations if holds(each.code, spec.node)), None)
        if holder and (cause := self._code.flow.cause(spec.node, holder)):
            return cause
        if holder and holder.name not in ("_", "init") and not holder.value and not self._is_named_elsewhere(holder):
            return f"nothing calls {holder.symbol}, which registers it"
        if not self._is_started(unit.folder, "RunSpecs") and not self._is_imported(unit):
            return "no test of its package calls RunSpecs"
        for other in () if spec.focused else self._neighbours(unit.folder, "ginkgo"):
            specs = self._code.specs(other.file) if _MAY_FOCUS.search(other.file.source) else []
            if focus := next((each for each in specs if each.focused), None):
                return f"the focus at {other.path}:{line(focus.node)} skips every other spec"
        return None

    def _is_named_elsewhere(self, function: Declaration) -> bool:
        if function.name.startswith("Test"):
            return True
        units = self._program.holding(function.name, compiled=False)
        names = (node for unit in units for node in syntax.walk(unit.file.root) if node.type.endswith("identifier"))
        return sum(text(node) == function.name for node in names) > 1

    def _is_imported(self, unit: Unit) -> bool:
        """Large suites keep their specs in ordinary packages, which one test package imports."""
        quoted = f'"{self._program.import_path(unit.folder)}"'
        return not is_go_test(unit.path) and any(self._program.holding(quoted, compiled=False))


def _skip_of_subtest(name: Node) -> testing.Skip | None:
    call = name.parent.parent if name.parent else None
    bodies = [each for each in arguments(call) if each.type == "func_literal"] if call else []
    return testing.unconditional_skip(syntax.Function(bodies[0], "")) if bodies else None
