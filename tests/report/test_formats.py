import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from carrycheck.checks.carries import rules
from carrycheck.errors import ParseError
from carrycheck.findings import Credit, Fate, Hotspot, Impact, NotChecked, Place, Report, Revision, Severity
from carrycheck.report import FORMATS, Style, json_report, render

SHA = "1234567890" * 4
AWKWARD = st.lists(
    st.sampled_from(
        ["`", "```", "|", "<img src=x>", "</details>", "@team", "#12", "\n", "\r", "::error::x", "##[error]", "\x1b[2J",
         "[a](b)", "**", "_", "\\", "&amp;", "%0A", "\u200e", "\udcff", "\0", "https://x.example", "$x$",
         " ", "a", "{0}", "\n/lgtm"]
    ),
    min_size=1,
    max_size=6,
).map(lambda pieces: "".join(pieces))  # fmt: skip


def report_of(text, count=1):
    finding = rules.LOST.finding(
        f"p{text}",
        f"m{text}",
        symbol=f"s{text}",
        evidence=[f"e{text}".replace("\n", " "), f"- {text}".replace("\n", " "), f"a\n{text}"],
        line=3,
        impact=Impact.PRODUCTION,
        why=f"w{text}",
        owner=f"o{text}",
        places=(Place("was here", f"p{text}", 1, SHA),),
        commits=(Credit("added by", SHA, f"c{text}"),),
    )
    return Report(
        findings=(
            *(replace(finding, id=f"{finding.id}{n}") for n in range(count)),
            replace(finding, id="waived", waived=True, waiver_reason=f"r{text}"),
        ),
        not_checked=(NotChecked(f"n{text}", f"n{text}"),),
        revisions={
            tree: Revision(SHA, f"v{text}", f"y{text}") for tree in ("old_upstream", "base", "upstream", "head")
        },
        fates={Fate.LOST: count},
        hotspots=(Hotspot(f"h{text}", f"h{text}", 1, f"h{text}", bypass=True),),
        remarks=(f"k{text}",),
        web_url="https://forge.example/o/r",
    )


def html_of(report):
    return (
        MarkdownIt("commonmark", {"html": True}).enable(["table", "strikethrough"]).render(render(report, "markdown"))
    )


@given(AWKWARD)
def test_text_changes_no_structure_in_markdown(text):
    page = html_of(report_of(text))
    assert re.findall(r"</?\w+", page) == re.findall(r"</?\w+", html_of(report_of("plain")))
    prose = re.sub(r"(?s)<code.*?</code>|<[^>]*>", "", page)
    assert not re.search(r"@\w|#\d", prose)


@given(AWKWARD)
def test_text_commands_no_terminal_and_no_runner(text):
    for form in FORMATS:
        output = render(report_of(text), form)
        output.encode()
        assert all(line.isprintable() for line in output.split("\n")), form
        assert "##[" not in output, form
        assert len(re.findall(r"(?m)^\s*::", output)) == (2 if form == "github" else 0), form


@given(AWKWARD)
def test_machine_formats_parse_and_json_reads_back_whole(text):
    report = report_of(text)
    assert json_report.parse(render(report, "json").encode()) == report
    assert len(ElementTree.fromstring(render(report, "junit")).findall(".//failure")) == 1
    assert (
        len(json.loads(render(report, "gitlab"))) == len(json.loads(render(report, "sarif"))["runs"][0]["results"]) == 2
    )


@pytest.mark.parametrize("text", ["short", "<&>" * 3000])
def test_markdown_fits_a_comment_and_says_what_it_left_out(text):
    page = render(report_of(text, count=500), "markdown")
    assert len(page) < 65_536
    assert "left out here" in page and page.count("<details>") == page.count("</details>")


def test_markdown_links_lines_and_commits():
    page = render(report_of(" a.go"), "markdown")
    assert f"(https://forge.example/o/r/blob/{SHA}/p%20a.go#L3)" in page
    assert f"(https://forge.example/o/r/commit/{SHA})" in page
    assert "javascript" not in render(replace(report_of("a"), web_url="javascript:x"), "markdown")


def test_the_terminal_stays_short_unless_verbose():
    report = report_of("a", count=500)
    assert render(report).count("\n") < 500 < render(report, "terminal", Style(verbose=True)).count("\n")
    assert "\x1b[" in render(report, "terminal", Style(colour=True))


def test_sarif_describes_its_rules_and_suppresses_what_is_waived():
    (run,) = json.loads(render(report_of(" a.go"), "sarif"))["runs"]
    assert run["tool"]["driver"]["rules"][0]["shortDescription"]["text"] == rules.LOST.summary
    assert [bool(result["suppressions"]) for result in run["results"]] == [False, True]
    assert run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "p%20a.go"


def test_sarif_stays_within_what_code_scanning_takes():
    error = rules.LOST.finding("a.go", "Lost.", places=(Place("here", "b.go"),) * 1500)
    notes = [rules.LOST.finding(f"{n}.md", "Lost.", severity=Severity.NOTE) for n in range(25_001)]
    (run,) = json.loads(render(Report(findings=(*notes, error)), "sarif"))["runs"]
    first = run["results"][0]
    assert (first["level"], len(first["locations"] + first["relatedLocations"])) == ("error", 1000)
    assert len({result["partialFingerprints"]["primaryLocationLineHash"] for result in run["results"]}) == 25_000
    assert "the 2 least severe" in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]


def test_a_report_with_gaps_never_says_just_passed():
    gaps = Report(not_checked=(NotChecked("a", "b"),))
    assert [render(each).split(":")[0] for each in (Report(), gaps, Report(crashes=("x",)))] == [
        "Passed",
        "Passed as far as checked",
        "Incomplete",
    ]


def test_a_report_with_only_the_contracts_fields_opens():
    finding = {"id": "a", "check": "crd", "rule": "r", "severity": "error", "path": "p", "line": None, "symbol": None}
    saved = {"schema_version": 1, "revisions": {"head": SHA, "base": None}, "not_checked": []}
    report = json_report.parse(
        json.dumps(saved | {"findings": [finding | {"message": "m", "evidence": [], "waived": False}]}).encode()
    )
    assert (report.failed, report.findings[0].severity) == (True, Severity.ERROR)
    assert all(render(report, form) for form in FORMATS)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:-9], "not valid JSON"),
        (lambda text: text.replace('"schema_version": 1', '"schema_version": 2'), "schema_version is 2"),
        (lambda text: text.replace('"line": 3', '"line": "3) [x"'), "line must be"),
    ],
)
def test_a_bad_saved_report_is_refused(change, cause):
    with pytest.raises(ParseError, match=cause):
        json_report.parse(change(render(report_of("a"), "json")).encode())


@pytest.mark.parametrize("form", ["terminal", "markdown"])
@pytest.mark.parametrize(("impact", "times"), [(Impact.DEPLOYMENT, 1), (Impact.PRODUCTION, 5)])
def test_one_loss_in_many_manifests_is_told_once_and_names_them_all(form, impact, times):
    paths = [f"file{n}" for n in range(5)]
    text = render(Report(tuple(rules.LOST.finding(path, "It is gone.", impact=impact) for path in paths)), form)
    assert "5 errors" in text
    assert all(path in text for path in paths)
    assert text.count("It is gone.") == times * (2 if form == "markdown" else 1)


def test_no_line_of_a_comment_is_a_command_to_a_bot():
    assert not re.search(r"(?m)^/", render(report_of("\n/approve"), "markdown"))


def test_a_waived_error_is_no_error_to_code_scanning():
    results = json.loads(render(report_of("a"), "sarif"))["runs"][0]["results"]
    assert [(each["level"], len(each["suppressions"])) for each in results] == [("error", 0), ("note", 1)]
