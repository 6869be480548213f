"""Conflicts in which both sides touched one thing, and what each way to resolve them must give."""

import pytest

from carrycheck import audit


def go(*lines, after=""):
    return "package app\n\nfunc Run(cfg *Config) error {\n" + "".join(f"\t{line}\n" for line in lines) + "}\n" + after


def pod(*lines):
    head = "kind: Pod\nmetadata:\n  name: app\nspec:\n  containers:\n  - name: app\n"
    return head + "".join(f"    {line}\n" for line in lines)


def errors(fork, path, *versions):
    """The versions are the old upstream's, the base's, upstream's and the head's, which is upstream's if left out."""
    trees = [each if isinstance(each, dict) else {path: each} for each in versions]
    return [each for each in fork.sync(*trees).verify("carries").findings if each.severity == "error"]


END, SERVE, REPORT = "return nil", "return serve(cfg)", "report(cfg.Usage, endpoint)"
HELPER = "\nfunc background(cfg *Config) {{\n\tcollect(cfg)\n{}}}\n"
ROLE = "kind: Role\nmetadata:\n  name: app\nrules:\n- apiGroups: ['']\n  resources: [{}]\n  verbs: [{}]\n"
MANIFEST = pod("image: example.com/app:1", "workingDir: /srv/app", "terminationMessagePath: /tmp/end", "tty: true")

# The fork deleted it, upstream changed it, and the sync took upstream's side.
DELETED = {
    "a setting with another value": (
        "pod.yaml",
        pod("securityContext:", "  runAsUser: 1000", "  runAsNonRoot: true"),
        pod("securityContext:", "  runAsNonRoot: true"),
        pod("securityContext:", "  runAsUser: 65532", "  runAsNonRoot: true"),
    ),
    "a flag with another value": (
        "pod.yaml",
        pod("args: [--telemetry=basic, --port=80]"),
        pod("args: [--port=80]"),
        pod("args: [--telemetry=full, --port=80]"),
    ),
    "a line with another version": (
        "Dockerfile",
        "FROM base\nRUN fetch https://example.com/v1.2/tool\nRUN make\n",
        "FROM base\nRUN make\n",
        "FROM base\nRUN fetch https://example.com/v1.3/tool\nRUN make\n",
    ),
    "an assignment": ("a.go", go("cfg.User = 1000", SERVE), go(SERVE), go("cfg.User = cfg.UID", SERVE)),
    "a call under a new name": (
        "a.go",
        {"a.go": go(REPORT, SERVE), "b.go": "package app\n\nfunc report(u Usage, to string) {}\n"},
        go(SERVE),
        {"a.go": go("send(cfg.Usage, endpoint)", SERVE), "b.go": "package app\n\nfunc send(u Usage, to string) {}\n"},
    ),
    "a grant under a wildcard": (
        "role.yaml",
        ROLE.format("pods, secrets", "get"),
        ROLE.format("pods", "get"),
        ROLE.format("pods, secrets", "'*'"),
    ),
    "a file in another folder": (
        "config/pod.yaml",
        MANIFEST,
        {"config/pod.yaml": None},
        {"config/pod.yaml": None, "config/base/pod.yaml": MANIFEST},
    ),
    "a secret in a log line": ("a.go", go('log.Printf("as %s", cfg.Password)', SERVE), go(SERVE), {"NOTES": "2"}),
}


@pytest.mark.parametrize("row", DELETED.values(), ids=DELETED)
def test_a_deletion_is_undone_by_upstreams_new_form(fork, row):
    assert [each.rule for each in errors(fork, *row)] == ["carry-resurrected"]


def test_a_deleted_call_is_followed_into_upstreams_new_function_and_taken_out_again(fork):
    upstream = {"a.go": go("background(cfg)", SERVE), "b.go": "package app\n" + HELPER.format(f"\t{REPORT}\n")}
    [error] = errors(fork, "a.go", go(REPORT, SERVE), go(SERVE), upstream)
    assert (error.path, error.symbol) == ("b.go", "background")
    assert "Upstream has moved it here from Run, in a.go." in error.evidence
    assert error.commits[0].subject == "Add the carry"
    assert "carry-absorbed" not in [each.rule for each in fork.verify("carries").findings]
    patch = audit.restore(audit.Scope(fork.path, fork.revisions)).patch
    assert b"-\tcollect" not in patch
    assert b"-func" not in patch


# The old upstream's, the fork's and upstream's form of one line, and a frame for it.
RIVALS = {
    "a field": ("a.go", go("{}", SERVE).replace("{\n", "{{\n", 1)[:-2] + "}}\n", "\n\t", "cfg.Limit = {}"),
    "a flag": ("pod.yaml", pod("args:", "{}"), "\n    ", "- --limit={}"),
    "a user": ("Dockerfile", "FROM base\n{}\n", "\n", "USER {}"),
    "a variable of make's": ("Makefile", "{}\n", "\n", "LIMIT = {}"),
}


@pytest.mark.parametrize(("path", "frame", "joint", "line"), RIVALS.values(), ids=RIVALS)
@pytest.mark.parametrize("is_last", [False, True])
def test_of_both_sides_values_the_last_counts(fork, path, frame, joint, line, is_last):
    old, ours, theirs = (line.format(value) for value in (10, 5, 20))
    both = joint.join([theirs, ours] if is_last else [ours, theirs])
    found = errors(fork, path, *(frame.format(each) for each in (old, ours, theirs, both)))
    assert [any("overrides it" in text for text in each.evidence) for each in found] == [True] * (not is_last)


def test_of_two_defaults_in_make_the_first_counts(fork):
    assert errors(fork, "Makefile", "IMG ?= a\n", "IMG ?= own\n", "IMG ?= b\n", "IMG ?= b\nIMG ?= own\n")


LOOP = "for _, item := range cfg.Items {{\n{}\n}}"
CHART = "kind: Pod\nspec:\n  hostname: {{{{ .Values.host }}}}\n  serviceAccountName: {}\n"
# With the head that keeps the carry. Upstream's side loses it.
PORTED = {
    "a wrapper within upstream's": (
        "a.go",
        *(go(f"cfg.Handler = {x}", SERVE) for x in ("mux", "audit(mux)", "recovering(mux)", "recovering(audit(mux))")),
    ),
    "a filter within upstream's": (
        "a.go",
        *(
            go(f"for _, item := range {each} {{", "\tapply(item)", "}", END)
            for each in ("cfg.Items", "allowed(cfg.Items)", "sorted(cfg.Items)", "sorted(allowed(cfg.Items))")
        ),
    ),
    "a continue as the opposite condition": (
        "a.go",
        go(LOOP.format("apply(item)"), END),
        go(LOOP.format("if item.Foreign {\ncontinue\n}\napply(item)"), END),
        go(LOOP.format("apply(ctx, item)"), END),
        go(LOOP.format("if !item.Foreign {\napply(ctx, item)\n}"), END),
    ),
    "a value under a longer name": (
        "a.go",
        *(go(f"return serve(Options{{{x}}})") for x in ("Verify: false", "Verify: true", "VerifyPeer: false")),
        go("return serve(Options{VerifyPeer: true})"),
    ),
    "a value under another parent": (
        "values.yaml",
        *(f"metrics:\n  enabled: {value}\n" for value in ("true", "false")),
        *(f"monitoring:\n  metrics:\n    enabled: {value}\n" for value in ("true", "false")),
    ),
    "a literal that became a constant": (
        "a.go",
        *(go(f"return dial(cfg, {value}*time.Second)") for value in (30, 300)),
        *(go("return dial(cfg, wait)", after=f"\nconst wait = {value} * time.Second\n") for value in (30, 300)),
    ),
    "a base image that became an argument": (
        "Dockerfile",
        *(f"FROM {image}\nRUN make\n" for image in ("golang:1.22", "example.com/toolset:1.22")),
        *(f"ARG BASE={image}\nFROM $BASE\nRUN make\n" for image in ("golang:1.22", "example.com/toolset:1.22")),
    ),
    "a value in code that upstream cut out": (
        "a.go",
        *(go("load(cfg)", f"cfg.Hash = {value}", SERVE) for value in ("&emptyHash", "nil")),
        *(go("background(cfg)", SERVE, after=HELPER.format(f"\tcfg.Hash = {x}\n")) for x in ("&emptyHash", "nil")),
    ),
    "a setting that became one of the chart's values": (
        "chart/templates/pod.yaml",
        {"chart/templates/pod.yaml": CHART.format("default"), "chart/values.yaml": "host: a\n"},
        CHART.format("restricted"),
        {
            "chart/templates/pod.yaml": CHART.format("{{ .Values.user }}"),
            "chart/values.yaml": "host: a\nuser: default\n",
        },
        {"chart/values.yaml": "host: a\nuser: restricted\n"},
    ),
    "an item of a list that became another": (
        "kustomization.yaml",
        "patchesStrategicMerge:\n- a.yaml\n",
        "patchesStrategicMerge:\n- a.yaml\n- auth.yaml\n",
        "patches:\n- path: a.yaml\n",
        "patches:\n- path: a.yaml\n- path: auth.yaml\n",
    ),
    "an image's variant": (
        "pod.yaml",
        *(pod(f"image: example.com/app:{tag}") for tag in ("v1.0.0", "v1.0.0-fips", "v1.1.0", "v1.1.0-fips")),
    ),
    "a build constraint": (
        "a.go",
        *(f"{x}{go(END)}" for x in ("", "//go:build !fips\n\n", "//go:build linux\n\n")),
        "//go:build linux && !fips\n\n" + go(END),
    ),
    "a base class": (
        "a.py",
        *(f"class Client{x}:\n    retries = 3\n" for x in ("", "(Audited)", "(Base)", "(Audited, Base)")),
    ),
}


@pytest.mark.parametrize("row", PORTED.values(), ids=PORTED)
def test_a_carry_that_was_not_ported_is_lost(fork, row):
    assert [each.rule for each in errors(fork, *row[:-1])] == ["carry-lost"]


@pytest.mark.parametrize("row", PORTED.values(), ids=PORTED)
def test_a_carry_that_was_ported_is_no_error(fork, row):
    assert errors(fork, *row) == []


def test_half_of_an_edit_to_a_line_is_a_loss(fork):
    lines = ("CGO=0 go build", "CGO=1 go build -tags fips", "CGO=0 go build -v", "CGO=0 go build -v -tags fips")
    assert errors(fork, "Dockerfile", *(f"FROM base\nRUN {line} ./cmd\n" for line in lines))


def test_upstreams_item_is_not_overridden_by_the_forks_item(fork):
    old, ours, theirs = (pod(f"args: ['--gates=A=true{each}']") for each in ("", ",Own=true", ",B=true"))
    assert [each.rule for each in errors(fork, "pod.yaml", old, ours, theirs, ours)] == ["upstream-change-lost"]


def test_an_attribute_that_is_read_and_no_longer_set(fork):
    code = "class Client:\n    def __init__(self, opts):\n{}\n\n    def get(self):\n        return fetch({})\n"
    old = {
        "a.py": code.format("        self.retries = opts.retries", ""),
        "b.py": "class Other:\n    def __init__(self):\n        self.verify = True\n",
    }
    base = code.format("        self.retries = opts.retries\n        self.verify = opts.verify", "self.verify")
    upstream = code.format("        self.retries = opts.retries or 3", "")
    [error] = errors(
        fork, "a.py", old, base, upstream, code.format("        self.retries = opts.verify", "self.verify")
    )
    assert "never set: verify" in " ".join(error.evidence)


def test_an_override_of_a_method_that_upstream_renamed(fork):
    base = "class Base:\n    def {0}(self, x):\n        return run(x)\n\n\ndef go(model):\n    return model.{0}(1)\n"
    own = {"own.py": "from a import Base\n\n\nclass Own(Base):\n    def forward(self, x):\n        return fast(x)\n"}
    [error] = errors(fork, "a.py", base.format("forward"), own, base.format("apply"), own)
    assert (error.rule, error.symbol) == ("carry-unwired", "Own.forward")


def test_upstreams_edit_of_a_line_that_the_fork_left_alone(fork):
    old = go("audit(cfg)", "load(cfg)", "check(cfg)", "return write(cfg.Path, 0o666)")
    base = old.replace("audit(cfg)", "audit(cfg, tenant)")
    [error] = errors(fork, "a.go", old, base, old.replace("0o666", "0o600"), base)
    assert error.rule == "upstream-change-lost"


def test_two_rules_for_one_target_are_no_rivals(fork):
    assert not errors(fork, "Makefile", ".PHONY: a\n", ".PHONY: a b\n", ".PHONY: c\n", ".PHONY: a b\n.PHONY: c\n")


def test_a_flags_help_is_wording(fork):
    texts = ("Skip checks", "Skip the checks", "Do not check")
    assert errors(fork, "a.go", *(go(f'flag.Bool("insecure", false, "{each}")', END) for each in texts)) == []


@pytest.mark.parametrize(("bound", "is_lost"), [("4.49", False), ("5", True)])
def test_an_upper_bound_goes_once_upstream_needs_more(fork, bound, is_lost):
    versions = ("lib>=4.48\n", f"lib>=4.48,<{bound}\n", "lib>=4.50\n")
    assert bool(errors(fork, "requirements.txt", *versions)) == is_lost


def test_a_function_that_upstream_split_is_where_upstream_has_it(fork):
    old = "def start(cfg):\n    setup(cfg)\n    warm(cfg.cache)\n    serve(cfg)\n"
    split = "def boot(cfg):\n    setup(cfg)\n    warm(cfg.cache)\n\n\ndef run(cfg):\n    boot(cfg)\n    serve(cfg)\n"
    fork.sync({"a.py": old}, {"a.py": old.replace("    warm(cfg.cache)\n", "")}, {"a.py": None, "b.py": split})
    assert [(each.rule, each.symbol) for each in fork.verify("carries").findings] == [("carry-resurrected", "boot")]


def test_a_setting_beside_an_edit_that_upstream_took(fork):
    old, taken = pod("args: [--old]", "tty: true"), pod("args: [--new]", "tty: true")
    assert errors(fork, "pod.yaml", old, pod("workingDir: /srv", "args: [--new]", "tty: true"), taken)


def test_a_value_under_a_key_that_upstream_renamed(fork):
    texts = (("registry", "docker.io"), ("registry", "registry.example.com"), ("host", "docker.io"))
    assert errors(fork, "values.yaml", *(f"image:\n  {key}: {value}\n  pull: Always\n" for key, value in texts))


def test_a_setting_goes_along_to_a_parent_that_upstream_renamed(fork):
    old, own = "a: 1\nserver:\n  tls:\n    enabled: true\n", "    ciphers: strong\n"
    renamed = old.replace("server", "listener")
    assert not errors(fork, "values.yaml", old, old + own, renamed, renamed + own)


def test_upstreams_edit_of_one_entry_brings_back_no_other(fork):
    rows, deleted = "rules:\n- burst: 5\n  limit: {}\n{}", "- limit: 22\n"
    versions = (("low", deleted), ("low", ""), ("high", deleted), ("high", ""))
    assert not errors(fork, "values.yaml", *(rows.format(*each) for each in versions))
