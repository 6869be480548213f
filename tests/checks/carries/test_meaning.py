"""Losses in which every word of the carry is still there, and their harmless neighbours."""

import pytest

from tests.support import carrycheck, shown


def go(body):
    return {"app.go": f"package app\n\nfunc Run(c Config, a, b int) error {{\n{body.replace('; ', chr(10))}\n}}\n"}


def block(heading, *statements):
    return "; ".join([f"{heading} {{", *statements, "}"])


def audit(fork, old, base, head, upstream=None):
    """Upstream adds a last statement, unless it is given."""
    upstream = upstream or f"{old}; tail()"
    return fork.sync(go(old), base=go(base), upstream=go(upstream), head=go(f"{head}; tail()")).verify("carries")


GUARDED = block("if c.Consent", "note()", "send()")
LOSSES = {
    "a name that only ends in log": ('catalog.Accept("any")', 'catalog.Accept("signed")', None, "signed"),
    "a log that is a store": ('auditLog.Keep("day")', 'auditLog.Keep("year")', None, "year"),
    "a fatal line": ("work()", 'work(); klog.Fatal("no")', None, "klog.Fatal"),
    "brackets of a product": (
        "wait(a*b + 1)",
        "wait(a * (b + 1))",
        None,
        "a * b + 1 in place of a * (b + 1)",
    ),
    "brackets of a difference": ("c.Left = a - b - 1", "c.Left = a - (b - 1)", None, "c.Left"),
    "brackets of a condition": (block("if x && y || z", "f()"), block("if x && (y || z)", "f()"), None, "(y || z)"),
    "a field that is set before a call": ("serve(c); c.TLS = true", "c.TLS = true; serve(c)", None, "serve"),
    "a negation of both": (block("if !x() && !y()", "f()"), block("if !(x() && y())", "f()"), None, "condition"),
    "or became and": (block("if x && y", "f()"), block("if x || y", "f()"), None, "conditions x and y"),
    "swapped arguments": ("copyTree(a, b)", "copyTree(b, a)", None, "order of the arguments of copyTree"),
    "swapped strings": ('link("x", "y")', 'link("y", "x")', None, "order of the arguments of link"),
    "swapped beside a new one": ("cp(a, b)", "cp(b, a)", "cp(a, b, 1)", "order of the arguments of cp"),
    "two locals traded": ("use(a); pause(); use(b)", "use(b); pause(); use(b)", None, "use"),
    "nil put back": (
        "dial(nil); idle(c)",
        "dial(c); idle(c)",
        "dial(nil); idle(c); own()",
        "nil in place of c",
    ),
    "two verdicts traded": (
        block("if c.Open", "return false") + "; f(); " + block("if c.Shut", "return true"),
        block("if c.Open", "return true") + "; f(); " + block("if c.Shut", "return false"),
        None,
        "return",
    ),
    "swapped results": ("x, y := cut(); use(x, y)", "y, x := cut(); use(x, y)", None, '"y, x := cut()" became'),
    "swapped entries": ("chain([]M{logs, auth})", "chain([]M{auth, logs})", None, "order of auth and logs"),
    "a shadow again": ("if c.On {; a := f(); use(a); }", "if c.On {; a = f(); use(a); }", None, "a = f()"),
    "a defer": ("f(); c.Close()", "f(); defer c.Close()", None, "the keyword defer c.Close()"),
    "a fallthrough": (
        block("switch a", "case 1:", "f()", "case 2:", "g()"),
        block("switch a", "case 1:", "f()", "fallthrough", "case 2:", "g()"),
        None,
        "fallthrough",
    ),
    "one of two calls left its guard": (
        "send(a); send(b)",
        "send(a); " + block("if c.Consent", "note()", "send(b)"),
        "send(a); " + block("if c.Consent", "note()") + "; send(b)",
        "took send out of",
    ),
    "left its guard": ("send()", GUARDED, block("if c.Consent", "note()") + "; send()", "took send out of"),
    "went to the else": (
        "send()",
        GUARDED,
        "if c.Consent {; note(); } else {; send(); }",
        "out of the condition c.Consent",
    ),
    "left its loop": (
        block("for range c.Pods", "visit()"),
        block("for range c.Pods", "visit()", "check()"),
        block("for range c.Pods", "visit()") + "; check()",
        "took check out of",
    ),
    "left its case": (
        block("switch a", "case 1:", "one()", "case 2:", "two()"),
        block("switch a", "case 1:", "one()", "audit()", "case 2:", "two()"),
        block("switch a", "case 1:", "one()", "case 2:", "two()", "audit()"),
        "took audit out of",
    ),
    "fell under a condition": (
        block("if c.Debug", "dump()"),
        block("if c.Debug", "dump()") + "; audit()",
        block("if c.Debug", "dump()", "audit()"),
        "put audit under the condition c.Debug",
    ),
    "put back under its condition": (
        block("if c.TLS", "note()", "verify()"),
        block("if c.TLS", "note()") + "; verify()",
        None,
        "put verify under the condition c.TLS",
    ),
}
ENDS = (
    "panic(a)",
    "os.Exit(1)",
    'log.Fatalf("%d", a)',
    "if a > 0 {; return nil; } else {; return errNo; }",
    block("for", "spin()"),
    block("if true", "return nil"),
)
HARMLESS = {
    "needless brackets": ("wait(1)", "wait(a*b + 1)", "wait((a * b) + 1)"),
    "De Morgan": ("f()", block("if !(x && y)", "g()") + "; f()", block("if !x || !y", "g()") + "; f()"),
    "a renamed local undone": ("n := size(); use(n)", "count := size(); use(count)", "n := size(); use(n)"),
    "a sorted list": ('use([]T{"c", "a", "b"})', 'use([]T{"a", "b", "c"})', 'use([]T{"c", "a", "b"})'),
    "fields in another order": ("use(T{A: 1, B: 2})", "use(T{B: 2, A: 1})", "use(T{A: 1, B: 2})"),
    "brackets of no weight": ("c.On = x && y || z", "c.On = (x && y) || z", "c.On = x && y || z"),
    "two fields that are set": ("c.A = 1; c.B = 2", "c.B = 2; c.A = 1", "c.A = 1; c.B = 2"),
    "a variable in a block": ("n := 1; use(n)", "var (; n = 1; ); use(n)", "n := 1; use(n)"),
    "a raw string": ("f()", r'f(); match("\\d")', r"f(); match(`\d`)"),
    "the guard kept": ("send()", GUARDED, GUARDED),
}
LOGGERS = (
    'klog.V(2).InfoS("begins", "pod", klog.KObj(c))',
    'log.FromContext(ctx).WithName("x").Info("begins", "name", c.GetName())',
    'r.logger.Debug("begins")',
    'setupLog.Error(err, "failed")',
    'log.Info().Str("a", "b").Msg("begins")',
    'l.Infof("begins %d", a)',
    block("if klog.V(4).Enabled()", 'klog.Info("begins")'),
)


@pytest.mark.parametrize(("old", "base", "head", "said"), LOSSES.values(), ids=LOSSES)
def test_the_loss_is_an_error(fork, old, base, head, said):
    report = audit(fork, old, base, head or old)
    assert shown(report)[0] == ("error", "carry-lost", "app.go", "Run")
    assert said in " ".join((report.findings[0].message, *report.findings[0].evidence))


UPSTREAMS = {
    "swapped arguments": ("copyTree(a, b)", "copyTree(b, a)", "order of the arguments of copyTree"),
    "a lock taken first": ("read(c); lock(c)", "lock(c); read(c)", "order of the calls to lock and read"),
    "brackets": (block("if x && y || z", "f()"), block("if x && (y || z)", "f()"), "(y || z)"),
    "a line beside the fork's": ("open(c.Path)", "open(clean(c.Path))", "clean"),
}


@pytest.mark.parametrize(("old", "upstream", "said"), UPSTREAMS.values(), ids=UPSTREAMS)
def test_the_forks_side_of_a_conflict_loses_upstreams_fix(fork, old, upstream, said):
    report = fork.sync(go(old), go(f"{old}; audit()"), go(upstream), go(f"{old}; audit()")).verify("carries")
    assert shown(report) == [("error", "upstream-change-lost", "app.go", "Run")]
    assert said in " ".join((report.findings[0].message, *report.findings[0].evidence))


@pytest.mark.parametrize("end", ENDS)
def test_a_carry_that_can_no_longer_run_is_lost(fork, end):
    trees = go("stop()"), go("stop(); audit()"), go(f"stop(); {end}"), go(f"stop(); {end}; audit()")
    [finding] = fork.sync(*trees).verify("carries").findings
    assert (finding.severity, finding.message) == ("error", "The sync lost the call to audit.")
    assert "Its lines are still there, but can no longer run." in finding.evidence


@pytest.mark.parametrize(("old", "base", "head"), HARMLESS.values(), ids=HARMLESS)
def test_the_same_meaning_is_no_loss(fork, old, base, head):
    assert shown(audit(fork, old, base, head)) == []


def test_a_carry_goes_along_when_upstream_wraps_its_neighbours(fork):
    old, base = "first(); last()", "first(); audit(); last()"
    upstream, head = block("if c.On", "first()", "last()"), block("if c.On", "first()", "audit()", "last()")
    assert shown(audit(fork, old, base, head, f"{upstream}; tail()")) == []


@pytest.mark.parametrize("line", LOGGERS)
def test_a_lost_log_line_is_a_warning_that_says_why(fork, line):
    [finding] = audit(fork, "work()", f"{line}; work()", "work()").findings
    assert finding.severity == "warning"
    assert (
        "It changes no behaviour: it is wording, a signature alone, or a declaration that nothing uses."
        in finding.evidence
    )


@pytest.mark.parametrize(("before", "ours", "said"), [("true", '"true"', "a string"), ('"80"', "80", "a number")])
def test_a_value_that_lost_its_type(fork, before, ours, said):
    def values(value, replicas=1):
        return {"deploy/values.yaml": f"replicas: {replicas}\nmode: {value}\n"}

    [finding] = fork.sync(values(before), values(ours), values(before, 2)).verify("carries").findings
    assert finding.severity == "error"
    assert f".mode was {said}, and is" in finding.message


def chart(routes="", ingresses="", inside="", outside=""):
    return {
        "chart/templates/role.yaml": "kind: Role\nmetadata:\n  name: {{ .Release.Name }}-role\n"
        '  labels: {{- include "labels" . | nindent 4 }}\n{{/* what it may do */}}\nrules:\n'
        f"- resources: [routes]\n  verbs:\n  - get\n{routes}{{{{- if .Values.ingress }}}}\n"
        f"- resources: [ingresses]\n  verbs:\n  - list\n{ingresses}{inside}{{{{- end }}}}\n{outside}"
    }


SECRETS = "- resources: [secrets]\n  verbs: [get]\n"


def test_a_template_is_read_as_the_yaml_that_it_gives(fork):
    report = fork.sync(chart(), chart(routes="  - delete\n"), chart(ingresses="  - delete\n")).verify("carries")
    assert [(f.severity, f.symbol, f.message) for f in report.findings] == [
        ("error", "Role/{{ .Release.Name }}-role", "The sync lost the permission to delete routes.")
    ]


def test_a_rule_that_left_its_template_condition(fork):
    trees = chart(), chart(inside=SECRETS), chart("  - watch\n"), chart("  - watch\n", outside=SECRETS)
    [finding] = fork.sync(*trees).verify("carries").findings
    assert "took get secrets out of the condition {{ if .Values.ingress }}" in finding.message


# The path, the old upstream, the base, the head without upstream's new last line, and a part of the message.
TEXTS = {
    "a command left its if": (
        "run.sh",
        "send\n",
        "if ok; then\n  note\n  send\nfi\n",
        "if ok; then\n  note\nfi\nsend\n",
        "took send out of",
    ),
    "a command after the exit": ("run.sh", "stop\nexit 0\n", "stop\naudit\nexit 0\n", "stop\nexit 0\naudit\n", "audit"),
    "steps in upstream's order": ("Dockerfile", "RUN a\nUSER 1\n", "USER 1\nRUN a\n", "RUN a\nUSER 1\n", "order of"),
    "arguments in upstream's order": ("a.yaml", "args: [x, y]\n", "args: [y, x]\n", "args: [x, y]\n", "order of"),
    "a version became a number": (".github/a.yaml", "go: 1.20\n", 'go: "1.20"\n', "go: 1.20\n", "was a string"),
    "a template lost its end": ("a.yaml", "a: 1\n", "{{ if x }}\na: 1\n{{ end }}\n", "{{ if x }}\na: 1\n", "no `end`"),
}


@pytest.mark.parametrize(("path", "old", "base", "head", "said"), TEXTS.values(), ids=TEXTS)
def test_a_loss_of_meaning_outside_code(fork, path, old, base, head, said):
    trees = old, base, old + "last: 1\n", head + "last: 1\n"
    [finding, *_] = fork.sync(*({path: each} for each in trees)).verify("carries").findings
    assert finding.severity != "note" and said in finding.message


def test_an_entry_of_the_forks_does_not_stand_for_upstreams(fork):
    old, base, upstream = ({"deploy/a.yaml": f"hosts: [{x}]\n"} for x in ("old, db", "own, old, db", "new, db"))
    assert shown(fork.sync(old, base, upstream, base).verify("carries"))[0][1] == "upstream-change-lost"


BROKEN = {
    "serve.go": ("package app\n\nfunc Serve() {\n", "listen()\n}\n", "if secure() {\ntls()\n}\n", "}\n"),
    "run.sh": ("#!/bin/sh\n", "serve\n", "if secure; then\n  tls\nfi\n", "fi\n"),
    "values.yaml": ("a: 1\n", "z: 1\n", "tls: [on,\n  strict\n]\n", "]\n"),
}


@pytest.mark.parametrize("path", BROKEN)
def test_a_file_that_the_merge_broke(fork, path):
    top, end, carry, closer = BROKEN[path]
    theirs = end + "\n// new\n".replace("//", "//" if path.endswith(".go") else "#")
    trees = (top + end, top + carry + end, top + theirs, top + carry.removesuffix(closer) + theirs)
    report = fork.sync(*({path: text} for text in trees)).verify("carries")
    assert ("error", "syntax-broken", path, "") in shown(report)


def test_what_no_side_could_parse_is_only_not_checked(fork):
    old = "package app\n\nfunc Serve() {\nlisten(?)\n}\n"
    trees = (old, old.replace("listen", "tls()\nlisten"), old.replace("listen", "warm()\nlisten"))
    report = fork.sync(*({"a.go": text} for text in trees)).verify("carries")
    assert (shown(report), [each.path for each in report.not_checked]) == ([], ["a.go"])


def test_a_file_with_conflict_markers_is_audited_around_them(fork):
    conflict = "<<<<<<< ours; second(2); =======; second(3); >>>>>>> theirs"
    trees = "first(); second(1)", "guard(); first(); second(2)", "first(); second(3)", f"first(); {conflict}"
    report = fork.sync(*map(go, trees)).verify("carries")
    assert [f.message for f in report.findings] == [
        "The file still has the markers of 1 conflict.",
        "The sync lost the call to guard.",
    ]
    assert "lines 5 to 9 stand between conflict markers" in report.not_checked[0].reason


@pytest.mark.parametrize("format", ["terminal", "markdown", "github"])
def test_a_run_that_compared_nothing_says_so(fork, format):
    fork.sync(go("work()"), upstream=go("work(); more()"))
    assert "with no carry compared" in carrycheck("verify", *fork.flags, "--format", format).stdout


@pytest.mark.parametrize(("head", "expected"), [((0, 1), ["error"]), ((1, 1), [])])
def test_a_recurring_line_that_both_sides_added_goes_by_its_place(fork, head, expected):
    def rules(pods, jobs):
        kinds = {"pods": pods, "maps": 1, "roles": 1, "leases": 1, "jobs": jobs}
        verbs = (f"{{{{- if .On }}}}\n- resources: {kind}\n  - get\n" + "  - patch\n" * n for kind, n in kinds.items())
        return {"chart/templates/_rules.tpl": "".join(verbs)}

    fork.sync(rules(0, 0), rules(1, 0), rules(0, 1), rules(*head))
    assert [each.severity for each in fork.verify("carries").findings if each.severity != "note"] == expected


SERVE = "def serve(user):\n    load(user)\n    send(user)\n"
DENY = "    if not user.known and user.remote:\n        deny(user)\n    load"
ROUTE = "app.use(cors());\napp.use('/api', router);\nexport const page = <main><Admin /></main>;\n"
# The path, the old upstream, the fork's edit, the sync's edit of that, and what it is reported as.
SLIPS = {
    "a negation": ("a.py", SERVE, ("    load", DENY), ("not ", ""), "error carry-lost"),
    "and became or": ("a.py", SERVE, ("    load", DENY), (" and ", " or "), "error carry-lost"),
    "turned with its branches": (
        *("a.py", SERVE, ("    load", DENY)),
        ("not user.known and user.remote:", "user.known or not user.remote:\n        pass\n    else:"),
        "",
    ),
    "a check after the work": (
        *("a.py", SERVE, ("    load", "    authorize(user)\n    load")),
        ("authorize(user)\n    load(user)\n    send", "load(user)\n    send(user)\n    authorize"),
        "warning carry-overtaken",
    ),
    "a mixin last": ("a.py", "class A(B):\n    pass\n", ("(B", "(Own, B"), ("Own, B", "B, Own"), "error carry-lost"),
    "both imports": (
        *("a.py", f"from plain import send\n\n{SERVE}", ("plain", "safe")),
        ("import send\n", "import send\nfrom plain import send\n"),
        "error carry-doubled",
    ),
    "a filter last": ("a.tsx", ROUTE, ("router", "own, router"), ("own, router", "router, own"), "error carry-lost"),
    "an empty wrapper": (
        *("a.tsx", ROUTE, ("<Admin />", "<Guard><Admin /></Guard>")),
        ("<Guard><Admin /></Guard>", "<Guard /><Admin />"),
        "error carry-lost",
    ),
}


@pytest.mark.parametrize(("path", "old", "carry", "slip", "expected"), SLIPS.values(), ids=SLIPS)
def test_a_slip_in_a_carry_that_keeps_its_words(fork, path, old, carry, slip, expected):
    base = old.replace(*carry)
    fork.sync({path: old}, {path: base}, {"NOTES": "2"}, {path: base.replace(*slip)})
    found = [" ".join(each[:2]) for each in shown(fork.verify("carries")) if each[1] != "new-divergence"]
    assert found == [expected] * bool(expected)


def test_an_early_exit_is_as_good_as_an_else(fork):
    ours = block("if c.Local", "skip()") + " else {; send(); }"
    report = audit(fork, "work()", f"work(); {ours}", f"work(); {block('if c.Local', 'skip()', 'return nil')}; send()")
    assert "error" not in [each.severity for each in report.findings]


def test_spaces_in_an_exec_form_are_no_carry(fork):
    old, base = ({"Dockerfile": f"FROM a\nENTRYPOINT {form}\n"} for form in ('[ "/run" , "-v" ]', '["/run","-v"]'))
    assert not shown(fork.sync(old, base, {"Dockerfile": old["Dockerfile"] + "USER 1\n"}).verify("carries"))


SERVE = {
    "a.go": "package app\n\nfunc Serve(r *Request) error {{\n\topen()\n\t{}\n\treturn run(r)\n}}\n",
    "a.py": "def serve(r):\n    open()\n    {}\n    return run(r)\n",
    "Dockerfile": "FROM golang\nCOPY . .\n{}\nRUN make\n",
}
CHECKED = "if err := check(r); err != nil {{\n\t\treturn {}\n\t}}"
# The fork's lines, what the sync wrote in their place, and the level.
BY_HAND = {
    "a switch": ("a.go", "r.Secure = true", "r.Secure = false", "error"),
    "a switch as an argument": ("a.py", "fetch(r, verify=True)", "fetch(r, verify=False)", "error"),
    "a switch of the build": ("Dockerfile", "ENV CGO_ENABLED=1", "ENV CGO_ENABLED=0", "error"),
    "an error that is swallowed": ("a.go", CHECKED.format("err"), CHECKED.format("nil"), "error"),
    "an operator": ("a.go", *(f"if r.Size {x} most {{\n\t\treturn refuse()\n\t}}" for x in (">=", ">")), "warning"),
    "a chain as a switch": (
        "a.go",
        'if r.Kind == "a" {\n\t\tone()\n\t} else if r.Kind == "b" {\n\t\ttwo()\n\t}',
        'switch r.Kind {\n\tcase "a":\n\t\tone()\n\tcase "b":\n\t\ttwo()\n\t}',
        None,
    ),
    "two conditions as one": (
        "a.go",
        "if r.IsOuter {\n\t\tif check(r) {\n\t\t\tdeny()\n\t\t}\n\t}",
        "if r.IsOuter && check(r) {\n\t\tdeny()\n\t}",
        None,
    ),
    "the same in Python": (
        "a.py",
        "if r.is_outer:\n        if check(r):\n            deny()",
        "if r.is_outer and check(r):\n        deny()",
        None,
    ),
}


@pytest.mark.parametrize(("path", "carried", "written", "level"), BY_HAND.values(), ids=BY_HAND)
def test_a_carry_that_the_sync_wrote_anew(fork, path, carried, written, level):
    old, base, head = ({path: SERVE[path].format(each)} for each in ("", carried, written))
    found = fork.sync(old, base, {"new.txt": "new\n"}, head).verify("carries").findings
    assert [each.severity for each in found if each.rule != "new-divergence"] == [level] * bool(level)


ARMS = "if {}r.IsAdmin {{\n\t\t{}\n\t}} else {{\n\t\t{}\n\t}}"
GRANTED = "accept()\n\t\tgrant()"
# Upstream's form and the head's.
TURNED = {
    "it stayed in the first arm": (("!", "refuse()", "accept()"), ("!", "refuse()\n\t\tgrant()", "accept()"), True),
    "it went with its neighbour": (("!", "refuse()", "accept()"), ("!", "refuse()", GRANTED), False),
    "only the condition changed": (("!", "accept()", "refuse()"), ("!", GRANTED, "refuse()"), False),
}


@pytest.mark.parametrize(("upstream", "head", "is_lost"), TURNED.values(), ids=TURNED)
def test_a_carry_under_a_condition_that_upstream_turned_round(fork, upstream, head, is_lost):
    forms = ("", "accept()", "refuse()"), ("", GRANTED, "refuse()"), upstream, head
    found = (
        fork.sync(*({"a.go": SERVE["a.go"].format(ARMS.format(*each))} for each in forms)).verify("carries").findings
    )
    assert [(each.severity, each.rule) for each in found] == [("error", "carry-lost")] * is_lost
