"""Pipelines of several files, and filters on changed files. Upstream moves hack/ and core/."""

import pytest

from tests.support import shown

OLD = {"hack/lint.sh": "echo lint\n", "core/a.c": "int a;\n"}
MOVED = {**dict.fromkeys(OLD), "op/hack/lint.sh": "echo lint\n", "op/core/a.c": "int a;\n"}
ENTRY, LINT = ".gitlab-ci.yml", "lint:\n  script: [sh hack/lint.sh]\n"


def places(fork, files):
    report = fork.sync(OLD, {}, MOVED, files).verify("references")
    assert not report.not_checked
    return [f"{finding.path}:{finding.line}" for finding in report.findings if finding.severity != "note"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({ENTRY: "include: /build/a.yml\n", "build/a.yml": LINT}, ["build/a.yml:2"]),
        ({ENTRY: "include: ['build/**.yml']\n", "build/x/a.yml": LINT, "other/a.yml": LINT}, ["build/x/a.yml:2"]),
        ({ENTRY: "include: a.yml\n", "a.yml": "include: [b.yml, a.yml]\n", "b.yml": LINT}, ["b.yml:2"]),
        ({ENTRY: "child: {trigger: {include: a.yml}}\n", "a.yml": f"spec: {{inputs: {{}}}}\n---\n{LINT}"}, ["a.yml:4"]),
        ({ENTRY: "include: a.yml\nj: {extends: .lint}\n", "a.yml": f".{LINT}"}, ["a.yml:2"]),
        ({ENTRY: "include: a.yml\nvariables: {D: hack}\n", "a.yml": "j:\n  script: sh $D/lint.sh\n"}, ["a.yml:2"]),
        ({ENTRY: "include: a.yml\ndefault: {before_script: [cd op]}\n", "a.yml": LINT}, []),
        ({ENTRY: "include: a.yml\nlint: {script: [id]}\n", "a.yml": LINT}, []),
        ({ENTRY: "include: a.yml\nj: {script: [cd op, !reference [.lint, script]]}\n", "a.yml": f".{LINT}"}, []),
        ({ENTRY: f".{LINT}.b: [!reference [.lint, script]]\nj: {{script: [!reference [.b]]}}\n"}, [f"{ENTRY}:2"]),
        ({ENTRY: f"go: {{script: [cd op]}}\n{LINT}  before_script: !reference [go, script]\n"}, []),
        ({ENTRY: ".v: {D: hack}\nj:\n  variables: {D: !reference [.v, D]}\n  script: sh $D/lint.sh\n"}, [f"{ENTRY}:4"]),
        ({ENTRY: ".r: [changes: [core/*]]\nj: {script: id, rules: [!reference [.r]]}\n"}, [f"{ENTRY}:1"]),
        ({ENTRY: "variables: {L: $D/lint.sh, D: hack, P: $P}\nj: {script: sh $L}\n"}, [f"{ENTRY}:2"]),
        ({ENTRY: "variables: {D: hack, L: $D/lint.sh}\nj: {variables: {D: op/hack}, script: sh $L}\n"}, []),
        ({ENTRY: "variables: {D: hack}\nj: {rules: [variables: {D: op/hack}], script: sh $D/lint.sh}\n"}, []),
    ],
)
def test_gitlab(fork, files, expected):
    assert places(fork, files) == expected


def test_references_in_a_circle_are_not_checked(fork):
    report = fork.release({ENTRY: "j:\n  script: [!reference [j, script]]\n"}).verify("references")
    assert ["nest too deeply" in each.reason for each in report.not_checked] == [True]


def run_with(key, value):
    head = "apiVersion: tekton.dev/v1\nkind: PipelineRun\nmetadata:\n  annotations:\n"
    return {".tekton/a.yaml": f"{head}    pipelinesascode.tekton.dev/{key}: |\n      {value}\n"}


@pytest.mark.parametrize(
    ("key", "value", "is_stale"),
    [
        ("on-cel-expression", "files.all.exists(p, p.matches('^core/'))", True),
        ("on-cel-expression", r"files.modified.exists(p, p.matches('^(op|hack)/lint\\.sh$'))", True),
        ("on-cel-expression", "files.added.exists(p, p.startsWith('core/'))", True),
        ("on-cel-expression", "'core/a.c' in files.all", True),
        ("on-cel-expression", "files.all.exists(p, p.matches('core/'))", False),
        ("on-cel-expression", "files.all.exists(p, !p.matches('^core/'))", False),
        ("task", "[git-clone, .tekton/never.yaml]", True),
        ("task-1", "https://example.com/never.yaml", False),
    ],
)
def test_pipelines_as_code(fork, key, value, is_stale):
    assert places(fork, run_with(key, value)) == [".tekton/a.yaml:5"] * is_stale


@pytest.mark.parametrize(("pattern", "meant"), [("./op/**", "op/**"), ("/op/*.c", "op/*.c"), ("op/", "op/**")])
def test_a_filter_that_no_path_can_match(fork, pattern, meant):
    files = {
        ".github/workflows/a.yml": f"on: {{push: {{paths: ['{pattern}', 'op/**', op/core/a.c]}}}}\n",
        ENTRY: f"j: {{script: id, rules: [changes: ['{pattern}']]}}\n",
    }
    report = fork.sync(OLD, upstream=MOVED, head=files).verify("references")
    assert sorted(shown(report)) == [("warning", "filter-never-matches", path, pattern) for path in files]
    assert {finding.new for finding in report.findings} == {meant}
