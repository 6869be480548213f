import re

import pytest
import yaml

from carrycheck import starter
from tests.checks.declared.support import CONTROLLER, FILES, GATE, edited
from tests.support import carrycheck, shown

MANAGER = """kind: Deployment
spec:
  containers:
    - name: manager
      image: shop:1.0
      args:
        - --leader
"""
TEST = "package controllers\nfunc TestShop(t *testing.T) { check(t) }\n"
UPSTREAM = {
    **edited(GATE, "", "proxy.Inject(pod, api.Strict)", ""),
    "go.mod": FILES["go.mod"],
    "apis/shop/v1/types.go": "package v1\ntype Shop struct{ Spec ShopSpec }\ntype ShopSpec struct{}\n",
    "controllers/shop_test.go": TEST,
    "config/manager.yaml": MANAGER,
    "config/telemetry.yaml": "kind: Job\n",
    ".gitignore": "bin/\n",
}
CARRIED = FILES | {
    "controllers/shop.go": CONTROLLER,
    "controllers/shop_test.go": TEST + "func TestProxy(t *testing.T) { check(t) }\n",
    "config/manager.yaml": MANAGER.replace("1.0", "1.1") + "        - --secure\n",
    "config/route.yaml": "kind: Route\n",
    "config/telemetry.yaml": None,
    ".gitignore": "bin/\nscripts/tool\n",
}


@pytest.fixture
def carried(fork):
    return fork.sync(UPSTREAM, base=CARRIED, upstream={"NEWS": "1.1"})


def test_the_draft_pins_each_kind_of_carry_in_order(carried):
    text = starter.draft(carried.path, head="main", upstream="v1.0.0").text
    manager = {"in": "config/manager.yaml"}
    entry = {"reachable-from": "Reconciler.Reconcile"}
    assert [item for carry in yaml.safe_load(text)["carries"] for item in carry["require"]] == [
        {"gate": "api.ProxyReady", "in": "Reconciler.createPod", "before": "buildPod", **entry},
        {"call": "meta.FindStatusCondition", "in": "Reconciler.createPod", **entry},
        {"call": "proxy.Inject", "in": "Reconciler.buildPod", **entry},
        {"symbol": "ShopSpec.Secure"},
        {"yaml": ".spec.containers[name=manager].image", **manager, "equals": "shop:1.1", "versions": "at-least"},
        {"yaml": ".spec.containers[name=manager].args", **manager, "contains": "--secure"},
        {"symbol": "v1.ProxyReady"},
        {"symbol": "v1.Strict"},
        {"file": "config/route.yaml"},
        {"file": "proxy/proxy.go"},
        {"test": "TestProxy"},
        {"absent": {"file": "/config/telemetry.yaml"}},
        {"line": "scripts/tool", "in": ".gitignore"},
    ]


def test_it_passes_where_it_was_written_and_fails_after_a_careless_sync(carried, tmp_path):
    draft, file = starter.draft(carried.path, head="main", upstream="v1.0.0", limit=2), tmp_path / "carries.yaml"
    file.write_text(draft.text)
    assert {row[3] for row in shown(carried.verify("declared", config=file))} == {
        "reconciler-create-pod",
        "shop-spec-fields",  # Another file comes before a second place in the first.
    }
    carried.revisions = {"head": "main"}
    assert shown(carried.verify("declared", config=file)) == []


def test_it_never_overwrites_unasked(carried):
    carried.git("checkout", "--force", "main")
    file = carried.path / "carries.yml"
    file.write_text("mine")
    command = ("init", "--repo", carried.path, "--upstream", "v1.0.0")
    done = carrycheck(*command)
    assert (done.returncode, "--force" in done.stderr, file.read_text()) == (2, True, "mine")
    assert (carrycheck(*command, "--force").returncode, file.read_text()) == (2, "mine")
    file.write_text("")
    assert carrycheck(*command, "--force").returncode == 0
    assert file.read_text() == carrycheck(*command, "--output", "-").stdout


def test_force_keeps_what_people_wrote_and_renews_the_rest(carried):
    carried.git("checkout", "--force", "main")
    file, command = carried.path / "carries.yaml", ("init", "--repo", carried.path, "--upstream", "v1.0.0", "--force")
    carrycheck(*command)
    mine = "  # Ours.\n  - {id: ours, why: Safety., require: [{call: proxy.Inject, in: Reconciler.buildPod}]}\n"
    waivers = "waivers:\n  - {rule: carry-lost, match: a, reason: Agreed.}  # In March.\n"
    text = re.sub(r"(?m)^  #.*\n  - id: reconciler-build-pod\n(    .*\n)+", mine, file.read_text())
    file.write_text(re.sub(r"(id: gitignore\n +why: ).*", r"\1Keeps the tree clean.", text) + waivers)
    files = {".gitignore": "bin/\n", "config/route.yaml": None, "deploy/quota.yaml": "kind: Quota\n"}
    later = carried.commit("Tidy up", files, carried.revisions["base"])

    done = carrycheck(*command, "--head", later)
    text = file.read_text()
    ids = [carry["id"] for carry in yaml.safe_load(text)["carries"]]
    assert mine in text and waivers in text and "route.yaml" not in text and "never edited: config." in done.stderr
    assert {"ours", "gitignore", "deploy"} <= set(ids) and "reconciler-build-pod" not in ids
    assert (carrycheck(*command, "--head", later).returncode, file.read_text()) == (0, text)


def test_force_leaves_a_file_with_a_mistake_alone(carried):
    file, text = carried.path / "carries.yaml", "waivers:\n  - {rule: carry-lost, mtach: a, reason: Agreed.}\n"
    file.write_text(text)
    done = carrycheck("init", "--repo", carried.path, "--head", "main", "--upstream", "v1.0.0", "--force")
    assert (done.returncode, "carries.yaml:2" in done.stderr, file.read_text()) == (2, True, text)


def test_it_pins_values_set_in_code_and_replaced_modules(fork):
    code = "package app\nfunc Fill(p map[string]string, s *Spec) {\n\tp[key()] = name()\n}\n"
    ours = code.replace("}\n", '\tp["address"] = "a"\n\ts.Secure = true\n}\n')
    replace = "replace a.example/b v1.0.0 => a.example/b v1.0.1"
    module = FILES["go.mod"]
    carried = {"app/a.go": ours, "go.mod": f"{module}\nrequire c.example/d v1.0.0\n{replace} // A flaw.\n"}
    fork.sync({"app/a.go": code, "go.mod": module}, base=carried, upstream={"NEWS": "1.1"})
    text = starter.draft(fork.path, head="main", upstream="v1.0.0").text
    assert [item for carry in yaml.safe_load(text)["carries"] for item in carry["require"]] == [
        {"pattern": '$_["address"] = $_', "in": "app.Fill"},
        {"pattern": "$_.Secure = true", "in": "app.Fill"},
        {"line": replace, "in": "go.mod", "versions": "at-least"},
        {"line": "require c.example/d v1.0.0", "in": "go.mod", "versions": "at-least"},
    ]


def test_its_names_outlast_a_namesake_in_another_package(fork, tmp_path):
    code = "package compile\ntype Options struct{ Name string }\nfunc Run() {\n}\n"
    upstream = {"go.mod": FILES["go.mod"], "compile/a.go": code, "other/a.go": "package other\ntype Options struct{}\n"}
    carried = code.replace("Name string", "Name string; Secure bool").replace("{\n}", "{\nguard()\n}\nfunc guard() {}")
    namesakes = {"other/a.go": carried.replace("compile", "other")}
    fork.sync(upstream, base={"compile/a.go": carried}, upstream=namesakes, head={"compile/a.go": carried})
    file = tmp_path / "carries.yaml"
    file.write_text(starter.draft(fork.path, head="main", upstream="v1.0.0").text)
    assert [each.rule for each in fork.verify("declared", config=file).findings] == ["declared-holds"] * 3


def test_leftovers_and_patches_are_not_pinned(fork):
    patch = "index 026e1d2..f24fef5 100644\n@@ -1,2 +1,2 @@\n"
    carried = {"coverage.out": "mode: set", "hack/fix.txt": patch.replace("f24", "abc")}
    fork.sync({"hack/fix.txt": patch}, base=carried, upstream={"NEWS": "1.1"})
    assert starter.draft(fork.path, head="main", upstream="v1.0.0").carries == 0


def test_python_and_typescript_are_pinned_by_their_calls(fork):
    views, page = "class Models:\n{}    def get(self):\n{}        return 1\n", "export const Page = () => <p>{}</p>;\n"
    tests = "def test_old(): pass\n"
    old = {"app/views.py": views.format("", ""), "ui/Page.tsx": page.format(""), "tests/test_a.py": tests}
    base = {
        "app/views.py": views.format("    private = True\n    @login\n", "        auth.check()\n"),
        "ui/Page.tsx": page.format("<Banner />"),
        "tests/test_a.py": tests + "def test_login(): pass\n",
    }
    text = starter.draft(fork.sync(old, base, {"NEWS": "1"}).path, head="main", upstream="v1.0.0").text
    assert [each for carry in yaml.safe_load(text)["carries"] for each in carry["require"]] == [
        {"call": "login", "in": "Models.get"},
        {"call": "auth.check", "in": "Models.get"},
        {"call": "Banner", "in": "Page"},
        {"symbol": "Models.private"},
        {"test": "test_login"},
    ]


@pytest.mark.parametrize("note", ["    # For the audit.\n    require:", "    require: &ours", "    require: # Ours"])
def test_force_keeps_a_draft_that_somebody_annotated(carried, note):
    carried.git("checkout", "--force", "main")
    file, command = carried.path / "carries.yaml", ("init", "--repo", carried.path, "--upstream", "v1.0.0", "--force")
    carrycheck(*command)
    file.write_text(re.sub(r"(id: gitignore\n.*\n)    require:", rf"\1{note}", file.read_text()))
    files = {".gitignore": "bin/\nother\n", "carries.yaml": file.read_text()}
    later = carried.commit("Declare", files, carried.revisions["base"])
    assert carrycheck(*command, "--head", later).returncode == 0
    assert note in file.read_text() and "file: carries.yaml" not in file.read_text()


def test_a_draft_commands_no_runner(fork):
    old = fork.commit("Release", {"run.sh": "a\n"})
    ours = fork.commit("Shout ##[error]boo", {"run.sh": "a\nannounce '##[error]x'\n"}, old)
    text = starter.draft(fork.path, head=ours, upstream=old).text
    [carry] = yaml.safe_load(text)["carries"]
    assert "##[" not in text and carry["require"][0]["line"] == "announce '##[error]x'"


def test_a_sidecar_in_a_template_is_pinned_by_meaning_and_its_image_may_be_bumped(fork, tmp_path):
    pod = "metadata:\n  name: {{.Name}}-pod\nspec:\n  containers:\n    - name: app\n"
    sidecar = "    - name: proxy\n      image: r.example/proxy:4.12\n      args:\n        - --secure\n"
    sidecar += "  volumes:\n    - name: tls\n"
    old = {"deploy/pod.yaml.tmpl": pod, "plugin.cfg": "metrics:metrics\ncache:cache\n"}
    ours = {"deploy/pod.yaml.tmpl": pod + sidecar, "plugin.cfg": "metrics:metrics\naudit:ours\ncache:cache\n"}
    (file := tmp_path / "carries.yaml").write_text(
        starter.draft(fork.sync(old, ours, {"NEWS": "1"}).path, head="main", upstream="v1.0.0").text
    )

    def broken(path, before, after):
        return len(
            shown(fork.release(ours | {path: ours[path].replace(before, after)}).verify("declared", config=file))
        )

    edits = (("4.12", "4.13"), ("4.12", "4.9"), ("--secure", "--open"), (sidecar, "  volumes:\n    - name: tls\n"))
    assert [broken("deploy/pod.yaml.tmpl", *each) for each in edits] == [0, 1, 1, 1]
    assert broken("plugin.cfg", "audit:ours\ncache:cache", "cache:cache\naudit:ours") == 1
