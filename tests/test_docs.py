import re

from carrycheck import limits
from carrycheck.cli import application
from scripts import write_docs
from tests.support import ROOT, carrycheck

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_rule_page_is_current():
    """If not, run `make docs`."""
    assert (ROOT / "docs/rules.md").read_text() == write_docs.rule_page()


def test_the_command_page_has_every_flag_and_no_other():
    """By flags and not by text, since typer's layout changes between its releases."""
    page = write_docs.HELP.search((ROOT / "docs/commands.md").read_text())[0]
    sections = dict(re.findall(r"(?s)### (\w+)\n\n```text\n(.*?)```", page))
    assert {name: set(re.findall(r"(?m)^  (--[\w-]+)", text)) for name, text in sections.items()} == {
        each.name: set(re.findall(r"(?m)^  (--[\w-]+)", carrycheck(each.name, "--help").stdout))
        for each in application().registered_commands
    }


def test_links_lead_to_files():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text())]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_the_architecture_page_names_every_part_of_the_package():
    page = (ROOT / "docs/architecture.md").read_text()
    parts = [each.name for each in (ROOT / "carrycheck").iterdir() if each.name[0] != "_" and each.name != "py.typed"]
    assert [name for name in parts if name not in page] == []


def test_the_stated_limits_are_the_real_ones():
    page = (ROOT / "docs/how-it-works.md").read_text()
    stated = (f"{limits.FILE_BYTES >> 20} MiB", f"{limits.YAML_DEPTH} levels", f"{limits.GO_DEPTH} levels")
    assert [text for text in (*stated, f"{limits.YAML_ALIAS_NODES:,}") if text not in page] == []
