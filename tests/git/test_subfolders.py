"""An upstream that lives in a subfolder of the fork."""

import pytest
import yaml

from carrycheck import audit, starter
from carrycheck.errors import CarrycheckError
from tests.support import carrycheck, shown

SERVE = "package engine\n\nfunc Serve() {{\n{}\tlisten()\n{}}}\n"
FIRST = {
    "README.md": "Engine\n",
    "go.mod": "module engine\n",
    "serve.go": SERVE.format("", ""),
    "engine/doc.go": "package e\n",
    "token.go": "package engine\n\nfunc requireToken() {}\n",
}
SECOND = {"serve.go": SERVE.format("", "\tstop()\n"), "NEWS": "1.1\n"}
PRODUCT = {"README.md": "Product\n", "go.mod": "module product\n", "main.go": "package main\n"}
TOKEN = "\trequireToken()\n"


def under(prefix, files):
    return {prefix + path: text for path, text in files.items()}


def build(fork, how="merge", prefix="libs/engine/", is_lost=True, settings=None):
    """By a subtree merge, by `git subtree --squash`, or by a plain copy."""
    first = fork.commit("Release 1.0", FIRST, ref="refs/tags/v1.0.0")
    second = fork.commit("Release 1.1", SECOND, first, ref="refs/tags/v1.1.0")
    parents = {"merge": ([first], [second]), "copy": ([], [])}.get(how)
    if not parents:
        squashed = fork.commit(f"Squashed '{prefix}' content from commit 1", {}, tree_of=first)
        parents = [squashed], [fork.commit(f"Squashed '{prefix}' changes from 1..2", SECOND, squashed)]
    start = fork.commit("Start", PRODUCT | ({"carries.yaml": settings} if settings else {}))
    added = fork.commit("Add the engine", under(prefix, FIRST), start, *parents[0])
    base = fork.commit("Ask for a token", {f"{prefix}serve.go": SERVE.format(TOKEN, "")}, added, ref="refs/heads/main")
    synced = SECOND | ({} if is_lost else {"serve.go": SERVE.format(TOKEN, "\tstop()\n")})
    fork.commit("Take the new engine", under(prefix, synced), base, *parents[1], ref="refs/heads/sync")
    return second


def add_remote(fork, tip):
    fork.git("remote", "add", "upstream", "https://git.example/engine")
    fork.git("update-ref", "refs/remotes/upstream/main", tip)


@pytest.mark.parametrize("how", ["merge", "squash", "copy"])
@pytest.mark.parametrize("prefix", ["libs/engine/", "engine/"])
@pytest.mark.parametrize("is_lost", [True, False])
def test_its_folder_and_its_commits_are_inferred(fork, how, prefix, is_lost):
    add_remote(fork, build(fork, how, prefix, is_lost))
    report = audit.verify(fork.path, head="sync")
    assert not report.crashes
    assert shown(report) == [("error", "carry-lost", f"{prefix}serve.go", "Serve")] * is_lost
    assert [report.revisions[tree].name for tree in ("old_upstream", "upstream")] == ["v1.0.0", "v1.1.0"]
    assert [each.commits[0].subject for each in report.findings if each.commits] == ["Ask for a token"] * is_lost


@pytest.mark.parametrize("how", ["merge", "squash"])
def test_with_no_remote(fork, how):
    build(fork, how)
    fork.git("tag", "--delete", *(["v1.0.0", "v1.1.0"] if how == "squash" else []))
    assert [each[2] for each in shown(audit.verify(fork.path, base="main", head="sync"))] == ["libs/engine/serve.go"]


NAMED = {"old_upstream": "v1.0.0", "base": "main", "upstream": "v1.1.0", "head": "sync"}


def test_the_flag_outranks_the_setting(fork):
    build(fork, settings="version: 1\nupstream: {prefix: nowhere}\n")
    with pytest.raises(CarrycheckError, match="has no folder nowhere"):
        audit.verify(fork.path, **NAMED)
    flags = (f"--{tree.replace('_', '-')}={name}" for tree, name in NAMED.items())
    done = carrycheck("verify", "--repo", fork.path, *flags, "--upstream-prefix", "./libs/engine/")
    assert (done.returncode, "requireToken" in done.stdout) == (1, True)


def test_the_other_commands(fork):
    add_remote(fork, build(fork))
    path = "libs/engine/serve.go"
    assert f"+++ b/{path}".encode() in audit.restore(audit.Scope(fork.path, NAMED)).patch
    assert [(each.path, each.symbol) for each in audit.inventory(fork.path, head="main")[0].carries] == [
        (path, "Serve")
    ]
    plan = audit.plan(fork.path, upstream="v1.1.0", base="main")
    assert not plan.crashes
    assert path in [each.path for each in plan.findings]
    (carry,) = yaml.safe_load(starter.draft(fork.path, head="main").text)["carries"]
    assert carry["require"][0]["call"] == "requireToken"


@pytest.mark.parametrize("is_squashed", [False, True])
def test_an_upstream_that_moves_its_own_files_is_at_the_root(fork, is_squashed):
    old = fork.commit("Release 1.0", FIRST)
    base = fork.commit("Ask for a token", {"serve.go": SERVE.format(TOKEN, "")}, old)
    upstream = fork.commit("Release 1.1", dict.fromkeys(FIRST) | under("core/", FIRST), old)
    head = fork.commit("Sync", {}, base, *([] if is_squashed else [upstream]), tree_of=upstream)
    report = audit.verify(fork.path, old_upstream=old, base=base, upstream=upstream, head=head)
    assert shown(report) == [("error", "carry-lost", "core/serve.go", "Serve")]
    assert not any("lives in" in each for each in report.remarks)
