"""A file of the fork's needs a name that upstream's file gave."""

import pytest

from carrycheck import audit
from tests.support import shown

MAKEFILE = 'LDFLAGS ?= -s\n\nbuild:\n\tgo build -ldflags "$(LDFLAGS)" ./cmd\n'
ACCOUNT = "kind: ServiceAccount\nmetadata:\n  name: manager\n"
BINDING = "kind: RoleBinding\nmetadata:\n  name: corp\nsubjects:\n- {kind: ServiceAccount, name: manager}\n"
POD = (
    "kind: Pod\nmetadata:\n  name: web\n  labels:\n    tier: front\nspec:\n  volumes:\n  - name: certs\n"
    "  containers:\n  - name: app\n    ports:\n    - name: metrics\n      containerPort: 80\n"
)
SERVICE = "kind: Service\nmetadata:\n  name: corp\nspec:\n  {}\n".format
JOBS = "jobs:\n  compile:\n    steps:\n    - id: meta\n      run: make\n"
WORKFLOW = ".github/workflows/a.yml"
# Upstream's file and its text, the name in it, and the fork's file and its text. In one file, the fork's comes last.
NAMES = {
    "an object": ("config/a.yaml", ACCOUNT, "manager", "config/corp.yaml", BINDING),
    "a label": ("config/a.yaml", POD, "front", "config/corp.yaml", SERVICE("selector: {tier: front}")),
    "a port": ("config/a.yaml", POD, "metrics", "config/corp.yaml", SERVICE("ports: [{targetPort: metrics}]")),
    "a volume": ("config/a.yaml", POD, "certs", "config/a.yaml", "    volumeMounts:\n    - name: certs\n"),
    "a job": (WORKFLOW, JOBS, "compile", WORKFLOW, "  scan:\n    needs: [compile]\n"),
    "a step": (WORKFLOW, JOBS, "meta", WORKFLOW, "    - run: scan ${{ steps.meta.outputs.tag }}\n"),
    "a template": (
        *("chart/templates/_a.tpl", '{{- define "app.name" -}}a{{- end }}\n', "name"),
        *("chart/templates/corp.yaml", 'metadata:\n  name: {{ include "app.name" . }}\n'),
    ),
    "a function": ("hack/lib.sh", "build_image() {\n  make\n}\n", "build_image", "hack/corp.sh", "build_image corp\n"),
    "set for Make": ("Makefile", MAKEFILE, "LDFLAGS", "corp.mk", "LDFLAGS += -X main.vendor=corp\n"),
    "read from Make": ("Makefile", MAKEFILE, "LDFLAGS", "corp.mk", 'fips:\n\tgo build -ldflags "$(LDFLAGS)"\n'),
    "a build argument": (
        *("Dockerfile", "FROM golang\nARG FIPS_MODE\nRUN make $FIPS_MODE\n", "FIPS_MODE"),
        *("hack/corp.sh", "docker build --build-arg FIPS_MODE=1 .\n"),
    ),
    "a container's variable": (
        *("main.go", 'package main\n\nvar mode = os.Getenv("AUTH_MODE")\n', "AUTH_MODE"),
        *("deploy/corp.yaml", "env:\n- name: AUTH_MODE\n  value: oidc\n"),
    ),
}


def found(fork, old, base, upstream, head):
    report = fork.sync(old, base, upstream, head).verify("references")
    return [(each.rule, each.severity, each.path, each.new) for each in report.findings]


@pytest.mark.parametrize("is_followed", [False, True])
@pytest.mark.parametrize(("path", "text", "name", "own", "added"), NAMES.values(), ids=NAMES)
def test_upstream_renamed_it(fork, path, text, name, own, added, is_followed):
    new = f"NEW_{name}" if name.isupper() else f"new_{name}"
    later, now = (each.replace(f"{name}", new).replace("new_name:", "name:") for each in (text, added))
    base, head = (
        {own: each * (own == path) + ours} for each, ours in ((text, added), (later, now if is_followed else added))
    )
    result = found(fork, {path: text}, base, {path: later}, head)
    assert [(*each[:3], new in each[3]) for each in result] == [("name-gone", "error", own, True)] * (not is_followed)


@pytest.mark.parametrize(("moved", "expected"), [({}, ["warning"]), ({"config/b.yaml": ACCOUNT}, [])])
def test_an_object_that_upstream_removed_or_moved(fork, moved, expected):
    own = {"config/corp.yaml": BINDING}
    result = found(fork, {"config/a.yaml": ACCOUNT}, own, {"config/a.yaml": None} | moved, own)
    assert [severity for _, severity, _, _ in result] == expected


def test_a_variable_that_is_still_read_elsewhere(fork):
    own = {"corp.mk": "LDFLAGS += -w\n", "hack/build.sh": 'go build "$LDFLAGS"\n'}
    assert not found(fork, {"Makefile": MAKEFILE}, own, {"Makefile": MAKEFILE.replace("LDFLAGS", "APP_LDFLAGS")}, own)


def test_plan_foretells_it_and_sync_stops_there(fork):
    later = {"config/a.yaml": ACCOUNT.replace("manager", "controller")}
    trees = fork.sync({"config/a.yaml": ACCOUNT}, {"config/corp.yaml": BINDING}, later).revisions | {"head": None}
    plan = audit.plan(fork.path, **{tree: sha for tree, sha in trees.items() if sha})
    assert shown(plan) == [("warning", "plan-misfit", "config/corp.yaml", "")]
    merged = audit.sync(audit.Scope(fork.path, trees), dry_run=True)
    assert [(each.path, each.status) for each in merged.files] == [("config/corp.yaml", "conflict")]
    assert any("leaves 1 conflict" in each for each in plan.remarks)


def test_a_bundle_makes_its_own_account(fork):
    own = {"bundle/a.yaml": "kind: ClusterServiceVersion\npermissions:\n- {serviceAccountName: manager, rules: [a]}\n"}
    assert not found(fork, {"config/a.yaml": ACCOUNT}, own, {"config/a.yaml": None}, own)


def test_a_file_with_conflict_markers_has_lost_no_name(fork):
    scan, later = "  scan:\n    if: ${{ needs.compile.result }}\n", JOBS.replace("compile", "build")
    marked = f"<<<<<<< fork\n{JOBS}{scan}=======\n{later}>>>>>>> upstream\n"
    assert not found(fork, *({WORKFLOW: each} for each in (JOBS, JOBS + scan, later, marked)))


def test_a_file_that_may_have_the_name_and_does_not_parse(fork):
    own = {"config/corp.yaml": BINDING, "config/b.yaml": "name: [manager\n"}
    report = fork.sync({"config/a.yaml": ACCOUNT}, own, {"config/a.yaml": None}, own).verify("references")
    assert any(each.path == "config/b.yaml" and "are gone" in each.reason for each in report.not_checked)


def test_windows_line_ends_and_a_byte_order_mark(fork):
    def saved(text):
        return b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()

    own, later = {"config/corp.yaml": saved(BINDING)}, saved(ACCOUNT.replace("manager", "controller"))
    result = found(fork, {"config/a.yaml": saved(ACCOUNT)}, own, {"config/a.yaml": later}, own)
    assert result == [("name-gone", "error", "config/corp.yaml", "controller")]
