"""`list --across` on a fork with four releases."""

import json

import pytest

from carrycheck import audit
from carrycheck.errors import CarrycheckError
from tests.support import carrycheck


def go(name, *calls):
    return f"package app\n\nfunc {name}() {{\n" + "".join(f"\t{call}()\n" for call in calls) + "}\n"


@pytest.fixture
def releases(fork):
    old = {f"{name}.go": go(name, f"begin{name}", f"work{name}", f"end{name}") for name in "ABCDE"}
    first = fork.commit("Release 1.0", old, ref="refs/tags/v1.0.0")
    moved = {"D.go": None, "web/D.go": old["D.go"], "C.go": go("C", "beginC", "fixTheLeak", "workC", "endC")}
    moved |= {f"notes{n}.txt": "New.\n" for n in range(3)}
    second = fork.commit("Release 1.1", moved, first, ref="refs/remotes/upstream/main")
    fork.git("remote", "add", "upstream", "https://example.com/pump")

    def carry(tip, subject, name, *calls, **more):
        return fork.commit(
            subject, {f"{name}.go": go(name, f"begin{name}", *calls, f"work{name}", f"end{name}")}, tip, **more
        )

    tip = carry(first, "Guard A", "A", "guardTheDoor")
    tip = carry(tip, "Trace B", "B", "traceEverything")
    tip = carry(tip, "Fix the leak", "C", "fixTheLeak")
    tip = carry(tip, "Meter D", "D", "meterTheFlow", ref="refs/remotes/origin/product-2.9")
    tip = carry(tip, "Limit E", "E", "limitTheSize", "refuseTheRest")
    tip = carry(tip, "Audit A", "A", "guardTheDoor", "auditTheCaller", ref="refs/remotes/origin/product-2.10-ea.1")
    tip = carry(tip, "Stop tracing B", "B")
    merged = {
        "A.go": go("A", "beginA", "guardTheDoor", "workA", "endA"),
        "E.go": go("E", "beginE", "limitTheSize", "workE", "endE"),
        "web/D.go": fork.files[tip]["D.go"],
    }
    fork.commit("Merge v1.1.0", merged, tip, second, tree_of=second, ref="refs/remotes/origin/product-2.10")
    return fork


def states(fork, *revisions):
    return {each.title: " ".join(each.on.values()) for each in audit.across(fork.path, revisions=revisions).carries}


def test_every_state_in_version_order(releases):
    assert states(releases, "origin/product-*") == {
        "Guard A": "kept kept kept",
        "Audit A": "never kept lost",
        "Trace B": "kept kept retired",
        "C: adds the call to fixTheLeak": "kept kept absorbed",
        "Meter D": "kept kept kept",
        "Limit E": "never kept partly",
    }


def test_the_order_of_releases_does_not_follow_the_flags(releases):
    assert (
        states(releases, "origin/product-2.10", "origin/product-2.10-ea.1", "origin/product-2.9")["Audit A"]
        == "lost kept never"
    )


def test_a_backport_that_a_later_release_lacks_is_lost_there(releases):
    tip = releases.git("rev-parse", "origin/product-2.9")
    releases.commit(
        "Add a hotfix", {"hotfix.go": go("Hotfix", "stopTheBleeding")}, tip, ref="refs/remotes/origin/product-2.9"
    )
    assert states(releases, "origin/product-*")["Add a hotfix"] == "kept lost lost"


def test_the_formats(releases):
    def run(form):
        return carrycheck("list", "--repo", releases.path, "--across", "origin/product-*", "--format", form).stdout

    assert "| Audit A<br>A | never had | kept | **lost** |" in run("markdown")
    assert ["never", "had", "kept", "lost", "Audit", "A"] in map(str.split, run("terminal").splitlines())
    row = next(each for each in json.loads(run("json"))["carries"] if "auditTheCaller" in each["summary"])
    assert (row["path"], row["symbol"], row["on"]["origin/product-2.10"]) == ("A.go", "A", "lost")


@pytest.mark.parametrize(
    ("revision", "words"), [("product-*", r"origin/product-\*"), ("nowhere", "no commit 'nowhere'")]
)
def test_bad_input(releases, revision, words):
    with pytest.raises(CarrycheckError, match=words):
        states(releases, revision)


def test_without_an_upstream_remote_it_names_the_command(releases):
    releases.git("remote", "remove", "upstream")
    with pytest.raises(CarrycheckError, match="git remote add upstream"):
        states(releases, "origin/product-*")
