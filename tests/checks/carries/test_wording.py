"""A finding says what is true of the loss, and its advice fits."""

ROLE = "kind: Role\nmetadata: {name: a}\nrules:\n- apiGroups: ['']\n  resources: [secrets]\n  verbs: [get]\n"


def go(*lines):
    return {"a.go": "package a\n\nfunc Serve() {\n" + "".join(f"\t{line}\n" for line in lines) + "}\n"}


def worst(fork, check="carries"):
    return fork.verify(check).findings[0]


def test_a_lost_change_of_upstreams_shows_both_values(fork):
    old = {"app.yaml": "limit: 1\nname: a\n"}
    finding = worst(fork.sync(old, {"ours": "x"}, {"app.yaml": "limit: 2\nname: a\n"}, old | {"ours": "x"}))
    assert finding.message == "The head has the old form of limit: 1, which upstream changed to 2."
    assert finding.evidence[-2:] == ("- limit: 2", "+ limit: 1")


def test_a_grant_that_upstream_narrowed_is_not_lacking(fork):
    old = {"role.yaml": ROLE}
    finding = worst(
        fork.sync(old, {"ours": "x"}, {"role.yaml": ROLE + "  resourceNames: [one]\n"}, old | {"ours": "x"})
    )
    assert (
        finding.message
        == "The head keeps the permission to get secrets, which upstream narrowed to get secrets named one."
    )


def test_a_statement_is_quoted_whole(fork):
    call = ("listen(", "\taddress,", "\t{},", ")")
    old, ours = (go(*(line.format(value) for line in call)) for value in ("plainText", "withTLS"))
    finding = worst(fork.sync(old, ours, {"NEWS": "1"}))
    assert [line for line in finding.evidence if line.startswith("- ")] == [
        "- listen(",
        "-   address,",
        "-   withTLS,",
        "- )",
    ]


def test_a_lost_flag_and_a_lost_build_setting_are_named(fork):
    old = go("run()") | {"build.sh": "go build -o out ./cmd\n"}
    ours = go('flag.BoolVar(&strict, "strict-mode", true, "Be strict.")', "run()")
    report = fork.sync(
        old, ours | {"build.sh": "CGO_ENABLED=1 go build -tags fips -o out ./cmd\n"}, {"NEWS": "1"}
    ).verify("carries")
    assert {"--strict-mode", "CGO_ENABLED=1", "-tags fips"} <= {name for each in report.findings for name in each.names}
    assert report.findings[0].message == "The sync lost the flag --strict-mode."


def test_the_commits_body_is_shown_and_only_codeowners_names_an_owner(fork):
    old = fork.commit("Release 1.0", go("run()") | {"b.sh": "a\n"})
    owners = {"CODEOWNERS": "*.go @example/old\n/a.go @example/platform\n"}
    base = fork.commit(
        "Guard it\n\nCarry this\nuntil 4.11.", go("guard()", "run()") | {"b.sh": "a\nours\n"} | owners, old
    )
    upstream = fork.commit("Release 1.1", {"NEWS": "1"}, old)
    head = fork.commit("Merge upstream", owners, base, upstream, tree_of=upstream)
    fork.revisions = {"old_upstream": old, "base": base, "upstream": upstream, "head": head}
    findings = fork.verify("carries").findings
    assert [each.owner for each in findings] == ["@example/platform", ""]
    assert 'Its message says: "Carry this until 4.11."' in findings[0].evidence


def test_code_that_upstream_deleted_is_not_to_be_put_back(fork):
    finding = worst(fork.sync(go("run()") | {"b.go": "package a\n"}, go("guard()", "run()"), {"a.go": None}))
    assert "port it" in finding.remedy and "Put it back" not in finding.remedy


def test_a_package_of_an_image_for_developers_is_no_matter_of_security(fork):
    old = {"Dockerfile.develop": "FROM base\n"}
    fork.sync(old, {"Dockerfile.develop": "FROM base\nRUN install ca-certificates\n"}, {"NEWS": "1"})
    assert [each.concern for each in fork.verify("carries").carries] == ["tests and CI"]


def test_a_lost_image_of_the_forks_is_not_to_be_mirrored(fork):
    pod = "apiVersion: v1\nkind: Pod\nmetadata: {{name: a}}\nspec:\n  containers:\n  - name: a\n    image: {}/app:1\n"
    fork.sync(
        {"deploy/pod.yaml": pod.format("up.example")}, {"deploy/pod.yaml": pod.format("ours.example")}, {"NEWS": "1"}
    )
    assert worst(fork, "rollout").remedy.startswith("Put the fork's image back")
