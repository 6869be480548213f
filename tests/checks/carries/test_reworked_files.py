"""Carries in build files and manifests that upstream has reworked. A port of one is no error, and its loss is."""

import pytest

from tests.support import shown

IMAGE = f"FROM golang:1.22@sha256:{'a' * 64} AS build\nCOPY . .\nRUN go build -o app .\n"
MAKE = "build: generate\n\tgo build -o bin/app .\n"
SHELL = "set -e\nwrite_config /etc/app\nstart_proxy now\nexec server --port 80\n"
JOB = "jobs:\n  build:\n    runs-on: ubuntu\n    steps:\n    - name: Build\n      run: go build ./...\n"
PUSH = "    - name: Push\n      run: docker push app\n"
OVERLAY = "bases:\n- ../crd\n- ../app\ncommonLabels:\n  app: web\n"
FIPS = "go build", "go build -tags fips"
# The path, the old text, the fork's edit and upstream's.
REWORKED = {
    "a pinned base image": ("Dockerfile", IMAGE, ("golang", "ubi/go-toolset"), ("22@sha256:aa", "23@sha256:bb")),
    "a command that grew": ("build.sh", "go build .\n", FIPS, (" .", " . | tee build.log && strip app")),
    "a new stage": ("Dockerfile", IMAGE, FIPS, ("RUN", "FROM build AS compile\nRUN")),
    "a renamed target": ("Makefile", MAKE, ("generate", "generate verify"), ("build:", "manager:")),
    "a line in a renamed target": ("Makefile", MAKE, ("app .\n", "app .\n\tsign bin/app\n"), ("build:", "manager:")),
    "a deleted command with other arguments": (
        "start.sh",
        SHELL,
        ("write_config /etc/app\n", ""),
        ("/etc/app", "$DIR"),
    ),
    "a command that is now a script": ("ci.yml", JOB, FIPS, ("run: go", "run: |\n        go generate\n        go")),
    "a deleted step of a renamed job": ("ci.yml", JOB + PUSH, (PUSH, ""), ("  build:", "  compile:")),
    "a deleted entry of a renamed list": ("kustomization.yaml", OVERLAY, ("- ../crd\n", ""), ("bases", "resources")),
    "a setting that is now deeper": (
        "kustomization.yaml",
        OVERLAY.replace("  app", "    app"),
        ("web\n", "web\n    part-of: fork\n"),
        ("commonLabels:", "labels:\n- pairs:"),
    ),
}


@pytest.mark.parametrize(("path", "old", "ours", "theirs"), REWORKED.values(), ids=REWORKED)
@pytest.mark.parametrize("is_ported", [True, False])
def test_only_the_loss_is_an_error(fork, path, old, ours, theirs, is_ported):
    base, upstream = old.replace(*ours), old.replace(*theirs)
    texts = old, base, upstream, base.replace(*theirs) if is_ported else upstream
    report = fork.sync(*({path: each} for each in texts)).verify("carries")
    assert [level for level, *_ in shown(report)].count("error") == (not is_ported)


@pytest.mark.parametrize(("key", "is_error"), [("createdAt", False), ("notAfter", True)])
def test_an_earlier_time_is_a_loss_unless_a_tool_stamped_it(fork, key, is_error):
    texts = (f'{key}: "2026-08-{day}T17:44:17Z"\n' for day in (10, 20, 15))
    report = fork.sync(*({"bundle/app.yaml": each} for each in texts)).verify("carries")
    assert shown(report) == [("error", "carry-lost", "bundle/app.yaml", "")] * is_error


@pytest.mark.parametrize("step", [1, -1])
def test_one_side_renames_an_entry_and_the_other_changes_it(fork, step):
    pod = "containers:\n- name: {}\n  image: app\n  workingDir: /app\n  imagePullPolicy: {}\n".format
    texts = pod("app", "Always"), *(pod("web", "Always"), pod("app", "Never"))[::step], pod("web", "Never")
    assert not fork.sync(*({"pod.yaml": each} for each in texts)).verify("carries").findings
