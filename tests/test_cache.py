"""The cache changes nothing but the time."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from carrycheck import audit, cache, limits
from carrycheck.checks.crd import wording
from carrycheck.languages.go.facts import declarations
from carrycheck.languages.registry import language_of
from carrycheck.matching import cached_outlines as shelved
from carrycheck.report import render
from tests.support import ROOT, carrycheck, shown

GO = "package p\n\nfunc Run() {{\n\tprepare()\n{}\tfinish()\n{}}}\n"
OURS, THEIRS = "\tauthenticate(user)\n", "\tobserve(metrics)\n"
CRD = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: jobs.example.com}
spec:
  group: example.com
  names: {kind: Job, plural: jobs}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}MORE}}}}
"""
WIDE, NARROW = CRD.replace("MORE", ", limit: {type: integer}"), CRD.replace("MORE", "")
SOURCES = {
    "a.go": "package p\n\n// +kubebuilder:rbac:groups=a,resources=b,verbs=get\nfunc F(a int) error {\n"
    '\tif a > 1 {\n\t\tlog.Info("big")\n\t\treturn nil\n\t}\n\treturn g(T{A: 1})\n}\n',
    "a.py": "def f(a):\n    x = g(a) if a else {'k': 1, 'k': 2}\n    if x:\n        return 1\n    print(x)\n",
    "a.ts": "export function f(a: number) { if (a) { return g(a) } a && h({ k: 1 }) }\n",
    "a.yaml": "kind: Role\nmetadata: {name: r}\nrules:\n- resources: [pods]\n  verbs: [get]\na: 1\na: 'true'\n",
    "go.mod": "module m\n\nrequire example.com/a v1.0.0\n",
    "pyproject.toml": '[project]\ndependencies = ["a>=1"]\n',
    "Makefile": "# Build\nall:\n\tgo build\n",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/carrycheck"


@pytest.fixture
def lossy(fork):
    return fork.sync(
        {"p/run.go": GO.format("", ""), "crd.yaml": WIDE},
        base={"p/run.go": GO.format(OURS, "")},
        upstream={"p/run.go": GO.format("", THEIRS), "crd.yaml": NARROW},
    )


def push(fork, changes, message="Go on"):
    fork.revisions["head"] = fork.commit(message, changes, fork.revisions["head"])


def agreed(fork, **options):
    """The report, once it is known to be the same without the cache, with it, and with what that run left."""
    plain, *cached = (fork.verify(cache=each, explain_all=True, **options) for each in (False, True, True))
    assert [render(each, "json") for each in cached] == [render(plain, "json")] * 2
    return plain


def rules(report):
    return {rule for _, rule, _, _ in shown(report)}


def test_each_push_is_judged_anew(lossy):
    assert rules(agreed(lossy)) == {"carry-lost", "crd-field-removed"}
    push(lossy, {"NOTES.md": "Notes\n", "p/run.go": GO.format(OURS, THEIRS)})
    assert rules(agreed(lossy)) == {"crd-field-removed"}
    push(lossy, {"crd.yaml": WIDE})
    assert "crd-field-removed" not in rules(agreed(lossy))
    push(lossy, {"crd.yaml": NARROW, "p/run.go": GO.format("", THEIRS)}, "Fix lint")
    assert rules(agreed(lossy)) == {"carry-lost", "crd-field-removed"}


def test_a_changed_configuration_or_ref_is_heeded(lossy, tmp_path):
    assert "crd-field-removed" in rules(agreed(lossy, base="main"))
    (file := tmp_path / "carries.yaml").write_text("version: 1\nignore: [crd.yaml]\n")
    assert rules(agreed(lossy, base="main", config=file)) == {"carry-lost"}
    lossy.git("update-ref", "refs/heads/main", lossy.revisions["upstream"])
    assert rules(agreed(lossy, base="main")) == set()


def test_uncommitted_files_are_judged_as_they_are(lossy):
    lossy.git("checkout", "--quiet", "--force", "sync")
    for ours, expected in (("\n", True), (OURS, False)):
        (lossy.path / "p/run.go").write_text(GO.format(ours, THEIRS))
        assert ("carry-lost" in rules(agreed(lossy, head=None))) is expected


def test_what_was_computed_around_a_missing_blob_is_not_kept(fork):
    example = "apiVersion: example.com/v1\nkind: Job\nspec: {limit: 1}\n"
    fork.sync({"crd.yaml": WIDE, "job.yaml": example}, upstream={"crd.yaml": NARROW})
    oid = fork.git("rev-parse", "sync:job.yaml")
    (loose := fork.path / ".git/objects" / oid[:2] / oid[2:]).rename(aside := fork.path / "aside")
    without = agreed(fork)
    aside.rename(loose)
    assert render(agreed(fork), "json") != render(without, "json")


def test_a_shallow_history_is_not_remembered(lossy):
    (shallow := lossy.path / ".git/shallow").write_text(f"{lossy.revisions['base']}\n")
    cut = agreed(lossy)
    shallow.unlink()
    assert render(agreed(lossy), "json") != render(cut, "json")


def test_after_a_push_the_other_files_are_not_parsed_again(lossy, monkeypatch):
    before = lossy.verify(cache=True)
    push(lossy, {"NOTES.md": "Notes\n"})
    monkeypatch.delattr(declarations, "outline")
    monkeypatch.delattr(wording, "findings")
    assert shown(lossy.verify(cache=True)) == shown(before)


@pytest.mark.parametrize("path", SOURCES)
def test_facts_come_back_as_they_were(path):
    def read():
        with cache.shelf("test") as shelf:
            found = shelved.outline(shelf, language_of(path), path, "1" * 40, SOURCES[path].encode())
            units = [(u.name, u.line, u.source, u.is_function, u.is_registered, u.facts) for u in found.units.values()]
            return {u.is_shelved for u in found.units.values()}, repr((units, found.doubled, found.repeated_keys()))

    (were_shelved, first), (are_shelved, second) = read(), read()
    assert (were_shelved, are_shelved, second) == ({False}, {True}, first)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"authenticate", b"prepare12345"),
    ],
    ids=["emptied", "cut", "altered"],
)
def test_a_damaged_cache_changes_nothing(lossy, folder, damage):
    agreed(lossy)
    shelves = {file: file.read_bytes() for file in folder.iterdir()}
    assert any(damage(data) != data for data in shelves.values())
    for file, data in shelves.items():
        file.write_bytes(damage(data))
    agreed(lossy)


def test_nor_does_a_folder_that_cannot_be_written(lossy, folder):
    folder.parent.write_text("A file is in the way.")
    assert "carry-lost" in rules(agreed(lossy))


@pytest.mark.parametrize("command", ["verify", "restore", "plan"])
def test_the_commands_use_it_unless_told_not_to(lossy, folder, command):
    flags = [*lossy.flags[:6], "v1.1.0"] if command == "plan" else lossy.flags
    plain = carrycheck(command, *flags, "--no-cache")
    assert plain.stdout and not folder.exists()
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(lambda _: carrycheck(command, *flags), range(3)))
    assert {(run.returncode, run.stdout, run.stderr) for run in runs} == {
        (plain.returncode, plain.stdout, plain.stderr)
    }
    assert {file.suffix for file in folder.iterdir()} == {".shelf"}


def test_the_api_leaves_the_folder_alone_by_default(lossy, folder):
    audit.verify(lossy.path, **lossy.revisions)
    assert not folder.exists()


def test_the_least_recently_used_shelves_make_room(monkeypatch, folder):
    monkeypatch.setattr(limits, "CACHE_BYTES", 2500)
    for name in "abac":
        with cache.shelf(name) as shelf:
            shelf.put("key", "x" * 1000)
        for file in folder.iterdir():
            os.utime(file, (0, file.stat().st_mtime - 10))
    for name, is_kept in (("a", True), ("b", False), ("c", True)):
        with cache.shelf(name) as shelf:
            assert ("key" in shelf) is is_kept


def test_edited_code_is_served_nothing_that_the_old_code_left(tmp_path):
    shutil.copytree(ROOT / "carrycheck", tmp_path / "carrycheck", ignore=shutil.ignore_patterns("__pycache__"))
    script = "from carrycheck import cache\n{}\nwith cache.shelf('a') as s: print(s.get('k')); s.put('k', 1)"

    def run(meanwhile=""):
        command = [sys.executable, "-c", script.format(meanwhile)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.strip()

    assert [run(), run()] == ["None", "1"]
    edit = "import pathlib, time; time.sleep(0.05); pathlib.Path('carrycheck/prose.py').write_text('')"
    assert [run(edit), run(), run()] == ["None", "None", "1"]
