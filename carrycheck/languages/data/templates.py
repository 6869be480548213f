"""Hides the actions of a Go template, so that the YAML around them can be read."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from carrycheck.errors import ParseError
from carrycheck.languages.data import yaml
from carrycheck.languages.units import Unit
from carrycheck.model.facts import Fact, Kind, comment

_ACTION = re.compile(r"\{\{((?:(?!\{\{|\}\}).)*+)\}\}", re.DOTALL)
_WIDEST = 400  # As far as is looked beside an action.
_OPENS = ("if", "with", "range", "define", "block")
# What YAML would read as its own syntax waits in the private use area.
_HIDE = {ord(sign): 0xE000 + ord(sign) for sign in "{}[],:#&*!|>'\"%@`\\"}
_SHOW = {hidden: sign for sign, hidden in _HIDE.items()}


@dataclass(frozen=True)
class Masked:
    text: str  # Every line keeps its number.
    standalone: list[tuple[int, str]]  # Actions that stand for no one value, with their lines.

    def actions(self, homes: Sequence[tuple[int, str]]) -> Iterator[Unit]:
        """As a part of the unit that their document has. `homes` are the units' first lines and names."""
        breaks = [number for number, line in enumerate(self.text.split("\n"), 1) if line.startswith("---")]
        names = {sum(each < line for each in breaks): name for line, name in homes}
        parts: defaultdict[str, list[Fact]] = defaultdict(list)
        for fact in self._facts():
            is_comment = fact.kind is Kind.COMMENT
            parts["#" if is_comment else names.get(sum(each < fact.line for each in breaks), "")].append(fact)
        for name, facts in parts.items():
            # Where an action stands is a part of what it says.
            source = "".join(f"\n{fact.line - facts[0].line} {fact.key}" for fact in facts)
            yield Unit(name, facts[0].line, source, partial(list, facts))

    def _facts(self) -> list[Fact]:
        facts: list[Fact] = []
        blocks: list[list[tuple[int, int]]] = []  # For each open block, its conditions and where each one's `else` is.
        for line, action in self.standalone:
            verb, key = action.partition(" ")[0], f"{{{{ {action} }}}}"
            if verb == "else" and blocks:
                blocks[-1] = [(index, turn or line) for index, turn in blocks[-1]]
            if verb == "end" and blocks:
                for index, turn in blocks.pop():
                    start = facts[index].line
                    facts[index] = facts[index]._replace(reach=(1, (turn or line) - start - 1, line - start - 1))
            if verb in _OPENS:
                blocks.append([])
            if action.startswith("/*"):
                facts.append(comment(action.strip("/* "), line))
                continue
            is_condition = verb in _OPENS or action.startswith("else ")
            if is_condition and blocks:
                blocks[-1].append((len(facts), 0))
            facts.append(Fact(Kind.LINE, key, line, key, "", key, weak=action in ("end", "else")))
        return facts


def mask(text: str) -> Masked:
    standalone = []
    bare = _ACTION.sub(lambda found: re.sub(r".", " ", found[0]), text)
    line, position = 1, 0

    def hide(found: re.Match[str]) -> str:
        nonlocal line, position
        line, position = line + text.count("\n", position, found.start()), found.start()
        action, breaks = " ".join(found[1].removeprefix("-").removesuffix("-").split()), "\n" * found[0].count("\n")
        before = bare[max(0, found.start() - _WIDEST) : found.start()].rpartition("\n")[2].strip()
        after = bare[found.end() : found.end() + _WIDEST].partition("\n")[0].strip()
        if not after and (not before or (before.endswith(":") and "nindent" in action)):
            standalone.append((line, action))
            return breaks
        return f"{{{{ {action} }}}}".translate(_HIDE) + breaks

    return Masked(_ACTION.sub(hide, text), standalone)


def documents(data: bytes) -> list[yaml.Node]:
    """Of YAML, or else of a template, with the actions hidden. Raises `ParseError`."""
    try:
        return list(yaml.parse(data))
    except ParseError:
        if b"{{" not in data:
            raise
        return list(yaml.parse(mask(yaml.source(data)).text.encode(errors="replace")))


def fault(text: str) -> ParseError | None:
    opened: list[int] = []
    line, position = 1, 0
    for found in _ACTION.finditer(text):
        line, position = line + text.count("\n", position, found.start()), found.start()
        verb = next(iter(found[1].strip("-").split()), "")
        if verb == "end" and not opened:
            return ParseError("this `end` closes nothing", line)
        opened = opened[:-1] if verb == "end" else opened + [line] * (verb in _OPENS)
    return ParseError("this block has no `end`", opened[-1]) if opened else None


def unmasked(unit: Unit) -> Unit:
    def read() -> Iterator[Fact]:
        for fact in unit.read():
            key, shape, slot, name = (each.translate(_SHOW) for each in (fact.key, fact.shape, fact.slot, fact.name))
            yield fact._replace(key=key, shape=shape, slot=slot, name=name, read_as="")

    return Unit(unit.name.translate(_SHOW), unit.line, unit.source, read)
