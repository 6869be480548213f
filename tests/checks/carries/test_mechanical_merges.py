"""Heads that nobody has written a line of: git's own merge, with its markers or with one side of each conflict."""

import pytest

from tests.support import shown


def go(body):
    return {"a.go": f"package a\n\n{body}"}


OLD = "func Serve(c Config) {\n\tlisten(c.Port)\n\tlog()\n\tprepare()\n\tdrain()\n\trun(c)\n}\n"


def test_markers_that_cut_across_declarations_lose_nothing(fork):
    ours = OLD.replace("func Serve(c Config) {", "func Serve(c Config, strict bool) {")
    theirs = OLD.replace("func Serve(c Config) {", "func Serve(c Config) {\n\tstart(c)\n}\n\nfunc start(c Config) {")
    theirs = theirs.replace("\trun(c)\n", "\trun(c)\n\tflush(c.Sink)\n")
    report = fork.merged(
        go(OLD), go(ours), go(theirs.replace("Serve(c Config)", "Serve(c *Config)")), take="both"
    ).verify("carries")
    assert shown(report) == [("error", "conflict-unresolved", "a.go", "")]


def test_a_line_that_is_gone_beside_markers_is_lost(fork):
    ours = OLD.replace("c.Port", "c.TLSPort").replace("\trun(c)\n", "\tauthorize(c.Token)\n\trun(c)\n")
    marked = OLD.replace("\tlisten(c.Port)\n", "<<<<<<< a\n\tlisten(c.TLSPort)\n=======\n\tlisten(c.Addr)\n>>>>>>> b\n")
    report = fork.sync(go(OLD), go(ours), go(OLD.replace("c.Port", "c.Addr")), go(marked)).verify("carries")
    assert shown(report) == [("error", "conflict-unresolved", "a.go", ""), ("error", "carry-lost", "a.go", "Serve")]


def test_a_kept_line_that_misses_its_declaration_is_no_port(fork):
    ours = OLD.replace("\tlisten(c.Port)\n", "\tlimits := loadQuota(c.Tenant)\n\tlisten(c.Port)\n")
    ours = ours.replace("\trun(c)\n", "\trun(c)\n\treport(limits, loadQuota(c.Tenant))\n")
    report = fork.merged(go(OLD), go(ours), go(OLD.replace("c.Port", "c.Addr")), take="theirs").verify("carries")
    assert shown(report) == [("error", "carry-lost", "a.go", "Serve")]


SWAPPED = {
    "a.go": 'package a\n\nimport "example.com/{}/jwt"\n\nfunc f() {{\n\t{}\n\tx()\n\ty()\n\tjwt.Parse(one)\n{}}}\n',
    "a.py": "import {} as jwt\n\n\ndef f():\n\t{}\n\tx()\n\ty()\n\tjwt.parse(one)\n{}",
    "a.ts": 'import * as jwt from "{}";\n\nexport function f() {{\n\t{}\n\tx()\n\ty()\n\tjwt.parse(one)\n{}}}\n',
}
CHECK = "\tjwt.Check(two, 3)\n"


@pytest.mark.parametrize("path", SWAPPED)
@pytest.mark.parametrize("by_fork", [True, False])
def test_another_import_does_not_make_old_lines_one_sides_own(fork, path, by_fork):
    text = SWAPPED[path].format
    sides = [{path: text("other", "mine(5)", CHECK)}, {path: text("first", "start()", "")}]
    fork.merged({path: text("first", "start()", CHECK)}, *sides[:: 1 if by_fork else -1])
    assert shown(fork.verify("carries")) == []


@pytest.mark.parametrize("path", SWAPPED)
def test_upstreams_change_of_an_import_is_lost(fork, path):
    text = SWAPPED[path].format
    ours = {path: text("first", "start()", CHECK)}
    fork.sync({path: text("first", "start()", "")}, ours, {path: text("fixed", "start()", "")}, ours)
    assert shown(fork.verify("carries")) == [("error", "upstream-change-lost", path, "")]


def test_a_lost_constant_has_not_moved_to_any_new_declaration(fork):
    modes = "const (\n\tModeNormal Mode = iota\n\tModeShared\n{})\n"
    old, ours = go(modes.format("")), go(modes.format("\tModeStrict\n"))
    fork.sync(old, ours, {"b.go": "package a\n"}, {"b.go": "package a\n\nfunc Helper() {\n\twork()\n}\n"})
    assert ("error", "carry-lost", "a.go", "ModeStrict") in shown(fork.verify("carries"))


def test_a_declaration_that_is_back_does_not_stand_for_a_like_one_of_the_forks(fork):
    config = "var {} = Config{{\n\tID: {},\n\tFork: 0,\n\tDAO: true,\n\tLondon: 2,\n\tBerlin: 3,\n}}\n".format
    theirs, own = config("Testnet", 17), config("Devnet", 80)
    fork.sync(go(theirs), go(own), go(theirs.replace("3", "4")), go(f"{theirs.replace('3', '4')}\n{own}"))
    assert [row[1] for row in shown(fork.verify("carries"))] == ["carry-resurrected"]


@pytest.mark.parametrize("size", [8, 32])
def test_longer_markers_are_markers_too(fork, size):
    marked = f"{'<' * size} HEAD:a.txt\nours\n{'=' * size}\ntheirs\n{'>' * size} upstream:b.txt\n"
    report = fork.sync(*({"a.txt": each} for each in ("old\n", "ours\n", "theirs\n", marked))).verify("carries")
    assert shown(report) == [("error", "conflict-unresolved", "a.txt", "")]
