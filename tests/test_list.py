"""`list` names each carry by what it does, and says what changed."""

import json

import pytest

from carrycheck import audit
from tests.support import carrycheck

POD = "spec:\n  containers:\n    - name: app\n      args:\n        - --port=1\n"
PROXY = "    - name: oauth-proxy\n      args:\n        - --secure\n      image: r.example/proxy:1\n"
MAIN = 'package main\n\nfunc defaults() {{\n\tv.SetDefault("Account", "{}")\n{}}}\n'


def listed(fork, old, *commits):
    tip = first = fork.commit("Release 1.0", old, ref="refs/tags/v1.0.0")
    for message, files in commits:
        tip = fork.commit(message, files, tip, ref="refs/heads/main")
    return audit.inventory(fork.path, head=tip, upstream=first)[0].features


@pytest.mark.parametrize(
    ("path", "old", "new", "title"),
    [
        ("pod.yaml", POD, POD + PROXY, "pod.yaml: adds the container oauth-proxy"),
        ("pod.yaml.tmpl", "a: {{.A}}-b\n" + POD, "a: {{.A}}-b\n" + POD + PROXY, "adds the container oauth-proxy"),
        ("pod.yaml", POD, POD + "        - --fips\n", "adds the flag --fips"),
        ("values.yaml", "limit: 1\n", "limit: 20\n", "values.yaml: changes limit from 1 to 20"),
        ("main.go", MAIN.format("", ""), MAIN.format("ours", ""), 'changes v.SetDefault("Account") from "" to "ours"'),
        ("main.go", MAIN.format("", ""), MAIN.format("", '\tflag.Bool("fips", true, "")\n'), "adds the flag --fips"),
        ("build.sh", "go build ./cmd\n", "go build -tags fips ./cmd\n", 'from "" to "-tags fips"'),
        ("route.yaml", None, "kind: Route\nmetadata: {name: web}\n", "Adds Route/web in route.yaml"),
    ],
)
def test_a_subject_that_is_not_about_the_code_gives_way(fork, path, old, new, title):
    (carry,) = listed(fork, {path: old, "NEWS": "1"}, ("Suspend nightly jobs correctly", {path: new}))
    assert title in carry.title


def test_one_feature_is_one_carry_and_a_stray_change_is_its_own(fork):
    more = {"deploy/route.yaml": "kind: Route\nspec: {to: oauth-proxy}\n"}
    script = {"hack/download-images.sh": "pull\n", "main.go": MAIN.format("ours", "")}
    old = {"pod.yaml": POD, "main.go": MAIN.format("", "")}
    commits = (
        ("Enable the OAuth proxy", {"pod.yaml": POD + PROXY}),
        ("oops", more),
        ("Add a download-images script", script),
    )
    assert {each.title: len(each.units) for each in listed(fork, old, *commits)} == {
        'defaults: changes v.SetDefault("Account") from "" to "ours"': 1,
        "Enable the OAuth proxy": 2,
        "Add a download-images script": 1,
    }


def test_a_carry_has_its_body_its_pull_request_and_the_release_that_absorbs_it(fork):
    message = "UPSTREAM: 412: Raise the limit\n\nCarry this until 1.2.\n\nSigned-off-by: Fork maintainers"
    listed(
        fork, {"a/values.yaml": "limit: 1\n"}, (message, {"a/values.yaml": "limit: 20\n"}), ("More", {"b.sh": "x\n"})
    )
    tip = fork.git("rev-parse", "v1.0.0")
    for number, limit in ((1, 1), (2, 20), (3, 20)):
        tip = fork.commit("Release", {"a/values.yaml": f"limit: {limit}\n"}, tip, ref=f"refs/tags/v1.{number}.0")
    fork.git("update-ref", "refs/remotes/upstream/main", tip)
    flags = ("list", "--repo", fork.path, "--head", "main", "--upstream", "v1.0.0")
    (carry,) = json.loads(carrycheck(*flags, "a/", "--format", "json").stdout)["features"]
    said = f"{carry['id']}, since 2023-11-14, 2 lines, upstream's #412, absorbed in v1.2.0"
    assert carry["explanation"] == "Carry this until 1.2." and said in carrycheck(*flags).stdout
    assert "Neither the fork nor upstream has c" in carrycheck(*flags, "c").stderr


def test_a_declared_name_wins(fork):
    declared = "carries: [{id: proxy, why: Nobody gets in unasked., require: [{line: '- --secure', in: pod.yaml}]}]\n"
    commits = ("Enable the OAuth proxy", {"pod.yaml": POD + PROXY}), ("Declare", {"carries.yaml": declared})
    assert "Nobody gets in unasked (proxy)" in [each.title for each in listed(fork, {"pod.yaml": POD}, *commits)]


def test_a_deleted_component_is_counted_and_a_file_that_left_it_is_followed(fork):
    code = "package ui\n\n// A comment.\nfunc Draw{0}() {{\n\tpaint({0})\n\tshow(true)\n}}\n"
    old = {f"ui/part{number}.go": code.format(number) for number in range(21)}
    moved = {"kept/part0.go": code.format(0).replace("true", "false")}
    carries = listed(
        fork, old | {f"f{n}": str(n) for n in range(20)}, ("Remove the ui parts", dict.fromkeys(old) | moved)
    )
    units = [unit for carry in carries for unit in carry.units]
    assert [(x.path, x.symbol, x.change) for x in units if not x.unread_lines] == [
        ("kept/part0.go", "Draw0", "changed")
    ]
    assert [unit.unread_lines for unit in units if unit.unread_lines] == [4] * 20
