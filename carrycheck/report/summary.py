"""The wording and the order that the formats share."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from carrycheck.model.findings import Finding, Impact, Report, Severity
from carrycheck.prose import count, open_brackets
from carrycheck.report.escaping import lines_of, visible

# Up to this many findings are quicker to read one by one.
_MOST_APART = 3
_MOST_NAMED = 12
_MOST_QUOTED = 6
_SIGNS = ("- ", "+ ")
OMISSIONS = "Commits of upstream's that the head lacks, whole or in part"


def left_out(number: int) -> str:
    return f"… and {number:,} more, left out here. The JSON report has them all."


def headline(report: Report) -> str:
    """The verdict for a reader, who takes "Passed" to mean that the carries are safe."""
    is_idle = report.revisions and not report.fates and report.verdict.startswith("Passed")
    return f"{report.verdict}, with no carry compared" if is_idle else report.verdict


def tally(report: Report) -> str:
    parts = [count(len(report.active(severity)), severity.value) for severity in Severity]
    if waived := sum(finding.waived for finding in report.findings):
        parts.append(f"{waived} waived")
    return ", ".join(parts + [f"{len(report.not_checked):,} not checked"] * bool(report.not_checked))


def fates(report: Report) -> str:
    return ", ".join(f"{number:,} {fate}" for fate, number in report.fates.items())


def balance(report: Report) -> str:
    """What became of the carried facts that the head lacks."""
    missing = Counter(each.explanation for each in report.ledger if each.side == "missing")
    total, reported = missing.total(), missing.pop(None, 0)
    kinds = ", ".join(f"{number:,} {name}" for name, number in missing.most_common())
    sums = f"{count(total, 'carried fact')} missing = {reported:,} reported + {total - reported:,} explained"
    return f"{sums} ({kinds})" if kinds else sums


def location(finding: Finding) -> str:
    return f"{finding.path}:{finding.line}" if finding.line else finding.path


def condensed(findings: Iterable[Finding]) -> list[Finding]:
    """Findings that say the same of many manifests or scripts, as the first of them. Production code stays apart."""
    alike: dict[object, list[Finding]] = {}
    for each in _one_a_place(findings):
        wording = each.message.replace(each.symbol, "") if each.symbol else each.message
        key = (
            each.id
            if each.impact is Impact.PRODUCTION or each.waived
            else (each.rule, each.severity, each.carry, each.group, wording)
        )
        alike.setdefault(key, []).append(each)
    kept: list[Finding] = []
    for first, *others in alike.values():
        if len(others) < _MOST_APART:
            kept += [first, *others]
            continue
        message = f"{first.message} The same in {len(others):,} more places."
        places = [f"Also in {location(each)} {each.symbol}".strip() for each in others[:_MOST_NAMED]]
        if len(others) > _MOST_NAMED:
            places.append(left_out(len(others) - _MOST_NAMED))
        folded = (*first.folded, *(name for each in others for name in (each.id, *each.folded)))
        kept.append(replace(first, message=message, evidence=(*first.evidence, *places), folded=folded))
    return kept


def _one_a_place(findings: Iterable[Finding]) -> list[Finding]:
    """The worst speaks for what else the sync did there, unless that would hide the error of another carry."""
    kept: list[Finding] = []
    positions: dict[tuple[str, str], int] = {}
    for each in findings:
        is_shared = each.check == "carries" and not each.waived and each.severity is not Severity.NOTE
        at = positions.setdefault((each.path, each.symbol), len(kept)) if is_shared else len(kept)
        if at == len(kept) or _stands_apart(each, kept[at]):
            kept.append(each)
            continue
        also = (f"Also here ({each.severity}, {each.rule}): {each.message}", *filter(is_code, each.evidence))
        evidence = (*kept[at].evidence, *(line for line in also if line not in kept[at].evidence))
        kept[at] = replace(kept[at], evidence=evidence, folded=(*kept[at].folded, each.id))
    return kept


def _stands_apart(finding: Finding, first: Finding) -> bool:
    return finding.severity is first.severity and (
        finding.rule == first.rule or finding.carry not in (None, first.carry)
    )


def is_code(evidence: str) -> bool:
    return evidence.startswith(_SIGNS) or "\n" in evidence


def advice(finding: Finding, given: set[str]) -> str:
    """Its remedy, less the sentences that the report has given already."""
    sentences = [each for each in re.split(r"(?<=\.) (?=[A-Z])", finding.remedy) if each not in given]
    given.update(sentences)
    return " ".join(sentences)


def brief(evidence: Sequence[str]) -> Iterator[str]:
    """With the first few statements of each side of its code."""
    shown: dict[str, list[str]] = {sign: [] for sign in _SIGNS}
    for item in evidence:
        if (above := shown.get(item[:2])) is None:
            yield item
        elif above[-1:] != ["…"]:
            is_over = len(above) >= _MOST_QUOTED and open_brackets("\n".join(above)) <= 0
            above.append("…" if is_over else item)
            yield f"{item[:2]}…" if is_over else item


def body(finding: Finding, given: set[str] | None = None) -> Iterator[str]:
    """Everything below a finding's message, as safe lines of plain text. With `given`, as for `advice`, it is brief."""
    for item in finding.evidence if given is None else brief(finding.evidence):
        yield from lines_of(item)
    for label, text in (("Why it matters", finding.why), ("Owner", finding.owner), ("Waived", finding.waiver_reason)):
        if text:
            yield visible(f"{label}: {text}")
    if not finding.waived and (remedy := finding.remedy if given is None else advice(finding, given)):
        yield visible(remedy if remedy.startswith("To ") else f"To do: {remedy}")


def gaps(report: Report) -> Iterator[tuple[str, str]]:
    """The path, if any, and the cause of everything that the run could not do."""
    yield from (("", crash) for crash in report.crashes)
    yield from sorted(((each.path, each.reason) for each in report.not_checked), key=lambda gap: bool(gap[0]))
