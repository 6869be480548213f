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


@pytest.mark.parametrize("home", ["app/run.py", "core/run.py"])
def test_nor_does_an_edited_one_wherever_upstream_has_the_file_now(fork, home):
    upstream = {"app/run.py": None} | {home: SIDES[2]["app/run.py"]}
    assert told(fork, *SIDES[:2], upstream, {"app/run_old.py": "# Keep.\n" + SIDES[1]["app/run.py"]}) >= {
        ("carry-lost", home)
    }


@pytest.mark.parametrize(
    ("now", "is_lost"),
    [
        ("Dockerfile.ubi.orig", True),
        ("Dockerfile.ubi~HEAD", True),
        ("docs/Dockerfile.ubi", True),
        ("ci/Dockerfile.ubi", False),
    ],
)
def test_a_file_of_the_forks_under_another_name(fork, now, is_lost):
    image = "FROM ubi9\nRUN make fips\nUSER 1000\n"
    found = told(fork, SIDES[0], {"Dockerfile.ubi": image}, SIDES[2], {now: image})
    assert found == ({("carry-lost", "Dockerfile.ubi")} if is_lost else set())


def test_a_test_runs_under_any_name(fork):
    old = "def test_run():\n    assert run()\n"
    ours = old + "\n\ndef test_guard():\n    assert guard(token)\n    assert not guard(None)\n"
    sides = ({"tests/test_run.py": each} for each in (old, ours, old + "    assert stop()\n"))
    assert told(fork, *sides, {"tests/test_run_fork.py": ours}) == set()


def test_a_comment_in_upstreams_test_does_not_excuse_a_lost_check(fork):
    def test(*lines):
        return {"a_test.go": go(*lines).replace("Run(cfg *Config)", "TestRun(t *testing.T)")}

    trees = test("x := run()"), test("x := run()", "require.True(t, x.Secure)"), test("x := run()", "stop(x)")
    assert told(fork, *trees, test("x := run() // Slow.", "stop(x)")) == {("carry-lost", "a_test.go")}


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
