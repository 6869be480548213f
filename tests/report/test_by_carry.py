"""Reports lead with carries, and the first screen of a comment names them all."""

import json
import re

import pytest

from carrycheck.report import FORMATS, json_report, render


def function(name, *statements):
    return {f"pkg/{name}.go": f"package pkg\n\nfunc {name.title()}() {{\n" + "\n".join(statements) + "\n}\n"}


@pytest.fixture
def report(fork):
    """Three carries are lost: a test's, a large one, and a small one about security, which came by a pull request."""
    old = fork.commit("Release 1.0", function("serve", "listen()") | function("draw", "paint()"))
    test = {"pkg/a_test.go": "package pkg\n\nfunc TestColours(t *testing.T) { Draw() }\n"}
    tested = fork.commit("Test the colours", test, old)
    large = fork.commit("Draw a frame (#7)", function("draw", "paint()", "frame(1)", 'label("corner-mark")'), tested)
    small = fork.commit("fix", function("serve", "requireAuth()", "listen()"), large)
    base = fork.commit("Merge pull request #12 from somewhere/fix", {}, large, small, tree_of=small)
    upstream = fork.commit("Release 1.1", {"NOTES": "2"}, old)
    head = fork.commit("Merge upstream", {}, base, upstream, tree_of=upstream)
    fork.revisions = {"old_upstream": old, "base": base, "upstream": upstream, "head": head}
    return fork.verify("carries")


def test_carries_have_titles_and_the_most_serious_comes_first(report):
    assert [(each.title, each.concern, each.pull_requests) for each in report.carries] == [
        ("Serve: adds the call to requireAuth", "security", (12,)),
        ("Draw a frame", "behaviour", (7,)),
        ("Test the colours", "tests and CI", ()),
    ]
    assert json_report.parse(render(report, "json").encode()).carries == report.carries


@pytest.mark.parametrize("form", sorted(set(FORMATS) - {"json"}))
def test_every_format_leads_with_them(report, form):
    text = render(report, form)
    assert -1 < text.find("requireAuth") < text.find("Draw a frame") < text.find("Test the colours")


@pytest.mark.parametrize("form", ["terminal", "markdown"])
def test_the_report_ends_with_the_repair(report, form):
    assert re.search(
        r"carrycheck restore --old-upstream \w+ --base \w+ --upstream \w+ --apply", render(report, form)[-200:]
    )


@pytest.mark.parametrize("form", ["terminal", "markdown"])
def test_an_omitted_commit_of_upstreams_is_named_once_for_all_its_files(fork, form):
    old = fork.commit("Release 1.0", function("serve", "listen()") | function("draw", "paint()"))
    base = fork.commit("Add a script", {"ours.sh": "run\n"}, old)
    fix = function("serve", "limitBody()", "listen()") | function("draw", "limitSize()", "paint()")
    upstream = fork.commit("Release 1.1", {"NOTES": "2"}, fork.commit("Limit the input", fix, old))
    head = fork.commit("Merge upstream", {"NOTES": "2"}, base, upstream, tree_of=base)
    fork.revisions = {"old_upstream": old, "base": base, "upstream": upstream, "head": head}
    top = re.split("<details>|── ", render(fork.verify("carries"), form))[0]
    assert top.count("Limit the input") == 1 and re.search("Limit the input.*(2 files|1 more file)", top)


@pytest.mark.parametrize("number", [15, 60])
def test_the_headline_stays_short_and_names_every_carry(fork, number):
    old = base = fork.commit("Release 1.0", {k: v for n in range(number) for k, v in function(f"f{n}", "a()").items()})
    for n in range(number):
        base = fork.commit(
            f"Add feature {n} " + "with a long subject " * 4, function(f"f{n}", "a()", f"own{n}x()"), base
        )
    upstream = fork.commit("Release 1.1", {"NOTES": "2"}, old)
    head = fork.commit("Merge upstream", {}, base, upstream, tree_of=upstream)
    fork.revisions = {"old_upstream": old, "base": base, "upstream": upstream, "head": head}
    saved = json.loads(render(fork.verify("carries"), "json")) | {"web_url": "https://github.com/example/project"}
    unfolded = render(json_report.parse(json.dumps(saved).encode()), "markdown").partition("<details")[0]
    assert len(unfolded) <= 6000 and sum(map(bool, unfolded.split("\n"))) <= 30
    assert [n for n in range(number) if f"own{n}x" not in unfolded] == []


@pytest.mark.parametrize("form", ["terminal", "markdown"])
def test_what_is_certainly_broken_stands_above_security_and_advice_is_given_once(fork, form):
    old = function("serve", "listen()") | function("draw", "paint()") | {"run.sh": "a\n"}
    ours = function("serve", "requireAuth()", "listen()") | function("draw", "paint()", "frame(1)")
    fork.sync(old, ours, {"NOTES": "2"}, {"run.sh": "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> theirs\n"})
    text = render(fork.verify("carries"), form)
    assert -1 < text.find("run.sh") < text.find("requireAuth")
    assert (text.count("Put it back"), text.count("carrycheck waive")) == (1, 1)


def test_one_place_is_one_finding_and_warnings_have_their_own_heading(fork):
    old = {"run.sh": "first step\nmiddle\nlast step\n", "README.md": "Hello\n"}
    ours = {"run.sh": "first step\nour own step\nmiddle\nlast step\n", "README.md": "Hello\nFrom the fork\n"}
    fork.sync(old, ours, {"run.sh": old["run.sh"] + "upstream adds this\n"}, {"run.sh": old["run.sh"]})
    text = render(fork.verify("carries"), "terminal")
    assert len(re.findall(r"(?m)^error .* run.sh", text)) == 1 and "upstream adds this" in text
    assert re.search(r"── Warnings\nwarning .* README.md", text)
