"""What a sync leaves lying about does no work, and so makes up for no loss."""

import pytest


def go(*lines):
    return "package app\n\nfunc Run(cfg *Config) {\n" + "".join(f"\t{line}\n" for line in lines) + "}\n"


def py(*lines):
    return "def run(cfg):\n" + "".join(f"    {line}\n" for line in lines)


def told(fork, old, base, upstream, head, severity="error"):
    findings = fork.sync(old, base, upstream, head).verify("carries").findings
    return {(each.rule, each.path) for each in findings if each.severity == severity}


OLD, OURS, THEIRS = ("start(cfg)", "stop(cfg)"), ("start(cfg)", "guard(cfg)", "stop(cfg)"), ("begin(cfg)", "stop(cfg)")
OWN = "\n\ndef guard(cfg):\n    require_token(cfg.token)\n    audit(cfg.user, cfg.token)\n"
SIDES = {"app/run.py": py(*OLD)}, {"app/run.py": py(*OURS) + OWN}, {"app/run.py": py(*OLD, "flush(cfg)")}
LOST = {("carry-lost", "app/run.py")}


@pytest.mark.parametrize("copy", ["app/run_LOCAL_812.py", "app/run_old.py", "backup/app/run.py"])
def test_a_copy_of_the_forks_file_keeps_no_carry(fork, copy):
    head = {copy: SIDES[1]["app/run.py"], "NOTES.md": f"The old code is in {copy}.\n"}
    assert told(fork, *SIDES, head) == LOST
    assert told(fork, *SIDES, head, "warning") >= {("new-divergence", copy)}


def test_a_copy_that_the_sync_puts_to_use_keeps_it(fork):
    old = SIDES[0] | {"app/main.py": "from app.run import run\n\nrun(load())\n"}
    head = {"app/run_fork.py": SIDES[1]["app/run.py"], "app/main.py": "from app.run_fork import run\n\nrun(load())\n"}
    assert told(fork, old, *SIDES[1:], head) == set()


def test_a_copy_of_upstreams_file_keeps_none_of_its_changes(fork):
    head = SIDES[1] | {"app/run_REMOTE_812.py": SIDES[2]["app/run.py"]}
    assert told(fork, *SIDES, head) == {("upstream-change-lost", "app/run.py")}


def test_a_copy_in_the_same_go_package_declares_its_names_twice(fork):
    found = told(fork, {"a.go": go(*OLD)}, {"a.go": go(*OURS)}, {"a.go": go(*OLD, "flush(cfg)")}, {"b.go": go(*OURS)})
    assert found == {("carry-lost", "a.go"), ("carry-doubled", "b.go")}


def test_a_manifest_that_names_lost_code_is_no_port(fork):
    head = {"deploy/notes.yaml": "todo: [guard, require_token, audit]\n"}
    assert told(fork, *SIDES, head) == LOST


@pytest.mark.parametrize("edit", ["verify() // Run needs this.", "verify(strict())"])
def test_a_comment_or_an_edit_of_the_callee_is_no_port_of_a_call(fork, edit):
    old = {"a.go": go(*OLD), "b.go": "package app\n\nfunc requireToken() {\n\tverify()\n}\n"}
    old["c.go"] = "package app\n\nfunc Admin() { requireToken() }\n"
    ours = {"a.go": go("start(cfg)", "requireToken()", "stop(cfg)")}
    head = {"a.go": go("start(cfg)", "// TODO: call requireToken again", "stop(cfg)")}
    head["b.go"] = old["b.go"].replace("verify()", edit)
    assert told(fork, old, ours, {"NEWS": "1"}, head) == {("carry-lost", "a.go")}


def test_a_value_in_a_doc_is_no_setting(fork):
    old, ours, theirs = ({"run.sh": f"REGISTRY={each}\nrun\n"} for each in ("hub.io", "own.io", "${REGISTRY:-new.io}"))
    assert told(fork, old, ours, theirs, {"NOTES.md": "REGISTRY=own.io\n"}) == {("carry-lost", "run.sh")}
