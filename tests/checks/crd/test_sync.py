import pytest

from tests.checks.crd.samples import crd, version, with_fields
from tests.support import shown

FILE = "config/crd/pumps.yaml"
TYPES = """
    package v1

    type Other struct {
        Colour string `json:"colour"`
        Shape  string `json:"shape"`
    }

    type PumpSpec struct {
        Size   string `json:"size"`
        Colour string `json:"colour,omitempty"`
    }
"""
SAMPLE = "apiVersion: example.com/v1\nkind: Pump\nspec:\n  size: s\n  colour: red\n"
BOTH, ONE = {FILE: with_fields("size", "colour")}, {FILE: with_fields("size")}


@pytest.mark.parametrize(
    ("trees", "whose"),
    [
        ({"old": BOTH, "upstream": ONE}, "Upstream made this change."),
        ({"old": ONE, "base": BOTH}, "The fork had added this field, and the sync dropped it."),
        ({"old": BOTH, "head": ONE}, "Upstream's CRD does not have this change: it was made on this branch."),
        ({"old": {"a": ""}, "base": BOTH, "head": ONE}, "This CRD is the fork's own."),
        ({"old": {"a": ""}, "base": BOTH}, "The fork had added this CRD, and the sync dropped it."),
        ({"old": BOTH, "upstream": {FILE: None}}, "Upstream removed it."),
    ],
)
def test_it_says_whose_change_it_is(fork, trees, whose):
    [finding] = fork.sync(**trees).verify("crd").findings
    assert finding.evidence == (whose,)


def test_it_points_to_the_go_field_and_the_samples(fork):
    others = {"api/v1/types.go": TYPES, "samples/a.yaml": SAMPLE, "samples/b.yaml": SAMPLE.replace("v1", "v2")}
    [finding] = fork.sync(BOTH | others, upstream=ONE).verify("crd").findings
    assert [(place.label, place.path, place.line) for place in finding.places] == [
        ("was in", FILE, 24),
        ("Go field PumpSpec.Colour", "api/v1/types.go", 10),
        ("still used in", "samples/a.yaml", 5),
    ]


def test_an_alpha_version_that_was_once_stored_may_not_be_dropped(fork):
    first = fork.commit("Alpha", {FILE: crd(version("v1alpha1"))})
    base = fork.commit("Promote", {FILE: crd(version("v1alpha1", storage=False), version())}, first)
    fork.revisions = {"base": base, "head": fork.commit("Drop", {FILE: crd()}, base)}
    assert shown(fork.verify("crd")) == [("error", "crd-version-removed", FILE, "v1alpha1")]


def test_a_field_that_the_target_branch_gained_since_is_no_removal(fork):
    start = fork.commit("Start", ONE)
    fork.revisions = {"base": fork.commit("Add", BOTH, start), "head": fork.commit("Other", {"a": "b"}, start)}
    assert fork.verify("crd").findings == ()


def test_a_broken_file_is_not_checked_and_no_removal(fork):
    report = fork.sync(BOTH, head={FILE: ONE[FILE] + "  bad: [\n"}).verify("crd")
    assert report.findings == ()
    assert [(item.path, "not valid YAML" in item.reason) for item in report.not_checked] == [(FILE, True)]


@pytest.mark.parametrize(("folder", "expected"), [("test/crds", ["note"]), ("vendor/example.com/api", [])])
def test_other_projects_crds_are_no_errors(fork, folder, expected):
    fork.sync({f"{folder}/a.yaml": BOTH[FILE]}, upstream={f"{folder}/a.yaml": ONE[FILE]})
    assert [finding.severity for finding in fork.verify("crd").findings] == expected


def test_a_crd_among_the_examples_counts_if_its_go_type_is_here(fork):
    own = {"api/v1/types.go": 'package v1\n\ntype Pump struct {\n\tSpec Spec `json:"spec"`\n}\n'}
    fork.sync({"example/a.yaml": BOTH[FILE]} | own, upstream={"example/a.yaml": ONE[FILE]})
    assert shown(fork.verify("crd")) == [("error", "crd-field-removed", "example/a.yaml", ".spec.colour")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (crd().replace("  scope: Namespaced\n", ""), "has no scope"),
        (crd(scope="namespaced"), "not Namespaced or Cluster"),
        (crd(version("V1")), "no lower-case DNS label"),
        (crd(version(selectableFields=[{"jsonPath": ".spec.colour"}])), "selectable field .spec.colour"),
        (crd(version(additionalPrinterColumns=[{"name": "Age", "type": "time"}])), "printer column"),
        (crd(version(subresources={"scale": {"specReplicasPath": ".size"}})), "scale subresource"),
    ],
)
def test_a_new_crd_that_the_api_server_refuses(fork, text, words):
    findings = fork.sync({"a": ""}, head={FILE: text}).verify("crd").findings
    assert {(finding.severity, finding.rule) for finding in findings} == {("error", "crd-not-installable")}
    assert words in findings[0].message


@pytest.mark.parametrize(("listed", "severity"), [("pumps.example.com", "error"), ("taps.example.com", "warning")])
def test_olm_stops_at_a_status_field_that_is_now_required(fork, listed, severity):
    old, new = (
        crd(version(spec=f"{{type: object, properties: {{phase: {{type: string}}}}{more}}}")).replace(
            "          spec:", "          status:"
        )
        for more in ("", ", required: [phase]")
    )
    bundle = {"bundle/a.clusterserviceversion.yaml": f"kind: ClusterServiceVersion\nowned: [name: {listed}]\n"}
    report = fork.sync({FILE: old, **bundle}, upstream={FILE: new}).verify("crd")
    assert shown(report) == [(severity, "crd-field-required", FILE, ".status.phase")]


@pytest.mark.parametrize(("listed", "severity"), [("pumps.example.com", "error"), ("taps.example.com", "warning")])
@pytest.mark.parametrize(
    ("bound", "rule", "words"),
    [
        ("minLength: 1", "crd-limit-tightened", "at least 1 character ("),
        ("enum: [Ready]", "crd-enum-narrowed", "only"),
        ("pattern: ^a", "crd-pattern-changed", "match"),
    ],
)
def test_a_limit_on_the_status_stops_only_olm(fork, listed, severity, bound, rule, words):
    specs = (f"{{type: object, properties: {{phase: {{type: string{more}}}}}}}" for more in ("", f", {bound}"))
    old, new = (crd(version(spec=spec)).replace("          spec:", "          status:") for spec in specs)
    bundle = {"bundle/a.clusterserviceversion.yaml": f"kind: ClusterServiceVersion\nowned: [name: {listed}]\n"}
    report = fork.sync({FILE: old, **bundle}, upstream={FILE: new}).verify("crd")
    assert shown(report) == [(severity, rule, FILE, ".status.phase")]
    assert words in report.findings[0].message


@pytest.mark.parametrize(("more", "expected"), [({}, ["warning"]), ({"preserveUnknownFields": False}, [])])
def test_a_default_needs_pruning_where_the_crd_came_as_v1beta1(fork, more, expected):
    old = crd(version(spec="{type: object}")).replace("k8s.io/v1", "k8s.io/v1beta1")
    new = crd(version(spec="{type: object, properties: {size: {type: integer, default: 1}}}"), **more)
    findings = fork.sync({FILE: old}, upstream={FILE: new}).verify("crd").findings
    assert [finding.severity for finding in findings if finding.rule == "crd-not-installable"] == expected
