"""The lines of one finding that stand or fall together, with all that they need."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import islice

from carrycheck.conventions.names import is_compound
from carrycheck.conventions.paths import is_under
from carrycheck.errors import ParseError, Unreadable
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.structures import structure_of
from carrycheck.matching.trees import Trees
from carrycheck.merge import generated
from carrycheck.model.facts import NAME, Kind, Noise
from carrycheck.model.findings import Finding
from carrycheck.restore.edits import MODE, WHOLE, WIDE, Edited, Editor, Line, Refusal
from carrycheck.restore.objections import doubts, objections

_COPIES = ("carry-doubled", "carry-applied-twice")
_IMPORT = re.compile(r"(?m)^(?:import|from) .*")
_WIDEST_GAP = 3  # Between the lines of one passage.
_MOST_ROUNDS = 8  # Of taking in what the lines need, and what that needs.
_MOST_OBJECTIONS = 20  # In a round. To find them all may take every user of a changed name.


@dataclass(eq=False)
class Part:
    finding: Finding
    name: str  # Of its unit, or its file.
    lines: set[Line]
    needed: set[Line] = field(default_factory=set)
    paths: set[str] = field(default_factory=set)  # That it changes.
    command: str = ""  # That writes its file.
    refusal: str = ""
    is_passage: bool = False
    tries: int = 0  # How often it was widened after an audit.

    @property
    def is_copy(self) -> bool:
        return self.finding.rule in _COPIES


def parts_of(finding: Finding, trees: Trees) -> list[Part]:
    """One for each unit. Of a file that came or went whole, there is one."""
    donors, found = {"base": trees.base, "upstream": trees.upstream}, defaultdict(set)
    usual = trees.upstream if finding.rule == "upstream-change-lost" else trees.base
    if finding.symbol == "run bit":
        return [Part(finding, finding.path, {Line(usual, finding.path, MODE)})]
    if finding.rule == "carry-resurrected" and finding.path in trees.old.folders - trees.base.folders:
        # The fork had deleted the folder, so its docs and upstream's new files go too.
        inside = {path for path in trees.head.entries if is_under(path, finding.path)}
        paths = (inside & trees.upstream.entries.keys()) | {each.path for each in finding.lines}
        return [Part(finding, finding.path, {Line(usual, path, WHOLE, True) for path in paths})]
    for lines in finding.lines:
        donor, tree = donors.get(lines.tree, usual), donors.get(lines.tree, trees.head)
        units = sorted(
            (each.unit.line, each.unit.name) for each in trees.units(tree, [lines.path]) if each.language.is_code
        )
        is_whole = lines.path not in trees.head and lines.path not in trees.old
        for number in lines.numbers if lines.path in tree and not is_whole and lines.numbers else (WHOLE,):
            name = units[at - 1][1] if (at := bisect_right(units, number, key=lambda each: each[0])) else ""
            found[name or lines.path].add(Line(donor, lines.path, number, lines.tree == "head"))
    return [Part(finding, name, lines) for name, lines in found.items()]


def without_wording(part: Part, trees: Trees) -> Part:
    """Where both sides have reworded a message, the head's words stay."""
    wording = set()
    for donor, path, is_surplus in {(each.donor, each.path, each.is_surplus) for each in part.lines}:
        units = (each.unit for each in trees.units(trees.head if is_surplus else donor, [path]))
        facts = [fact for unit in units if part.name in (unit.name, "") for fact in unit.facts]
        plain = {fact.line for fact in facts if fact.kind in (Kind.CALL, Kind.BRANCH) and not fact.noise}
        numbers = {fact.line for fact in facts if fact.noise in (Noise.LOG, Noise.TEXT)} - plain
        wording |= {Line(donor, path, number, is_surplus) for number in numbers}
    return Part(part.finding, part.name, part.lines - wording)


def passages(part: Part) -> list[Part]:
    """Lines that stand apart may be different carries."""
    found, last = list[Part](), None
    for line in sorted(part.lines, key=lambda each: (each.is_surplus, each.path, each.number)):
        if not (last and last._replace(number=line.number) == line and line.number - last.number <= _WIDEST_GAP):
            found.append(Part(part.finding, part.name, set(), is_passage=True))
        found[-1].lines.add(last := line)
    return found


def widened(part: Part, trees: Trees) -> set[Line]:
    """The whole of its function, for a change that the named lines do not tell in full."""
    donor, name = next(iter(part.lines)).donor, part.finding.symbol
    paths = {each.path for each in part.lines}
    for path, unit, _ in (
        each for each in trees.units(donor, sorted(paths)) if each.unit.name == name and each.unit.is_function
    ):
        last = unit.line + unit.source.count("\n", unit.source.find(trees.lines(donor, path)[unit.line - 1].strip()))
        return {Line(donor, path, number) for number in (WIDE, *range(unit.line, last + 1))}
    return set()


def edited(editor: Editor, parts: list[Part]) -> Edited:
    """Raises `Refusal`."""
    try:
        tree, donors = editor.edited({line for part in parts if not part.is_copy for line in part.lines | part.needed})
        copies = defaultdict(set)
        for line in (line for part in parts if part.is_copy for line in part.lines):
            copies[line.path].add(line.number)
        for path in (each for each in copies if each in tree):
            tree, donors[path] = editor.without_copies(tree, path, copies[path]), donors.get(path, [])
    except (Unreadable, ParseError, RecursionError) as error:
        raise Refusal(f"it cannot be read ({error})") from error
    return Edited(tree, donors)


def joined(parts: list[Part], editor: Editor, trees: Trees) -> Part | None:
    """Those that merge without a conflict as one part, if they are several and that holds."""
    fitting = [each for each in parts if parts[1:] and _merges(editor, each)]
    if not fitting[1:]:
        return None
    joint = Part(fitting[0].finding, "", {line for each in fitting for line in each.lines})
    try_out(joint, editor, trees)
    return None if joint.refusal else joint


def _merges(editor: Editor, part: Part) -> bool:
    """Without a conflict, whether or not the result is sound."""
    try:
        edited(editor, [part])
    except Refusal:
        return False
    return True


def try_out(part: Part, editor: Editor, trees: Trees) -> None:
    """Takes in what the lines need, or refuses them."""
    stay = (each for each in part.lines if each.number != WHOLE or each.path in each.donor)  # To delete takes no tool.
    for line in {each._replace(number=0) for each in stay}:
        tree = trees.head if line.path in trees.head else line.donor
        if (command := generated.command_for(trees, trees.head, line.path, trees.read(tree, line.path))) is not None:
            part.command, part.refusal = (
                command,
                f"a tool writes the file: restore its source, then run {command or 'that tool'}",
            )
            return
    donor, first = next(iter(part.lines)).donor, ""
    editor.tidy()
    try:
        for _ in range(_MOST_ROUNDS):
            result = edited(editor, [part])
            found = list(doubts(result, trees)) if part.is_passage else []
            found = found or list(islice(objections(result, trees, part.lines), _MOST_OBJECTIONS))
            part.paths, part.refusal = set(result.donors), first or (found[0].reason if found else "")
            wants = {Line(donor, *place) for each in found for place in each.wants if _is_own(trees, donor, *place)}
            if not found or wants <= part.lines | part.needed:
                part.refusal = found[0].reason if found else ""
                return
            part.needed, first = part.needed | wants, part.refusal
    except Refusal as refusal:
        part.refusal = f"{first}, and in what it needs, {refusal}" if first else str(refusal)


def _is_own(trees: Trees, donor: Snapshot, path: str, number: int) -> bool:
    """The donor has changed that file, or the sync has dropped it."""
    other = trees.upstream if donor is trees.base else trees.base
    if number == WHOLE:
        return path in donor and path not in trees.head and (path in other or path not in trees.old)
    return path in donor and donor.oid(path) != trees.head.oid(path)


def names_in(lines: Collection[Line], trees: Trees, with_surplus: bool = False) -> set[str]:
    """In those that are to come back and, if asked, in those that are to go."""
    chosen = (each for each in lines if with_surplus or not each.is_surplus)
    texts = ((trees.lines(trees.head if e.is_surplus else e.donor, e.path), e.number) for e in chosen)
    return set(NAME.findall("\n".join(row for rows, at in texts for row in (rows[at - 1 : at] if at else rows))))


def refuse_halves(parts: list[Part], unmended: Collection[str], trees: Trees) -> None:
    """Each part that may not work without a refused part of a finding which is not gone."""
    refused = [each for each in parts if each.refusal and each.finding.id in unmended]
    for other in refused:
        function = widened(other, trees) & other.lines
        for part in (each for each in parts if not each.refusal):
            is_cut = part.finding is not other.finding and part.needed & function
            if is_cut or _is_entangled(part, other, trees):
                part.refusal = f"it goes with {other.finding.symbol or other.finding.path}"
                refused.append(part)


def _is_entangled(part: Part, other: Part, trees: Trees) -> bool:
    """Of one carry whose types nothing checks, it takes code out of the other's file, or shares a new name."""

    def lacking(one: Part) -> set[str]:
        present = (trees.text(trees.head, path) for path in {one.finding.path, *one.paths})
        imports = (row for site in {e[:2] for e in one.lines} for row in _IMPORT.findall(trees.text(*site)))
        names = set(filter(is_compound, names_in(one.lines, trees)))
        return names.difference(*map(NAME.findall, {*present, *imports}))

    if not (part.finding.carry and part.finding.carry == other.finding.carry):
        return False
    is_swap = any(each.is_surplus and each.path == other.finding.path for each in part.lines)
    return structure_of(part.finding.path).is_imported and (is_swap or bool(lacking(part) & lacking(other)))
