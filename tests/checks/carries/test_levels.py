"""The rows of the table that make a loss a warning, each beside neighbours that stay errors."""

import pytest

from carrycheck.engine import level
from tests.support import shown


def go(**functions):
    bodies = (f"\nfunc {HEADINGS.get(name, name + '()')} {{\n{body}\n}}\n" for name, body in functions.items())
    return "package app\n" + "".join(bodies).replace("; ", "\n")


HEADINGS = {
    "open2": "open(path string, cache *Cache)",
    "open1": "open(path string)",
    "openAny": "open(path string, options ...Option)",
    "find2": "find() (*Block, error)",
    "find1": "find() *Block",
    "TestRun": "TestRun(t *testing.T)",
}
BLOCK = "\ntype Block struct {{\nsize int\n{}\n}}\n"
LOCALS = "keepLocals(); keepLocals(); keepLocals()"
LONG_FLAG = "--provider-id-format=${PROVIDER_ID_FORMAT:=v1}"
MANY = "; ".join(f"step{n}({n})" for n in range(12))
OURS = "; ".join(f"own{n}({n})" for n in range(12))


def everywhere(call):
    return {f"f{n}.go": go(**{f"F{n}": call}) for n in range(4)}


def runtime(*settings):
    return "kind: Runtime\nspec:\n" + "".join(f"  {each}\n" for each in ("nodes: 1", *settings))


# The old upstream, the base, upstream, and the head where it is not upstream's tree. A string is the file `a.go`.
WARNINGS = {
    "own-form: the fork's name with one qualifier less": (
        go(Run="serve()") + BLOCK.format(""),
        go(Run="limit(b.ExperimentalMaxPeers); serve()") + BLOCK.format("ExperimentalMaxPeers int"),
        go(Run="serve(); limit(b.MaxPeers, 1)") + BLOCK.format("MaxPeers int"),
        go(Run="serve(); limit(b.MaxPeers, 1)") + BLOCK.format("MaxPeers int\nExperimentalMaxPeers int"),
    ),
    "own-form: upstream's code on the same matter": (
        go(Run="serve()"),
        go(Run="setShutdownTimeout(5); serve()"),
        go(Run="withTimeout(shutdownGrace); serve()"),
    ),
    "needs-gone: a parameter": (
        go(open2="use(path)"),
        go(open2="use(path)", Own='open("x", ownCache)'),
        go(open1="use(path)"),
        go(open1="use(path)", Own='open("x")'),
    ),
    "needs-gone: a result": (
        go(find2="return nil, nil", Run="b, _ := find(); use(b)"),
        go(find2="return nil, nil", Run="b, err := find(); if err != nil {; report(err); }; use(b)"),
        go(find1="return nil", Run="b := find(); use(b)"),
    ),
    "needs-gone: a function": (
        go(Run="first(); last()", Other=LOCALS + "; prune(pool)"),
        go(Run="first(); if keepLocals() {; prune(pool); }; last()", Other=LOCALS + "; prune(pool)"),
        go(Run="first(); last()", Other="prune(pool)"),
    ),
    "needs-gone: a field": (
        go(Run="serve()") + BLOCK.format("requests []int"),
        go(Run="serve()", Own="use(Block{size: b.size, requests: b.requests})") + BLOCK.format("requests []int"),
        go(Run="serve(2)") + BLOCK.format(""),
        go(Run="serve(2)", Own="use(Block{size: b.size})") + BLOCK.format(""),
    ),
    "hand-edit: a helper went with its rewritten call": (
        go(Run="first(); last()"),
        go(Run="first(); MakeVote(pool); last()") + "\nfunc MakeVote() { sign(); seal() }\n",
        go(Run="first(); last(); done()"),
        go(Run="first(); votes.New(pool); last(); done()"),
    ),
    "needs-gone: a function that the fork replaced": (
        {"a.go": go(Run="first(); last()")} | everywhere("isLondon()"),
        everywhere("hasFeature(fees)"),
        {"a.go": go(Run="first(); isLondon(); last()")},
        {"a.go": go(Run="first(); last()")} | everywhere("hasFeature(fees)"),
    ),
    "needs-gone: the passage around it": (
        go(Run="start(); read(conn); parse(conn); stop()", Other="flush(conn)"),
        go(Run="start(); read(conn); flush(conn); parse(conn); stop()", Other="flush(conn)"),
        go(Run="start(); decode(stream); stop()", Other="flush(conn)"),
    ),
}
ERRORS = {
    "upstream makes the call in a namesake": tuple(
        {"a.py": f"class A:\n    def get(self):\n        {a}\nclass B:\n    def get(self):\n        {b}\n"}
        for a, b in (("one()", "two()"), ("require_token(); one()", "two()"), ("one()", "require_token(); two()"))
    ),
    "a replacement whose line upstream removed": tuple(
        {"go.mod": f"module a.example/app\n\nrequire b.example/lib v1.{n}.0\n{line}"}
        for n, line in (
            (1, "replace b.example/lib => b.example/lib v1.0.0\n"),
            (1, "replace b.example/lib => ours.example/lib v1.0.1\n"),
            (2, ""),
        )
    ),
    "a name of the fork's in a line that upstream removed": (
        {"a.go": go(Run="first(); isLondon(); last()")} | everywhere("isLondon()"),
        {"a.go": go(Run="first(); hasFeature(fees); last()")} | everywhere("hasFeature(fees)"),
        {"a.go": go(Run="first(); last()")},
        {"a.go": go(Run="first(); last()")} | everywhere("hasFeature(fees)"),
    ),
    "a step that upstream's function of the same name lacks": (
        go(Run="serve()"),
        go(Run="serve()", Verify="pad(32); check()"),
        go(Run="serve()", Verify="check(); finish()"),
    ),
    "a call that is back where upstream has it": (
        go(One="work(); tally.Count()", All="One()"),
        go(One="work()", All="One(); tally.Count()"),
        go(One="work(2); tally.Count()", All="One(); rest()"),
    ),
    "a call in a function of the fork's that was edited elsewhere": (
        go(Run="serve()"),
        go(Run="serve()", Own="grow(sizes); one(); two(); three(); four(); finish()"),
        go(Run="serve(2)"),
        go(Run="serve(2)", Own="one(); two(); three(); four(); merge(sets); finish()"),
    ),
    "upstream's fix to a function that the fork has much changed": (
        go(Run=f"first(); {MANY}; a(); b(); c(); d(); e(); f(); g(); h()"),
        go(Run=f"first(); {MANY.replace('step0(0)', OURS)}; a(); b(); c(); d(); e(); f(); g(); h()"),
        go(Run=f"first(); {MANY}; a(); b(); c(); d(); fix(); e(); f(); g(); h()"),
        go(Run=f"first(); {MANY.replace('step0(0)', OURS)}; a(); b(); c(); d(); e(); f(); g(); h()"),
    ),
    "an argument in whose place the head passes a local": (
        go(open1="store(disk)"),
        go(open1="store(disk, newIndex(disk))"),
        go(open1="store(disk); done()"),
        go(open1="store(disk, path); done()"),
    ),
    "an option of a function that takes any number": (
        go(openAny="use(path)"),
        go(openAny="use(path)", Own='open("x", strictly)'),
        go(openAny="use(path, 2)"),
        go(openAny="use(path, 2)", Own='open("x")'),
    ),
    "a name of its own beside a removed one": (
        go(Run="first(); last()", Other=LOCALS),
        go(Run="first(); if keepLocals() {; auditAccess(); }; last()", Other=LOCALS),
        go(Run="first(); last()", Other="rest()"),
    ),
    "a name of its own in a replaced passage": (
        go(Run="start(); read(conn); parse(conn); stop()"),
        go(Run="start(); read(conn); limitSize(conn); parse(conn); stop()"),
        go(Run="start(); decode(stream); stop()"),
    ),
    "a function of the fork's that its edited caller no longer calls": (
        go(Run="serve()"),
        go(Run="serve()", Own="authorize(); one(); two(); three(); four(); finish()", authorize="check()"),
        go(Run="serve(2)"),
        go(Run="serve(2)", Own="one(); two(); three(); four(); merge(sets); finish()", authorize="check()"),
    ),
    "a guard in a function that was edited elsewhere": (
        go(Run="first(); one(); two(); three(); last(pool)"),
        go(Run="first(); if pool == nil {; return; }; one(); two(); three(); last(pool)"),
        go(Run="first(2); one(); two(); three(); last(pool)"),
        go(Run="first(2); one(); two(); three(); last(pool); tidy()"),
    ),
    "one of two like calls, in a function that was edited elsewhere": (
        go(Run=f"first(); {MANY}; reset(pool)"),
        go(Run=f"first(); reset(pool); {MANY}; reset(pool)"),
        go(Run=f"first(); {MANY}; reset(pool); last()"),
        go(Run=f"first(); {MANY}; reset(pool); last(); finish(true)"),
    ),
    "a call that the fork makes all over, added to a passage": (
        {"a.go": go(Run="first(); last()")} | everywhere("serve()"),
        {"a.go": go(Run="first(); authorize(user); last()")} | everywhere("authorize(user); serve()"),
        {"a.go": go(Run="first(); last(2)")},
        {"a.go": go(Run="first(); last(2)")} | everywhere("authorize(user); serve()"),
    ),
    "a check in a test": tuple(
        {"a_test.go": go(TestRun=body)} for body in ("up()", "up(); require.True(t, secure())", "up(2)")
    ),
    "a flag added to a line that upstream changed": tuple(
        {"Makefile": f"FLAGS = {flags}\n"} for flags in ("-v", "-v -tags fips", "-race")
    ),
    "upstream's fix beside a small carry": (
        go(Run=MANY),
        go(Run=f"own(); {MANY}"),
        go(Run=f"{MANY}; fix()"),
        go(Run=f"own(); {MANY}"),
    ),
}


def audit(fork, trees):
    fork.sync(*({"a.go": each} if isinstance(each, str) else each for each in trees))
    return fork.verify("carries", explain_all=True)


@pytest.mark.parametrize("name", WARNINGS)
def test_a_warning_names_its_row(fork, name):
    report = audit(fork, WARNINGS[name])
    assert {row[0] for row in shown(report)} == {"warning"}
    rows = [each for each in report.ledger if each.explanation == name.partition(":")[0] and each.side != "returned"]
    assert rows and all(each.finding for each in rows)


@pytest.mark.parametrize("trees", ERRORS.values(), ids=ERRORS)
def test_its_neighbour_is_an_error(fork, trees):
    assert shown(audit(fork, trees))[0][0] == "error"


def test_upstreams_form_is_shown_beside_the_carry(fork):
    evidence = audit(fork, WARNINGS["own-form: upstream's code on the same matter"]).findings[0].evidence
    assert evidence[-2:] == ("- setShutdownTimeout(5)", "+ withTimeout(shutdownGrace)")


def test_a_merge_that_left_out_most_of_upstream_is_one_error(fork):
    old, new = ({f"pkg/f{n}.go": go(**{f"F{n}": body}) for n in range(30)} for body in ("a()", "a(); fix()"))
    [finding] = fork.sync(old, {"OWNERS": "x"}, new, old | {"OWNERS": "x"}).verify("carries").findings
    assert finding.message.startswith("The head lacks upstream's changes to 30 files") and len(finding.places) == 30


def test_a_component_that_upstream_removed_is_one_finding(fork):
    old, base = ({f"light/f{n}.go": go(**{f"F{n}": body}) for n in range(3)} for body in ("a()", "a(); checkpoint()"))
    gone = dict.fromkeys(old)
    [finding] = fork.sync(old | {"a.go": go(Run="a()")}, base, gone).verify("carries").findings
    assert finding.message == "Upstream removed light, and the fork's changes to 3 files there went with it."
    assert (finding.severity, len(finding.places)) == ("error", 3)


def test_a_lookalike_does_not_move_a_file_of_the_forks(fork):
    own = go(**{f"Own{n}": f"own{n}(); more{n}(); rest{n}()" for n in range(3)}) + "\nvar limit = measure(10, 20)\n"
    theirs = {"other/b.go": "package other\n\nvar limit = measure(10, 20)\n"}
    report = fork.sync({"a.go": go(Run="a()")}, {"own/own.go": own}, theirs).verify("carries")
    assert [each.path for each in report.findings if each.severity == "error"] == ["own/own.go"]


def test_one_line_can_be_the_merge_of_both_sides(fork):
    versions = (("big", "params"), ("big", "vars"), ("wide", "params"), ("wide", "vars"))
    imports = 'package app\n\nimport (\n"x/{0}"\n"x/{1}"\n)\n'
    trees = (go(Run="{}.New({}.Unit)".format(*v)).replace("package app\n", imports.format(*v)) for v in versions)
    assert not shown(audit(fork, trees))


@pytest.mark.parametrize(("file", "severities"), [(None, []), ("{}", ["error"])])
def test_an_ignore_line_goes_with_its_vendored_file(fork, file, severities):
    path = "vendor/x.org/lib/a.json"
    old = {".gitignore": "*.json\n", "vendor/modules.txt": "# x.org/lib v1\n", path: "{}"}
    report = audit(fork, (old, {".gitignore": f"*.json\n!{path}\n"}, {path: file, "NOTES": "2"}))
    assert [each[0] for each in shown(report)] == severities


def test_arguments_follow_parameters_that_the_sync_reordered(fork):
    def version(heading, call):
        return go(Run=f"open({call})") + f"\nfunc open({heading}) {{}}\n"

    old, base = version("p Path", "path"), version("p Path, c Cache", "path, cache")
    report = audit(fork, (old, base, {"NOTES": "2"}, version("c Cache, p Path", "cache, path")))
    assert {each[0] for each in shown(report)} == {"warning"}


@pytest.mark.parametrize(("theirs", "severity"), [("lib.Send(item)", "warning"), ("lib.Send(lib.Ctx, next)", "error")])
def test_an_argument_that_upstream_passes_to_nothing_any_more(fork, theirs, severity):
    old = "lib.Send(lib.Ctx, item)"
    versions = (old, f"lib.Check(lib.Ctx, user); {old}", theirs, f"lib.Check(user); {theirs}")
    assert {each[0] for each in shown(audit(fork, [go(Run=each) for each in versions]))} == {severity}


RESET = "if broken(store, root) {{; warn(root); flush(store); return {}store.Reset(); }}"
HARMLESS = {
    "an expression that the head keeps in a local": (
        go(Run="use(chain.Config())"),
        go(Run="use(chain.Config()); own(chain.Config().IsOwn)"),
        go(Run="config := chain.Config(); use(config)"),
        go(Run="config := chain.Config(); use(config); own(config.IsOwn)"),
    ),
    "an exit that moved with its passage": (
        go(Load="read()", New="open(); Load()"),
        go(Load=f"read(); {RESET.format('')}", New="open(); Load()"),
        go(Load="read(2)", New="open(); Load()"),
        go(Load="read(2)", New=f"open(); Load(); {RESET.format('nil, ')}"),
    ),
    "a joined condition that was split in two": (
        go(Run="first(); last()"),
        go(Run="first(); if isLive() && fee.Below(floor) {; refuse(); }; last()"),
        go(Run="first(); last(2)"),
        go(Run="first(); if isLive() {; if fee.Below(floor) {; refuse(); }; count(); }; last(2)"),
    ),
    "an argument for a parameter that came back": (
        go(open2="use(path)", Run='open("x", newCache())'),
        go(open1="use(path)", Run='open("x")'),
        go(open2="use(path, 2)", Run='open("x", newCache())'),
    ),
    "a long entry that upstream took out of the manifest which the fork's is built from": (
        {"deploy/a.yaml": runtime("args:", f'- "{LONG_FLAG}"', "- --port")},
        {"own/all.yaml": runtime("args:", f"- {LONG_FLAG}", "- --port", "own: true")},
        {"deploy/a.yaml": runtime("args:", "- --port")},
        {"own/all.yaml": runtime("args:", "- --port", "own: true"), "deploy/a.yaml": runtime("args:", "- --port")},
    ),
    "a log level of the fork's own": (
        go(Run='c.Logger.Debug("sent")'),
        go(Run='c.Logger.PeerDebug("sent")'),
        go(Run='c.Logger.Debug("sent"); done()'),
    ),
}


@pytest.mark.parametrize("trees", HARMLESS.values(), ids=HARMLESS)
def test_what_loses_no_behaviour_is_no_error(fork, trees):
    report = audit(fork, trees)
    assert report.ledger
    assert "error" not in [each.severity for each in report.findings]


def test_a_goroutine_that_the_fork_put_back_itself_is_no_loss(fork):
    old, base = (go(Run=each.format("func() {; emit(a); close(b); }")) for each in ("go {}()", "Submit({})"))
    fork.sync({"a.go": old}, {"a.go": base}, {"NOTES": "2"}, {"a.go": base})
    undone = fork.commit("Revert the pool", {"a.go": old}, fork.revisions["base"])
    fork.revisions["head"] = fork.commit("Merge main", {"a.go": old}, fork.revisions["head"], undone)
    assert "error" not in [each.severity for each in fork.verify("carries").findings]


@pytest.mark.parametrize(
    ("upstreams", "levels"), [("up/ids", []), ("up/ids/v2", ["warning"])], ids=["kept", "replaced"]
)
def test_a_call_into_the_forks_own_copy_of_a_package(fork, upstreams, levels):
    def file(package, body):
        return {"a.go": go(Run=f"ids.New(); {body}").replace("\n", f'\n\nimport ids "example.com/{package}"\n', 1)}

    report = fork.sync(
        file("up/ids", "a()"), file("ours/ids", "a()"), file(upstreams, "b()"), file("ours/ids", "b(); // Ours.")
    ).verify("carries")
    assert [severity for severity, *_ in shown(report)] == levels


def test_several_downgrades_are_not_called_missing(fork):
    old, ours = (f"module m\n\nrequire (\n\ta.io/a {each}\n\tb.io/b {each}\n)\n" for each in ("v1.0.0", "v1.2.0"))
    [finding] = fork.sync({"go.mod": old}, {"go.mod": ours}, {"NOTES": "2"}).verify("carries").findings
    assert finding.message.startswith("The sync went back to older versions in the directives require a.io/a and")


def test_a_remark_behind_a_line_of_a_style_sheet(fork):
    old, base, head = ({"a.scss": f"a {{\n  top: {each}\n}}\n"} for each in ("0;", "1px; //was flush", "1px;"))
    assert shown(fork.sync(old, base, {"NOTES": "2"}, head | {"NOTES": "2"}).verify("carries")) == []


def test_conflict_markers_that_the_base_had_are_no_carry(fork):
    old, base = ({"run.sh": text} for text in ("a\nb\n", "a\n<<<<<<< HEAD\n=======\n>>>>>>> origin/main\nb\n"))
    assert shown(fork.sync(old, base, {"run.sh": "a\nb\nc\n"}).verify("carries")) == []


@pytest.mark.parametrize("options", ["$(OPTIONS)", "${OPTIONS}"])
def test_a_bazel_label_is_no_remark(fork, options):
    old, base = ({"Makefile": f"test:\n\tbazel test {options} {each}\n"} for each in ("//pkg", "//pkg //auth"))
    assert [each[:2] for each in shown(fork.sync(old, base, {"NOTES": "2"}).verify("carries"))] == [
        ("error", "carry-lost")
    ]


RUN = "first(); middle(); last()"
ROWS = {
    # The base and upstream, the side that wins conflicts, the edit after the merge, and the row that makes an error.
    "clean": ("guard(); first(); middle(); last()", f"{RUN}; done()", None, f"{RUN}; done()", level.CLEAN),
    "their side": (f"{RUN}; guard()", f"{RUN}; done()", "theirs", None, level.ONE_SIDE),
    "our side": (f"{RUN}; guard()", f"{RUN}; done()", "ours", None, level.ONE_SIDE),
}


@pytest.mark.parametrize(("base", "upstream", "take", "then", "row"), ROWS.values(), ids=ROWS)
def test_an_error_says_what_git_would_have_done(fork, base, upstream, take, then, row):
    fork.merged(*({"a.go": go(Run=each)} for each in (RUN, base, upstream)), take, then and {"a.go": go(Run=then)})
    [finding] = fork.verify("carries").findings
    side = "upstream" if take == "ours" else "the fork"
    assert (finding.severity, row.sentence.format(side=side) in finding.evidence) == ("error", True)


def test_what_git_merges_has_no_finding(fork):
    fork.merged(*({"a.go": go(Run=each)} for each in (RUN, f"guard(); {RUN}", f"{RUN}; done()")))
    assert fork.verify("carries").findings == ()


@pytest.mark.parametrize(
    ("versions", "found"),
    [
        (("latest", "latest", "latest"), []),
        (("v1.2.0", "latest", "v1.2.0"), []),
        (("v1.2.0", "v1.3.0", "v1.2.0"), [("error", "upstream-change-lost")]),
    ],
)
def test_a_fork_that_keeps_the_tag_of_the_last_release(fork, versions, found):
    old, upstream, head = ({"deploy/a.yaml": f"image: example.com/app:{each}\n", "N": each} for each in versions)
    report = fork.sync(old, {"OWNERS": "x"}, upstream, head | {"OWNERS": "x", "N": versions[1]}).verify("carries")
    assert [each[:2] for each in shown(report)] == found


@pytest.mark.parametrize(
    ("path", "text"),
    [("version/version.go", "package version\n\nconst Patch = {}\n"), ("app.py", "__version_info__ = (3, {})\n")],
)
@pytest.mark.parametrize(("upstreams", "found"), [(7, []), (1, ["error"])])
def test_the_projects_own_version_is_no_carry_where_upstream_sets_it_anew(fork, path, text, upstreams, found):
    fork.sync(*({path: text.format(n)} for n in (1, 13, upstreams)))
    assert [each[0] for each in shown(fork.verify("carries"))] == found


@pytest.mark.parametrize(("mask", "found"), [("mask", []), ("0", ["warning"])])
def test_a_line_that_the_sync_wrapped(fork, mask, found):
    old, call = "void run() {{\n  start();\n{}}}\n", "  shuffle(value, lane, {});\n"
    wrapped = call.format(mask).replace(", ", ",\n    ")
    fork.sync({"a.c": old.format("")}, {"a.c": old.format(call.format("mask"))}, {}, {"a.c": old.format(wrapped)})
    assert [each[0] for each in shown(fork.verify("carries"))] == found


def test_a_field_that_is_read_and_never_set_outweighs_a_hand_edit(fork):
    def app(*steps, field="Strict bool", reader="if c.Strict {; refuse(); }"):
        return {"a.go": go(Make="; ".join(["c := load()", *steps, "use(c)"]), Read=reader) + BLOCK.format(field)}

    old = app(field="", reader="rest()")
    report = fork.sync(old, app("c.Strict = true"), {"N": "2"}, app("tune(c)")).verify("carries")
    [error] = (each for each in report.findings if each.severity == "error")
    assert "It leaves a name of the fork's dangling, unused or never set: Strict." in error.evidence


def test_a_long_function_with_many_losses_is_one_error(fork):
    old, base = (
        "; ".join(f"step{n}({n})" + f"; own{n}(1)" * ours * (n % 9 == 0) for n in range(3000)) for ours in (0, 1)
    )
    assert shown(audit(fork, (go(Run=old), go(Run=base), go(Run=f"{old}; done()")))) == [
        ("error", "carry-lost", "a.go", "Run")
    ]


@pytest.mark.parametrize(("folder", "found"), [("new/util", []), ("other/util", ["error"])])
def test_an_import_follows_a_package_that_upstream_moved(fork, folder, found):
    def user(folder):
        return {"own.go": f'package a\n\nimport "x.example/{folder}"\n\nfunc Own() {{ util.Check() }}\n'}

    library = "package util\n\nfunc Check() { limit() }\n"
    fork.sync(
        {"old/util/u.go": library}, user("old/util"), {"old/util/u.go": None, "new/util/u.go": library}, user(folder)
    )
    assert [each[0] for each in shown(fork.verify("carries"))] == found


def test_an_import_of_the_forks_own_package_points_elsewhere(fork):
    def user(folder):
        return {"own.go": f'package a\n\nimport "x.example/{folder}/auth"\n\nfunc Own() {{ auth.Check() }}\n'}

    fork.sync({"N": "1"}, user("product"), {"N": "2"}, user("plain"))
    assert shown(fork.verify("carries")) == [("error", "carry-lost", "own.go", "")]


@pytest.mark.parametrize(("tag", "levels"), [("4.13", ["error"]), ("4.15", [])])
def test_a_base_image_of_the_forks_that_the_sync_wrote_anew(fork, tag, levels):
    ours, head = ({"Dockerfile.own": f"FROM registry.example/base:{each}\nCOPY app /\n"} for each in ("4.14", tag))
    fork.sync({"NEWS": "1.0"}, ours, {"NEWS": "1.1"}, head)
    assert [severity for severity, *_ in shown(fork.verify("carries"))] == levels
