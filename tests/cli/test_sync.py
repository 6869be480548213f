"""`carrycheck sync`, as a user runs it."""

import json
import resource
import subprocess
import sys

import pytest

from tests.support import ROOT, carrycheck

OLD = {"deploy/a.yaml": "a: 1\n", "deploy/b.yaml": "size: 1\nz: 0\n"}
BASE = {"deploy/a.yaml": "a: 1\ntls: true\n", "deploy/b.yaml": "size: 2\nz: 0\n"}
UPSTREAM = {"deploy/a.yaml": "a: 1\nnew: 1\n", "deploy/b.yaml": "size: 3\nz: 0\n", "NEWS": "1.1\n"}


@pytest.fixture
def ready(fork):
    """One conflict of git's can be resolved, and one cannot."""
    fork.sync(OLD, BASE, UPSTREAM).git("checkout", "--quiet", "--force", "main")
    fork.git("branch", "--delete", "--force", "sync")
    return fork


def run(fork, *args, command="sync"):
    return carrycheck(command, *args, cwd=fork.path)


def state(fork):
    return fork.git("status", "--porcelain", "--ignored"), fork.git("rev-parse", "HEAD", "MERGE_HEAD", check=False)


def resolve(fork, path="deploy/b.yaml", text="size: 2\nz: 0\n"):
    (fork.path / path).write_text(text)
    fork.git("add", path)


def test_a_conflict_is_told_with_its_carry_and_upstreams_commit(ready):
    done = run(ready, "v1.1.0")
    assert done.returncode == 1
    title, commit = "deploy/b.yaml: changes size from 1 to 2", ready.revisions["upstream"][:9]
    assert f"deploy/b.yaml:1  the carry: {title}; upstream {commit} Release 1.1" in done.stdout
    assert ready.git("status", "--porcelain").split("\n") == ["A  NEWS", "M  deploy/a.yaml", "UU deploy/b.yaml"]


def test_git_can_commit_it(ready):
    run(ready, "v1.1.0")
    resolve(ready)
    ready.git("commit", "--no-edit")
    assert ready.git("log", "-1", "--format=%P").split() == [ready.revisions[tree] for tree in ("base", "upstream")]
    assert "Resolved:\n- deploy/a.yaml\n\nLeft to resolve by hand:\n- deploy/b.yaml" in ready.git(
        "log", "-1", "--format=%B"
    )


@pytest.mark.parametrize("by_git", [True, False])
def test_it_can_be_aborted(ready, by_git):
    before = state(ready)
    run(ready, "v1.1.0")
    ready.git("merge", "--abort") if by_git else run(ready, "--abort")
    assert state(ready) == before


def test_continue_stops_at_a_loss_which_restore_mends_in_the_merge(ready):
    run(ready, "v1.1.0")
    assert "deploy/b.yaml must be resolved" in run(ready, "--continue").stderr
    resolve(ready, text="size: 3\nz: 0\n")
    resolve(ready, "deploy/a.yaml", UPSTREAM["deploy/a.yaml"])
    stopped = run(ready, "--continue")
    assert (stopped.returncode, "carry-lost" in stopped.stdout, ready.git("rev-parse", "HEAD")) == (
        1,
        True,
        ready.revisions["base"],
    )
    resolve(ready)
    assert run(ready, "--apply", command="restore").returncode == 0
    assert run(ready, "--continue", "--check-with", "grep -q absent NEWS").returncode == 1
    assert run(ready, "--continue", "--check-with", "grep -q tls deploy/a.yaml").returncode == 0
    assert (ready.git("status", "--porcelain"), ready.git("show", "HEAD:deploy/a.yaml")) == (
        "",
        "a: 1\nnew: 1\ntls: true",
    )
    assert not (ready.path / ".git/MERGE_HEAD").exists()


@pytest.mark.parametrize(
    ("path", "words"),
    [("deploy/a.yaml", "uncommitted changes in deploy/a.yaml"), ("NEWS", "overwrite the untracked NEWS")],
)
def test_it_overwrites_no_work(ready, path, words):
    (ready.path / path).write_text("mine\n")
    (ready.path / ".git/info/exclude").write_text("NEWS\n")
    before, done = state(ready), run(ready, "v1.1.0")
    assert (done.returncode, state(ready), (ready.path / path).read_text()) == (2, before, "mine\n")
    assert words in done.stderr


def test_a_file_that_cannot_be_written_leaves_all_as_it_was(fork):
    fork.sync(OLD, BASE, UPSTREAM | {"large": "x\n" * 100_000}).git("checkout", "--quiet", "--force", "main")
    before = state(fork)
    done = subprocess.run(
        [sys.executable, "-m", "carrycheck", "sync", "v1.1.0", "--repo", fork.path],
        cwd=ROOT,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
    )
    assert (done.returncode, state(fork)) == (2, before), done.stderr


def test_a_dry_run_works_in_a_bare_repository(ready, tmp_path):
    ready.git("clone", "--quiet", "--bare", ".", bare := tmp_path / "bare")
    assert "--dry-run" in carrycheck("sync", "v1.1.0", "--repo", bare).stderr
    result = json.loads(carrycheck("sync", "v1.1.0", "--repo", bare, "--dry-run", "--format", "json").stdout)
    assert [(each["path"], each["status"]) for each in result["files"]] == [
        ("deploy/a.yaml", "resolved"),
        ("deploy/b.yaml", "conflict"),
    ]
    assert "||||||| old upstream\nsize: 1" in ready.git("-C", bare, "show", f"{result['tree']}:deploy/b.yaml")


def test_no_hook_filter_or_driver_runs(ready):
    for key in ("filter.spy.smudge", "filter.spy.clean", "merge.spy.driver", "diff.spy.textconv"):
        ready.git("config", key, "touch .git/spied; cat")
    (ready.path / ".git/info/attributes").write_text("* filter=spy merge=spy diff=spy\n")
    for name in ("post-index-change", "reference-transaction"):
        (hook := ready.path / ".git/hooks" / name).write_text("#!/bin/sh\ntouch .git/spied\n")
        hook.chmod(0o755)
    assert [run(ready, each).returncode for each in ("v1.1.0", "--abort")] == [1, 0]
    assert not (ready.path / ".git/spied").exists()


def test_what_breaks_the_users_command_is_taken_back(fork):
    trees = [
        {"a.yaml": text, "b.yaml": text}
        for text in (OLD["deploy/a.yaml"], BASE["deploy/a.yaml"], UPSTREAM["deploy/a.yaml"])
    ]
    fork.sync(*trees).git("checkout", "--quiet", "--force", "main")
    assert run(fork, "v1.1.0", "--check-with", "! grep -H tls a.yaml").returncode == 1
    assert fork.git("status", "--porcelain").split("\n") == ["UU a.yaml", "M  b.yaml"]
    assert "<<<<<<<" in (fork.path / "a.yaml").read_text()


def test_text_from_the_repository_stays_text(fork):
    path = "[skip ci] @all #12 ##[error].yaml"
    fork.sync(*({path: f"a: {n}\n"} for n in range(3))).git("checkout", "--quiet", "--force", "main")
    said = "".join(run(fork, "v1.1.0", "--dry-run", "--format", form).stdout for form in ("json", "markdown"))
    assert "##[" not in said + run(fork, "v1.1.0").stdout
    assert "- (skip ci) (at)all no. 12" in (fork.path / ".git/MERGE_MSG").read_text()


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ((), "Give UPSTREAM"),
        (("v9",), "no commit 'v9'"),
        (("--continue",), "No merge"),
        (("v1.1.0", "--base", "v1.0.0"), "not checked out"),
    ],
)
def test_bad_input(ready, args, words):
    done = run(ready, *args)
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr


def test_plan_counts_the_conflicts_and_shows_both_lines(ready):
    said = run(ready, "v1.1.0", command="plan").stdout
    assert "`git merge` will show 2 conflicts in 2 files. `carrycheck sync` leaves 1 conflict in 1 file." in said
    assert "+ size: 2\n    upstream has: size: 3" in said
