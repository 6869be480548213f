"""JUnit XML: a suite for each check that has something to say, and a case for each finding."""

from __future__ import annotations

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from carrycheck.model.findings import Report
from carrycheck.report import Style, summary
from carrycheck.report.entries import by_carry
from carrycheck.report.escaping import visible


def render(report: Report, style: Style) -> str:
    root = Element("testsuites", name="carrycheck")
    suites: dict[str, Element] = {}

    def case(suite: str, name: str, **attributes: str) -> Element:
        if suite not in suites:
            suites[suite] = SubElement(root, "testsuite", name=visible(suite))
        return SubElement(
            suites[suite], "testcase", attributes, classname=visible(f"carrycheck.{suite}"), name=visible(name)
        )

    # A file with no case at all is read as a broken run.
    SubElement(case("verdict", report.verdict), "system-out").text = summary.tally(report)
    for finding, carry in by_carry(report):
        element = case(
            finding.check, f"{finding.rule} {finding.path} {finding.symbol} [{finding.id}]", file=visible(finding.path)
        )
        text = "\n".join([visible(summary.location(finding)), visible(finding.message), *summary.body(finding)])
        text = f"Carry: {visible(carry)}\n" * bool(carry) + text
        if finding.waived:
            SubElement(element, "skipped", message=visible(f"Waived: {finding.waiver_reason}"))
        elif report.fail_on and finding.severity.order <= report.fail_on.order:
            SubElement(element, "failure", message=visible(finding.message), type=visible(finding.rule)).text = text
        else:
            SubElement(element, "system-out").text = f"{finding.severity}: {text}"
    for crash in report.crashes:
        SubElement(case("verdict", crash), "error", message=visible(crash))
    for gap in report.not_checked:
        SubElement(case("not-checked", gap.path or gap.reason), "skipped", message=visible(gap.reason))

    for element in (root, *suites.values()):
        for attribute, tag in (
            ("tests", "testcase"),
            ("failures", "failure"),
            ("errors", "error"),
            ("skipped", "skipped"),
        ):
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'
