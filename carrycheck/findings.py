"""The values of the Python API, under the import path that the docs offer."""

from carrycheck.model.carry import Carry, Fate
from carrycheck.model.findings import (
    TREES,
    Credit,
    Finding,
    Hotspot,
    Impact,
    LedgerLine,
    NotChecked,
    Place,
    Remark,
    Report,
    Result,
    Revision,
    Rule,
    Severity,
    Tally,
)

__all__ = [
    "TREES",
    "Carry",
    "Credit",
    "Fate",
    "Finding",
    "Hotspot",
    "Impact",
    "LedgerLine",
    "NotChecked",
    "Place",
    "Remark",
    "Report",
    "Result",
    "Revision",
    "Rule",
    "Severity",
    "Tally",
]
