"""Puts back what a sync lost. A repair counts only if auditing the result bears it out."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from itertools import islice
from posixpath import dirname

from carrycheck.caching import release
from carrycheck.conventions.names import is_compound
from carrycheck.conventions.roles import vendored_root
from carrycheck.engine import vendored
from carrycheck.errors import CarrycheckError
from carrycheck.git.command import Command
from carrycheck.git.snapshot import Snapshot
from carrycheck.git.sync import Sync
from carrycheck.git.writing import inert
from carrycheck.languages.structures import structure_of
from carrycheck.matching.trees import Outlines, Trees
from carrycheck.model.facts import NAME
from carrycheck.model.findings import Finding, NotChecked, Report, Severity
from carrycheck.restore import advice
from carrycheck.restore.edits import Editor, Line, Refusal
from carrycheck.restore.objections import doubts, objections
from carrycheck.restore.parts import (
    Part,
    edited,
    joined,
    names_in,
    parts_of,
    passages,
    refuse_halves,
    try_out,
    widened,
    without_wording,
)

_CHECKS = ("carries", "declared")
_MOST_TRIES = 2  # Each costs an audit.


class Restorer:
    """`examine` audits a head. `only` are ids of findings and carries, and `check_with` is the user's own command."""

    def __init__(
        self, sync: Sync, examine: Callable[[Snapshot, Outlines], Report], only: Collection[str], check_with: str | None
    ) -> None:
        self._audit, self._outlines = examine, Outlines()
        self._before, self.repaired = self._examine(sync.head), sync.head
        self.not_checked: tuple[NotChecked, ...] = self._before.not_checked
        self._left: dict[str, str] = {}  # By finding, what the audit of the result still says.
        chosen, trees = _chosen(self._before, only), _trees(sync, self._outlines)
        if trees is None:
            self._parts: dict[str, list[Part]] = {}
            self.repairs = tuple(advice.repair(each, [], "no sync is in sight to take it from") for each in chosen)
            return
        self._trees, self._editor = trees, Editor(trees)
        # An audit and the tries of its repairs each take much memory, and have little use for what the other read.
        trees.forget()
        causes = {each.id: self._causes(each) for each in chosen}
        self._parts = {cause.id: parts_of(cause, trees) for found in causes.values() for cause in found}
        self._settle(chosen, Command(sync.repo, check_with) if check_with else None)
        parts = {each.id: [part for cause in causes[each.id] for part in self._parts[cause.id]] for each in chosen}
        repairs = [advice.repair(each, parts[each.id], self._left.get(each.id, ""), trees) for each in chosen]
        self.repairs = tuple(advice.with_dropped_commits(advice.with_kin(repairs), sync))

    def _examine(self, head: Snapshot) -> Report:
        """The command line runs without the collector, and an audit leaves all that it has weighed."""
        release()
        report = self._audit(head, self._outlines)
        release()
        return report

    def _causes(self, error: Finding) -> list[Finding]:
        """A declaration has no lines of its own: those of the loss that broke it are put back."""
        if error.check == "carries":
            return [error]
        losses = (each for each in self._before.findings if each.lines and not each.waived)
        return [
            e
            for e in losses
            if e.id in error.folded or (error.carry and (error.carry, error.path) == (e.carry, e.path))
        ]

    @property
    def _live(self) -> list[Part]:
        return [part for parts in self._parts.values() for part in parts if not part.refusal]

    def _settle(self, chosen: list[Finding], command: Command | None) -> None:
        """Drops parts until the rest hold together. Cheap objections come before each audit."""
        whole = {key: {line for each in parts for line in each.lines} for key, parts in self._parts.items()}
        self._parts = {key: self._tried(parts) for key, parts in self._parts.items()}
        by_file = defaultdict[str, dict[str, Part]](dict)
        for key, (first, *_) in (each for each in self._parts.items() if each[1] and not each[1][0].is_copy):
            by_file[first.finding.path][key] = Part(first.finding, "", whole[key])
        for alone in by_file.values():
            self._try_together(alone)
        while True:
            live = self._live
            if not self._fit_together(live):
                continue
            self.repaired = edited(self._editor, live).tree
            self._editor.forget()
            after = self._examine(self.repaired) if self.repaired.differs_from(self._trees.head) else self._before
            self._is_settled = True
            self._judge(chosen, after)
            if self._is_settled:
                refuse_halves([each for parts in self._parts.values() for each in parts], self._left, self._trees)
            if command and self._is_settled and live and self._live == live:
                self._run(command, live)
            if self._is_settled and self._live == live:
                return

    def _tried(self, parts: list[Part]) -> list[Part]:
        """All of a finding at once. If that fails, each unit, and then each passage."""
        if not parts:
            return []
        whole = Part(parts[0].finding, "", {line for part in parts for line in part.lines}) if parts[1:] else parts[0]
        plain = whole
        for _ in ("with its wording", "without"):
            try_out(plain, self._editor, self._trees)
            if not plain.refusal:
                return [plain]
            if (plain := without_wording(whole, self._trees)).lines in (whole.lines, set()):
                break
        own = next((each for each in parts if each.name == whole.finding.symbol), None)
        if own and parts[1:]:  # The other units only serve this one.
            tried, others = self._tried([own]), [each for each in parts if each is not own]
            if any(each.refusal for each in tried):
                return [*tried, *(replace(each, refusal=f"it goes with {own.name}") for each in others)]
            return [*tried, *(each for part in others for each in self._tried([part]))]
        language = self._trees.language(whole.finding.path)
        is_passage = language.is_code and not language.is_test_file(whole.finding.path)
        if is_passage and not structure_of(whole.finding.path).is_typed:
            return [whole]
        if parts[1:]:  # A test stands alone, and other code may belong together.
            return [each for part in parts for each in self._tried([replace(part, is_passage=is_passage)])]
        smaller = passages(whole) if language.is_code else []
        for each in smaller if smaller[1:] else ():
            try_out(each, self._editor, self._trees)
            each.refusal = each.refusal and whole.refusal
        return smaller if smaller[1:] else [whole]

    def _try_together(self, alone: dict[str, Part]) -> None:
        """The findings of a file may each need the others, as a function does with its callers."""
        stuck = [key for key in alone if any(each.refusal for each in self._parts[key])]
        if stuck and (joint := joined(list(alone.values()), self._editor, self._trees)):
            for key in (each for each in stuck if alone[each].lines <= joint.lines):
                needed = (joint.lines | joint.needed) - alone[key].lines
                self._parts[key] = [replace(alone[key], needed=needed, paths=joint.paths)]

    def _refuse(self, part: Part, reason: str, lacking: Collection[Line] = ()) -> None:
        """It is first tried with what the audit finds `lacking`, or with all of the donor's changes to its function."""
        more = {*lacking} - part.lines - part.needed
        if not (more or part.is_passage or part.is_copy):
            more = widened(part, self._trees) - part.needed
        if more := more if part.tries < _MOST_TRIES else set():
            part.needed, part.tries = part.needed | more, part.tries + 1
            try_out(part, self._editor, self._trees)
        part.refusal, self._is_settled = reason if part.refusal or not more else "", False

    def _fit_together(self, parts: list[Part]) -> bool:
        """If not, some are refused."""

        def faults(some: list[Part], paths: Collection[str] = ()) -> Iterator[tuple[str, str]]:
            try:
                result, lines = edited(self._editor, some), {line for each in some for line in each.lines}
            except Refusal as refusal:
                yield "", str(refusal)
                return
            for path in (each for each in result.donors if each in paths or not paths):
                self._editor.tidy()
                found = objections(result._replace(donors={path: result.donors[path]}), self._trees, lines)
                yield from ((path, each.reason) for each in islice(found, 1))

        # To find a culprit takes many tries, so those look only at the files that have a fault.
        if faulty := {path for path, _ in faults(parts)}:
            _refuse_culprits(
                parts, lambda some: next(faults(some, faulty - {""}), ("", ""))[1], "beside the other repairs, {}"
            )
        return not faulty

    def _run(self, command: Command, parts: list[Part]) -> None:
        known = command.complaints(self._trees.head)

        def fault(some: list[Part]) -> str:
            said = command.complaints(edited(self._editor, some).tree)
            return next((line for key, line in said.items() if key not in known), "")

        _refuse_culprits(parts, fault, f"`{command.line}` then says: {{}}")
        if known and command.complaints(edited(self._editor, self._live).tree):
            gap = NotChecked("", f"`{command.line}` fails before and after the repairs, so only its new lines counted.")
            self.not_checked = (*self._before.not_checked, gap)

    def _judge(self, chosen: list[Finding], after: Report) -> None:
        known = {name for each in self._before.active(Severity.ERROR) for name in (each.id, *each.folded)}
        earlier = {each.id for each in self._before.findings}
        open_now = [each for each in after.findings if not each.waived and each.check in _CHECKS]
        self._left, live = {}, self._live
        judged = {each: each.lines | each.needed for each in live}
        for finding in chosen:
            same = (
                e
                for e in open_now
                if e.id == finding.id or (e.id not in earlier and (_is_within(e, finding) or _is_rest(e, finding)))
            )
            if left := next(
                (each for each in same if each.severity is not Severity.NOTE or each.facts == finding.facts), None
            ):
                self._left[finding.id] = (
                    f"with the lines put back, the audit still says: {left.message.removesuffix('.')}"
                )
                self._fall_short(finding, left)
        for gap in set(after.not_checked) - set(self._before.not_checked):
            for part in (each for each in live if gap.path in each.paths):
                part.refusal = f"the result cannot be checked: {gap.reason}"
        # What is left of a loss may go by another id, but must not turn up as an error at another place.
        places = set(map(_place, _errors(self._before)))
        for rest, finding in ((e, f) for e in _errors(after) for f in chosen if e.rule == f.rule and _is_within(e, f)):
            known.add(rest.id)
            for part in (each for each in live if each.finding is finding and _place(rest) not in places):
                part.refusal, self._is_settled = f"it goes with {rest.symbol or rest.path}", False
        unjudged = [each for each in live if judged[each] == each.lines | each.needed and not each.refusal]
        for error in (each for each in after.active(Severity.ERROR) if each.id not in known):
            in_file = [each for each in live if {error.path, *(lines.path for lines in error.lines)} & each.paths]
            in_place = [each for each in in_file if _place(each.finding) == _place(error)]
            of_carry = [each for each in live if error.carry and each.finding.carry == error.carry]
            # With one part of a carry back, the loss of another may have become an error.
            lacking = {line for each in parts_of(error, self._trees) for line in each.lines if error.id in earlier}
            suspects = in_place or in_file or of_carry or self._suspects(error, lacking, live) * self._is_settled
            for part in [each for each in suspects if each in unjudged]:
                unjudged.remove(part)
                reason = f"it would bring a new error in {error.path}: {error.message.removesuffix('.')}"
                self._refuse(part, reason, lacking)

    def _fall_short(self, finding: Finding, left: Finding) -> None:
        """The parts stay only if what is `left` is less of the same, and they do no harm without it."""
        parts, is_other = self._parts.get(finding.id, []), left.rule != finding.rule
        for part in (each for each in parts if not each.refusal):
            if is_other and (plain := without_wording(part, self._trees).lines) not in (part.lines, set()):
                part.lines, self._is_settled = plain, False  # The head's message may be the other side's work.
                try_out(part, self._editor, self._trees)
                continue
            is_less = _size(left) < _size(finding) and (not is_other or _is_within(left, finding))
            is_unvouched = left.severity is Severity.ERROR and not parts[1:]
            if not is_less or (is_unvouched and any(doubts(edited(self._editor, parts), self._trees))):
                self._refuse(part, self._left[finding.id])

    def _suspects(self, error: Finding, lacking: Collection[Line], live: list[Part]) -> list[Part]:
        """For an error elsewhere: the parts in a file or with a name that it tells of, or else the nearest."""
        trees, language = self._trees, self._trees.language(error.path)
        told = {word.rstrip(".,") for line in error.evidence for word in line.split()}
        if in_told := [each for each in live if told & each.paths]:
            return in_told
        kin = [each for each in live if any(trees.language(path) is language for path in each.paths)]
        wanted = names_in(lacking, trees) - trees.words(trees.head, error.path)
        near = [each for each in kin if dirname(error.path) in map(dirname, each.paths)]
        named = [each for each in kin if wanted & names_in(each.lines | each.needed, trees)]
        said = set(filter(is_compound, NAME.findall(error.message)))
        named = named or [each for each in live if said & names_in(each.lines | each.needed, trees, with_surplus=True)]
        return [each for each in named if each in near] or named or near or kin or live

    def steps(self) -> Iterator[tuple[str, Snapshot]]:
        """A commit message for each carry, and the tree with its repairs and all before them."""
        titles, parts = {carry.id: carry.title for carry in self._before.carries}, list[Part]()
        for key in dict.fromkeys(each.finding.carry or each.finding.id for each in self._live):
            group = [each for each in self._live if key == (each.finding.carry or each.finding.id)]
            parts += group
            findings = list({each.finding.id: each.finding for each in group}.values())
            title = titles.get(key) or f"upstream's change to {findings[0].symbol or findings[0].path}"
            places = (f"- {each.path} {each.symbol}".rstrip() + f": {each.message}" for each in findings)
            origins = dict.fromkeys(f"Restores: {c.sha} {c.subject}" for each in findings for c in advice.origins(each))
            yield inert(f"Restore: {title}", "", *places, "", *origins), edited(self._editor, parts).tree


def _refuse_culprits(parts: list[Part], fault: Callable[[list[Part]], str], reason: str) -> None:
    """Halves the parts until each one that brings a fault stands alone."""
    passed = list[Part]()

    def admit(some: list[Part]) -> None:
        if not some or not (found := fault([*passed, *some])):
            passed.extend(some)
        elif len(some) == 1:
            some[0].refusal = reason.replace("{}", found)
        else:
            admit(some[: len(some) // 2])
            admit(some[len(some) // 2 :])

    admit(parts)


def _errors(report: Report) -> list[Finding]:
    return [each for each in report.active(Severity.ERROR) if each.check in _CHECKS]


def _place(finding: Finding) -> tuple[str, str]:
    return finding.path, finding.symbol


def _is_rest(later: Finding, repaired: Finding) -> bool:
    """Not the warning that the other side had edited what the repair has deleted again."""
    is_same_side = len({each.rule == "upstream-change-lost" for each in (later, repaired)}) == 1
    return (
        bool(later.lines) and _place(later) == _place(repaired) and (is_same_side or later.severity is Severity.ERROR)
    )


def _is_within(part: Finding, whole: Finding) -> bool:
    def lacking(finding: Finding) -> set[tuple[str, str, int]]:
        return {
            (each.tree, each.path, n) for each in finding.lines if each.tree != "head" for n in each.numbers or (0,)
        }

    return bool(lacking(part)) and all(
        each in lacking(whole) or (*each[:2], 0) in lacking(whole) for each in lacking(part)
    )


def _size(finding: Finding) -> int:
    return sum(len(each.numbers) or 10**6 for each in finding.lines)


def _chosen(before: Report, only: Collection[str]) -> list[Finding]:
    """A warning is restored if it is named by its own id."""
    if not only:
        return _errors(before)
    findings = [each for each in before.findings if each.check in _CHECKS]
    for name in only:
        if not (named := [each for each in findings if name in (each.id, each.carry)]):
            raise CarrycheckError(f"--only {name}: no finding or carry of this sync has that id. `verify` shows them.")
        if all(each.waived for each in named):
            raise CarrycheckError(f"--only {name}: it is waived. Remove the waiver to restore it.")
    errors = {each.id for each in _errors(before)}
    return [e for e in findings if not e.waived and (e.id in only or (e.carry in only and e.id in errors))]


def _trees(sync: Sync, outlines: Outlines) -> Trees | None:
    base = sync.seen_base
    if not (base and sync.old_upstream and sync.upstream):
        return vendored.without_a_sync(sync.repo, base, sync.head) if base else None
    trees = Trees(sync.repo, sync.old_upstream, base, sync.upstream, sync.head, outlines)
    for root in sorted({root for path in base.differs_from(sync.head) if (root := vendored_root(path))}):
        trees.unpatched.update(vendored.patches(trees, root))
    return trees
