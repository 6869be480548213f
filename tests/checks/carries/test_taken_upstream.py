"""Upstream builds what the fork had carried, each time beside the real loss that looks like it."""

import pytest

from tests.checks.carries.test_adapting import findings, func, go, pick
from tests.support import shown


def levels(fork, *trees):
    return [severity for severity, _, _ in findings(fork, *trees)]


def pool(dial, *declarations):
    return {"pkg/a.go": go(func("Dial()", "open()", *dial, "ready()")), "pkg/b.go": go(*declarations)}


@pytest.mark.parametrize(
    ("theirs", "level"), [(("releaseStream", "isOrphaned"), "warning"), (("countStream", "isBusy"), "error")]
)
def test_upstream_has_the_names_that_the_commit_coined(fork, theirs, level):
    def helpers(*names):
        return [func(f"{name}()", "work()") for name in names]

    old, upstream = pool([]), pool(["watch(limit)"], *helpers(*theirs))
    base = pool(["tellOwner(pool)"], *helpers("releaseStream", "isOrphaned"))
    report = fork.sync(old, base, upstream).verify("carries")
    [finding] = [each for each in report.findings if each.symbol == "Dial"]
    assert finding.severity == level
    assert any("Upstream now has isOrphaned and releaseStream" in x for x in finding.evidence) == (level == "warning")


@pytest.mark.parametrize(
    ("theirs", "level"), [("useCreds(cfg.TLSConfig)", "warning"), ("useCreds(cfg.Token)", "error")]
)
def test_both_sides_bring_one_new_word_to_a_place(fork, theirs, level):
    def dial(*lines):
        return go(func("Dial()", "open()", *lines, "ready()"))

    assert levels(fork, dial(), dial("secure(opts.EnableTLS, opts.Bundle)"), dial(theirs), dial(theirs)) == [level]


def test_a_word_that_the_file_had_tells_nothing(fork):
    def dial(*lines):
        return go(func("Dial()", "open()", *lines, "ready()"), func("loadTLS()", "read()"))

    theirs = dial("useCreds(cfg.TLSConfig)")
    assert levels(fork, dial(), dial("secure(opts.EnableTLS, opts.Bundle)"), theirs, theirs) == ["error"]


def test_both_sides_add_one_of_several_like_lines(fork):
    def run(*lines):
        return {"a.py": "def run(x):\n    start()\n" + "".join(f"    {line}\n" for line in lines)}

    same = ("if x:", "    fill(x.keys)", "else:", "    fill(x.keys)", "    seal(x)")
    old, ours = run("fill(x.keys)", "seal(x)"), run(*same, "keep(x)")
    assert findings(fork, old, ours, run(*same), ours) == []


@pytest.mark.parametrize(
    ("index", "expected"), [('export { guard } from "./guard";', []), ("export function guard() {}", ["error"])]
)
def test_an_import_goes_through_an_index(fork, index, expected):
    def app(source):
        return f'import {{ guard }} from "{source}";\n\nexport function run() {{\n  guard();\n}}\n'

    ours = {"src/auth/guard.ts": "export function guard() {\n  deny();\n}\n", "src/auth/index.ts": index}
    old, base = {"src/app.ts": "export function run() {\n}\n"}, ours | {"src/app.ts": app("./auth/guard")}
    report = fork.sync(old, base, {"NOTES": "2"}, ours | {"src/app.ts": app("@auth")}).verify("carries")
    assert [severity for severity, *_ in shown(report)] == expected


def test_a_subject_that_upstream_has_too_excuses_no_loss(fork):
    subject = "Upgrade the client of the object store"
    old = fork.commit("Release 1.0", {"a.go": go(func("Run()", "open()", "done()")), "b.go": go(func("seal()", "x()"))})
    base = fork.commit(subject, {"a.go": go(func("Run()", "open()", "seal()", "done()"))}, old)
    upstream = fork.commit(subject, {"NOTES": "2"}, old)
    head = fork.commit("Merge", {}, base, upstream, tree_of=upstream)
    fork.revisions = {"old_upstream": old, "base": base, "upstream": upstream, "head": head}
    [finding] = fork.verify("carries").findings
    assert finding.severity == "error"
    assert (
        f"Its commit was an early copy of upstream's {upstream[:9]}, which was merged without this." in finding.evidence
    )


def history(fork, old, ours, theirs, head):
    """Each side is a list of commits. The fork's are made first."""
    tips = [first := fork.commit("Release 1.0", old)] * 2
    for at, commits in enumerate((ours, theirs)):
        for files in commits:
            tips[at] = fork.commit("Work", files, tips[at])
    merged = fork.commit("Merge", head, *tips, tree_of=tips[1])
    fork.revisions = {"old_upstream": first, "base": tips[0], "upstream": tips[1], "head": merged}
    return [(severity, rule) for severity, rule, *_ in shown(fork.verify("carries"))]


def update(*lines):
    return {"a.go": go(func("Update()", "begin()", *lines, "finish()"))}


@pytest.mark.parametrize(
    ("between", "expected"), [(update(), []), (update("pause()"), [("error", "carry-resurrected")])]
)
def test_the_forks_function_is_one_that_upstream_had_for_a_while(fork, between, expected):
    assert history(fork, update("lock()"), [update()], [between, update("lock()", "count()")], {}) == expected


@pytest.mark.parametrize(
    ("first", "expected"), [("launch(stream)", []), ("other()", [("error", "upstream-change-lost")])]
)
def test_upstream_took_an_earlier_form_of_the_forks_work(fork, first, expected):
    assert history(fork, update(), [update(first), update()], [update("launch(stream)")], update()) == expected


def test_upstreams_change_that_the_fork_picked_and_took_back_is_still_lost(fork):
    old = fork.commit("Release 1.0", update())
    upstream = fork.commit("Launch it", update("launch(stream)"), old)
    base = fork.commit("Revert", update(), fork.commit("Sync", update("launch(stream)"), old))
    head = fork.commit("Merge", {}, base, upstream)
    fork.revisions = {"old_upstream": old, "base": base, "upstream": upstream, "head": head}
    assert [each[:2] for each in shown(fork.verify("carries"))] == [("error", "upstream-change-lost")]


def test_a_backport_follows_the_next_version_of_a_package(fork):
    def file(package, *lines):
        return go(f'import "example.com/{package}"', func("Ensure()", "ips.List()", *lines))

    added = "find(ips.Options{Address: wanted})"
    theirs = file("cloud/v2/ips", added, "done()")
    assert findings(fork, file("cloud/ips"), file("cloud/ips", added), theirs, theirs) == []


@pytest.mark.parametrize(("ported", "expected"), [(["Strict"], []), ([], ["error"])])
def test_a_carry_ported_to_code_that_upstream_wrote_anew_elsewhere(fork, ported, expected):
    kinds = ("Plain", "Early", "Late")

    def inline(*names):
        return {"vm.go": go(func("(v *VM) lookup()", pick("v.chain", "found =", *names), "use(found)"))}

    def apart(*names):
        tables = go(func("Tables(r Rules)", pick("r", "return", *names)))
        return {"vm.go": go(func("(v *VM) lookup()", "use(v.found, v.chain)")), "tables.go": tables}

    assert levels(fork, inline(*kinds), inline("Strict", *kinds), apart(*kinds), apart(*ported, *kinds)) == expected


@pytest.mark.parametrize(("body", "level"), [("record(root)", "warning"), ("", "error")])
def test_a_later_commit_reworks_a_function_of_the_forks(fork, body, level):
    def own(line):
        return {"own.go": go("const strictMode = 1", func("State()", "load()", line, "done()"))}

    fork.sync({"NOTES": "1"}, own("open(strictMode)"), {"NOTES": "2"}, own("open(strictMode)"))
    fork.revisions["head"] = fork.commit("Rework it", own(body), fork.revisions["head"])
    assert [severity for severity, *_ in shown(fork.verify("carries"))] == [level]


def test_a_helper_of_upstreams_is_judged_where_it_was_called(fork):
    def page(call, *helpers):
        return {
            "page.ts": "".join(f"function {x}() {{\n  draw();\n}}\n" for x in helpers)
            + f"export function Page() {{\n  {call};\n}}\n"
        }

    trees = page("plain()"), page("themed()"), page("section()", "section"), page("themed(wide)")
    assert "error" not in levels(fork, *trees)


@pytest.mark.parametrize(
    ("path", "line", "expected"),
    [
        ("a.vue", "<!--\nA licence.\n-->", ["warning"]),
        ("a.scss", "/*\n * A licence.\n */", ["warning"]),
        ("a.cu", "#include <hip/runtime.h>", ["error"]),
        ("a.css", "#header { color: red }", ["error"]),
    ],
)
def test_what_is_a_comment_between_braces(fork, path, line, expected):
    assert levels(fork, {path: "main {\n}\n"}, {path: f"{line}\nmain {{\n}}\n"}, {"NOTES": "2"}, {}) == expected


@pytest.mark.parametrize(("ours", "level"), [("1.22", "warning"), ("1.23.4", "error")], ids=["lowered", "raised"])
def test_the_go_directive_is_upstreams_again(fork, ours, level):
    old, base = ({"go.mod": f"module m\n\ngo {each}\n"} for each in ("1.22.5", ours))
    assert levels(fork, old, base, {"NOTES": "2"}, {}) == [level]


@pytest.mark.parametrize(("ours", "expected"), [("v3", []), ("patched", ["error"])])
def test_upstream_pins_an_action_by_its_commit(fork, ours, expected):
    def job(ref):
        return {".github/workflows/ci.yml": f"jobs:\n  ci:\n    steps:\n    - uses: actions/checkout@{ref}\n"}

    assert levels(fork, job("v2"), job(ours), job("6a" * 20), {}) == expected


@pytest.mark.parametrize("now", ["v0.17.0", "v0.18.0"], ids=["upstream's", "written by hand"])
def test_an_indirect_dependency_that_the_fork_had_raised(fork, now):
    old, base, head = (
        {"go.mod": f"module m\n\nrequire a.io/net {x} // indirect\n"} for x in ("v0.17.0", "v0.23.0", now)
    )
    assert levels(fork, old, base, {"NOTES": "2"}, head) == ["error"]


@pytest.mark.parametrize(("theirs", "level"), [("", "warning"), ("  workersPerNode: auto\n", "error")])
def test_the_forks_manifest_drops_what_upstreams_dropped(fork, theirs, level):
    def runtime(name, setting):
        return {f"{name}.yaml": f"kind: Runtime\nmetadata: {{name: {name}}}\nspec:\n  nodes: 1\n{setting}"}

    old, upstream = runtime("plain", "  workersPerNode: auto\n"), runtime("plain", f"{theirs}  zone: a\n")
    assert levels(fork, old, runtime("ours", "  workersPerNode: auto\n"), upstream, runtime("ours", "")) == [level]


def test_a_deleted_file_is_not_taken_for_a_like_one_of_the_forks(fork):
    def endpoint(name, *more):
        entries = ("needsLogin: true", "limit: 10", "returns: 'object'", f"tag: '{name}'", *more)
        return {f"api/{name}.ts": "export const meta = {\n" + "".join(f"  {x},\n" for x in entries) + "};\n"}

    ours = endpoint("tags", "adminOnly: true")
    report = fork.sync(endpoint("chat"), ours | {"api/chat.ts": None}, endpoint("chat", "cached: true"), ours)
    assert [each[1:3] for each in shown(report.verify("carries"))] == [("carry-resurrected", "api/chat.ts")]


@pytest.mark.parametrize(("instead", "level"), [("", "warning"), ("DeleteAll()", "error")])
def test_upstream_keeps_a_patched_function_that_it_no_longer_calls(fork, instead, level):
    def store(call, *more):
        return go(func("Delete()", "drop()", *more), func("Prune()", "scan()", call))

    trees = store("Delete()"), store("Delete()", "wipe()"), store(instead), store(instead, "wipe()")
    assert findings(fork, *trees) == [(level, "carry-unwired", "Delete")]


@pytest.mark.parametrize(("forced", "expected"), [("v0.23.0", []), ("v0.20.0", ["error"])])
def test_a_replace_of_upstreams_forces_the_forks_version(fork, forced, expected):
    def module(version, more=""):
        return {"go.mod": f"module m\n\nrequire a.io/net {version}\n{more}"}

    theirs = module("v0.18.0", f"\nreplace a.io/net => a.io/net {forced}\n")
    assert levels(fork, module("v0.17.0"), module("v0.23.0"), theirs, {}) == expected


def test_a_later_commit_takes_an_upgrade_back(fork):
    old, base = ({"go.mod": f"module m\n\nrequire a.io/net {x}\n"} for x in ("v0.17.0", "v0.23.0"))
    fork.sync(old, base, {"NOTES": "2"}, base)
    fork.revisions["head"] = fork.commit("Tidy", {"go.mod": old["go.mod"].replace("17", "19")}, fork.revisions["head"])
    assert [severity for severity, *_ in shown(fork.verify("carries"))] == ["error"]
