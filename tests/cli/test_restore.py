"""`carrycheck restore`, as a user runs it."""

import json

import pytest

from tests.support import Mode, carrycheck

OLD = {"deploy/a.yaml": "a: 1\n", "deploy/b.yaml": "b: 1\n"}
INFER = ("--base", "main", "--upstream", "v1.1.0", "--old-upstream", "v1.0.0")


@pytest.fixture
def lost(fork):
    """Two carries, both lost. The sync branch is checked out."""
    old = fork.commit("Release 1.0", OLD, ref="refs/tags/v1.0.0")
    first = fork.commit("Serve TLS", {"deploy/a.yaml": "a: 1\ntls: true\n"}, old)
    base = fork.commit("Add a role", {"deploy/roles/c.yaml": "c: 1\n"}, first, ref="refs/heads/main")
    upstream = fork.commit("Release 1.1", {"deploy/a.yaml": "z: 0\na: 1\n"}, old, ref="refs/tags/v1.1.0")
    fork.commit("Merge upstream", {}, base, upstream, tree_of=upstream, ref="refs/heads/sync")
    fork.git("checkout", "--quiet", "sync")
    fork.origins = first, base
    return fork


def run(fork, *args, command="restore"):
    return carrycheck(command, *INFER, *args, cwd=fork.path)


def test_the_patch_mends_the_sync(lost, tmp_path):
    done = run(lost, "--format", f"json={tmp_path / 'repairs.json'}")
    assert (done.returncode, lost.git("status", "--porcelain")) == (0, "")
    assert "Restored 2 of 2 errors, in 2 files." in done.stderr
    assert {each["status"] for each in json.loads((tmp_path / "repairs.json").read_text())["repairs"]} == {"restored"}
    lost.git("apply", stdin=done.stdout.encode())
    assert run(lost, command="verify").returncode == 0
    again = run(lost)
    assert (again.returncode, again.stdout) == (0, "")


@pytest.mark.parametrize("key", ["id", "carry"])
def test_only_takes_a_finding_or_a_carry(lost, key):
    findings = json.loads(run(lost, "--format", "json", command="verify").stdout)["findings"]
    patch = run(lost, "--only", next(each[key] for each in findings if each["path"] == "deploy/a.yaml")).stdout
    assert "+tls: true" in patch and "c.yaml" not in patch


def test_an_unknown_id_is_refused(lost):
    done = run(lost, "--only", "nothing")
    assert (done.returncode, done.stdout) == (2, "") and "--only nothing" in done.stderr


def test_a_waived_finding_is_not_restored(lost):
    waiver = "{rule: carry-lost, match: deploy/a.yaml, reason: Given up.}"
    (lost.path / "carries.yaml").write_text(f"version: 1\nwaivers: [{waiver}]\n")
    assert "tls" not in (patch := run(lost).stdout) and "+c: 1" in patch


def test_a_broken_declaration_is_mended_with_its_loss(lost):
    declared = "version: 1\ncarries:\n- {id: tls, why: Safe., require: [{line: 'tls: true', in: deploy/a.yaml}]}\n"
    (lost.path / "carries.yaml").write_text(declared)
    assert run(lost, "--apply").returncode == 0
    assert run(lost, command="verify").returncode == 0


def test_apply_writes_the_working_tree_and_runs_no_filter(lost):
    lost.git("config", "filter.spy.smudge", "touch spied; cat")
    (lost.path / ".git/info/attributes").write_text("* filter=spy\n")
    done = run(lost, "--apply")
    assert (done.returncode, done.stdout) == (0, "")
    assert (lost.path / "deploy/a.yaml").read_text() == "z: 0\na: 1\ntls: true\n"
    assert lost.git("status", "--porcelain").split() == ["M", "deploy/a.yaml", "??", "deploy/roles/"]


@pytest.mark.parametrize("flags", [["--apply"], ["--branch", "mended"]])
@pytest.mark.parametrize("staged", [False, True])
def test_uncommitted_changes_stop_everything(lost, flags, staged):
    (lost.path / "deploy/a.yaml").write_text("z: 5\na: 1\n")
    if staged:
        lost.git("add", "--all")
    done = run(lost, *flags)
    assert done.returncode == 2 and "uncommitted changes in deploy/a.yaml" in done.stderr
    assert not (lost.path / "deploy/roles").exists() and not lost.git("branch", "--list", "mended")


def test_apply_writes_through_no_symlink(lost, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    lost.commit(
        "Link it", {"deploy/roles": Mode("120000", str(outside))}, lost.git("rev-parse", "HEAD"), ref="refs/heads/x"
    )
    lost.git("checkout", "--quiet", "x")
    done = run(lost, "--apply")
    assert (done.returncode, list(outside.iterdir())) == (1, [])
    assert "deploy/roles is no folder" in done.stderr


def test_a_branch_has_a_commit_for_each_carry(lost):
    lost.git("config", "user.name", "Sync robot")
    (hook := lost.path / ".git/hooks/reference-transaction").write_text("#!/bin/sh\ntouch hooked\n")
    hook.chmod(0o755)
    index = (lost.path / ".git/index").read_bytes()
    assert run(lost, "--branch", "mended").returncode == 0
    assert (lost.path / ".git/index").read_bytes() == index and lost.git("status", "--porcelain") == ""
    log = lost.git("log", "--format=%an %B", "sync..mended")
    assert all(f"Restores: {sha}" in log for sha in lost.origins)
    assert sorted(lost.git("log", "--format=%s", "sync..mended").split("\n")) == [
        "Restore: Add a role",
        "Restore: deploy/a.yaml: adds tls = true",
    ]
    assert run(lost, "--head", "mended", command="verify").returncode == 0
    again = run(lost, "--branch", "mended")
    assert again.returncode == 2 and "that branch exists" in again.stderr


def test_a_commit_that_a_rebase_dropped_is_named(fork):
    old = fork.commit("Release 1.0", OLD, ref="refs/tags/v1.0.0")
    base = fork.commit("Add a role", {"deploy/c.yaml": "c: 1\n"}, old, ref="refs/heads/main")
    upstream = fork.commit("Release 1.1", {"deploy/a.yaml": "a: 2\n"}, old, ref="refs/tags/v1.1.0")
    head = fork.commit("Name the owners", {"OWNERS": "approvers: []\n"}, upstream)
    assert f"git cherry-pick {base[:12]}" in run(fork, "--head", head).stderr


def test_apply_keeps_a_files_mode(lost):
    (file := lost.path / "deploy/a.yaml").chmod(0o600)
    assert (run(lost, "--apply").returncode, file.stat().st_mode & 0o777) == (0, 0o600)


def test_exit_2_means_that_nothing_was_written(lost):
    assert run(lost, "--apply", "--format", "json=absent/repairs.json").returncode == 2
    assert lost.git("status", "--porcelain") == ""
    done = run(lost, "--apply", "--format", "json=/dev/full")
    assert (done.returncode, "was changed all the same" in done.stderr) == (1, True)


def test_a_repair_that_breaks_the_users_command_is_left_out(lost):
    done = run(lost, "--check-with", "! grep tls deploy/a.yaml")
    assert (done.returncode, "tls" in done.stdout, "+c: 1" in done.stdout) == (1, False, True)


def test_a_branch_heeds_the_users_configuration_and_quotes_inertly(fork, tmp_path, monkeypatch):
    old = fork.commit("Release 1.0", OLD, ref="refs/tags/v1.0.0")
    base = fork.commit("Café [skip ci] fixes #12 for @ann", {"deploy/c.yaml": "c: 1\n"}, old, ref="refs/heads/main")
    upstream = fork.commit("Release 1.1", {"deploy/a.yaml": "a: 2\n"}, old, ref="refs/tags/v1.1.0")
    head = fork.commit("Merge upstream", {}, base, upstream, tree_of=upstream)
    settings = "[user]\nname = Ann\n[safe]\nbareRepository = explicit\n[i18n]\ncommitEncoding = ISO-8859-1\n"
    (file := tmp_path / "gitconfig").write_text(settings)
    with monkeypatch.context() as patch:
        patch.setenv("GIT_CONFIG_GLOBAL", str(file))
        patch.delenv("GIT_AUTHOR_NAME")
        assert run(fork, "--head", head, "--branch", "mended").returncode == 0
    said = fork.git("log", "-1", "--format=%an %B", "mended")
    assert said.startswith("Ann Restore: ") and said.endswith(" Café (skip ci) fixes no. 12 for (at)ann")
