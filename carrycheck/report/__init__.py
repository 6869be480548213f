"""One module a format. Each turns a report into a string; all escaping lives here."""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module

from carrycheck.model.findings import Report

# Each format, and the module whose `render(report, style)` writes it.
FORMATS = {
    "terminal": "terminal",
    "markdown": "markdown",
    "json": "json_report",
    "sarif": "sarif",
    "junit": "junit",
    "github": "github",
    "gitlab": "gitlab",
}


@dataclass(frozen=True)
class Style:
    colour: bool = False
    verbose: bool = False  # Fold nothing away.


def render(report: Report, form: str = "terminal", style: Style | None = None) -> str:
    # For people, a plan has a shape of its own.
    module, function = (
        ("plan", form) if report.is_plan and form in ("terminal", "markdown") else (FORMATS[form], "render")
    )
    text: str = getattr(import_module(f"{__name__}.{module}"), function)(report, style or Style())
    return text
