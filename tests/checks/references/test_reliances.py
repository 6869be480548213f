"""Where helm or kustomize can tell, they prove that the base is sound and the head is broken."""

import json
import subprocess

import pytest


def synced(fork, old, ours, theirs, head=None):
    report = fork.sync(old, ours, theirs, ours | (head or {})).verify("references")
    assert not report.not_checked
    return report.findings


def printed(fork, tree, *command):
    fork.git("checkout", "--force", "--detach", fork.revisions[tree])
    return subprocess.run(command, cwd=fork.path, capture_output=True, text=True).stdout


WORKLOAD = """apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      containers:
        - {name: app, image: example.com/app:1}
"""
BASE = {"base/kustomization.yaml": "namePrefix: shop-\nresources: [web.yaml]\n", "base/web.yaml": WORKLOAD}
PATCH = WORKLOAD.replace("image: example.com/app:1", "workingDir: ours")
OPERATION = "patch: '- {op: add, path: /spec/ours, value: 1}'"


@pytest.mark.parametrize(
    ("setting", "was", "now", "heir"),
    [
        ("patches: [{path: patch.yaml}]", "Deployment", "DaemonSet", "DaemonSet web"),
        ("patchesStrategicMerge: [patch.yaml]", "name: web", "name: front", "Deployment front"),
        ("components: [../part]", "name: web", "name: front", "Deployment front"),
        (
            f"patches: [{{target: {{name: shop-w.*}}, {OPERATION}}}]",
            "name: web",
            "name: front",
            "Deployment front",
        ),
        ("images: [{name: example.com/app, newTag: ours}]", "com/app", "com/web", "image example.com/web"),
    ],
)
def test_a_kustomize_target(fork, setting, was, now, heir):
    ours = {"edge/kustomization.yaml": f"resources: [../base]\n{setting}\n", "edge/patch.yaml": PATCH}
    ours |= {"part/kustomization.yaml": "kind: Component\npatches: [{path: patch.yaml}]\n", "part/patch.yaml": PATCH}
    [finding] = synced(fork, BASE, ours, {"base/web.yaml": WORKLOAD.replace(was, now)})
    assert (finding.severity, finding.rule, finding.new) == ("error", "name-gone", heir)
    assert ["ours" in printed(fork, tree, "kustomize", "build", "edge") for tree in ("base", "head")] == [True, False]

    assert not synced(fork, BASE, ours, {"base/web.yaml": WORKLOAD.replace("app:1", "app:2")})


def test_a_container_that_a_patch_no_longer_finds(fork):
    ours = {
        "edge/kustomization.yaml": "resources: [../base]\npatches: [{path: patch.yaml}]\n",
        "edge/patch.yaml": PATCH,
    }
    theirs = {"base/web.yaml": WORKLOAD.replace("name: app", "name: server")}
    [finding] = synced(fork, BASE, ours, theirs)
    assert (finding.path, finding.line, finding.new) == ("edge/patch.yaml", 8, "container server of Deployment web")
    assert "- name: app\n        workingDir: ours\n" in printed(fork, "head", "kustomize", "build", "edge")  # No image.

    assert not synced(fork, BASE, ours, theirs, {"edge/patch.yaml": PATCH.replace("name: app", "name: server")})


def test_a_remote_base_that_changed_is_not_checked(fork):
    def edge(tag):
        text = f"resources: ['https://example.com/shop/base?ref={tag}']\npatches: [{{path: patch.yaml}}]\n"
        return {"edge/kustomization.yaml": text, "edge/patch.yaml": PATCH}

    [gap] = fork.sync(BASE, edge("v1"), {"NOTES": "2"}, edge("v2")).verify("references").not_checked
    assert gap.path == "edge/kustomization.yaml" and "base?ref=v2, which cannot be read here" in gap.reason
    assert not synced(fork, BASE, edge("v1"), {"NOTES": "2"})


def chart(defaults, read):
    template = f"kind: ConfigMap\ndata:\n  a: {read}\n  b: {{{{ .Values.log }}}}\n"
    return {
        "chart/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 0.1.0\n",
        "chart/values.yaml": f"log: info\n{defaults}\n",
        "chart/templates/a.yaml": template,
    }


@pytest.mark.parametrize("file", ["chart/values-prod.yaml", "deploy/prod.yaml"])
@pytest.mark.parametrize(
    ("defaults", "read", "heir"),
    [
        ("server: {db: {host: a}}", "{{ .Values.server.db.host }}", "server.db.host"),
        ("db: {address: a}", "{{ with .Values.db }}{{ .address }}{{ end }}", "db.address"),
        ("db: {}", "{{ toJson .Values.db | quote }}", None),
        ("db: {host: a}", '{{ index .Values "db" "host" }}', None),
    ],
)
def test_a_helm_value(fork, file, defaults, read, heir):
    old = chart("db: {host: a}", "{{ with .Values.db }}{{ .host }}{{ end }}")
    found = synced(fork, old, {file: "log: warn\ndb:\n  host: ours\n"}, chart(defaults, read))
    assert [(x.severity, x.path, x.line, x.new) for x in found] == [("error", file, 3, heir)] * bool(heir)
    rendered = (printed(fork, tree, "helm", "template", "chart", "-f", file) for tree in ("base", "head"))
    assert ["ours" in text for text in rendered] == [True, not heir]


PROGRAM = {
    "go.mod": "module example.com/app\n",
    "main.go": 'package main\n\nvar (\n\tedition = ""\n)\n',
    "pkg/version/a.go": "package version\n\nvar Number, Date string\n",
}
MOVED = {"pkg/version/a.go": None, "internal/version/a.go": PROGRAM["pkg/version/a.go"]}


@pytest.mark.parametrize(
    ("flag", "theirs", "heir"),
    [
        ("-X $(PKG)/pkg/version.Date=a", MOVED, "example.com/app/internal/version.Date"),
        ("-X '$(shell go list -m)/pkg/version.Number=a'", MOVED, "example.com/app/internal/version.Number"),
        (
            "-X=$(PKG)/pkg/version.Date=a",
            {"go.mod": "module example.com/app/v2\n"},
            "example.com/app/v2/pkg/version.Date",
        ),
        ("-X main.edition=a", {"main.go": 'package main\n\nconst edition = ""\n'}, None),
    ],
)
def test_a_variable_that_the_linker_sets(fork, flag, theirs, heir):
    ours = {"Makefile": f"PKG := example.com/app\nFLAGS = -X k8s.io/version.commit=a {flag}\n"}
    [finding] = synced(fork, PROGRAM, ours, theirs)
    assert (finding.severity, finding.rule, finding.line, finding.new) == ("error", "name-gone", 2, heir)
    assert not synced(fork, PROGRAM, ours, {"pkg/version/b.go": "package version\n"})


def npm(*names):
    return json.dumps({"dependencies": dict.fromkeys(names, "^1.0.0")})


def each(line, start=""):
    return lambda *names: start + "".join(line.format(name) for name in names)


def package_lock(*names, version="1.0.0"):
    return json.dumps({"packages": {f"node_modules/{name}": {"version": version} for name in names}}, indent=2)


PACKAGES, REQUIRES = each('[[package]]\nname = "{}"\n'), each("require {} v1.0.0\n")
LOCKS = {
    "Cargo.lock": ("Cargo.toml", each('{} = "1"\n', "[dependencies]\n"), PACKAGES),
    "package-lock.json": ("package.json", npm, package_lock),
    "yarn.lock": ("package.json", npm, each('"{}@^1.0.0":\n  version "1.0.0"\n')),
    "pnpm-lock.yaml": ("package.json", npm, each("  {}@1.0.0:\n    resolution: 1\n", "packages:\n")),
    "poetry.lock": ("pyproject.toml", each('{} = "1"\n', '[tool.poetry.dependencies]\npython = "3"\n'), PACKAGES),
    "uv.lock": ("pyproject.toml", lambda *names: f"[project]\ndependencies = {[f'{x}>=1' for x in names]}", PACKAGES),
    "go.sum": ("go.mod", REQUIRES, each("{} v1.0.0/go.mod h1:a=\n")),
    "vendor/modules.txt": ("go.mod", REQUIRES, each("# {} v1.0.0\n## explicit\n")),
}


@pytest.mark.parametrize("name", LOCKS)
def test_a_lock_file_that_was_taken_from_one_side(fork, name):
    manifest, asks, locks = LOCKS[name]

    def files(*names):
        return {f"app/{manifest}": asks(*names), f"app/{name}": locks(*names)}

    sides, merged = (files("a"), files("a", "ours"), files("a", "theirs")), files("a", "ours", "theirs")
    assert not synced(fork, *sides, merged)
    for side, lacking in ((sides[1], "theirs"), (sides[2], "ours")):
        [finding] = synced(fork, *sides, merged | {f"app/{name}": side[f"app/{name}"]})
        assert (finding.severity, finding.path, finding.symbol.split()[0]) == ("error", f"app/{name}", lacking)


def test_a_replacement_of_a_module_that_has_a_new_major_version(fork):
    def module(required, replaced=""):
        rule = f"replace example.com/{replaced} => example.com/own v1.0.1\n" * bool(replaced)
        return {"go.mod": f"module example.com/app\n\nrequire example.com/{required}\n{rule}"}

    trees = module("lib v1.0.0"), module("lib v1.0.0", "lib"), module("lib/v2 v2.0.0")
    [finding] = synced(fork, *trees, module("lib/v2 v2.0.0", "lib"))
    assert (finding.severity, finding.rule, finding.new) == ("error", "name-gone", "example.com/lib/v2")
    assert not synced(fork, *trees, module("lib/v2 v2.0.0", "lib/v2"))


def test_a_replacement_that_only_the_vendored_list_has(fork):
    old = {"go.mod": REQUIRES("a"), "vendor/modules.txt": "# a v1.0.0\n## explicit\n"}
    listing = "# a v1.0.0 => b v2.0.0\n## explicit\n# a => b v2.0.0\n"
    ours = {"go.mod": REQUIRES("a") + "replace a => b v2.0.0\n", "vendor/modules.txt": listing}
    assert not synced(fork, old, ours, {"NEWS": "1.1"})
    [finding] = synced(fork, old, ours, {"NEWS": "1.1"}, {"go.mod": REQUIRES("a")})
    assert finding.message == "It has a => b v2.0.0, which go.mod does not."


@pytest.mark.parametrize("name", ["@a+b+1.0.0.patch", "@a+b+1.0.0+001+first.patch", "@a__b@1.0.0.patch"])
def test_a_patch_for_another_version(fork, name):
    old, ours = {"package-lock.json": package_lock("@a/b")}, {f"patches/{name}": "diff\n"}
    [finding] = synced(fork, old, ours, {"package-lock.json": package_lock("@a/b", version="1.1.0")})
    assert finding.message == "It patches @a/b 1.0.0, and package-lock.json now has 1.1.0."
    assert not synced(fork, old, ours, {"package-lock.json": package_lock("@a/b", "c")})


@pytest.mark.parametrize(
    ("replace", "is_error"),
    [
        ("a v1.0.0 => b v1.0.1", True),
        ("a v1.0.0 => ./a", True),
        ("a => b v1.0.1", False),
        ("a v1.0.0 => a v1.0.1", False),
    ],
)
def test_a_replace_of_one_version(fork, replace, is_error):
    old, new, line = REQUIRES("a"), "require a v1.1.0\n", f"replace {replace}\n"
    found = synced(fork, *({"go.mod": text} for text in (old, old + line, new, new + line)))
    assert [(each.severity, each.symbol, each.line) for each in found] == [("error", "a", 2)] * is_error


def test_a_manifest_with_conflict_markers_is_not_held_against_its_lock_file(fork):
    old = {"go.mod": REQUIRES("a"), "vendor/modules.txt": "# a v1.0.0\n## explicit\n"}
    marked = "require (\n<<<<<<< HEAD\n\ta v1.0.0\n=======\n\ta v1.1.0\n>>>>>>> v1.1.0\n)\n"
    report = fork.sync(old, {"OWN": "1"}, {"NEWS": "1.1"}, {"go.mod": marked}).verify("references")
    assert (report.findings, [each.path for each in report.not_checked]) == ((), ["go.mod"])


# The patch's operation, upstream's flags, and what the patch hits now.
POSITIONS = [
    ("replace", "--v=2, --port=80, --tls", "--port"),
    ("remove", "--v=2, --port=80, --tls", "--port"),
    ("add", "--v=2, --port=80, --tls", None),
    ("replace", "--port=81, --tls, --v=2", None),
]


@pytest.mark.parametrize(("operation", "flags", "hit"), POSITIONS)
def test_a_json_patch_hits_another_entry(fork, operation, flags, hit):
    pod = "kind: Pod\nmetadata:\n  name: app\nspec:\n  containers:\n  - name: app\n    args: [{}]\n".format
    old = {"base/kustomization.yaml": "resources:\n- pod.yaml\n", "base/pod.yaml": pod("--port=80, --tls")}
    overlay = {
        "fork/kustomization.yaml": "resources:\n- ../base\npatches:\n- path: args.yaml\n  target:\n    kind: Pod\n",
        "fork/args.yaml": f"- op: {operation}\n  path: /spec/containers/0/args/1\n  value: --tls=1.3\n",
    }
    report = fork.sync(old, overlay, {"base/pod.yaml": pod(flags)}, overlay).verify("references")
    assert [(each.rule, each.old, each.new) for each in report.findings] == [("name-gone", "--tls", hit)] * bool(hit)


@pytest.mark.parametrize(
    ("expression", "now", "is_gone"),
    [
        ("s|image: app:v1|image: corp.io/app|", "image: app:v2", True),
        ("s/image: app\\:.*/image: $IMAGE/g", "image: example.com/app:v1", True),
        ("s/image: app:v[0-9]*/image: $IMAGE/", "image: app:v2", False),
        ("s/image: app:v1/image: app:v2-fips/", "image: app:v2-fips", False),
    ],
)
def test_a_text_that_sed_no_longer_finds(fork, expression, now, is_gone):
    script = {"hack/corp.sh": f"#!/bin/sh\nsed -i '{expression}' \\\n  config/web.yaml\n"}
    found = synced(fork, {"config/web.yaml": "image: app:v1\n"}, script, {"config/web.yaml": f"{now}\n"})
    assert [(each.rule, each.path, each.line) for each in found] == [("name-gone", "hack/corp.sh", 2)] * is_gone
