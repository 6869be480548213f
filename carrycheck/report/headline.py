"""The part of a comment that is read without a click: the verdict, each lost carry, and what operators must know."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from carrycheck.model.carry import Concern, Fate
from carrycheck.model.findings import Finding, Impact, Report, Severity
from carrycheck.prose import count
from carrycheck.report import summary
from carrycheck.report.entries import Entry, entries
from carrycheck.report.escaping import code
from carrycheck.report.marks import Links, cut, prose, short_symbol, with_code

MOST_LINES, MOST_CHARACTERS = 30, 6_000
_ICONS = {"Failed": "❌", "Passed": "✅"}
_STAKES = {Concern.SECURITY: "🔒 ", Concern.BEHAVIOUR: "", Concern.TESTS: "🧪 "}
_WIDER_PERMISSIONS, _LOST = "rbac-widened", "carry-lost"


@dataclass(frozen=True)
class _Room:
    """Past `rows` of a list, its items are only named, and past `named` they are only counted."""

    rows: int
    has_links: bool
    widest: int = 240
    named: int = 60


def headline(report: Report) -> str:
    """Links go first, then rows, then the width of sentences and the names, until it fits."""
    sections = _Sections(report)
    rooms = [_Room(rows, has_links) for rows in range(24, 2, -1) for has_links in (True, False)]
    for room in (*rooms, *(_Room(size // 20, False, 2 * size, size // 2) for size in (60, 40, 20, 10))):
        text = "\n\n".join(sections.blocks(room))
        if len(text) < MOST_CHARACTERS - 10 and sum(map(bool, text.split("\n"))) <= MOST_LINES:
            break
    return text


class _Sections:
    def __init__(self, report: Report) -> None:
        self._report = report
        errors, warnings = ([f for f in report.active(s) if not f.pinned] for s in (Severity.ERROR, Severity.WARNING))
        self._rollout = [each for each in warnings if each.check == "rollout"]
        self._rollout.sort(key=lambda each: each.rule != _WIDER_PERMISSIONS)
        self._has_errors = bool(errors)
        found = entries(report, errors or [each for each in warnings if each.check != "rollout"])
        self._broken = [each.lead for each in found if each.is_certain]
        found = [each for each in found if not each.is_certain]
        told = {each.carry for each in errors}
        losses = (each for each in warnings if each.rule == _LOST and each.impact <= Impact.BUILD and errors)
        self._doubtful = [
            each for each in entries(report, losses) if each.carry and each.carry.names and each.carry.id not in told
        ]
        self._carries = [each for each in found if each.carry]
        self._omissions = [each for each in found if each.omitted]
        rest = [each.lead for each in found if not (each.carry or each.omitted)]
        self._api = [each for each in rest if each.check == "crd"]
        self._others = [each for each in rest if each.check != "crd"]

    def blocks(self, room: _Room) -> Iterator[str]:
        links, few = Links(self._report, room.has_links), max(1, room.rows // 4)
        yield from self._heading(links, room)
        if self._broken:
            yield from _section("Broken files", self._broken, few, links, room)
        if self._carries:
            yield f"### {'Lost or broken carries' if self._has_errors else 'Carries to look at'}"
            rows = (self._row(each, links, room) for each in self._carries[: room.rows])
            yield "\n".join(["| Carry | What happened | Where |", "|---|---|---|", *rows])
            if rest := self._carries[room.rows :]:
                yield _named([_name(each) for each in rest], room)
        if self._doubtful:
            yield f"Also gone, with a warning: {', '.join(map(_name, self._doubtful[: room.named]))}"
        if self._omissions:
            items = [_omission(each, links, room) for each in self._omissions]
            most = few if self._carries else room.rows
            names = [code(each.omitted.sha[:9]) for each in self._omissions[most:] if each.omitted]
            yield from _listed(summary.OMISSIONS, items[:most], names, room)
        for title, findings in (
            ("This pull request changes the gate", [each for each in self._report.findings if each.pinned]),
            ("Breaking API changes" if self._has_errors else "API changes", self._api),
            ("Also to be fixed" if self._has_errors else "Also to look at", self._others),
            ("For operators", self._rollout),
        ):
            if findings:
                most = few if self._carries or findings is self._rollout else room.rows
                yield from _section(title, findings, most, links, room)

    def _heading(self, links: Links, room: _Room) -> Iterator[str]:
        report, verdict = self._report, summary.headline(self._report)
        yield f"## {_ICONS.get(verdict, '⚠️')} carrycheck: {verdict.lower()}"
        names = {tree: links.link(code(cut(e.name, 40)), f"commit/{e.sha}") for tree, e in report.revisions.items()}
        facts = [f"**{summary.tally(report)}**"]
        if {"old_upstream", "upstream", "base", "head"} <= names.keys():
            facts.append("Upstream {old_upstream} → {upstream}, synced by {head} into {base}".format(**names))
        if report.fates:
            facts.append(f"Carried places: {summary.fates(report)}")
        yield "<br>".join(facts)
        if gaps := [why for path, why in summary.gaps(report) if not path]:
            shown = [with_code(why) for why in gaps[: max(1, room.rows // 5)]]
            more = f" And {len(gaps) - len(shown):,} more, below." * (len(gaps) > len(shown))
            yield "\n".join(f"- **Not checked:** {why}" for why in shown) + more

    def _row(self, entry: Entry, links: Links, room: _Room) -> str:
        carry, lead = entry.carry, entry.lead
        assert carry
        origins = [*map(links.commit, carry.commits[:1]), *(f"#{number}" for number in carry.pull_requests[:2])]
        title = f"{_STAKES[carry.concern]}**{prose(carry.short_title, room.widest // 3)}** {' '.join(origins)}"
        names = [cut(name, 60) for name in carry.names[: max(1, room.widest // 48)]]
        is_plain_loss = carry.fate is Fate.LOST and lead.severity is Severity.ERROR
        if names and is_plain_loss and (lead.old is None or entry.findings[1:]):
            what = f"Lost {', '.join(map(code, names))}"
        else:
            unnamed = [code(name) for name in names[:2] if name not in cut(lead.message, room.widest)]
            what = prose(lead.message, room.widest) + f" ({', '.join(unnamed)})" * bool(unnamed)
        symbol = lead.symbol if lead.check == "carries" else ""
        where = code(cut(short_symbol(symbol) or lead.path.rpartition("/")[2], 40))
        ids = {name for each in entry.findings for name in (each.id, *each.folded * (each.check == "carries"))}
        more = len({(each.path, each.symbol) for each in self._report.findings if each.id in ids}) - 1
        where = links.to_line(where, lead.path, lead.line) + f" and {count(more, 'more place')}" * bool(more)
        return f"| {title.strip()} | {what} | {where}{', tests too' * entry.has_lost_tests} |"


def _section(title: str, findings: list[Finding], most: int, links: Links, room: _Room) -> Iterator[str]:
    items = [_item(each, links, room) for each in findings[:most]]
    names = [code(cut(each.symbol or each.path.rpartition("/")[2], 60)) for each in findings[most:]]
    return _listed(title, items, names, room)


def _listed(title: str, items: list[str], names: list[str], room: _Room) -> Iterator[str]:
    yield f"### {title}"
    yield "\n".join(f"- {item}" for item in (*items, *([_named(names, room)] if names else ())))


def _omission(entry: Entry, links: Links, room: _Room) -> str:
    commit, lead, more = entry.omitted, entry.lead, len(entry.findings) - 1
    assert commit
    where = links.place(lead.path, lead.line, short=True) + f" and {count(more, 'more file')}" * bool(more)
    return f"**{prose(commit.subject, room.widest // 2)}** {links.commit(commit.sha)}, in {where}"


def _item(finding: Finding, links: Links, room: _Room) -> str:
    severity = f"**{finding.severity}** " * (finding.pinned and not finding.waived)
    return f"{severity}{links.place(finding.path, finding.line, short=True)} {prose(finding.message, room.widest)}"


def _name(entry: Entry) -> str:
    assert entry.carry
    return code(cut(entry.carry.names[0], 60)) if entry.carry.names else prose(entry.carry.short_title, 60)


def _named(names: list[str], room: _Room) -> str:
    shown = list(dict.fromkeys(names))[: room.named]
    return f"And {len(names):,} more, below: {', '.join(shown)}{', …' * (len({*names}) > len(shown))}"
