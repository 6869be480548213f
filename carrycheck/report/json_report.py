"""The JSON report, which holds everything, and reading it back to render it elsewhere."""

from __future__ import annotations

import json
from dataclasses import asdict, fields
from typing import Any, TypeVar

from carrycheck import __version__
from carrycheck.errors import ParseError
from carrycheck.model.carry import Carry, Concern, Fate
from carrycheck.model.findings import (
    TREES,
    Credit,
    Finding,
    Hotspot,
    Impact,
    LedgerLine,
    NotChecked,
    Place,
    Report,
    Revision,
    Severity,
)
from carrycheck.report import Style
from carrycheck.report.escaping import as_json

SCHEMA_VERSION = 1

T = TypeVar("T", Finding, Place, Credit, Hotspot, NotChecked, Revision, Carry, LedgerLine)
_CARRY_FIELDS = [each.name for each in fields(Carry) if each.compare]
_TYPES: dict[str, tuple[type, ...]] = {
    "str": (str,),
    "int": (int,),
    "bool": (bool,),
    "str | None": (str, type(None)),
    "int | None": (int, type(None)),
}


def render(report: Report, style: Style) -> str:
    revisions = report.revisions
    return as_json(
        {
            "schema_version": SCHEMA_VERSION,
            "verdict": report.verdict.lower(),
            "fates": {fate.value: number for fate, number in report.fates.items()},
            "revisions": {tree: revisions[tree].sha if tree in revisions else None for tree in TREES},
            "choices": {tree: {"name": each.name, "why": each.why} for tree, each in revisions.items()},
            "findings": [asdict(each) | {"impact": each.impact.name.lower()} for each in report.findings],
            "carries": [{name: getattr(each, name) for name in _CARRY_FIELDS} for each in report.carries],
            **({"ledger": [asdict(each) for each in report.ledger]} if report.ledger else {}),
            "not_checked": [asdict(each) for each in report.not_checked],
            "hotspots": [asdict(each) for each in report.hotspots],
            "remarks": report.remarks,
            "crashes": report.crashes,
            "fail_on": report.fail_on or "never",
            "web_url": report.web_url,
            "tool_version": __version__,
        }
    )


def parse(data: bytes) -> Report:
    """Raises `ParseError`. The file may come from a stranger's job, so every type is checked; unknown keys are not."""
    try:
        saved = json.loads(data)
        if saved["schema_version"] != SCHEMA_VERSION:
            raise ParseError(
                f"its schema_version is {saved['schema_version']!r}, and this release reads {SCHEMA_VERSION}"
            )
        choices, fail_on = saved.get("choices", {}), saved.get("fail_on", "error")
        return Report(
            findings=tuple(map(_finding, saved["findings"])),
            not_checked=tuple(_record(NotChecked, each) for each in saved["not_checked"]),
            revisions={
                tree: _record(Revision, {"sha": sha, "name": sha[:9], "why": ""} | choices.get(tree, {}))
                for tree in TREES
                if (sha := saved["revisions"].get(tree))
            },
            fates={Fate(fate): int(number) for fate, number in saved.get("fates", {}).items()},
            hotspots=tuple(_record(Hotspot, each) for each in saved.get("hotspots", ())),
            remarks=tuple(map(str, saved.get("remarks", ()))),
            crashes=tuple(map(str, saved.get("crashes", ()))),
            fail_on=None if fail_on == "never" else Severity(fail_on),
            web_url=str(saved["web_url"]) if saved.get("web_url") else None,
            carries=tuple(map(_carry, saved.get("carries", ()))),
            ledger=tuple(_record(LedgerLine, each) for each in saved.get("ledger", ())),
        )
    except json.JSONDecodeError as error:
        raise ParseError(f"not valid JSON: {error.msg}", error.lineno) from error
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError, OverflowError) as error:
        raise ParseError(f"not a JSON report of carrycheck ({type(error).__name__}: {error!s:.200})") from error


def _finding(saved: dict[str, Any]) -> Finding:
    return _record(
        Finding,
        saved
        | {
            "severity": Severity(saved["severity"]),
            "symbol": saved.get("symbol") or "",
            "impact": Impact[saved.get("impact", "deployment").upper()],
            "evidence": tuple(map(str, saved.get("evidence", ()))),
            "facts": tuple(map(str, saved.get("facts", ()))),
            "lesser": tuple(map(str, saved.get("lesser", ()))),
            "copies": tuple(map(str, saved.get("copies", ()))),
            "names": tuple(map(str, saved.get("names", ()))),
            "folded": tuple(map(str, saved.get("folded", ()))),
            "places": tuple(_record(Place, each) for each in saved.get("places", ())),
            "commits": tuple(_record(Credit, each) for each in saved.get("commits", ())),
        },
    )


def _carry(saved: dict[str, Any]) -> Carry:
    lists = {name: tuple(map(str, saved.get(name, ()))) for name in ("commits", "findings", "names")}
    typed = {"fate": Fate(saved["fate"]), "concern": Concern(saved.get("concern", Concern.BEHAVIOUR)), "parts": ()}
    return _record(Carry, saved | lists | typed | {"pull_requests": tuple(map(int, saved.get("pull_requests", ())))})


def _record(kind: type[T], saved: dict[str, Any]) -> T:
    known = [each for each in fields(kind) if each.name in saved]
    for each in known:
        if not isinstance(saved[each.name], _TYPES.get(str(each.type), object)):
            raise TypeError(f"{each.name} must be {each.type}")
    return kind(**{each.name: saved[each.name] for each in known})
