"""The hooks, as real git and real pre-commit run them."""

import subprocess
import sys

import pytest
import yaml

from tests.support import ROOT

STEPS = "a\nb\nc\nd\ne\nf\n"


@pytest.fixture
def hooked(fork, tmp_path, monkeypatch):
    """Its hook is the published one, but for where the program is installed."""
    old = fork.commit("Release 1.0", {"run.sh": STEPS}, ref="refs/tags/v1.0.0")
    fork.commit("Carry", {"run.sh": f"audit\n{STEPS}token\n"}, old, ref="refs/heads/main")
    new = fork.commit("Release 1.1", {"run.sh": f"{STEPS}drain\n"}, old, ref="refs/tags/v1.1.0")
    fork.git("remote", "add", "upstream", tmp_path / "upstream")
    fork.git("update-ref", "refs/remotes/upstream/main", new)
    fork.git("init", "--bare", tmp_path / "origin")
    fork.git("remote", "add", "origin", tmp_path / "origin")
    fork.git("push", "origin", "main")
    fork.git("checkout", "--force", "-b", "update")
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    hook |= {"language": "system", "entry": f"{sys.executable} -m {hook['entry']}"}
    (tmp_path / "hooks.yaml").write_text(yaml.safe_dump({"repos": [{"repo": "local", "hooks": [hook]}]}))
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    install = ["install", "-c", tmp_path / "hooks.yaml", "-t", "pre-push", "-t", "pre-merge-commit"]
    subprocess.run([sys.executable, "-m", "pre_commit", *install], cwd=fork.path, check=True)
    return fork


def refused(fork, *command):
    done = subprocess.run(["git", *command], cwd=fork.path, capture_output=True, text=True)
    return done.returncode != 0 and "carry-lost" in done.stdout + done.stderr


def test_before_a_merge_commit(hooked):
    assert refused(hooked, "merge", "--no-edit", "-X", "theirs", "v1.1.0")


def test_before_the_push_of_a_branch_that_is_not_checked_out(hooked):
    hooked.git("merge", "--no-edit", "--no-verify", "-X", "theirs", "v1.1.0")
    hooked.git("checkout", "main")
    assert refused(hooked, "push", "origin", "update")
