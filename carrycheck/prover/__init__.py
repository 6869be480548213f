"""Proves any requirement against one tree."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cached_property
from posixpath import dirname

from carrycheck.config import Config
from carrycheck.config import requirements as kinds
from carrycheck.config.requirements import Requirement
from carrycheck.conventions.roles import is_go_test, is_vendored
from carrycheck.errors import Unreadable
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.go.names import Name
from carrycheck.languages.go.sources import Sources
from carrycheck.prover import calls, gates, go_tests, scripts
from carrycheck.prover.code import Code, prove_symbol
from carrycheck.prover.files import Files
from carrycheck.prover.script_code import ScriptCode
from carrycheck.prover.verdict import Settled, State, Verdict


class Prover:
    """`base` is an earlier tree, with which the direction of a gate is compared. `like` shares its reading of Go files.

    A `quick` prover gives verdicts alone: it looks for no near misses, and never in `vendor/`.
    """

    def __init__(
        self,
        tree: Snapshot,
        config: Config,
        *,
        base: Snapshot | None = None,
        like: Prover | None = None,
        quick: bool = False,
    ) -> None:
        self._tree = tree
        self._config = config
        self._quick = quick
        self._files = Files(tree, explains=not quick)
        sources = Sources(tree, like=like.code.sources if like else None)
        self.code: Code = Code(sources, config.build_tags, explains=not quick)
        self._base = Code(Sources(base, like=sources), config.build_tags, explains=False) if base else None
        self.unreadable: dict[str, Unreadable] = {}  # The files that a verdict would have needed.

    def prove(self, requirement: Requirement) -> Verdict:
        if isinstance(requirement, kinds.Absent):
            return self._absence(requirement.absent)
        verdict = self._in_any_language(requirement)
        if not verdict.holds and not self._quick and self._is_in_vendor(requirement):
            verdict = self._attempt(requirement, self._with_vendor)
        is_nowhere = verdict.state in (State.BROKEN, State.UNRESOLVED) and not verdict.path
        return self._doubted(verdict, requirement) if is_nowhere else verdict

    @cached_property
    def _scripts(self) -> ScriptCode:
        return ScriptCode(self._tree)

    def _in_any_language(self, requirement: Requirement) -> Verdict:
        """A name means Go where Go has it, or had it in the base: a namesake in an SDK must not hide its loss."""
        verdict = self._attempt(requirement, self.code)
        is_open = verdict.state in (State.BROKEN, State.UNRESOLVED) and not verdict.path
        if not is_open or not self._scripts.paths or self._is_about_go(requirement):
            return verdict
        found = scripts.prove(self._scripts, requirement)
        if found and self._base and self._attempt(requirement, self._base).holds:
            return verdict
        word = _subject(requirement).rpartition(".")[2]
        if not found and word and (unread := self._scripts.unread(word)):
            self.unreadable |= unread
            message = f"The {requirement} is in no file that could be read, and {len(unread)} could not."
            return Verdict(State.UNDECIDED, message)
        return found or verdict

    def _is_about_go(self, requirement: Requirement) -> bool:
        is_test = isinstance(requirement, kinds.GoTest)
        return not is_test and (not (name := _subject(requirement)) or bool(self.code.names.find(Name.of(name))))

    @cached_property
    def _with_vendor(self) -> Code:
        return Code(Sources(self._tree, vendor=True, like=self.code.sources), self._config.build_tags)

    def _is_in_vendor(self, requirement: Requirement) -> bool:
        """A fork may patch a vendored file. That is read only for a name which the rest of the tree lacks."""
        match requirement:
            case kinds.Symbol(symbol=written) | kinds.PolicyAllows(policy=written) | kinds.Gate(within=written):
                name = Name.of(written)
            case kinds.Call(within=str(written)) | kinds.Pattern(within=str(written)):
                name = Name.of(written)
            case _:
                return False
        has_vendor = any(map(is_vendored, self._tree.files(".go")))
        return has_vendor and not self.code.names.find(name) and bool(self._with_vendor.names.find(name))

    def _absence(self, requirement: Requirement) -> Verdict:
        verdict = self._in_any_language(requirement)
        is_twice = verdict.state is State.UNRESOLVED and isinstance(requirement, kinds.Symbol)
        if verdict.holds or is_twice:
            evidence = (verdict.message, *verdict.evidence) if verdict.holds else verdict.evidence
            return Verdict(
                State.BROKEN, f"The {requirement} must stay absent, and is there.", verdict.path, verdict.line, evidence
            )
        if verdict.state is not State.BROKEN:
            return verdict
        return self._doubted(Verdict(State.HOLDS, f"The {requirement} is absent."), requirement)

    def _doubted(self, verdict: Verdict, requirement: Requirement) -> Verdict:
        """That something is nowhere cannot be said while a Go file that may hold it is unreadable."""
        self.unreadable |= self.code.sources.unreadable
        missing = [path for path in self.code.sources.unreadable if self._may_hold(path, requirement)]
        if not missing:
            return verdict
        message = f"The {requirement} is in no file that could be read, and {len(missing)} could not."
        return replace(verdict, state=State.UNDECIDED, message=message)

    def _may_hold(self, path: str, requirement: Requirement) -> bool:
        if isinstance(requirement, kinds.File | kinds.Line | kinds.Order | kinds.YamlValue):
            return False
        if isinstance(requirement, kinds.GoTest) or is_go_test(path):
            return isinstance(requirement, kinds.GoTest) and is_go_test(path)
        named = (getattr(requirement, key, None) for key in ("within", "symbol", "policy"))
        qualifier = re.split(r"[./]", Name.of(next(filter(None, named), "")).qualifier)[-1]
        neighbours = self.code.program.package(dirname(path))
        return qualifier in path or any(self.code.program.holding(qualifier, among=neighbours))

    def _attempt(self, requirement: Requirement, code: Code) -> Verdict:
        try:
            return self._dispatch(requirement, code)
        except Settled as settled:
            return settled.verdict
        except Unreadable as error:
            if error.line:  # Malformed, and not merely missing from this clone.
                return Verdict(State.UNRESOLVED, f"{error.path} cannot be read: {error.cause}.", error.path, error.line)
            self.unreadable[error.path] = error
            return Verdict(State.UNDECIDED, f"{error.path} cannot be read: {error.cause}.", error.path)
        except RecursionError:
            return Verdict(State.UNDECIDED, f"The code nests too deeply to prove the {requirement}.")

    def _dispatch(self, requirement: Requirement, code: Code) -> Verdict:
        match requirement:
            case kinds.Call() | kinds.Pattern():
                return calls.prove(code, requirement)
            case kinds.Gate():
                return gates.prove_gate(code, requirement, self._base)
            case kinds.GoTest():
                return go_tests.prove_test(code, requirement)
            case kinds.Symbol():
                return prove_symbol(code, requirement)
            case kinds.File():
                return self._files.prove_file(requirement)
            case kinds.Line():
                return self._files.prove_line(requirement)
            case kinds.Order():
                return self._files.prove_order(requirement)
            case kinds.YamlValue():
                return self._files.prove_yaml(requirement)
            case kinds.PolicyAllows():
                from carrycheck.prover.policies import prove_policy

                return prove_policy(code, requirement, self._config.network)
        raise TypeError(requirement)


def _subject(requirement: Requirement) -> str:
    """The name that says in which code a requirement is to be looked for."""
    if isinstance(requirement, kinds.GoTest):
        return requirement.test
    if isinstance(requirement, kinds.Call | kinds.Gate | kinds.Pattern):
        return requirement.within or requirement.reachable_from or getattr(requirement, "call", "")
    return requirement.symbol if isinstance(requirement, kinds.Symbol) else ""
