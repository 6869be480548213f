"""Python and TypeScript, compared by what they say."""

import pytest

from carrycheck.audit import plan
from tests.support import shown


def python(body):
    """A bar stands for a line break, and each `>` after it for an indent."""
    lines = (line.strip() for line in body.split("|"))
    return "".join(f"{'    ' * (len(line) - len(line.lstrip('>')))}{line.lstrip('>')}\n" for line in lines)


def run(body):
    return python("def run(c, a, b): | >" + body.replace("| ", "| >"))


def script(body):
    return f"export async function run(c, a, b) {{\n{body.replace('; ', ';' + chr(10))}\n}}\n"


def audit(fork, path, old, base, head=None, upstream=None):
    """Upstream also adds a constant, and the head is upstream's unless it is given."""
    upstream, tail = upstream or old, "LATER = 1\n" if path.endswith(".py") else "const LATER = 1;\n"
    trees = ({path: text} for text in (old, base, upstream + tail, (head or upstream) + tail))
    return fork.sync(*trees).verify("carries")


def said(report):
    return " ".join(" ".join((each.message, *each.evidence)) for each in report.findings if each.severity == "error")


PYTHON_LOSSES = {
    "a keyword": ("get(a)", "get(a, verify=c)", None, "verify=c"),
    "a keyword's value": ("get(a, verify=False)", "get(a, verify=True)", None, "verify=True"),
    "await": ("flush()", "await flush()", None, "await before flush"),
    "an operand": ("if a: | >go()", "if a and c.safe: | >go()", None, "c.safe"),
    "is not": ("if a is None: | >go()", "if a is not None: | >go()", None, "a is not None"),
    "an entry": ("use({'a': 1})", "use({'a': 1, 'tls': 2})", None, "tls"),
    "a member of a tuple": ("use(a in (1, 2))", "use(a in (1, 2, 443))", None, "443"),
    "a caught error": ("try: | >go() | except A: | >no()", "try: | >go() | except (A, Busy): | >no()", None, "Busy"),
    "a filter": ("use([x for x in a])", "use([x for x in a if x.mine])", None, "x.mine"),
    "a placeholder": ("get(f'{a}/x')", "get(f'{a}/{c.team}/x')", None, "c.team"),
    "a line of a query": ("q('''a | b''')", "q('''a | where mine | b''')", None, "where mine"),
    "swapped arguments": ("cp(a, b)", "cp(b, a)", None, "order of the arguments"),
    "out of its lock": ("put()", "with c.lock: | >see() | >put()", "with c.lock: | >see() | put()", "with c.lock"),
    "out of its loop": ("for x in a: | >go(x)", "for x in a: | >go(x) | >pay()", "for x in a: | >go(x) | pay()", "pay"),
    "out of try": (
        "put()",
        "try: | >see() | >put() | except E: | >no()",
        "try: | >see() | except E: | >no() | put()",
        "except E",
    ),
    "one of two calls out of its branch": (
        "go()",
        "go() | if a: | >pay(a) | >pay(b)",
        "go() | if a: | >pay(a) | pay(b)",
        "took pay out",
    ),
    "one of two like calls out of its branch": (
        "if a: | >go() | >pay() | go()",
        "if a: | >go() | >pay() | go() | if a: | >see() | >pay()",
        "if a: | >go() | >pay() | go() | if a: | >see() | pay()",
        "took pay out",
    ),
    "into a branch": ("if a: | >go()", "if a: | >go() | pay()", "if a: | >go() | >pay()", "put pay under"),
    "a raise out of its branch": (
        "go()",
        "go() | if a: | >see() | >raise No",
        "go() | if a: | >see() | raise No",
        "raise",
    ),
    "a return back in its loop": (
        "for x in a: | >return b",
        "for x in a: | >pass | return b",
        None,
        "put return under",
    ),
    "a keyword on the next call": ("get(a) | get(b)", "get(a, ca=c) | get(b)", "get(a) | get(b, ca=c)", "ca=c"),
    "an f before a string": ("get('{X}')", "get(f'{X}')", None, "{X}"),
    "bytes": ("get('x')", "get(b'x')", None, "b'x'"),
    "async with": ("with a: | >go()", "async with a: | >go()", None, "async"),
    "after return": ("return go()", "pay() | return go()", "return go() | pay()", "can no longer run"),
    "under if False": ("go()", "go() | pay()", "go() | if False: | >pay()", "pay"),
    "in a string": ("go()", "go() | pay()", "go() | '''pay()'''", "pay"),
    "a comment now": ("go()", "go() | pay()", "go() | # pay()", "pay"),
    "an assertion": ("go()", "assert a > 0 | go()", None, "a > 0"),
}
PYTHON_HARMLESS = {
    "quotes": ("get('it\\'s', u'a' 'b', r'\\d')", 'get("it\'s", "ab", "\\\\d")'),
    "numbers": ("wait(0XFF, 1., 1E3, 1_000)", "wait(0xFF, 1.0, 1e3, 1000)"),
    "wrapping": ("if a and b: pay(a, b)", "if ( | >a | >and b | ): | >pay( | >>a, | >>b, | >)"),
    "keywords in another order": ("pay(x=1, y=2)", "pay(y=2, x=1)"),
    "not in": ("if not a in b: | >pay()", "if a not in b: | >pay()"),
    "brackets of a tuple": ("for (x, y) in a: | >yield (x, y)", "for x, y in a: | >yield x, y"),
    "brackets of with": ("with lock(a) as x, b: | >pay(x)", "with (lock(a) as x, b,): | >pay(x)"),
    "a local": ("x = load() | pay(x, f'{x}')", "paid = load() | pay(paid, f'{paid}')"),
    "an annotation": ("x = 5 | pay(x)", "x: int = 5 | pay(x)"),
}
SCRIPT_LOSSES = {
    "await": ("flush()", "await flush()", None, "await before flush"),
    "an optional chain": ("use(a.b.c)", "use(a.b?.c)", None, "a.b?.c"),
    "a shorthand": ("use({a})", "use({a, token})", None, "token"),
    "a dependency": ("useEffect(f, [a])", "useEffect(f, [a, b])", None, "entry b"),
    "a case": ("switch (a) {case 1: f()}", "switch (a) {case 1: case 7: f()}", None, "case 7"),
    "out of its block": ("put()", "if (a) { see(); put() }", "if (a) { see() } put()", "out of the condition a"),
    "out of a callback": ("put()", "lock(() => { see(); put() })", "lock(() => { see() }); put()", "took put out"),
    "after throw": ("throw e", "pay(); throw e", "throw e; pay()", "pay"),
    "an attribute": ("return <A x='1' />", "return <A x='1' disabled={c.ro} />", None, "disabled"),
    "new": ("use(A())", "use(new A())", None, "new before A"),
    "for of": ("for (const x in a) f(x)", "for (const x of a) f(x)", None, "for each of a"),
    "out of a fieldset": (
        "return <p><B /></p>",
        "return <p><fieldset disabled><Hint /><B /></fieldset></p>",
        "return <p><fieldset disabled><Hint /></fieldset><B /></p>",
        "took B out",
    ),
    "an element": ("return <A><B /></A>", "return <A><B /><Banner /></A>", None, "the element Banner"),
    "text": ("return <p>Kube</p>", "return <p>Our product</p>", None, "Our product"),
    "a condition in markup": ("return <p><B /></p>", "return <p>{c.admin && <B />}</p>", None, "c.admin"),
    "out of its wrapper": (
        "return <p><B /></p>",
        "return <p><Admin><Hint /><B /></Admin></p>",
        "return <p><Admin><Hint /></Admin><B /></p>",
        "took B out",
    ),
}
SCRIPT_HARMLESS = {
    "quotes and commas": ("pay({'a': 'it\\'s', b: 1.50}, `x`)", 'pay({\na: "it\'s",\nb: 1.5,\n}, "x",);'),
    "arrows": ("a.map(x => pay(x))", "a.map((y) => { return pay(y) })"),
    "braces": ("if (ok(a)) pay()", "if (ok(a)) {\npay()\n}"),
    "brackets": ("pay(a % b * c, a && (b && c), new X)", "pay((a % b) * c, a && b && c, new X())"),
    "casts": ("pay(a.x)", "pay((a as T).x!)"),
    "markup": ("use(<A x='1' y={'2'}>one two <b /></A>)", 'use(<A\ny="2"\nx="1">\none\ntwo{" "}\n<b />\n</A>)'),
}
LOSSES = {f"py: {name}": ("app.py", run, *row) for name, row in PYTHON_LOSSES.items()}
LOSSES |= {f"ts: {name}": ("app.tsx", script, *row) for name, row in SCRIPT_LOSSES.items()}
HARMLESS = {f"py: {name}": ("app.py", run, "go() | ", *row) for name, row in PYTHON_HARMLESS.items()}
HARMLESS |= {f"ts: {name}": ("app.tsx", script, "go(); ", *row) for name, row in SCRIPT_HARMLESS.items()}


@pytest.mark.parametrize(("path", "wrap", "old", "base", "head", "words"), LOSSES.values(), ids=LOSSES)
def test_a_loss_in_a_function(fork, path, wrap, old, base, head, words):
    report = audit(fork, path, wrap(old), wrap(base), head and wrap(head))
    assert shown(report) == [("error", "carry-lost", path, "run")]
    assert words in said(report)


@pytest.mark.parametrize(("path", "wrap", "old", "base", "head"), HARMLESS.values(), ids=HARMLESS)
def test_another_style_is_no_loss(fork, path, wrap, old, base, head):
    assert shown(audit(fork, path, wrap(old), wrap(old + base), wrap(old + head))) == []


VIEW = "def drop(): | >go()"
POOL = "class Pool: | >def take(self): | >>go()"
CLOSE = " | >def close(self): | >>revoke(self.items)"
DECLARATIONS = {
    "a default": ("def f(t=1): | >go(t)", "def f(t=9): | >go(t)", None, None, "from 9 to 1"),
    "a base class": ("class A(B): | >x = 1", "class A(Audited, B): | >x = 1", None, None, "Audited"),
    "an attribute": ("class A: | >x = 1", "class A: | >x = 1 | >tls: bool = True", None, None, "tls"),
    "a decorator's argument": (f"@limit(1) | {VIEW}", f"@limit(1, per='ip') | {VIEW}", None, None, "per="),
    "decorators in another order": (
        f"@route | {VIEW}",
        f"@route | @login | {VIEW}",
        f"@login | @route | {VIEW}",
        None,
        "@login",
    ),
    "a decorator on the next function": (
        "x = 1",
        f"x = 1 | @login | {VIEW}",
        f"x = 1 | @login | def new(): | >no() | {VIEW}",
        "x = 1 | def new(): | >no()",
        "@login",
    ),
    "an import that is still used": (VIEW, f"import ssl | {VIEW} | >ssl.on()", f"{VIEW} | >ssl.on()", None, "ssl"),
    "upstream's import": (
        VIEW,
        f"{VIEW} | >own()",
        f"{VIEW} | >own() | >os.x()",
        f"import os | {VIEW} | >os.x()",
        "os",
    ),
    "an import that only another function has": (
        f"def other(): | >import ssl | {VIEW}",
        f"import ssl | def other(): | >import ssl | {VIEW} | >ssl.on()",
        f"def other(): | >import ssl | {VIEW} | >ssl.on()",
        None,
        "the import of ssl",
    ),
    "another source": (f"from a import go | {VIEW}", f"from ours import go | {VIEW}", None, None, "ours.go"),
    "a method in the next class": (
        POOL,
        POOL + CLOSE,
        f"{POOL} | class New: | >x = 1{CLOSE}",
        f"{POOL} | class New: | >x = 1",
        "close",
    ),
    "a method within the one above": (POOL, POOL + CLOSE, POOL + CLOSE.replace("| >", "| >>"), None, "close"),
    "a method that upstream gave another class": (
        f"{POOL} | class Jobs: | >x = 1",
        f"{POOL}{CLOSE} | class Jobs: | >x = 1",
        None,
        f"{POOL} | class Jobs: | >x = 1{CLOSE}",
        "close",
    ),
    "an attribute in the next class": (
        "class A: | >x = 1 | class B: | >y = 1",
        "class A: | >x = 1 | >auth = [Token] | class B: | >y = 1",
        "class A: | >x = 1 | class B: | >y = 1 | >auth = [Token]",
        None,
        "auth",
    ),
    "a route that is back": (f"x = 1 | @route | {VIEW}", "x = 1", None, None, "brought back"),
    "a key twice": ("D = {}", "D = {'a': 1}", "D = {'a': 1, 'a': 2}", "D = {'a': 2}", 'the key "a" twice'),
    "a wrong indent": (VIEW, f"{VIEW} | >own()", f"{VIEW} | >>own()", None, "unexpected indent"),
}


@pytest.mark.parametrize(("old", "base", "head", "upstream", "words"), DECLARATIONS.values(), ids=DECLARATIONS)
def test_a_loss_among_pythons_declarations(fork, old, base, head, upstream, words):
    assert words in said(audit(fork, "app.py", *(text and python(text) for text in (old, base, head, upstream))))


def test_names_that_repeat_on_purpose(fork):
    old = python("class A: | >@property | >def x(self): | >>return 1")
    more = python(">@x.setter | >def x(self, v): | >>put(v) | @overload | def f(a: int): ... | def f(a): | >go()")
    last = python("@overload | def f(a: str): ...")
    assert shown(audit(fork, "app.py", old, old + more, old + more + last)) == [
        ("warning", "new-divergence", "app.py", "f")
    ]


def test_an_import_under_another_name_or_unused(fork):
    base = python(f"import os | import numpy | {VIEW} | >numpy.zeros(3)")
    assert shown(audit(fork, "app.py", python(VIEW), base, python(f"import numpy as np | {VIEW} | >np.zeros(3)"))) == []


def test_a_package_no_longer_offers_a_name(fork):
    assert ".own.Client" in said(audit(fork, "sdk/__init__.py", "x = 1\n", "from .own import Client\nx = 1\n"))


def test_a_newer_spelling_of_types(fork):
    base, head = (
        python("class A: | >x: {} = None").format(each) for each in ("Optional[List[int]]", "list[int] | None")
    )
    assert shown(audit(fork, "app.py", python("class A: | >pass"), base, head)) == []


@pytest.mark.parametrize(
    "text",
    [
        "export const api = {{ a() {{ {}f() }}, b: () => {{ {}g() }} }};\n",
        "on('a', () => {{ {}f() }});\non('b', () => {{ {}g() }});\n",
    ],
)
def test_the_same_line_in_another_handler(fork, text):
    report = audit(
        fork, "app.js", text.format("", ""), text.format("check(); ", ""), upstream=text.format("", "check(); ")
    )
    assert "the call to check" in said(report)


def test_a_test_that_is_no_longer_named_as_one(fork):
    base = python("x = 1 | def test_own(): | >start() | >assert works()")
    assert "test_own" in said(audit(fork, "tests/test_a.py", "x = 1\n", base, base.replace("test_", "off_")))


def test_a_carried_line_that_names_a_local_which_upstream_renamed(fork):
    old, theirs = "x = load() | use(x)", "y = load() | use(y)"
    report = audit(fork, "app.py", *map(run, (old, f"{old} | check(x)", f"{theirs} | check(x)", theirs)))
    assert shown(report)[0] == ("error", "merge-misfit", "app.py", "run")
    assert "run reads x, for which the merge has left it no parameter or local" in said(report)


def test_an_argument_that_the_fork_had_dropped(fork):
    report = audit(fork, "app.py", run("send(a, b)"), run("send(a)"))
    assert shown(report) == [("error", "carry-resurrected", "app.py", "run")]


def test_both_sides_add_an_arm(fork):
    old, ours, theirs = "if a == 1: | >f()", " | elif a == 2: | >own()", " | elif a == 3: | >new()"
    assert shown(audit(fork, "app.py", *map(run, (old, old + ours, old + theirs + ours, old + theirs)))) == []


def test_a_lost_test_is_named_by_its_titles(fork):
    suite = "describe('login', () => {{\n  it('opens', () => {{ f() }});\n{}}});\n".format
    report = audit(fork, "a.test.ts", suite(""), suite("  it('asks the proxy', () => { g() });\n"))
    assert 'the test "login" > "asks the proxy"' in said(report)


TYPES = {
    "a field": ("interface A { a: 1 }\n", "interface A { a: 1; team?: string }\n", "team"),
    "a member of a union": ("type A = 'a' | 'b';\n", "type A = 'a' | 'b' | 'oidc';\n", "oidc"),
    "an enumeration": ("enum A { B }\n", "enum A { B, Oidc = 'o' }\n", "Oidc"),
    "export": ("function f() {}\n", "export function f() {}\n", "export"),
    "an export of another file": ("export * from './a';\n", "export * from './a';\nexport * from './own';\n", "./own"),
    "an import that acts": ("f();\n", "import './fips';\nf();\n", "./fips"),
    "a decorator": ("class A {\n  m() {}\n}\n", "class A {\n  @Guarded()\n  m() {}\n}\n", "@Guarded"),
}


@pytest.mark.parametrize(("old", "base", "words"), TYPES.values(), ids=TYPES)
def test_a_loss_among_typescripts_declarations(fork, old, base, words):
    assert words in said(audit(fork, "app.ts", old, base))


@pytest.mark.parametrize("is_kept", [True, False])
def test_javascript_that_became_typescript(fork, is_kept):
    old, typed = script("open(a); read(a); close(a)"), script("open(a); read(a); close(a)").replace("c,", "c: C,")
    head = typed.replace("read", "check(c);\nread" if is_kept else "read")
    fork.sync(
        {"app.js": old},
        base={"app.js": old.replace("read", "check(c);\nread")},
        upstream={"app.js": None, "app.ts": typed},
        head={"app.ts": head},
    )
    assert shown(fork.verify("carries")) == ([] if is_kept else [("error", "carry-lost", "app.ts", "run")])


def test_a_patched_function_that_upstream_stopped_calling(fork):
    helper = "def load(): | >read()"
    old, new = (f"{helper} | def main(): | >{call}()" for call in ("load", "fetch"))
    trees = (
        python(text)
        for text in (old, old.replace("read()", "read(safe=1)"), new.replace("read()", "read(safe=1)"), new)
    )
    assert shown(audit(fork, "app.py", *trees)) == [("error", "carry-unwired", "app.py", "load")]


def test_what_the_grammar_refuses_is_compared_by_lines(fork):
    old = "{% if x %}\ngo()\n{% endif %}\n"
    assert 'the line "own()"' in said(audit(fork, "app.py", old, old.replace("go()", "go()\nown()")))


@pytest.mark.parametrize(
    ("ending", "send"), [(".py", "def send({}):\n    put(a)\n"), (".ts", "export function send({}) {{ put(a) }}\n")]
)
def test_a_plan_sees_a_parameter_that_a_carried_call_lacks(fork, ending, send):
    own = "from wire import send\nsend(1)\n" if ending == ".py" else "import { send } from './wire';\nsend(1);\n"
    fork.sync({f"wire{ending}": send.format("a")}, {f"own{ending}": own}, {f"wire{ending}": send.format("a, b")})
    report = plan(fork.path, upstream="v1.1.0", base="main", old_upstream="v1.0.0")
    assert [each[1:3] for each in shown(report)] == [("plan-need-changed", f"own{ending}")]


def test_a_class_that_went_with_its_methods_is_one_error(fork):
    own = python("class Limit: | >def __init__(self): | >>self.left = read() | >def spend(self): | >>charge(self.left)")
    [finding] = audit(fork, "app.py", python(VIEW), python(VIEW) + own).findings
    assert (finding.severity, finding.message) == ("error", "The sync lost Limit.")


def test_upstreams_new_call_in_the_forks_way_of_importing(fork):
    def tree(name, is_forks):
        heading, callee = (f"from .math import {name}", name) if is_forks else ("import lib.math", f"lib.math.{name}")
        caller = python(f"{heading} | def f(a, b): | >c, d = {callee}(a, b, pad=a, seed=b) | >use(c, d)")
        return {"lib/app.py": caller}

    fork.sync(*(tree(name, is_forks) for name in ("quantize", "quantize_by_block") for is_forks in (False, True)))
    report = fork.verify("carries", explain_all=True)
    assert said(report) == "" and "same" in [each.explanation for each in report.ledger]


def test_a_wrapper_that_only_spread_its_properties_became_one_with_its_child(fork):
    base = script('return <div {...c}><div className="menu"><Menu /></div></div>')
    head = script('return <div {...c} className="menu"><Menu /></div>')
    report = audit(fork, "app.tsx", script("return null"), base, head)
    assert report.findings and not any("Menu" in each.message for each in report.findings)


@pytest.mark.parametrize(
    ("path", "severity"),
    [
        ("src/i18n/locale/pt_BR.json", "warning"),
        ("public/locales/de/common.json", "warning"),
        ("config/locales/forms.fr.yml", "warning"),
        ("src/i18n/locale/en.json", "error"),
        ("public/locales/en-US/ui.json", "error"),
        ("src/i18n/settings.json", "error"),
    ],
)
def test_a_lost_translation_is_a_warning(fork, path, severity):
    fork.sync({path: '{"a": "A"}'}, {path: '{"a": "A", "b": "B"}'}, {path: '{"a": "A", "c": "C"}'})
    assert [each[0] for each in shown(fork.verify("carries"))] == [severity]


@pytest.mark.parametrize(("module", "errors"), [("../lib/pay", 0), ("../app/../core/pay", 0), ("./own", 1)])
def test_an_import_of_a_module_that_is_gone_or_the_same(fork, module, errors):
    def user(source):
        return {"app/run.ts": f'import {{ pay }} from "{source}";\n' + script("pay(a)")}

    payer = "export function pay() {}\n"
    old = user("../core/pay") | {"core/pay.ts": payer, "lib/pay.ts": payer}
    fork.sync(old, user(module) | {"app/own.ts": "own();\n"}, {"lib/pay.ts": None})
    assert [each[:3] for each in shown(fork.verify("carries"))].count(("error", "carry-lost", "app/run.ts")) == errors


def test_a_condition_that_the_fork_had_pinned_and_upstream_dropped(fork):
    old, base = (script(f"const fonts = {test} ? load(a) : undefined; use(fonts)") for test in ("isSafari", "true"))
    assert said(audit(fork, "app.ts", old, base, upstream=script("const fonts = load(a); use(fonts)"))) == ""


def test_upstream_puts_an_arm_before_the_one_that_holds_a_carry(fork):
    first, arm = "if (c.lasso) {\nloop()\n} else ", "if (c.tool) {{\nreset(a); reset(a); {}\n}}"
    old, base = arm.format(""), arm.format("keep(a)")
    assert said(audit(fork, "app.ts", *map(script, (old, base, first + base, first + old)))) == ""


def test_an_export_that_still_names_the_old_module(fork):
    old, new = (f'export {{ draw }} from "{module}";\n' for module in ("../utils", "@app/utils"))
    fork.sync({"index.ts": old}, {"OWNERS": "x"}, {"index.ts": new}, {"index.ts": old, "OWNERS": "x"})
    assert said(fork.verify("carries")).startswith("The head has the old form of the export of draw")


def test_a_member_that_the_base_had_twice(fork):
    old, base = (f"export class Store {{\n  count(): number;\n{more}}}\n" for more in ("", "  count(): number;\n"))
    assert shown(audit(fork, "store.d.ts", old, base)) == []
