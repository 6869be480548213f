"""Carries that the head keeps word for word, and that no longer take effect."""

import json

import pytest

from tests.support import carrycheck, shown

MODULE = {"go.mod": "module example.com/app\n\ngo 1.22\n"}
SERVE = 'package web\n\nfunc Serve() {\n\tlisten("0.0.0.0:8080")\n\taccept("every request")\n}\n'
GUARDED = SERVE.replace("\taccept", "\trequireLogin()\n\taccept")
HOOK = 'package web\n\nfunc init() {\n\thooks.Add("login")\n}\n'
MAIN = 'package main\n\nimport "example.com/app/{}"\n\nfunc main() {{\n\tweb.Serve()\n}}\n'
GO = MODULE | {"pkg/web/a.go": SERVE, "main.go": MAIN.format("pkg/web")}
MOVED = {"pkg/web/a.go": None, "internal/web/a.go": SERVE, "main.go": MAIN.format("internal/web")}
SECOND = {"pkg/v2/web/a.go": SERVE, "main.go": MAIN.format("pkg/v2/web")}
ACCOUNT = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {}\n"
CHART = {"Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n", "templates/app.yaml": ACCOUNT.format("app")}
IMAGE = "FROM golang:1.22 AS build\nRUN go build -o /app .\nFROM {}\nCOPY --from=build /app /app\n"
PY = "def serve():\n{}    listen()\n"


def under(folder, files):
    return {f"{folder}/{path}": text for path, text in files.items()}


def found(fork, old, base, upstream, more=None):
    return shown(fork.sync(old, base, upstream, base | (more or {})).verify("carries"))


# The old upstream, the fork's one file, upstream's change, and what it has in that file's place.
STRANDED = {
    "a package moves": (GO, {"pkg/web/hook.go": HOOK}, MOVED, "internal/web"),
    "a package moves, and a folder in it stays": (
        GO | {"pkg/web/util/u.go": "package util\n"},
        {"pkg/web/hook.go": HOOK},
        MOVED,
        "internal/web",
    ),
    "the program moves out of the root": (
        GO,
        {"fips.go": 'package main\n\nimport _ "crypto/tls/fipsonly"\n'},
        {"main.go": None, "cmd/main.go": GO["main.go"]},
        "cmd",
    ),
    "a chart moves": (
        under("chart", CHART),
        {"chart/templates/proxy.yaml": ACCOUNT.format("proxy")},
        dict.fromkeys(under("chart", CHART)) | under("charts/app", CHART),
        "charts/app/templates",
    ),
    "a package gets a second version": (GO, {"pkg/web/a.go": GUARDED}, SECOND, "pkg/v2/web"),
    "a module gets one": (
        {
            "app/main.py": "def main():\n    from app import server\n\n    server.serve()\n",
            "app/server.py": PY.format(""),
        },
        {"app/server.py": PY.format("    require_login()\n")},
        {"app/main.py": "def main():\n    from app import fast\n\n    fast.serve()\n", "app/fast.py": PY.format("")},
        "app/fast.py",
    ),
    "a kustomization lists another file": (
        {"config/kustomization.yaml": "resources:\n- app.yaml\n", "config/app.yaml": ACCOUNT.format("app")},
        {"config/app.yaml": ACCOUNT.format("app") + "automountServiceAccountToken: false\n"},
        {"config/kustomization.yaml": "resources:\n- sa.yaml\n", "config/sa.yaml": ACCOUNT.format("app")},
        "config/sa.yaml",
    ),
    "the build takes another Dockerfile": (
        {"Dockerfile": IMAGE.format("scratch"), "Makefile": "image:\n\tdocker build -f Dockerfile .\n"},
        {"Dockerfile": IMAGE.format("ubi9")},
        {"images/Dockerfile": IMAGE.format("scratch"), "Makefile": "image:\n\tdocker build -f images/Dockerfile .\n"},
        "images/Dockerfile",
    ),
}


@pytest.mark.parametrize(("old", "base", "upstream", "successor"), STRANDED.values(), ids=STRANDED)
def test_a_file_that_nothing_loads(fork, old, base, upstream, successor):
    [finding] = fork.sync(old, base, upstream, base).verify("carries").findings
    assert (finding.severity, finding.rule, finding.path) == ("error", "carry-stranded", *base)
    assert finding.message.endswith(f" {successor}.")


@pytest.mark.parametrize("name", ["a package gets a second version", "a kustomization lists another file"])
def test_files_as_windows_saves_them(fork, name):
    old, base, upstream = (
        {path: text.replace("\n", "\r\n").encode("utf-8-sig") for path, text in each.items()}
        for each in STRANDED[name][:3]
    )
    assert found(fork, old, base, upstream) == [("error", "carry-stranded", *base, "")]


def test_encoded_data_is_no_path(fork):
    data = f'\nvar page = []string{{\n\t"{"web/" * 100_000}",\n\t"{"web" * 100_000}\\n",\n}}\n'
    old, base = GO | {"main.go": GO["main.go"] + data}, {"pkg/web/a.go": GUARDED}
    assert found(fork, old, base, SECOND) == [("error", "carry-stranded", *base, "")]


STILL_LOADED = {
    "the fork imports what stayed": (
        {"pkg/web/hook.go": HOOK, "own.go": 'package main\n\nimport _ "example.com/app/pkg/web"\n'},
        MOVED,
        {},
    ),
    "the sync ported it": ({"pkg/web/a.go": GUARDED}, SECOND, {"pkg/v2/web/a.go": GUARDED}),
    "it is only a comment": ({"pkg/web/a.go": SERVE + "\n// Serve never returns.\n"}, SECOND, {}),
    "it is a test": ({"pkg/web/hook_test.go": HOOK}, MOVED, {}),
}


@pytest.mark.parametrize(("base", "upstream", "more"), STILL_LOADED.values(), ids=STILL_LOADED)
def test_what_is_not_stranded(fork, base, upstream, more):
    assert [each for each in found(fork, GO, base, upstream, more) if each[1] == "carry-stranded"] == []


UNBUILT = {
    "a constraint": ({"pkg/web/hook.go": "//go:build legacy\n\n" + HOOK}, "`//go:build legacy` excludes it"),
    "a name": ({"pkg/web/hook_windows.go": HOOK}, "its name restricts it to windows"),
    "another package": ({"pkg/old/hook.go": HOOK}, "it was in pkg/web, and nothing imports pkg/old"),
    "a tag that the build sets": (
        {"pkg/web/hook.go": "//go:build distro\n\n" + HOOK, "Makefile": "all:\n\tgo build -tags distro .\n"},
        None,
    ),
}


@pytest.mark.parametrize(("head", "cause"), UNBUILT.values(), ids=UNBUILT)
def test_a_file_that_the_sync_took_out_of_the_build(fork, head, cause):
    findings = fork.sync(GO, {"pkg/web/hook.go": HOOK}, {"new.txt": "new\n"}, head).verify("carries").findings
    errors = [each.message.partition("any more: ")[2] for each in findings if each.severity == "error"]
    assert errors == [f"{cause}."] * bool(cause)


def test_a_file_that_no_tree_changed_still_imports_it(fork):
    assert found(fork, GO | {"cmd/old/main.go": GO["main.go"]}, {"pkg/web/a.go": GUARDED}, SECOND) == []


def test_with_no_successor_it_is_a_warning(fork):
    upstream = {"pkg/web/a.go": None, "main.go": "package main\n\nfunc main() {}\n"}
    assert found(fork, GO, {"pkg/web/hook.go": HOOK}, upstream) == [
        ("warning", "carry-stranded", "pkg/web/hook.go", "")
    ]


@pytest.mark.parametrize("name", ["a package moves, and a folder in it stays", "a chart moves"])
def test_sync_takes_the_file_along(fork, name):
    old, base, upstream, successor = STRANDED[name]
    fork.sync(old, base, upstream).git("checkout", "--quiet", "--force", "main")
    assert (
        f"Upstream moved the files beside it to {successor}."
        in carrycheck("plan", "v1.1.0", "--repo", fork.path, "--format", "json").stdout
    )
    assert carrycheck("sync", "v1.1.0", "--repo", fork.path).returncode == 0
    [(path, text)] = base.items()
    assert (fork.path / successor / path.rpartition("/")[2]).read_text() == text and not (fork.path / path).exists()


def test_plan_and_sync_tell_of_a_second_version(fork):
    fork.sync(*STRANDED["a package gets a second version"][:3])
    flags = ("v1.1.0", "--repo", fork.path, "--base", "main", "--format", "json")
    plan, done = (carrycheck(*each, *flags) for each in (["plan"], ["sync", "--dry-run"]))
    warnings = [each for each in json.loads(plan.stdout)["findings"] if each["severity"] == "warning"]
    assert [each["path"] for each in warnings] == ["pkg/web/a.go"] and "pkg/v2/web" in warnings[0]["message"]
    assert done.returncode == 1 and "now loads pkg/v2/web" in done.stdout


def test_a_constant_that_upstream_no_longer_reads(fork):
    text = 'package web\n\nconst Image = "{}/app:1"\n\n// Start runs it.\nfunc Start() {{\n\trun({})\n}}\n'
    upstream = {
        "a.go": text.format("up.io", "images.App"),
        "images/i.go": 'package images\n\nconst App = "up.io/app:2"\n',
    }
    fork.merged({"a.go": text.format("up.io", "Image")}, {"a.go": text.format("fork.io", "Image")}, upstream)
    assert shown(fork.verify("carries")) == [("error", "carry-unwired", "a.go", "Image")]


def test_a_go_method_that_overrides_one_which_upstream_renamed(fork):
    text = "package web\n\ntype Base struct{}\n\nfunc (Base) MayRead() bool { return true }\n\n"
    text += "func Serve(h interface{ MayRead() bool }) bool { return h.MayRead() }\n"
    own = {"sso.go": "package web\n\ntype SSO struct{ Base }\n\nfunc (SSO) MayRead() bool { return isKnown() }\n"}
    upstream = {"a.go": text.replace("MayRead", "Allows")}
    assert found(fork, {"a.go": text}, own, upstream) == [("error", "carry-unwired", "sso.go", "SSO.MayRead")]


STEPS = "package web\n\nfunc Start() {{\n\tpod := build()\n{}\tone()\n\t{}\n\tthree()\n{}\tcreate(pod)\n}}\n"
SET_AGAIN = {
    "the same field": ("two()", "pod.Spec.Secure = wanted", True),
    "its holder": ("two()", "pod.Spec = template()", True),
    "the variable": ("two()", "pod = load()", True),
    "with another field set between": ("pod.Name = name", "pod.Spec = template()", True),
    "after a use": ("check(pod.Spec)", "pod.Spec = template()", False),
    "after a method of the holder": ("pod.Apply()", "pod.Spec = template()", False),
    "from its own value": ("two()", "pod = defaulted(pod)", False),
    "another field": ("two()", "pod.Spec.Host = host", False),
    "only under a condition": ("two()", "if isDev {\n\t\tpod = load()\n\t}", False),
}


@pytest.mark.parametrize(("between", "later", "is_lost"), SET_AGAIN.values(), ids=SET_AGAIN)
def test_a_value_that_upstream_sets_again_further_down(fork, between, later, is_lost):
    edits = (("", ""), ("\tpod.Spec.Secure = true\n", ""), ("", f"\t{later}\n"))
    fork.merged(*({"a.go": STEPS.format(ours, between, theirs)} for ours, theirs in edits))
    assert shown(fork.verify("carries")) == [("error", "carry-lost", "a.go", "Start")] * is_lost


@pytest.mark.parametrize(
    ("way", "is_past"), [("create(pod)\n\t\treturn", True), ("return startNew(pod)", True), ("return", False)]
)
def test_a_second_way_past_a_check(fork, way, is_past):
    old = STEPS.format("", "two()", "")
    base = STEPS.format("", "two()", "\tif !authorized(pod) {\n\t\treturn\n\t}\n")
    upstream = STEPS.format(f"\tif isCached {{\n\t\t{way}\n\t}}\n", "two()", "")
    fork.merged(*({"a.go": each} for each in (old, base, upstream)))
    assert shown(fork.verify("carries")) == [("warning", "carry-overtaken", "a.go", "Start")] * is_past


def function(heading, *statements):
    return f"\nfunc {heading} {{\n" + "".join(f"\t{line}\n" for each in statements for line in each.split("\n")) + "}\n"


def body(*carry):
    return "open(r)", "x := load(r)", *carry, "check(x)", "send(x, r)"


WAIT, FAIL = (f"if !isReady(x) {{\n\treturn {each}\n}}" for each in ("nil", "errEarly"))
END, PASSED_ON = ("create(r)", "return nil"), "if err := {}; err != nil {{\n\treturn err\n}}".format


def extracted(*carry):
    return function("Run(r R) error", PASSED_ON("prepare(r)"), *END) + function(
        "prepare(r R) error", *body(*carry), "return nil"
    )


def retried(*carry):
    closure = "retry(func() error {\n" + "\n".join((*body(*carry), "return nil")) + "\n})"
    return function("Run(r R) error", closure, *END)


def split(*carry, both=False):
    paths = function("one(r R)", *body(*carry)) + function("two(r R)", *body(*carry * both))
    return function("Run(r R) error", "if r.IsNew {\n\tone(r)\n} else {\n\ttwo(r)\n}", *END) + paths


# The carry, upstream's code, the head's, and the end of the message.
NARROWED = {
    "a wait in a helper": (
        WAIT,
        extracted(),
        extracted(WAIT),
        "only prepare, and no longer holds back the call to create.",
    ),
    "an error in a helper": (FAIL, extracted(), extracted(FAIL), None),
    "a wait in a closure": (WAIT, retried(), retried(WAIT), "upstream's, and no longer holds back the call to create."),
    "one of two copies": ("login(x)", split(), split("login(x)"), "one has the carry, and its copy two does not."),
    "both copies": ("login(x)", split(), split("login(x)", both=True), None),
}


@pytest.mark.parametrize(("carry", "upstream", "head", "end"), NARROWED.values(), ids=NARROWED)
def test_a_carry_that_upstream_has_enclosed(fork, carry, upstream, head, end):
    texts = (*(function("Run(r R) error", *body(*each), *END) for each in ((), (carry,))), upstream, head)
    findings = fork.sync(*({"a.go": f"package web\n{each}"} for each in texts)).verify("carries").findings
    errors = [(each.rule, each.message.endswith(end or "")) for each in findings if each.severity == "error"]
    assert errors == [("carry-narrowed", True)] * bool(end)


def test_an_early_return_in_a_python_helper(fork):
    steps, wait = "    x = load(r)\n{}    check(x)\n    send(x, r)\n", "    if not is_ready(x):\n        return\n"
    whole, cut = (
        f"def run(r):\n{steps}    create(r)\n",
        f"def run(r):\n    prepare(r)\n    create(r)\n\n\ndef prepare(r):\n{steps}",
    )
    fork.sync(*({"a.py": text.format(carry)} for text in (whole, cut) for carry in ("", wait)))
    assert shown(fork.verify("carries")) == [("error", "carry-narrowed", "a.py", "prepare")]


@pytest.mark.parametrize("path", ["a.go", "a.py"])
@pytest.mark.parametrize("is_used_later", [True, False])
def test_a_new_value_of_a_parameter_stays_in_upstreams_helper(fork, path, is_used_later):
    def define(name, *lines):
        if path == "a.py":
            return f"def {name}(r):\n" + "".join(f"    {each}\n" for each in lines) + "\n\n"
        return function(f"{name}(r R)", *lines)

    def steps(*carry):
        return "open(r)", *carry, "check(r)", "send(r)"

    last, top, carry = "create(r)" if is_used_later else "create()", "package web\n" * (path == "a.go"), "r = strip(r)"
    whole = (define("run", *steps(*each), last) for each in ((), (carry,)))
    cut = (define("run", "prepare(r)", last) + define("prepare", *steps(*each)) for each in ((), (carry,)))
    report = fork.sync(*({path: top + each} for each in (*whole, *cut))).verify("carries")
    assert shown(report) == [("error", "carry-narrowed", path, "prepare")] * is_used_later


LOCKED = "mu.Lock()", "load(r)", "{}", "store(r)", "mu.Unlock()"
# What upstream has in the middle, what the head has there, and whether the lock stays held.
LEAVING = {
    "a new return": ("if r.Empty {\n\t\treturn nil\n\t}", None, True),
    "a new check of an error": ("if err := check(r); err != nil {\n\t\treturn err\n\t}", None, True),
    "one that the sync made unlock": (
        "if r.Empty {\n\t\treturn nil\n\t}",
        "if r.Empty {\n\t\tmu.Unlock()\n\t\treturn nil\n\t}",
        False,
    ),
    "a return from a closure": ("each(r, func(x X) error {\n\t\treturn use(x)\n\t})", None, False),
}


@pytest.mark.parametrize(("new", "adapted", "is_held"), LEAVING.values(), ids=LEAVING)
@pytest.mark.parametrize("fork_locks", [True, False])
def test_a_return_between_the_other_sides_lock_and_unlock(fork, new, adapted, is_held, fork_locks):
    def text(lines, middle):
        body = (middle if each == "{}" else each for each in lines)
        return {"a.go": "package web\n" + function("Run(r R) error", *filter(None, body), "return nil")}

    sides = text(LOCKED, ""), text(LOCKED[1:-1], new)
    fork.sync(text(LOCKED[1:-1], ""), *(sides if fork_locks else sides[::-1]), text(LOCKED, adapted or new))
    errors = [each for each in shown(fork.verify("carries")) if each[0] == "error"]
    assert errors == [("error", "merge-misfit", "a.go", "Run")] * is_held


@pytest.mark.parametrize(
    ("last", "build", "is_stranded"),
    [
        ("FROM distroless\n", "docker build .", True),
        ("FROM distroless\n", "docker build --target full .", False),
        ("FROM full\n", "docker build .", False),
        ("FROM distroless\nCOPY --from=full / /\n", "docker build .", False),
    ],
)
def test_a_stage_that_is_no_longer_the_last(fork, last, build, is_stranded):
    old = 'FROM base AS full\nCOPY app /app\n{}ENV A=1\nENV B=2\nENTRYPOINT ["/app"]\n'.format
    fork.merged(
        {"Dockerfile": old(""), "app": "", "Makefile": f"image:\n\t{build}\n"},
        {"Dockerfile": old("USER 1001\n")},
        {"Dockerfile": f"{old('')}\n{last}"},
    )
    found = [(each.rule, each.line) for each in fork.verify("carries").findings]
    assert found == [("carry-stranded", 3)] * is_stranded
