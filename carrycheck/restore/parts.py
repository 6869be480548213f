"""The lines of one finding that stand or fall together, and whether their return is safe."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from rapidfuzz.distance import Indel
from rapidfuzz.process import extractOne

from carrycheck.errors import ParseError, Unreadable
from carrycheck.files import decode
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.structure import Objection, Site
from carrycheck.languages.structures import structure_of
from carrycheck.matching.trees import Trees
from carrycheck.merge import files, generated
from carrycheck.model.facts import WORD, Kind, Noise
from carrycheck.model.findings import Finding
from carrycheck.restore.edits import MODE, WHOLE, WIDE, Edited, Editor, Line, Refusal
from carrycheck.restore.overrides import replaced

_COPIES = ("carry-doubled", "carry-applied-twice")
_WIDEST_GAP = 3  # Between the lines of one passage.
_MOST_ROUNDS = 8  # Of taking in what the lines need, and what that needs.
_ANOTHER_FORM = 0.7  # The share of their characters that two forms of one line have in common.
_SHORTEST_LINE = 30  # Shorter ones, such as the check of an error, are alike everywhere.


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
        for path in copies.keys() - donors.keys():
            tree, donors[path] = editor.without_copies(tree, path, copies[path]), []
    except (Unreadable, ParseError, RecursionError) as error:
        raise Refusal(f"it cannot be read ({error})") from error
    return Edited(tree, donors)


def try_out(part: Part, editor: Editor, trees: Trees) -> None:
    """Takes in what the lines need, or refuses them."""
    for line in {each._replace(number=0) for each in part.lines}:
        tree = trees.head if line.path in trees.head else line.donor
        if (command := generated.command_for(trees, trees.head, line.path, trees.read(tree, line.path))) is not None:
            part.command, part.refusal = (
                command,
                f"a tool writes the file: restore its source, then run {command or 'that tool'}",
            )
            return
    donor, first = next(iter(part.lines)).donor, ""
    try:
        for _ in range(_MOST_ROUNDS):
            result = edited(editor, [part])
            found = (list(doubts(result, trees)) if part.is_passage else []) or list(objections(result, trees, [part]))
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


def objections(result: Edited, trees: Trees, parts: list[Part]) -> Iterator[Objection]:
    for path, donors in result.donors.items():
        repaired, head = Site(result.tree, path), Site(trees.head, path)
        entries = [each.entries[path] for each in (result.tree, trees.head) if path in each]
        if not all(each.is_file for each in entries) or (len(entries) == 2 and entries[0].oid == entries[1].oid):
            continue
        try:
            if fault := repaired.data and files.fault(path, repaired.data, [each.data for each in (head, *donors)]):
                yield Objection(fault)
                continue
            yield from _dropped_work(repaired, trees, donors, parts) if path in result.tree else ()
            yield from structure_of(path).objections(repaired, head, donors)
        except (Unreadable, RecursionError) as error:
            yield Objection(f"the result cannot be checked ({error})")


def doubts(result: Edited, trees: Trees) -> Iterator[Objection]:
    """No audit vouches for a part of a change. So it may only add, and nothing that the head has in another form."""
    for path, donors in result.donors.items():
        tokens, before, after = structure_of(path).tokens, trees.read(trees.head, path), trees.read(result.tree, path)
        if Counter(tokens(before)) - Counter(tokens(after)):
            yield Objection("it would replace some of the head's code, and leave the rest of that change undone")
        given = {line.strip() for each in donors for line in decode(each.data).split("\n")}
        for was in trees.units(trees.head, [path]):
            now = trees.find(result.tree, *was.address)
            then = {line.strip() for line in was.unit.source.split("\n")}
            for line in sorted({line.strip() for line in now.unit.source.split("\n")} - then) if now else ():
                rival = extractOne(
                    line, sorted(then - given), scorer=Indel.normalized_similarity, score_cutoff=_ANOTHER_FORM
                )
                if rival and len(line) >= _SHORTEST_LINE:
                    yield Objection(f"the head may have it in another form, as `{rival[0][:120]}`")


def _dropped_work(repaired: Site, trees: Trees, donors: list[Site], parts: list[Part]) -> Iterator[Objection]:
    """A word that the head has from neither the old upstream nor a donor is somebody's new work."""

    def words(data: bytes) -> set[str]:
        return set(WORD.findall(decode(b" ".join(structure_of(repaired.path).tokens(data)))))

    gone = words(trees.read(trees.head, repaired.path)) - words(repaired.data)
    for data in (each for site in donors for each in (site.data, trees.read(trees.old, site.path))) if gone else ():
        gone -= words(data)
    named = {e.number for part in parts for e in part.lines if e.is_surplus and e.path == repaired.path}
    before = trees.lines(trees.head, repaired.path)
    meant = [line for number, line in enumerate(before, 1) if number in named]
    if not trees.language(repaired.path).is_code:
        meant += replaced(before, decode(repaired.data).split("\n"))
    gone -= words("\n".join(meant).encode("utf-8", "replace"))
    if gone and donors:
        yield Objection(f"it would drop `{min(gone)}`, which is new in the head")
