"""One carried Go function through a sync. Each row is the head's body, and the findings that it must give."""

import pytest

from tests.support import shown

PATH = "pkg/pod.go"
AUTH = {"auth/auth.go": "package auth\n\nfunc Inject(pod *Pod, strict bool) { pod.Proxy = strict }\n"}
LOST = [("error", "carry-lost", PATH, "Builder.build")]

START, FINISH = "pod := newPod(name)", "return pod, nil"
GATE = 'if !b.ready(name) {\nreturn nil, errors.New("not ready")\n}'
CALL, LABEL = "auth.Inject(pod, true)", "pod.Labels = labels(name)"


def source(*statements, imports='"x.example/auth"', signature="(b *Builder) build(name string)", after=""):
    body = "\n".join(statements)
    return f'package pkg\n\nimport (\n"errors"\n{imports}\n)\n\nfunc {signature} (*Pod, error) {{\n{body}\n}}\n{after}'


def sync(fork, head, upstream=None):
    head = head if isinstance(head, dict) else {PATH: head}
    return fork.sync(
        {PATH: source(START, FINISH), "main.go": "package main\n\nfunc main() { b.build(flag()) }\n"},
        base={PATH: source(GATE, START, CALL, FINISH), **AUTH},
        upstream=upstream or {PATH: source(START, LABEL, FINISH)},
        head=AUTH | head,
    ).verify("carries")


HARMLESS = {
    "a right merge": source(GATE, START, LABEL, CALL, FINISH),
    "reformatted": source(GATE, START, LABEL, "auth.Inject(\n  pod, // why\n  true,\n)", FINISH),
    "a local renamed": source(GATE, START, LABEL, CALL, FINISH).replace("pod", "built"),
    "the receiver renamed": source(GATE, START, LABEL, CALL, FINISH)
    .replace("(b ", "(r ")
    .replace("b.ready", "r.ready"),
    "another import alias": source(GATE, START, LABEL, "a.Inject(pod, true)", FINISH, imports='a "x.example/auth"'),
    "a linter's synonym": source(GATE, START, LABEL, CALL, FINISH, imports='"x.example/auth"\n"fmt"').replace(
        "errors.New", "fmt.Errorf"
    ),
    "the condition in a local": source(
        GATE.replace("if !b.ready(name)", "waiting := !b.ready(name)\nif waiting"), START, LABEL, CALL, FINISH
    ),
    "moved into a helper": source(
        GATE, START, LABEL, "secure(pod)", FINISH, after="func secure(p *Pod) { auth.Inject(p, true) }\n"
    ),
    "the newest Go beside it": source(GATE, START, LABEL, CALL, FINISH, after="var answer = new(42)\n"),
}
BROKEN = {
    "upstream's side taken": source(START, LABEL, FINISH),
    "the call dropped": source(GATE, START, LABEL, FINISH),
    "the call commented out": source(GATE, START, LABEL, f"// {CALL}", FINISH),
    "the call in a block comment": source(GATE, START, LABEL, f"/*\n{CALL}\n*/", FINISH),
    "the call under if false": source(GATE, START, LABEL, f"if false {{\n{CALL}\n}}", FINISH),
    "the call after the return": source(GATE, START, LABEL, FINISH, CALL),
    "the call in a closure that is thrown away": source(GATE, START, LABEL, f"_ = func() {{ {CALL} }}", FINISH),
    "the call in a helper that nobody calls": source(
        GATE, START, LABEL, FINISH, after=f"func secure(pod *Pod) {{ {CALL} }}\n"
    ),
    "the gate dropped": source(START, LABEL, CALL, FINISH),
    "the gate only logs": source('if !b.ready(name) {\nlog.Print("not ready")\n}', START, LABEL, CALL, FINISH),
}


@pytest.mark.parametrize("head", HARMLESS.values(), ids=HARMLESS)
def test_harmless_edits_are_no_errors(fork, head):
    report = sync(fork, head)
    assert not report.failed, shown(report)
    assert not report.not_checked
    assert set(report.fates) <= {"kept", "moved"}


@pytest.mark.parametrize("head", BROKEN.values(), ids=BROKEN)
def test_losses_are_one_error_for_the_function(fork, head):
    assert [row for row in shown(sync(fork, head)) if row[0] == "error"] == LOST


def test_code_left_only_in_a_string_is_not_kept(fork):
    report = sync(fork, source(GATE, START, LABEL, f"log.Print(`{CALL}`)", FINISH))
    assert LOST[0] in shown(report)


def test_a_loss_names_its_code_its_commits_and_what_it_left_unwired(fork):
    (finding,) = sync(fork, source(GATE, START, LABEL, FINISH)).findings
    assert finding.message == "The sync lost the call to auth.Inject."
    assert [(each.label, each.subject) for each in finding.commits] == [
        ("added by", "Add the carry"),
        ("lost in", "Merge upstream v1.1.0"),
    ]
    assert "Still defined, but nothing calls them now: Inject." in finding.evidence
    assert f"- {CALL}" in finding.evidence
    assert (finding.places[0].path, finding.places[0].line, finding.line) == (PATH, 13, 12)


def test_a_changed_argument_is_a_rewrite(fork):
    report = sync(fork, source(GATE, START, LABEL, "auth.Inject(pod, b.mode)", FINISH))
    assert shown(report) == [("warning", "carry-changed", PATH, "Builder.build")]


def test_the_id_survives_a_shift_of_lines(fork):
    before = sync(fork, source(START, LABEL, FINISH)).findings
    after = sync(fork, "// A new header.\n\n" + source(START, LABEL, FINISH)).findings
    assert [each.id for each in before] == [each.id for each in after] != []


MOVED = {PATH: None, "pkg/build/builder.go": source(START, LABEL, FINISH)}


def test_a_carry_that_follows_upstreams_move_is_kept(fork):
    report = sync(fork, {"pkg/build/builder.go": source(GATE, START, LABEL, CALL, FINISH)}, MOVED)
    assert (shown(report), report.fates["moved"]) == ([], 1)


def test_a_carry_lost_in_a_move_names_the_new_file(fork):
    assert shown(sync(fork, {}, MOVED)) == [("error", "carry-lost", "pkg/build/builder.go", "Builder.build")]


def test_a_carry_follows_a_renamed_function(fork):
    renamed = {"signature": "(b *Builder) assemble(name string)"}
    upstream = {
        PATH: source(START, FINISH, **renamed),
        "main.go": "package main\n\nfunc main() { b.assemble(flag()) }\n",
    }
    assert shown(sync(fork, source(GATE, START, CALL, FINISH, **renamed), upstream)) == []
    assert shown(sync(fork, {}, upstream)) == [("error", "carry-lost", PATH, "Builder.assemble")]


def test_the_same_call_elsewhere_is_no_move_if_it_was_there_before(fork):
    other = {"pkg/other.go": source(START, CALL, FINISH, signature="other(name string)")}
    fork.sync(
        {PATH: source(START, FINISH)},
        base={PATH: source(START, CALL, FINISH), **other},
        upstream={"a": "b"},
        head=other,
    )
    assert shown(fork.verify("carries")) == LOST


def test_a_patched_function_that_upstream_stops_calling_is_unwired(fork):
    fork.sync(
        {PATH: source(START, FINISH), "pkg/run.go": "package pkg\n\nfunc Run() { b.build(flag()) }\n"},
        base={PATH: source(START, CALL, FINISH)},
        upstream={"pkg/run.go": "package pkg\n\nfunc Run() { buildAnotherWay(flag()) }\n"},
        head={PATH: source(START, CALL, FINISH)},
    )
    assert shown(fork.verify("carries")) == [("error", "carry-unwired", PATH, "Builder.build")]


def test_both_sides_add_an_argument_to_one_call(fork):
    def call(arguments):
        return {PATH: source(f"serve(name{arguments})", FINISH)}

    fork.sync(call(""), base=call(", tls.On"), upstream=call(", timeout"), head=call(", timeout, tls.On"))
    assert shown(fork.verify("carries")) == []
    fork.sync(call(""), base=call(", tls.On"), upstream=call(", timeout"))
    assert shown(fork.verify("carries")) == LOST


def test_upstreams_change_left_out_is_an_error(fork):
    report = sync(fork, source(GATE, START, CALL, FINISH))
    assert shown(report) == [("error", "upstream-change-lost", PATH, "Builder.build")]


def test_a_new_branch_that_can_bypass_a_carry_is_the_first_hotspot(fork):
    shortcut = "if isBatch(name) {\nreturn buildBatch(name), nil\n}"
    report = sync(fork, source(GATE, shortcut, START, CALL, FINISH), {PATH: source(shortcut, START, FINISH)})
    (hotspot,) = report.hotspots
    assert (shown(report), hotspot.bypass) == ([], True)
    assert "buildBatch" in hotspot.reason and "auth.Inject" in hotspot.reason


def test_a_syntax_error_spoils_only_its_own_declaration(fork):
    report = sync(fork, source(START, LABEL, FINISH, after="func broken() { x := := (\n\nfunc fine() {}\n"))
    assert LOST[0] in shown(report)
    assert [(each.path, "not valid Go" in each.reason) for each in report.not_checked] == [(PATH, True)]


def declarations(text):
    return {"api/types.go": f"package api\n\n{text}\n"}


@pytest.mark.parametrize(
    ("old", "carried"),
    [
        ("type S struct {\nA int\n}", "type S struct {\nA int\nB bool\n}"),
        ('type S struct {\nA int `json:"a"`\n}', 'type S struct {\nA int `json:"a,omitempty"`\n}'),
        ("type S struct {\nA int\n}", "type S struct {\n// +kubebuilder:validation:Minimum=1\nA int\n}"),
        ("type I interface {\nA()\n}", "type I interface {\nA()\nB(int) error\n}"),
        ("const (\nA = 1\n)", 'const (\nA = 1\nB = "b"\n)'),
        ("const Limit = 1", "const Limit = 5"),
        ('var m = map[string]int{"a": 1}', 'var m = map[string]int{"a": 1, "b": 2}'),
        ("func f(k int) { switch k {\ncase A: a()\n} }", "func f(k int) { switch k {\ncase A, B: a()\n} }"),
        ("func f() { wipe(); done() }", "func f() { done() }"),
        ("func f() { if a && b { done() } }", "func f() { if a && !b { done() } }"),
        ("func f() { if a && b { done() } }", "func f() { if a || b { done() } }"),
        ("func f() { serve(); check() }", "func f() { check(); serve() }"),
        ("func f() { done(true, false) }", "func f() { done(false, true) }"),
        ("func f() { defer unlock(); work() }", "func f() { unlock(); work() }"),
        ("var a int", 'import _ "x.example/fips"\n\nvar a int'),
        ('import "math/rand"\n\nvar a = rand.Read', 'import "crypto/rand"\n\nvar a = rand.Read'),
        ("var a int", "// +kubebuilder:rbac:groups=core,resources=secrets,verbs=get\nvar a int"),
        ("const t = `\na: 1\n`", "const t = `\na: 1\nb: 2\n`"),
    ],
)
def test_each_kind_of_fact_can_be_lost_and_kept(fork, old, carried):
    addition = "\n\nfunc theirs() { work() }"
    sides = {"base": declarations(carried), "upstream": declarations(old + addition)}
    assert fork.sync(declarations(old), **sides).verify("carries").failed
    assert shown(fork.sync(declarations(old), **sides, head=declarations(carried + addition)).verify("carries")) == []


def test_rbac_markers_may_be_merged_and_moved(fork):
    marker = "// +kubebuilder:rbac:groups=apps,resources={},verbs={}\nvar a int"
    fork.sync(
        declarations(marker.format("jobs", "get")),
        base=declarations(marker.format("jobs", "get;watch")),
        upstream=declarations(marker.format("jobs", "get;list")),
        head=declarations("var a int\n" + marker.format("jobs", "watch;list;get").removesuffix("var a int")),
    )
    assert shown(fork.verify("carries")) == []


def test_a_lost_table_case_is_named(fork):
    def table(*names):
        cases = "".join(f'{{name: "{name}", want: {len(name)}}},\n' for name in names)
        return {"a_test.go": f"package a\n\nfunc TestA(t *testing.T) {{\nrun([]tc{{\n{cases}}})\n}}\n"}

    fork.sync(table("one case"), base=table("one case", "our own case"), upstream=table("one case", "their case"))
    (finding,) = fork.verify("carries").findings
    assert finding.message == 'The sync lost the test case "our own case".'


def test_a_rename_of_the_forks_that_the_merge_undoes_loses_nothing(fork):
    def named(name, extra=""):
        body = "{\nregister(hook)\nstart(server)\n}"
        return {"a.go": f"package a\n\nfunc {name}() {body}\n\nfunc main() {{\n{name}()\n{extra}\n}}\n"}

    fork.sync(named("setupWebhook"), base=named("setupValidator"), upstream=named("setupWebhook", "wait()"))
    assert shown(fork.verify("carries")) == []


def test_a_carry_follows_a_function_that_upstream_renamed(fork):
    def files(name, ours=""):
        return {
            "lib.go": f"package a\n\nfunc {name}(n string) {{\nlock(n)\nstore(n)\n}}\n",
            "a.go": f"package a\n\nfunc main() {{\nstart()\n{ours}\n}}\n",
        }

    fork.sync(files("save"), base=files("save", 'save("x")'), upstream=files("put"), head=files("put", 'put("x")'))
    assert shown(fork.verify("carries")) == []


def test_one_name_declared_by_both_sides_is_doubled(fork):
    ours, theirs = {"a/ours.go": "package a\n\nfunc help() {}\n"}, {"a/theirs.go": "package a\n\nfunc help() {}\n"}
    fork.sync({"a/a.go": "package a\n"}, base=ours, upstream=theirs, head=ours)
    assert shown(fork.verify("carries")) == [("error", "carry-doubled", "a/ours.go", "")]


def test_upstreams_own_form_of_a_carried_feature_is_a_warning(fork):
    ours = source(START, "pod.Mount(readCertPath(name))", FINISH)
    theirs = source(START, "pod.Volumes = certVolumes(config.CertPath, mountDir)", FINISH)
    fork.sync({PATH: source(START, FINISH)}, base={PATH: ours}, upstream={PATH: theirs})
    assert shown(fork.verify("carries")) == [("warning", "carry-changed", PATH, "Builder.build")]


def test_upstreams_new_error_check_does_not_pass_for_the_forks(fork):
    def checked(call):
        return f"if err := {call}; err != nil {{\nreturn nil, err\n}}"

    bodies = (["save()"], [checked("save()")], ["save()", checked("flush()")])
    assert shown(fork.sync(*({PATH: source(*body, FINISH)} for body in bodies)).verify("carries")) == LOST


def test_a_field_that_both_sides_added_is_doubled(fork):
    fork.sync(*(declarations("type S struct {\n" + " int\n".join([*names, "}"])) for names in ("A", "AB", "BA", "BAB")))
    assert shown(fork.verify("carries")) == [("error", "carry-doubled", "api/types.go", "")]
