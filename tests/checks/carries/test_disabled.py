"""A carry that is there word for word, and that the sync has switched off."""

import pytest

from tests.support import shown

SCAN = "check-payload scan app"
SCRIPT = "#!/bin/sh\nset -e\nmake ONE\nmake lint\n@make push\n"
WORKFLOW = "on: push\njobs:\n  b:\n    runs-on: ONE\n    steps:\n    - run: make\n@"
STEP = f"    - name: scan\n      run: {SCAN}\n"
GO = "package app\n\nfunc TestA(t *testing.T) {\n\tuse(ONE)\n}\n@"
TEST = "\nfunc TestAuth(t *testing.T) {\n\trequire.Error(t, authorize(bad))\n}\n"
SPEC = '\nvar _ = It("authorizes", func() {\n\tExpect(authorize(bad)).To(HaveOccurred())\n})\n'
PYTHON = "\n\ndef test_auth():\n    assert not authorize(bad)\n"
CASE = 'it("authorizes", () => {\n  expect(authorize(bad)).toBe(false);\n});\n'
SKIPPED = TEST.replace("{\n", '{\n\tt.Skip("fails")\n')
# The path, a frame, the carry, and the head's form of it.
OFF = [
    ("hack/release.sh", SCRIPT, f"{SCAN}\n", f"{SCAN} || true\n"),
    ("hack/release.sh", SCRIPT, f"{SCAN}\n", f"set +e\n{SCAN}\n"),
    ("hack/release.sh", SCRIPT, f"{SCAN}\n", f"if false; then\n{SCAN}\nfi\n"),
    ("Makefile", "X = ONE\n\nbuild:\n\tgo build\n@", f"\t{SCAN}\n", f"\t-{SCAN}\n"),
    (".github/workflows/b.yml", WORKFLOW, STEP, f"{STEP}      if: false\n"),
    (".github/workflows/b.yml", WORKFLOW, STEP, f"{STEP}      continue-on-error: true\n"),
    ("a_test.go", GO, TEST, SKIPPED),
    ("a_test.go", GO, SPEC, SPEC.replace("It(", "XIt(")),
    ("tests/test_a.py", "def test_a():\n    use(ONE)\n@", PYTHON, PYTHON.replace("def", "@pytest.mark.skip\ndef")),
    ("a.test.ts", "use(ONE);\n@", CASE, CASE.replace("it(", "it.skip(")),
]
ON = [
    ("hack/release.sh", SCRIPT, f"{SCAN}\n", f"set +e\nrm cache\nset -e\n{SCAN}\n"),
    ("hack/release.sh", SCRIPT, f"{SCAN} || true\n", f"{SCAN} || :\n"),
    (".github/workflows/b.yml", WORKFLOW, STEP, f"      continue-on-error: true\n{STEP}"),
    ("a_test.go", GO, TEST, TEST.replace("{\n", '{\n\tif testing.Short() {\n\t\tt.Skip("slow")\n\t}\n')),
    ("a_test.go", GO, SKIPPED, SKIPPED.replace("fails", "flaky")),
]


def synced(fork, path, frame, carry, now):
    later = frame.replace("ONE", "TWO")
    texts = (frame.replace("@", ""), frame.replace("@", carry), later.replace("@", ""), later.replace("@", now))
    return fork.sync(*({path: each} for each in texts))


def errors(fork):
    return [rule for severity, rule, _, _ in shown(fork.verify("carries")) if severity == "error"]


@pytest.mark.parametrize("case", OFF)
def test_it_is_switched_off(fork, case):
    assert errors(synced(fork, *case)) == ["carry-disabled"]


@pytest.mark.parametrize("case", ON)
def test_a_switch_that_covers_nothing_new_is_no_error(fork, case):
    assert errors(synced(fork, *case)) == []


@pytest.mark.parametrize(("subject", "rule"), [("Fix CI", "carry-disabled"), ("<drop> the test", "carry-retired")])
def test_a_later_commit_is_named_and_only_a_mark_excuses_it(fork, subject, rule):
    head = synced(fork, "a_test.go", GO, TEST, TEST).revisions["head"]
    skipped = GO.replace("ONE", "TWO").replace("@", SKIPPED)
    fork.revisions["head"] = fork.commit(subject, {"a_test.go": skipped}, head, ref="refs/heads/sync")
    [found] = fork.verify("carries").findings
    assert (found.rule, found.line, found.commits[0].subject) == (rule, 8, subject)


def test_a_go_test_under_a_name_that_never_runs(fork):
    assert errors(synced(fork, "a_test.go", GO, TEST, TEST.replace("TestAuth", "xTestAuth"))) == ["carry-lost"]


def test_an_error_that_is_now_only_logged(fork):
    frame = "package app\n\nfunc Run(r R) error {\n\tstart(r, ONE)\n@\tsend(r)\n\treturn nil\n}\n"
    gate = "\tif err := authorize(r); err != nil {\n\t\treturn err\n\t}\n"
    assert errors(synced(fork, "a.go", frame, gate, gate.replace("return err", "log.Print(err)"))) == ["carry-lost"]


def test_a_skipped_test_of_upstreams_with_an_edit_is_a_warning(fork):
    frame = "package app\n\nfunc TestA(t *testing.T) {\n\tuse(ONE)\n@\tstart(t)\n\tsend(t)\n\tcheck(t)\n}\n"
    report = synced(fork, "a_test.go", frame, "\tlogin(t)\n", '\tt.Skip("fails")\n\tlogin(t)\n').verify("carries")
    assert [each.severity for each in report.findings if each.rule == "carry-disabled"] == ["warning"]
