import pytest

from tests.support import shown

WORKFLOW = ".github/workflows/ci.yml"


def go_tests(*names, tag=""):
    functions = "".join(f"\nfunc {name}(t *testing.T) {{\n}}\n" for name in names)
    return (f"//go:build {tag}\n\n" if tag else "") + f'package e2e\n\nimport "testing"\n{functions}'


def workflow(*commands):
    jobs = (f"  job{n}:\n    steps:\n    - uses: actions/checkout@v4\n    - run: {c}\n" for n, c in enumerate(commands))
    return {WORKFLOW: "on: push\njobs:\n" + "".join(jobs)}


OLD = {
    "go.mod": "module example.com/pump\n",
    "test/e2e/a_test.go": go_tests("TestStart"),
    "test/e2e/b_test.go": go_tests("TestJob", "TestRetry"),
    "test/e2e/support.go": "package e2e\n",
    "Makefile": "WHAT ?= ./test/...\ne2e:\n\tgo test $(WHAT)\n",
}
SPLIT = {"test/e2e/b_test.go": None, "test/jobs/b_test.go": go_tests("TestJob", "TestRetry")}
NO_TESTS = {"test/e2e/a_test.go": None, "test/e2e/b_test.go": None}
TAGGED = {"test/e2e/a_test.go": go_tests("TestStart", tag="e2e"), "test/e2e/b_test.go": None}


def audit(fork, upstream, *commands):
    return fork.sync(OLD, workflow(*commands), upstream, workflow(*commands)).verify("references")


@pytest.mark.parametrize(
    "command",
    [
        "go test ./test/e2e/",
        "go test -c -o out/e2e ./test/e2e",
        "go test -timeout 30m example.com/pump/test/e2e -args -v",
        "cd test/e2e && go test -v",
        "go -C test test ./e2e/...",
        "ginkgo --label-filter fast -r test/e2e",
        "go run github.com/onsi/ginkgo/v2/ginkgo@v2 ./test/e2e -- -flag x",
        "gotestsum --junitfile a.xml -- -count 1 ./test/e2e",
        "gotestsum --packages=./test/e2e",
        "go test -bench . ./test/e2e",
        "go test ./test/e2e -charts ./test/jobs -memprofilerate 1",
        "go test -test.run Test -ginkgo.v ./test/e2e",
        "make e2e WHAT=./test/e2e",
    ],
)
def test_tests_moved_out_of_the_package(fork, command):
    [finding] = audit(fork, SPLIT, command).findings
    assert (finding.severity, finding.rule, finding.path, finding.line) == (
        "error",
        "test-selection-shrank",
        WORKFLOW,
        6,
    )
    assert finding.evidence[0] == "now in test/jobs: TestJob and TestRetry"


@pytest.mark.parametrize(
    ("upstream", "commands"),
    [
        (SPLIT, ["go test ./..."]),
        (SPLIT, ["make e2e"]),
        (SPLIT, ["go test ./test/e2e", "go test ./test/jobs"]),
        (SPLIT, ["go test ./test/e2e", "go test ./test/$SUITE"]),
        (SPLIT, ["go test ./test/e2e -run 'TestStart/sub|^TestSt'"]),
        ({"test/e2e/b_test.go": None}, ["go test ./test/e2e"]),
        (TAGGED, ["go test -tags=e2e,other ./test/e2e"]),
        (TAGGED, ["GOFLAGS=-tags=e2e go test ./test/e2e"]),
        ({"test/e2e/b_test.go": None, "test/e2ejobs/b_test.go": OLD["test/e2e/b_test.go"]}, ["go test ./test/e2e..."]),
        ({}, ["go test -run '[(T]estStart/sub' ./test/e2e"]),
        (TAGGED, ["GOFLAGS=-tags=e2e make e2e"]),
        (TAGGED, ["env GOFLAGS=-tags=e2e go test ./test/e2e"]),
        ({"test/e2e/b_test.go": go_tests("TestJob", tag="arm64")}, ["GOARCH=arm64 go test -c ./test/e2e"]),
        (TAGGED, ["go test $FLAGS ./test/e2e"]),
        (SPLIT, ["go test -run '^$' ./test/e2e", "go test -run XXX -bench . ./test/e2e"]),
    ],
)
def test_what_is_still_selected(fork, upstream, commands):
    assert [f for f in audit(fork, upstream, *commands).findings if f.path == WORKFLOW] == []


@pytest.mark.parametrize(
    ("upstream", "command", "words"),
    [
        (NO_TESTS, "go test ./test/e2e", "no longer has tests"),
        (NO_TESTS | {"test/e2e/support.go": None, "test/a.go": ""}, "ginkgo ./test/e2e", "which is gone"),
        (TAGGED, "go test -tags old ./test/e2e", "with the tags old, which reaches no test"),
        ({"test/e2e/a_test.go": go_tests("TestStarts")}, "go test -run '^TestStart$' ./...", "closest is TestStarts"),
        ({"test/e2e/a_test.go": None}, "go test -run 'TestJob|TestStart' ./test/e2e", "pattern TestStart matches no"),
    ],
)
def test_a_selection_of_nothing(fork, upstream, command, words):
    [finding] = [f for f in audit(fork, upstream, command).findings if f.path == WORKFLOW]
    assert (finding.severity, finding.rule) == ("error", "test-selection-empty")
    assert words in finding.message


def test_tests_that_now_need_a_tag(fork):
    [finding] = audit(fork, {"test/e2e/b_test.go": go_tests("TestJob", tag="slow")}, "go test ./test/e2e").findings[:1]
    assert (finding.severity, finding.path) == ("error", WORKFLOW)
    assert "other build tags" in finding.message


def test_a_package_that_moved_whole_is_one_finding(fork):
    moved = {path.replace("e2e", "system"): text for path, text in OLD.items() if "e2e" in path}
    [finding] = audit(fork, NO_TESTS | {"test/e2e/support.go": None} | moved, "go test ./test/e2e").findings
    assert finding.new == "test/system"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"test/e2e/auth_test_fork.go": go_tests("TestAuth")}, "test-never-runs"),
        ({"test/e2e/auth_test.go\u200b": go_tests("TestAuth")}, "test-never-runs"),
        ({"test/e2e/suite.go": go_tests("TestAuth"), "test/e2e/c_test.go": "package e2e\nvar _ = TestAuth\n"}, None),
        ({"test/e2e/help.go": "package e2e\n\nfunc TestConfig(t *testing.T, a int) {\n}\n"}, None),
        ({".github/workflows/a.yml\u200e": "on: push\njobs: {}\n"}, "workflow-never-runs"),
        ({".github/workflows/a.yaml ": "on: push\njobs: {}\n"}, "workflow-never-runs"),
        ({".github/workflows/a.ymal": "on: push\njobs: {}\n"}, "workflow-never-runs"),
        ({".github/workflows/a.yml.disabled": "on: push\njobs: {}\n", ".github/workflows/OWNERS": "a: b"}, None),
    ],
)
def test_files_that_never_run(fork, files, expected):
    rows = shown(fork.sync(OLD, head=files).verify("references"))
    assert [row[:2] for row in rows] == ([("error", expected)] if expected else [])


def test_an_invisible_character_is_spelled_out(fork):
    [finding] = fork.release({".github/workflows/a.yml\u200e": "on: push\njobs: {}\n"}).verify("references").findings
    assert "a.yml<U+200E>" in finding.message


def test_go_flags_that_a_makefile_exports(fork):
    carried = {"Makefile": "export GOFLAGS = -tags=e2e\n" + OLD["Makefile"]}
    assert fork.sync(OLD, carried, TAGGED, carried).verify("references").findings == ()


WITH_TAG = {**OLD, "test/e2e/b_test.go": go_tests("TestJob", tag="e2e")}
TAG = "go test -tags e2e ./test/..."


@pytest.mark.parametrize(
    ("before", "after", "is_lost"),
    [
        (workflow(TAG), workflow("go test ./test/..."), True),
        (workflow(TAG), workflow("go test -tags slow ./test/e2e"), True),
        (workflow("GOFLAGS=-tags=e2e make e2e"), workflow("make e2e"), True),
        (workflow(TAG), workflow("go test ./test/...") | {"Makefile": f"all:\n\t{TAG}\n"}, True),
        (workflow(TAG), workflow("GOFLAGS=-tags=e2e go test ./test/..."), False),
        (workflow(TAG), workflow("go test -tags $TAGS ./test/..."), False),
        (workflow(TAG), workflow("go test ./test/...") | {".gitlab-ci.yml": f"j: {{script: {TAG}}}"}, False),
    ],
)
def test_a_job_with_other_tags(fork, before, after, is_lost):
    report = fork.sync(WITH_TAG, before, head=after).verify("references")
    assert shown(report) == [("error", "test-selection-shrank", WORKFLOW, "job0")] * is_lost


@pytest.mark.parametrize(
    ("owner", "old_flag", "level"), [("base", "-tags e2e", "error"), ("old", "", "error"), ("old", "-tags e2e", "note")]
)
def test_a_make_target_that_takes_upstreams_line_without_the_tag(fork, owner, old_flag, level):
    def makefile(flag):
        return {"Makefile": f"test:\n\tgo test {flag} ./...\n"}

    trees = {"old": OLD | makefile(old_flag), "base": makefile("-tags e2e")}
    tagged = {"test/e2e/c_test.go": go_tests("TestTagged", tag="e2e")}
    trees[owner] |= tagged
    [finding] = fork.sync(**trees, upstream=makefile("-v"), head=tagged).verify("references").findings
    assert (finding.severity, finding.rule, finding.symbol) == (level, "test-selection-shrank", "test")
