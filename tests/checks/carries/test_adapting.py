"""What maintainers do by hand to fit a carry to new upstream code, each beside the real loss that looks like it."""

import pytest

from tests.support import shown

PATH = "pkg/a.go"


def go(*declarations):
    return "package pkg\n\n" + "\n\n".join(declarations) + "\n"


def func(name, *statements):
    return f"func {name} {{\n" + "".join(f"\t{statement}\n" for statement in statements) + "}"


def findings(fork, old, base, upstream, head):
    trees = [each if isinstance(each, dict) else {PATH: each} for each in (old, base, upstream, head)]
    return [(severity, rule, symbol) for severity, rule, _, symbol in shown(fork.sync(*trees).verify("carries"))]


def pick(rules, verb, *names):
    cases = (f"case {rules}.Is{name}:\n\t\t{verb} table{name}" for name in names)
    return "switch {\n\t" + "\n\t".join(cases) + "\n\t}"


@pytest.mark.parametrize(
    ("ported", "expected"),
    [(["Strict"], []), ([], [("error", "carry-lost", "VM.lookup")])],
)
def test_a_carry_ported_to_the_function_that_upstream_extracted(fork, ported, expected):
    def inline(*names):
        return go(func("(v *VM) lookup()", "var found Table", pick("v.rules", "found =", *names), "use(found)"))

    def extracted(*names):
        return go(
            func("(v *VM) lookup()", "use(tables(v.rules))"), func("tables(r Rules)", pick("r", "return", *names))
        )

    trees = inline("Plain"), inline("Strict", "Plain"), extracted("Plain"), extracted(*ported, "Plain")
    assert findings(fork, *trees) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('logger.Warn("the token has expired", "user", name)', []),
        ('// level.Warn(logger).Log("msg", "the token has expired", "id", name)', [("warning", "carry-lost", "check")]),
        ("", [("warning", "carry-lost", "check")]),
    ],
)
def test_a_log_line_follows_upstream_to_another_library(fork, line, expected):
    def check(*statements):
        return go(func("check(logger Logger, name string)", "verify(name)", *statements))

    before, after = 'level.Info(logger).Log("msg", "all is checked")', 'logger.Info("all is checked")'
    ours = 'level.Warn(logger).Log("msg", "the token has expired", "user", name)'
    found = findings(fork, check(before), check(ours, before), check(after), check(line, after))
    assert [each for each in found if each[0] == "error" or expected] == expected


@pytest.mark.parametrize(("value", "errors"), [("millis(p.Time)", 0), ("rounded(p.Time)", 1)])
def test_a_local_that_only_named_upstreams_expression(fork, value, errors):
    def add(*statements):
        return go(func("add(p Point)", *statements))

    theirs, ours = "store(Sample{At: millis(p.Time)})", (f"at := {value}", "store(Sample{At: at})")
    found = findings(fork, add(theirs), add(*ours), add(theirs, "count()"), add(theirs, "count()"))
    assert [each[0] for each in found].count("error") == errors


def test_a_line_that_upstream_took_while_it_removed_a_like_one(fork):
    def load(*statements):
        return go(func("load(s Series)", *statements))

    ours, dropped = "last.Store(ref(s.ID))", "shard(ref(s.ID) % 4)"
    assert findings(fork, load(dropped), load(ours, dropped), load(ours, "drop(s)"), load(ours, "drop(s)")) == []


@pytest.mark.parametrize(("name", "severity"), [("onceOnly", "warning"), ("OnceOnly", "error"), ("stillUsed", "error")])
def test_a_declaration_that_went_alone(fork, name, severity):
    def run(*statements):
        return func("run()", "use(stillUsed)", *statements)

    base = go(f"var {name} sync.Once", run())
    assert findings(fork, go(run()), base, go(run("more()")), go(run("more()"))) == [(severity, "carry-lost", name)]


def test_a_test_double_is_not_the_function_that_upstream_removed(fork):
    body = ["lock(w)", "defer unlock(w)", "return snapshot(w), nil"]
    old = {PATH: go(func("(w *worker) Pending()", *body), func("keep()"))}
    base = {PATH: go(func("(w *worker) Pending()", "authorize(w)", *body), func("keep()"))}
    upstream = {PATH: go(func("keep()")), "pkg/a_test.go": go(func("(w *mock) Pending()", *body))}
    report = fork.sync(old, base, upstream).verify("carries")
    assert shown(report) == [("error", "carry-lost", PATH, "worker.Pending")]


def test_a_method_is_not_unwired_by_a_namesake_that_is_still_called(fork):
    def matcher(*statements):
        return {"bits/m.go": go(func("start()", "running.Swap(true)", *statements))}

    swap, run = func("(s sorted) Swap(i, j int)", "s[i], s[j] = s[j], s[i]"), func("run()", "one()")
    base = {PATH: go(run, swap)}
    upstream = {PATH: go(run, func("extra()")), **matcher("more()")}
    assert findings(fork, {PATH: go(run), **matcher()}, base, upstream, {PATH: go(run, func("extra()"), swap)}) == []


def test_fitting_upstreams_new_code_to_a_carried_signature_is_no_divergence(fork):
    def files(*parameters, **more):
        return {PATH: go(func(f"marshal({', '.join(parameters)})", "write()")), **more}

    def simulate(*statements):
        return {"pkg/new.go": go(func("simulate(api API)", *statements))}

    fitted = files("b Block", "api Backend") | simulate("marshal(api.block, api.backend)")
    trees = files("b Block"), files("b Block", "api Backend"), simulate("marshal(api.block)")
    assert findings(fork, *trees, fitted) == []


def test_divergence_in_upstreams_new_file_names_what_was_added(fork):
    upstream = {"pkg/new.go": go(func("simulate()", "step()"))}
    head = {"pkg/new.go": go(func("simulate()", "step()", "phoneHome()"))}
    [finding] = fork.sync({PATH: go()}, {"ours": "1"}, upstream, head | {"ours": "1"}).verify("carries").findings
    assert finding.message == "The sync commit added the call to phoneHome, which neither side has."


def test_upstreams_additions_to_a_file_that_the_fork_deleted_are_not_missed(fork):
    kept = {"pkg/kept.go": go(func("kept()"))}
    old, upstream = {PATH: go(func("one()", "a()")), **kept}, go(func("one()", "a()"), func("two()", "b()"))
    assert findings(fork, old, {PATH: None}, upstream, {PATH: None}) == []


def test_upstreams_additions_to_a_file_that_the_fork_moved_are_missed(fork):
    first = func("first()", "a()", "b()", "c()")
    moved = {PATH: None, "pkg/moved.go": go(first)}
    found = findings(fork, go(first), moved, go(first, func("second()", "d()")), moved)
    assert found == [("error", "upstream-change-lost", "")]


def test_a_carry_is_lost_if_it_stays_in_the_old_copy_of_a_file_that_upstream_moved(fork):
    script = "".join(f"step {n}\n" for n in range(8))
    base = {"old/run.sh": script + "authenticate\n"}
    report = fork.sync({"old/run.sh": script}, base, {"old/run.sh": None, "new/run.sh": script}, base).verify("carries")
    assert shown(report) == [("error", "carry-lost", "new/run.sh", "")]
    assert any(line.startswith("It is still in old/run.sh") for line in report.findings[0].evidence)


@pytest.mark.parametrize(("argument", "severity"), [("true", "warning"), ("withTLS()", "error")])
def test_an_argument_of_a_call_that_upstream_removed(fork, argument, severity):
    def run(statement):
        return go(func("run(addr string)", "start()", statement, "finish()"))

    trees = run("serve(addr)"), run(f"serve(addr, {argument})"), run(""), run("")
    assert findings(fork, *trees) == [(severity, "carry-lost", "run")]


def test_an_argument_of_a_call_that_upstream_moved_away(fork):
    def run(statement):
        return go(func("run(addr string)", "start()", statement, "finish()"))

    moved = {PATH: run(""), "server/server.go": go(func("Open(addr string)", "serve(addr)"))}
    found = findings(fork, run("serve(addr)"), run("serve(addr, withTLS())"), moved, {})
    assert found == [("error", "carry-lost", "run")]


@pytest.mark.parametrize(
    ("parameter", "more"), [("tls Config", [("error", "merge-misfit", "open")]), ("options ...Option", [])]
)
def test_a_moved_call_lacks_the_forks_argument(fork, parameter, more):
    def run(statement):
        return {PATH: go(func("run(addr string)", "start()", statement, "finish()"))}

    def serve(*more):
        return {"pkg/serve.go": go(func(f"serve({', '.join(['addr string', *more])})", "listen(addr)"))}

    moved = run("") | {"pkg/open.go": go(func("open(addr string)", "serve(addr)"))}
    trees = run("serve(addr)") | serve(), run("serve(addr, secure())") | serve(parameter), moved, serve(parameter)
    assert findings(fork, *trees) == [("error", "carry-lost", "run"), *more]


def test_two_carried_calls_that_became_one_local(fork):
    def run(*statements):
        return go(func("run(h Header)", *statements))

    base = run("first(h, decode(h).Version)", "second(h, decode(h).Version)")
    head = run("version := decode(h).Version", "first(h, version)", "second(h, version)", "more()")
    found = findings(fork, run("first(h)", "second(h)"), base, run("first(h)", "second(h)", "more()"), head)
    assert [each for each in found if each[0] == "error"] == []


def test_a_carried_call_follows_upstream_to_a_shorter_way_to_its_receiver(fork):
    def op(parameter, state, *calls):
        return go(func(f"op({parameter})", *(f"{state}.{call}()" for call in calls)))

    before, after = ("in *Interpreter", "in.vm.State"), ("vm *VM", "vm.State")
    trees = op(*before, "Get"), op(*before, "Get", "Burn"), op(*after, "Get"), op(*after, "Get", "Burn")
    assert findings(fork, *trees) == []


@pytest.mark.parametrize("keeps_it", [True, False])
def test_an_empty_method_of_a_type_that_upstream_renamed(fork, keeps_it):
    def code(name, has_close):
        fields = f"type {name} struct {{\n\tname string\n\tsize int\n\tport int\n}}"
        return go(fields, *[f"func (x *{name}) Close() {{}}"] * has_close)

    found = findings(fork, code("Server", 0), code("Server", 1), code("Daemon", 0), code("Daemon", keeps_it))
    assert found == [("error", "carry-lost", "Server.Close")] * (not keeps_it)


def test_a_short_function_that_followed_a_rename_is_not_lost(fork):
    def own(word):
        return {"pkg/own.go": go(func(f"(t *Tx) Skip{word}() bool", f"return t.inner.skip{word}()"))}

    found = findings(fork, go(), own("SenderCheck"), go(func("more()")), own("AllChecks"))
    assert [each[:2] for each in found] == [("warning", "carry-changed")]


@pytest.mark.parametrize(("ours", "expected"), [("// Why.", []), ("audit()", [("error", "carry-unwired", "format")])])
def test_a_function_is_unwired_only_if_it_holds_more_than_a_comment(fork, ours, expected):
    def files(helper, *calls):
        return {PATH: go(func("format()", "write()", *helper)), "pkg/run.go": go(func("run()", *calls))}

    trees = files([], "format()"), files([ours], "format()"), files([], "other()"), files([ours], "other()")
    assert findings(fork, *trees) == expected


def test_a_lost_capacity_changes_no_behaviour(fork):
    def run(declaration, *more):
        return go(func("run(all []string)", declaration, "use(names)", *more))

    theirs = run("var names []string", "more()")
    found = findings(fork, run("var names []string"), run("names := make([]string, 0, len(all))"), theirs, theirs)
    assert found == [("warning", "carry-lost", "run")]


def test_a_helper_that_upstream_took_under_another_name(fork):
    def with_helper(name):
        return go(func("run()", "start()", f"{name}(all)"), func(f"{name}(all []Item)", "lock(all)", "copy(all, 1)"))

    theirs = with_helper("snapshotEachItem")
    assert findings(fork, go(func("run()", "start()")), with_helper("snapshotEach"), theirs, theirs) == []


@pytest.mark.parametrize(
    ("call", "is_gate_first", "expected"),
    [
        ("create(pod)", False, [("warning", "carry-overtaken", "run")]),
        ("create(pod)", True, []),
        ("getPod(pod)", False, []),
    ],
)
def test_upstream_moves_a_call_ahead_of_a_carried_check(fork, call, is_gate_first, expected):
    def run(*statements):
        return go(func("run(pod Pod) error", *statements, "return finish()"))

    gate = "if !ready(pod) {\n\t\treturn errNotReady\n\t}"
    head = run(gate, call, "label(pod)") if is_gate_first else run(call, "label(pod)", gate)
    assert (
        findings(fork, run("label(pod)", call), run("label(pod)", gate, call), run(call, "label(pod)"), head)
        == expected
    )


def test_a_name_that_the_fork_exported_is_private_again(fork):
    def named(name, *more):
        return go(f'var {name} = errors.New("not found")', func("get() error", *more, f"return {name}"))

    theirs = named("errMissing", "count()")
    report = fork.sync({PATH: named("errMissing")}, {PATH: named("ErrMissing")}, {PATH: theirs}).verify("carries")
    assert [(each.severity, each.message) for each in report.findings] == [
        ("error", "The sync lost the name ErrMissing.")
    ]


def test_a_lost_nil_has_not_moved_to_new_code_elsewhere(fork):
    def files(*arguments):
        return {PATH: go(func("run()", f"open({', '.join(['path', *arguments])})"))}

    new = {"pkg/new.go": go(func("other()", "open(name)"))}
    head = {"pkg/new.go": go(func("other()", "open(name, nil)"))}
    assert ("error", "carry-lost", "run") in findings(fork, files(), files("nil"), new, head)


@pytest.mark.parametrize(("stays", "expected"), [(["serve(r)"], [("error", "carry-lost", "get")]), ([], [])])
def test_a_carry_given_to_a_new_function_has_moved_only_if_its_code_did(fork, stays, expected):
    def get(*statements):
        return func("get(r Request)", "count(r)", "trace(r)", "check(r)", *statements)

    def put(*statements):
        return func("put(r Request)", *statements, "serve(r)", "store(r)")

    trees = go(get("serve(r)")), go(get("authorize(r)", "serve(r)")), go(get(*stays), put())
    found = findings(fork, *trees, go(get(*stays), put("authorize(r)")))
    assert [each for each in found if each[1] != "new-divergence"] == expected


@pytest.mark.parametrize("is_forks", [True, False], ids=["the fork's return", "the fork's else"])
@pytest.mark.parametrize(("last", "is_loss"), [("", False), ("publish()", True)], ids=["at the end", "before more"])
def test_an_early_return_against_an_else(fork, is_forks, last, is_loss):
    early = "if exists() {\n\t\tadopt()\n\t\treturn nil\n\t}\n\tcreate()"
    branched = "if exists() {\n\t\tadopt()\n\t} else {\n\t\tcreate()\n\t}"
    forms = [go(func("ensure() error", each, last, "return nil")) for each in (branched, early)]
    old, base = forms if is_forks else forms[::-1]
    found = findings(fork, old, base, {"NOTES": "2"}, {})
    assert [severity for severity, *_ in found] == ["error"] * is_loss


@pytest.mark.parametrize(
    ("was", "now", "is_lost"),
    [
        ("app/../icons/24/add.svg", "@/icons/24/add.svg", False),
        ("app/../icons/24/add.svg", "@/icons/48/add.svg", True),
        ("@ours/kit/lib/add", "@theirs/kit/lib/add", True),
    ],
)
def test_an_import_whose_alias_the_sync_respelt(fork, was, now, is_lost):
    view = "import Add from '{}';\n\nexport const view = () => draw(Add);\n".format
    old = {"icons/24/add.svg": "<svg/>"}
    found = findings(fork, old, {"own.js": view(was)}, {"N": "2"}, {"own.js": view(now)})
    assert found == [("error", "carry-lost", "")] * is_lost


@pytest.mark.parametrize(("moved", "is_lost"), [({}, False), ({"lib/setup.js": "setup();\n"}, True)])
def test_an_import_for_its_effect_goes_with_its_module(fork, moved, is_lost):
    base, upstream = {"own.js": "import './setup';\nstart();\n"}, {"setup.js": None} | moved
    found = findings(fork, {"setup.js": "setup();\n"}, base, upstream, {"own.js": "start();\n"})
    assert found == [("error", "carry-lost", "")] * is_lost


def test_a_pair_of_locals_in_upstreams_new_helper_is_not_what_the_fork_deleted(fork):
    def run(*lines):
        return "def run(a, b):\n    start()\n" + "".join(f"    {line}\n" for line in lines) + "    stop()\n"

    line, helper = "show(a.form % (a, b))", "\n\ndef size(n, form):\n    m = scale(n)\n    return form % (n, m)\n"
    trees = run(line), run(), run(line, "size(a, b)") + helper, run("size(a, b)") + helper
    assert findings(fork, *({"a.py": each} for each in trees)) == []


@pytest.mark.parametrize(("now", "severity"), [("wideHundred", "warning"), ("defaultScale", "error")])
def test_a_constant_of_the_forks_gives_way_to_one_that_the_sync_declared(fork, now, severity):
    def code(scale, *constants):
        used = [f"report(total, limit, {scale})"] * bool(scale)
        return go(*(f"var {each} = parse({len(each)})" for each in ("defaultScale", *constants)), func("run()", *used))

    head = code(now, "smallHundred", *[now] * (severity == "warning"))
    found = findings(fork, code(""), code("smallHundred", "smallHundred"), {"N": "2"}, head)
    assert [each[0] for each in found if each[2] == "run"] == [severity]


@pytest.mark.parametrize(("failure", "is_lost"), [("return nil, wrap(err, name)", False), ("note(err)", True)])
def test_an_exit_that_was_ported_to_a_function_with_other_results(fork, failure, is_lost):
    def steps(carry=None):
        guard = ["allowed, err := admit(name)", f"if err != nil {{\n\t\t{carry}\n\t}}", "note(allowed)"]
        return "pod := build(name)", *(guard if carry else ()), "label(pod, name)", "mount(pod, name)"

    def inline(*carry):
        return go(func("run(name string) (Result, error)", *steps(*carry), "return apply(pod)"))

    def extracted(*carry):
        caller = func("run(name string) (Result, error)", "pod, _ := prepare(name)", "return apply(pod)")
        return go(caller, func("prepare(name string) (*Pod, error)", *steps(*carry), "return pod, nil"))

    found = findings(fork, inline(), inline("return Result{}, wrap(err, name)"), extracted(), extracted(failure))
    assert bool(found) == is_lost


@pytest.mark.parametrize(("upstream", "expected"), [({"NEWS": "1"}, ["error"]), ({"tools/go.mod": None}, [])])
def test_a_vendored_folder_of_the_forks_goes_only_with_its_module(fork, upstream, expected):
    vendored = {"tools/vendor/modules.txt": "# a v1.0.0\n", "tools/vendor/a/a.go": "package a\n"}
    old = {"README": "app\n", "tools/go.mod": "module tools\n"}
    assert [severity for severity, _, _ in findings(fork, old, vendored, upstream, {})] == expected


@pytest.mark.parametrize(("own", "is_lost"), [("", False), (func("(d *door) open()", "check()"), True)])
def test_a_call_through_an_embedded_type(fork, own, is_lost):
    def text(call, *more):
        return go("type door struct {\n\t*Lock\n}", func("(d *door) Enter()", call), *more)

    found = findings(
        fork, text("d.Lock.open()"), text("d.open()", own), text("d.Lock.open()"), text("d.Lock.open()", own)
    )
    assert found == [("error", "carry-lost", "door.Enter")] * is_lost


@pytest.mark.parametrize(("is_moved", "severity"), [(False, "warning"), (True, "error")])
def test_a_name_that_left_the_package_while_another_has_a_namesake(fork, is_moved, severity):
    own, elsewhere = "pkg/own.go", "package api\n\ntype Reply struct {\n\tRequests int\n}\n"
    old = {PATH: go("var Requests = 1", func("Run()", "start()")), "api/a.go": elsewhere}
    upstream = {PATH: go(func("Run()", "start()")), "api/a.go": elsewhere + "\nvar Limit = 2\n"}
    upstream |= {"queue/q.go": "package queue\n\nvar Requests = 1\n"} if is_moved else {}
    base, head = ({own: go(func("Encode()", "write(Header)", *more))} for more in (["write(Requests)"], []))
    assert findings(fork, old, base, upstream, head) == [(severity, "carry-lost", "Encode")]


def test_an_argument_goes_with_its_parameter_though_the_function_has_namesakes(fork):
    def tree(parameter, argument, version):
        return {
            PATH: go(func("Run()", f"metrics.NewAlerts(registry{argument})")),
            "metrics/m.go": f"package metrics\n\nfunc NewAlerts(r Registry{parameter}) {{}}\n",
            "store/s.go": f"package store\n\nfunc NewAlerts() {{ open({version}) }}\n",
        }

    found = findings(fork, tree("", "", 1), tree(", l Logger", ", logger", 1), tree("", "", 2), tree("", "", 2))
    assert {severity for severity, *_ in found} == {"warning"}


REQUIRED = "module example.com/app\n\ngo 1.22\n\nrequire example.com/lib v1.0.0\n"


@pytest.mark.parametrize(("upstream", "is_lost"), [(REQUIRED.partition("require")[0], False), (REQUIRED, True)])
def test_a_replace_goes_with_its_module(fork, upstream, is_lost):
    base = {"go.mod": REQUIRED + "\nreplace example.com/lib => fork.example/lib v1.0.1\n"}
    assert (
        findings(fork, {"go.mod": REQUIRED}, base, {"go.mod": upstream}, {}) == [("error", "carry-lost", "")] * is_lost
    )


def test_a_requirement_goes_with_the_code_that_left_its_module(fork):
    module, own = REQUIRED.partition("require")[0], go('import "example.com/lib"', func("Own()", "lib.Do()"))
    base = {"sdk/go.mod": REQUIRED, "sdk/own.go": own}
    assert findings(fork, {"sdk/go.mod": module}, base, {"b.txt": "new\n"}, {"pkg/own.go": own}) == []


@pytest.mark.parametrize(("version", "is_doubled"), [("v1.0.0", False), ("v1.1.0", True)])
def test_a_requirement_that_stands_twice(fork, version, is_doubled):
    second = f"\nrequire example.com/lib {version} // indirect\n"
    module = REQUIRED.partition("require")[0]
    trees = ({"go.mod": each} for each in (module, REQUIRED, module + second, REQUIRED + second))
    assert (("error", "carry-doubled", "") in findings(fork, *trees)) == is_doubled


@pytest.mark.parametrize(("now", "is_lost"), [("key=key", False), ("salt=key", True), ("key=salt", True)])
def test_a_local_that_is_passed_under_its_own_name(fork, now, is_lost):
    old, base, head = ({"a.py": f"def run(key, salt):\n    sign({each})\n"} for each in (now, "key", now))
    assert [each[0] for each in findings(fork, old, base, {"b.txt": "new\n"}, head)] == ["error"] * is_lost


@pytest.mark.parametrize(("releases", "is_back"), [(["v2"], True), (["v2", "v3"], False)])
def test_a_deleted_file_that_upstream_has_under_new_releases(fork, releases, is_back):
    text, old = "kind: Role\nmetadata:\n  name: reader\n", "latest/chart/files/role.yaml"
    upstream = {old: None} | {f"{each}/chart/files/role.yaml": text for each in releases}
    found = findings(fork, {old: text, PATH: go()}, {old: None}, upstream, {})
    assert any(rule == "carry-resurrected" for _, rule, _ in found) == is_back
