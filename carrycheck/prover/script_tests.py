"""`test`: pytest, unittest, Jest or one of its like would run it."""

from __future__ import annotations

import re

from carrycheck.config.requirements import GoTest
from carrycheck.conventions.roles import is_test
from carrycheck.languages.python import PYTHON
from carrycheck.languages.registry import Outline, Unit, language_of
from carrycheck.model.facts import Kind
from carrycheck.prover.script_code import Member, ScriptCode
from carrycheck.prover.verdict import State, Verdict

_COLLECTED = re.compile(r"(?:^|/)(?:test[^/]*|[^/]*_test)\.py$")
_SKIPS = re.compile(r"@(?:\w+\.)*skip|call (?:x(?:it|test|describe)|(?:it|test|describe|context)\.(?:skip|todo)\b.*)")
_ENDS = re.compile(r"call (?:pytest\.skip|.?self\.skipTest)")
_FOCUSES = re.compile(r"call (?:f(?:it|describe)|(?:it|test|describe|context)\.only\b.*)")


def prove(code: ScriptCode, requirement: GoTest) -> Verdict | None:
    wanted, within = _steps(requirement.test), (requirement.within or "").removeprefix("./").strip("/")
    paths = [path for path in code.paths if f"/{path}/".startswith(f"/{within}/") or not within]
    longest = max(re.findall(r"\w+", requirement.test.rpartition("::")[2]), key=len, default="")
    found = [
        each
        for each in code.members(longest, paths)
        if each.unit.is_function and language_of(each.path).is_test(each.unit.name) and wanted in _names(each)
    ]
    flaws = {each: _flaw(each, code.outline(each.path)) for each in found}
    running = [each for each in found if not flaws[each]]
    if len(running) > 1:
        message = f"{requirement.test} has {len(running)} candidates: name one with `in`, or with its class or suite."
        return Verdict(State.UNRESOLVED, message, evidence=tuple(f"{each.path}:{each.unit.line}" for each in running))
    for each in running:
        return Verdict(State.HOLDS, f"The test {requirement.test} runs.", each.path, each.unit.line)
    for each, flaw in flaws.items():
        return Verdict(State.BROKEN, f"The test {requirement.test} never runs: {flaw}.", each.path, each.unit.line)
    return None


def _steps(name: str) -> str:
    return " ".join(re.sub(r'::|\.| > |"', " ", name).split())


def _owners(name: str) -> list[str]:
    """The test's own name, and those of the suites or classes around it."""
    joint = " > " if name.endswith('"') else "."
    steps = name.split(joint)
    return [joint.join(steps[:end]) for end in range(len(steps), 0, -1)]


def _names(test: Member) -> set[str]:
    name = test.unit.name
    return {_steps(name), *(_steps(name.removeprefix(owner)) for owner in _owners(name)[1:])}


def _flaw(test: Member, outline: Outline) -> str:
    units = [outline.units[name] for name in _owners(test.unit.name) if name in outline.units]
    is_python = outline.language is PYTHON
    if not (_COLLECTED.search(test.path) if is_python else is_test(test.path)):
        return "its file is not named as a test"
    if any(name == unit.name for name, _ in outline.doubled for unit in units):
        return "it is defined twice, and one hides the other"
    if is_python and not all(unit.name.startswith("Test") or _says(unit, re.compile("base .*")) for unit in units[1:]):
        return "its class is not named as a test"
    if any(_says(unit, _SKIPS) or _says(unit, _ENDS) for unit in units):
        return "it is skipped"
    is_left_out = not is_python and any(_says(unit, _FOCUSES) for unit in outline.units.values())
    return "another test of its file has the focus" * (is_left_out and not any(_says(unit, _FOCUSES) for unit in units))


def _says(unit: Unit, pattern: re.Pattern[str]) -> bool:
    """Whatever the conditions."""
    facts = (fact for fact in unit.facts if fact.kind is not Kind.COMMENT and not fact.guards)
    return any(pattern.fullmatch(fact.key) for fact in facts)
