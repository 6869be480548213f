"""In each case upstream moves hack/old.sh and config/old/, and the fork's own file still names them."""

import pytest

from tests.support import Mode, shown

SCRIPT = "#!/bin/sh\necho first step\necho second step\necho third step\necho fourth step\n"
OLD = {
    "go.mod": "module example.com/pump\n",
    "hack/old.sh": SCRIPT,
    "hack/keep.sh": "",
    "config/old/a.yaml": "a: 1\n",
    "sub/Makefile": "build:\n\ttrue\nlint:\n\ttrue\n",
}
MOVED = {
    "hack/old.sh": None,
    "scripts/new.sh": SCRIPT + "echo more\n",
    "config/old/a.yaml": None,
    "config/new/a.yaml": "a: 1\n",
    "sub/Makefile": "build:\n\ttrue\nlint-go:\n\ttrue\n",
}
WORKFLOW = ".github/workflows/ci.yml"
TEKTON = "apiVersion: tekton.dev/v1\nkind: Task\nspec:\n  params: [{name: dir, default: hack}]\n  steps:\n  - "


def workflow(*steps, job="", checkout="{uses: actions/checkout@v4}"):
    return f"on: push\njobs:\n  ci:\n    {job}\n    steps:\n" + "".join(f"    - {s}\n" for s in (checkout, *steps))


def annotated(text):
    return f"apiVersion: tekton.dev/v1\nmetadata:\n  annotations:\n    pipelinesascode.tekton.dev/{text}\n"


def matrix(text):
    return f"strategy: {{matrix: {{{text}}}}}"


def audit(fork, carried):
    return fork.sync(OLD, carried, MOVED, carried).verify("references")


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        (WORKFLOW, workflow("run: ./hack/old.sh"), 7),
        (WORKFLOW, workflow("run: |\n        cd sub\n        bash -eu ../hack/old.sh"), 9),
        (WORKFLOW, workflow("run: ./hack/old.sh", checkout="run: id"), 7),
        (WORKFLOW, workflow("{run: ./old.sh, working-directory: hack}"), 7),
        (WORKFLOW, workflow("run: sh old.sh", job="defaults: {run: {working-directory: hack}}"), 7),
        (WORKFLOW, workflow("run: sh ${{ env.D }}/$F", job="env: {D: hack, F: old.sh}"), 7),
        (WORKFLOW, workflow("run: sh hack/${{ matrix.s }}.sh", job="strategy: {matrix: {s: [keep, old]}}"), 7),
        (WORKFLOW, workflow("run: src/hack/old.sh", checkout="{uses: actions/checkout@v4, with: {path: src}}"), 7),
        (WORKFLOW, workflow("{uses: some/tool@v1, with: {config-file: hack/old.sh}}"), 7),
        (
            WORKFLOW,
            workflow("run: sh ${{ matrix.D }}/${{ matrix.s }}.sh", job=matrix("s: [old], include: [d: hack]")),
            7,
        ),
        (WORKFLOW, workflow("run: sh hack/${{ matrix.s }}.sh", job=matrix(f"s: [{'keep, ' * 99}old]")), 7),
        (WORKFLOW, workflow("parallel: [run: hack/old.sh]"), 7),
        (".gitlab-ci.yml", ".b: {script: [cd hack]}\nj:\n  script:\n  - !reference [.b, script]\n  - ./old.sh\n", 5),
        (".gitlab-ci.yml", "j:\n  parallel: {matrix: [S: [keep, old]]}\n  script: sh hack/$S.sh\n", 3),
        (".tekton/t.yaml", TEKTON + """script: sh $(params["dir"])/old.sh\n""", 6),
        (".tekton/t.yaml", TEKTON + "script: sh $D/old.sh\n  stepTemplate: {env: [{name: D, value: hack}]}\n", 6),
        (".tekton/t.yaml", "apiVersion: tekton.dev/v1beta1\nspec:\n  image: a\n  script: hack/old.sh\n", 4),
        (".prow.yaml", "presubmits:\n- spec:\n    containers:\n    - command: [hack/old.sh, --public, a]\n", 4),
        ("Makefile", "a:\n\ttag $(shell hack/old.sh)\n", 2),
        ("Makefile", "include $(LIBRARY)\na:\n\t$(ROOT_DIR)/hack/old.sh\n", 3),
        ("ci/run.sh", 'export SETUP="${REPO_ROOT}/hack/old.sh"\n', 1),
        (".buildkite/p.yml", "steps:\n- command: bash hack\\old.sh\n", 2),
        (".buildkite/p.yml", "steps:\n- command: id\n  plugins:\n  - compose: {config: hack/old.sh}\n", 4),
        (".gitlab/ci/shared.yml", ".template:\n  script: [hack/old.sh]\n", 2),
        ("Makefile", "a: V = $(shell cat hack/old.sh)\n", 1),
        ("ci/x/action.yml", "runs:\n  steps:\n  - run: ${{ github.action_path }}/../../hack/old.sh\n", 3),
        (".gitlab-ci.yml", ".b:\n  before_script: [cd hack]\nj:\n  extends: .b\n  script:\n  - ./old.sh\n", 6),
        (".buildkite/p.yml", "steps:\n- commands:\n  - D=hack\n  - pushd $$D\n  - source old.sh\n", 5),
        (".tekton/t.yaml", TEKTON + "script: |\n      sh $(params.dir)/old.sh\n", 7),
        (".prow.yaml", "presubmits:\n- spec:\n    containers:\n    - command: [runner.sh, hack/old.sh]\n", 4),
        ("ci-operator/c.yaml", "build_root: {}\ntests:\n- as: unit\n  commands: hack/old.sh\n", 4),
        ("Makefile", "D ?= hack\nall:\n\t@cd $(D) && \\\n\t  ./old.sh\n", 4),
        ("Makefile", "HERE := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))\nall:\n\t$(HERE)hack/old.sh\n", 3),
        ("Makefile", "all: S = old\nall:\n\tsh $(shell pwd)/hack/$(S).sh\n", 3),
        ("Makefile", "A = 1\nV := $(shell grep -c x < hack/old.sh)\n", 2),
        (WORKFLOW, "jobs:\n  a:\n    uses: a/b/.github/workflows/c.yml@v1\n    with: {script-path: hack/old.sh}\n", 4),
        ("Makefile", "all: hack/old.sh\n\ttrue\n", 1),
        ("images/Dockerfile", "FROM scratch\nARG D=hack\nCOPY --chown=1 go.mod \\\n  ${D}/old.sh /\n", 3),
        ("Dockerfile", "FROM alpine\nRUN mkdir /opt/x\nCOPY hack/old.sh /opt/x\n", 3),
        ("Containerfile", "FROM alpine\nWORKDIR /src\nCOPY . .\nWORKDIR hack\nRUN sh old.sh\n", 5),
        ("ci/run.sh", 'R=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)\n"${R}/hack/old.sh"\n', 2),
        ("ci/run.sh", 'run() { sh "$1"; }\ncd "$(git rev-parse --show-toplevel)"\nrun hack/old.sh\n', 1),
        ("ci/run.sh", "for s in keep old; do\n  sh hack/$s.sh\ndone\n", 2),
        ("ci/run", Mode("100755", '#!/bin/bash\nsource "${0%/*}/../hack/old.sh"\n'), 2),
        ("config/kustomization.yaml", "configMapGenerator:\n- files:\n  - run=../hack/old.sh\n", 3),
    ],
)
def test_a_moved_file(fork, path, text, line):
    [finding] = audit(fork, {path: text}).findings
    assert (finding.severity, finding.rule, finding.path, finding.line) == ("error", "stale-path", path, line)
    assert (finding.symbol, finding.new) == ("hack/old.sh", "scripts/new.sh")


@pytest.mark.parametrize(
    ("path", "text", "severity"),
    [
        ("config/kustomization.yaml", "resources: [old, 'https://example.com/a', 'github.com/a/b//c?ref=v1']", "error"),
        ("Makefile", "deploy:\n\tkubectl apply -f config/old/*.yaml\n", "error"),
        ("Makefile", "deploy:\n\tcd config/old && cat a.yaml\n", "error"),
        (".tekton/t.yaml", annotated("on-path-change: '[hack/**, config/old/**]'"), "warning"),
        (
            WORKFLOW,
            workflow("uses: a/filter@v3\n      with:\n        filters: |\n          a:\n          - 'config/old/**'"),
            "warning",
        ),
        (".github/CODEOWNERS", "* @all\n/config/old/ @some\nold/ @any\n", "warning"),
        (WORKFLOW, "on:\n  push:\n    paths: ['config/old/**']\njobs: {}\n", "warning"),
    ],
)
def test_a_moved_folder(fork, path, text, severity):
    [finding] = audit(fork, {path: text}).findings
    assert (finding.severity, finding.symbol, finding.new) == (severity, "config/old", "config/new")


@pytest.mark.parametrize(
    "files",
    [
        {"Makefile": "a:\n\techo see hack/old.sh\n\trm -f hack/old.sh\n\t# hack/old.sh\n"},
        {"Makefile": "a:\n\tcurl -o hack/old.sh https://example.com/hack/old.sh\n\tsh hack/old.sh\n"},
        {"Makefile": "hack/old.sh:\n\tgenerate > $@\nb: hack/old.sh\n\tsh $<\n"},
        {"Makefile": "a:\n\tgo build -o bin/x .\n\tbin/x --dir=out/things\n\tmv config/old/a.yaml /tmp\n"},
        {"Makefile": "a:\n\tcd $(UNSET) && sh hack/old.sh\n\tsh $(UNSET)/old.sh\n"},
        {"Makefile": "a:\n\tcd sub\n\tsh hack/keep.sh\n"},
        {"Makefile": "a:\n\tsh link/old.sh\n", "link": Mode("120000", "hack")},
        {"ci/run.sh": "if [ -f hack/old.sh ]; then hack/old.sh; fi\n"},
        {"ci/run.sh": 'cd "$(mktemp -d)"\nsh hack/old.sh\n'},
        {"ci/run.sh": "git clone https://example.com/other.git\ncd other\nsh hack/old.sh\n"},
        {"ci/run.sh": "kubectl exec pod -- cat hack/old.sh\ncat <<END\nhack/old.sh\nEND\n"},
        {WORKFLOW: workflow("run: hack/old.sh", checkout="{uses: actions/checkout@v4, with: {repository: a/b}}")},
        {"Dockerfile": "FROM a AS b\nFROM c\nCOPY --from=b hack/old.sh /\nRUN sh hack/old.sh\n"},
        {"k/kustomization.yaml": "resources: [made.yaml]\n", "k/make.sh": 'generate > "$DIR/made.yaml"\n'},
        {"Makefile.patch": "-a: b\n", "Makefile": "list:\n\t$(MAKE) -pq : | sort\n"},
        {"Dockerfile": "FROM a\nCOPY . .\nCOPY x/* ./\nRUN ./a.sh\n", "x/a.sh": "./b.sh\n", "x/b.sh": ""},
        {"Makefile": "a:\n\t. x/a.sh\n", "x/a.sh": "main() { ./b.sh; }; [ $0 = a.sh ] && main\n", "x/b.sh": ""},
        {"vendor/a/Makefile": "a:\n\tsh ../../hack/old.sh\n"},
        {"Makefile": "a:\n\t$(MAKE) -C sub -j 4 build V=1\n"},
        {"Makefile": "include $(ELSEWHERE)\na: from-elsewhere\n"},
        {WORKFLOW: workflow("run: sh hack/${{ matrix.s }}.sh", job=matrix("s: [keep, old], exclude: [s: old]"))},
        {WORKFLOW: workflow("run: hack/old.sh", job="defaults: {run: {shell: python}}")},
        {".gitlab-ci.yml": "include: [{local: config/old/a.yaml, rules: [exists: [config/old/a.yaml]]}]\n"},
        {".gitlab-ci.yml": "default: {before_script: [hack/old.sh]}\nj: {inherit: {default: false}, script: id}\n"},
        {".prow.yaml": "presubmits:\n- {extra_refs: [workdir: true], spec: {containers: [args: [hack/old.sh]]}}\n"},
        {".prow.yaml": "presubmits:\n- spec: {containers: [command: [python3, -c, 'cd = hack/old.sh']]}\n"},
        {"ci/run.sh": 'cd "$REPO_ROOT"; git clone https://example.com/a config/old; cat config/old/a.yaml\n'},
        {"Makefile": "a:\n\tcd hack && NAME=old.sh ./keep.sh\n"},
        {"ci/run.sh": "command -v hack/old.sh && hack/old.sh\n"},
        {"Makefile": "image-%:\n\ttrue\na: image-x\n"},
    ],
)
def test_what_is_no_stale_path(fork, files):
    report = audit(fork, files)
    assert (report.findings, report.not_checked) == ((), ())


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (WORKFLOW, workflow("run: make -C sub build lint")),
        ("Makefile", "a:\n\tcd sub && $(MAKE) lint\n"),
        ("Dockerfile", "FROM a\nWORKDIR /w\nCOPY sub/ ./\nRUN make lint\n"),
    ],
)
def test_a_renamed_make_target(fork, path, text):
    [finding] = audit(fork, {path: text}).findings
    assert (finding.severity, finding.rule, finding.path) == ("error", "stale-make-target", path)
    assert (finding.old, finding.new) == ("lint", "lint-go")


@pytest.mark.parametrize(("ignored_before", "expected"), [(False, []), (True, ["stale-path"])])
def test_an_ignored_file_is_a_build_output_unless_it_was_tracked_despite_that(fork, ignored_before, expected):
    ignore = {"hack/.gitignore": "old.*\n"}
    fork.sync(OLD, BROKEN | (ignore if ignored_before else {}), MOVED, BROKEN | ignore)
    assert [finding.rule for finding in fork.verify("references").findings] == expected


def test_a_task_that_a_run_takes_from_the_repository(fork):
    report = audit(fork, {".tekton/t.yaml": annotated("task-1: '[git-clone, config/old/a.yaml]'")})
    assert shown(report) == [("error", "stale-path", ".tekton/t.yaml", "config/old/a.yaml")]


def test_another_job_that_writes_to_the_old_place_is_no_excuse(fork):
    files = {"Makefile": "a:\n\tsh hack/old.sh\n", "restore.sh": "cp /tmp/backup hack/old.sh\n"}
    assert shown(audit(fork, files)) == [("error", "stale-path", "Makefile", "hack/old.sh")]


def test_a_build_is_judged_in_its_own_context(fork):
    run = "apiVersion: tekton.dev/v1\nspec:\n  params:\n  - {name: dockerfile, value: Dockerfile}\n"
    files = {"sub/Dockerfile": "FROM a\nCOPY main.go .\n", "sub/main.go": "", "go.mod": ""}
    carried = {".tekton/run.yaml": run + "  - {name: path-context, value: sub}\n"}
    fork.sync(files, carried, {"sub/Dockerfile": "FROM a\nCOPY sub/main.go .\n"}, carried)
    assert shown(fork.verify("references")) == [("error", "stale-path", "sub/Dockerfile", "sub/sub/main.go")]


def test_a_package_that_the_dockerfile_does_not_copy(fork):
    main = 'package main\n\nimport (\n\t"example.com/pump/pkg/a"\n)\n'
    files = {"go.mod": "module example.com/pump\n", "main.go": main, "pkg/a/a.go": "package a\n"}
    carried = {"Dockerfile": "FROM go\nCOPY go.mod main.go ./\nCOPY pkg/a pkg/a\nRUN go build -o out .\n"}
    grown = {"pkg/a/a.go": 'package a\n\nimport b "example.com/pump/pkg/b"\n', "pkg/b/b.go": "package b\n"}
    report = fork.sync(files, carried, grown, carried).verify("references")
    assert shown(report) == [("error", "package-not-copied", "Dockerfile", "pkg/b")]


BROKEN = {"Makefile": "a:\n\tsh hack/old.sh\n"}


def test_what_was_broken_before_is_a_note(fork):
    edited = {"Makefile": "# Shifted.\n" + BROKEN["Makefile"]}
    report = fork.sync(OLD, BROKEN | MOVED, MOVED, edited).verify("references")
    assert [finding.severity for finding in report.findings] == ["note"]


def test_what_upstream_broke_itself_is_a_warning(fork):
    [finding] = fork.sync(OLD | BROKEN, upstream=MOVED).verify("references").findings
    assert (finding.severity, finding.evidence) == ("warning", ("It is the same in upstream.",))


def test_on_a_lone_head_the_history_tells_and_nothing_is_an_error(fork):
    fork.revisions = {"head": fork.commit("Move", MOVED, fork.commit("Start", OLD | BROKEN))}
    assert shown(fork.verify("references")) == [("warning", "stale-path", "Makefile", "hack/old.sh")]


def test_what_the_target_branch_has_fixed_since_is_no_finding(fork):
    start = fork.commit("Start", OLD | BROKEN)
    base = fork.commit("Stop calling it", {"Makefile": "a:\n\ttrue\n"}, start)
    fork.revisions = {"base": base, "head": fork.commit("Move", MOVED, start)}
    assert fork.verify("references").findings == ()


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (WORKFLOW, "jobs: [\n"),
        pytest.param(WORKFLOW, workflow(*["run: id"] * 500, job=matrix(f"n: {list(range(256))}")), id="matrix"),
        ("a.sh", "( " * 400 + "true" + " )" * 400),
    ],
)
def test_what_cannot_be_read_is_not_checked(fork, path, text):
    assert [item.path for item in audit(fork, {path: text}).not_checked] == [path]


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"ci/a.sh": "cat config/old/a.yaml\n"}, "config/old/a.yaml"),
        ({"ci/a.sh": "for name in a; do cat config/old/$name.yaml; done\n"}, "config/old/a.yaml"),
        ({"ci/a.sh": "cd config/old\n"}, "config/old"),
        ({"ci/a.sh": "N=old; ci/show config/$N/\n", "ci/show": Mode("100755", "#!/bin/sh\n")}, "config/old"),
        ({"ci/a.sh": "make -C sub lint\n"}, "lint"),
    ],
)
def test_a_script_that_nobody_changed(fork, files, named):
    assert [row[2:] for row in shown(fork.sync(OLD | files, upstream=MOVED).verify("references"))] == [
        ("ci/a.sh", named)
    ]


@pytest.mark.parametrize(("script", "found"), [("mkdir made\n", 0), ("mkdir other\n", 1)])
def test_what_a_script_that_nobody_changed_creates_is_an_output(fork, script, found):
    carried = {"k/kustomization.yaml": "resources: [../made/deep]\n"}
    files = {"prepare.sh": 'cd "$(git rev-parse --show-toplevel)"\n' + script}
    assert len(fork.sync(files, carried, {"a": ""}, carried).verify("references").findings) == found


def test_the_frame_of_a_manifest_makes_no_new_file_its_successor(fork):
    frame = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: {0}\nspec:\n  template:\n    image: {0}-1\n"
    old = {"a/kustomization.yaml": "resources: [pump.yaml]\n", "a/pump.yaml": frame.format("pump")}
    fork.sync(old, {"OWNERS": "x"}, {"a/pump.yaml": None, "b/tap.yaml": frame.format("tap")})
    assert [each.message for each in fork.verify("references").findings] == ["It names a/pump.yaml, which is gone."]
