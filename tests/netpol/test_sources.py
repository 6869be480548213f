import pytest
from hypothesis import given
from hypothesis import strategies as st

from carrycheck.errors import CarrycheckError, Unreadable
from carrycheck.netpol import manifests
from tests.netpol.support import WORLD, flow_file, judged, policy, service, verdicts, workload, write
from tests.support import carrycheck

PORT = policy("{ingress: [ports: [port: 8080]]}")
CHART = {
    "Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
    "values.yaml": "port: 8080\n",
    "templates/policy.yaml": PORT.replace("8080", "{{ .Values.port }}"),
    "templates/web.yaml": workload("web"),
}
OVERLAY = {
    "base/kustomization.yaml": "resources: [all.yaml]\n",
    "base/all.yaml": PORT + workload("web"),
    "prod/kustomization.yaml": "resources: [../base]\nnamePrefix: prod-\npatches: [path: port.yaml]\n",
    "prod/port.yaml": PORT.replace("8080", "9000"),
}


def test_a_chart_with_and_without_values(tmp_path):
    write(tmp_path, {"prod.yaml": "port: 9000"})
    flows = ["cart web 8080", "cart web 9000"]
    assert list(verdicts(tmp_path, CHART, flows).values()) == [True, False]
    (finding,) = judged(tmp_path, CHART, flows, values=[tmp_path / "prod.yaml"]).findings
    assert (finding.symbol, finding.path, finding.line) == (
        flows[0],
        str(tmp_path / "sources/templates/policy.yaml"),
        3,
    )


def test_a_values_schema_is_not_consulted(tmp_path):
    """helm would fetch what it refers to."""
    assert verdicts(tmp_path, CHART | {"values.schema.json": '{"required": ["more"]}'}, ["cart web 8080"])[
        "cart web 8080"
    ]


@pytest.mark.parametrize("source", ["", "prod", "prod/kustomization.yaml"])
def test_an_overlay(tmp_path, source):
    expected = {"cart prod-web 8080": False, "cart prod-web 9000": True}
    assert verdicts(tmp_path, OVERLAY, expected, source=source) == expected


@pytest.mark.parametrize(
    "data",
    [
        PORT.encode("utf-16"),
        PORT.replace("\n", "\r\n").encode("utf-8-sig"),
        "kind: List\nitems:\n-" + PORT[3:].replace("\n", "\n  "),
    ],
)
def test_other_spellings(tmp_path, data):
    assert verdicts(tmp_path, {"a.yml": data}, ["cart till 1"]) == {"cart till 1": False}


def test_other_kinds_of_policy_are_named(tmp_path):
    calico = PORT.replace("networking.k8s.io/v1", "projectcalico.org/v3")
    report = judged(tmp_path, {"a.yaml": calico + PORT.replace("kind: ", "kind: Cilium")}, ["cart till 1"])
    assert (report.findings, [each.reason.split()[1] for each in report.not_checked]) == (
        (),
        ["NetworkPolicy", "CiliumNetworkPolicy"],
    )


REMOTE = "https://example.invalid/a.yaml"


@pytest.mark.parametrize(
    ("files", "flow", "said"),
    [
        (
            {"a.yaml": PORT},
            "crat till 1",
            "flows.yaml:11: in the flow crat till 1, there is no pod `crat`. Did you mean `cart`?",
        ),
        ({"a.yaml": PORT}, "cart till 70000", "`70000` is not a number from 1 to 65535"),
        ({"a.yaml": PORT}, "cart till", "lacks `port`"),
        ({"a.yaml": PORT}, "cart till htpp", "has no port `htpp`"),
        ({"a.yaml": PORT}, "cart 10.0.0.0/33 1", "not a valid address or CIDR"),
        ({"a.yaml": PORT}, "cart service/none 1", "there is no Service `none`"),
        (
            {"a.yaml": PORT + policy("{podselector: {}}")},
            "cart dns",
            "a.yaml:14: the NetworkPolicy's .spec.podselector is no field",
        ),
        ({"a.yaml": PORT.replace("8080", "'8080'")}, "cart dns", "neither an unquoted number"),
        ({"a.yaml": policy("{ingress: [from: [ipBlock: {cidr: 10.0.0.1}]]}")}, "cart dns", "no CIDR"),
        ({"a.yaml": PORT.replace("8080", "a-b-c-d-e-f-g-h-i")}, "cart dns", "nor a port's name"),
        ({"a.yaml": policy("{ingress: [from: [{}]]}")}, "cart dns", "either an ipBlock or selectors"),
        (CHART | {"templates/a.yaml": '{{ fail "no way" }}'}, "cart dns", "no way"),
        ({"kustomization.yaml": "resources: [a.yaml]"}, "cart dns", "kustomization.yaml:1: it names a.yaml"),
        ({"kustomization.yaml": "resources: [/a.yaml]", "a.yaml": PORT}, "cart dns", "which the tree does not hold"),
    ],
)
def test_bad_input(tmp_path, files, flow, said):
    with pytest.raises(CarrycheckError) as error:
        judged(tmp_path, files, [flow])
    assert said in str(error.value)


@pytest.mark.parametrize(
    "files",
    [
        {"kustomization.yaml": f"resources: [{REMOTE}]"},
        {"kustomization.yaml": f"Patches: [path: {REMOTE}]"},
        {"kustomization.yaml": f"configMapGenerator: [{{name: a, files: [key={REMOTE}]}}]"},
        {"kustomization.yaml": "transformers: [t.yaml]", "t.yaml": f"kind: PatchTransformer\npath: {REMOTE}"},
        {"kustomization.yaml": f"transformers:\n- |\n  kind: PatchTransformer\n  path: {REMOTE}"},
    ],
)
def test_what_would_be_fetched_is_refused_before_kustomize_runs(tmp_path, monkeypatch, files):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(CarrycheckError, match="nothing is fetched"):
        judged(tmp_path, files, ["cart dns"])


def test_a_missing_helm_gets_advice(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(CarrycheckError, match="needs helm, which is not on PATH; install it"):
        judged(tmp_path, CHART, ["cart dns"])


@pytest.mark.parametrize("flow", ["cart safe 5432", "cart dns", "cart kube-api", "cart internet", "2001:db8::1 till 1"])
def test_the_printed_policy_allows_the_flow_and_no_other(tmp_path, flow):
    world = WORLD + "assume-default-deny: [ingress, egress]"
    (finding,) = judged(tmp_path, {"a.yaml": PORT}, [flow], world=world).findings
    expected = {flow: True, "till safe 5432": False, "cart safe 1": False}
    assert verdicts(tmp_path, {"fix.yaml": finding.evidence[-1]}, expected, world=world) == expected


def test_the_command(tmp_path):
    denied = "  - {id: shut, from: safe, to: till, port: 8080, expect: deny}\n"
    write(tmp_path, {"a.yaml": PORT, "flows.yaml": flow_file("cart till 9000", "cart dns") + denied})
    done = carrycheck("network", "a.yaml", "--flows", "flows.yaml", "--format", "json", cwd=tmp_path)
    assert done.returncode == 1
    for said in (
        "from cart to till on TCP 9000 is blocked by ingress at till",
        "ingress of till is isolated by rules (a.yaml:2)",
        "closest rule: rules (a.yaml:7) allows TCP 8080 from anywhere, but not TCP 9000",
        "is allowed, and should be denied",
        "dns is taken to be UDP 53",
    ):
        assert said in done.stdout
    assert carrycheck("network", "none.yaml", "--flows", "flows.yaml", cwd=tmp_path).returncode == 2


WORDS = "podSelector matchLabels matchExpressions operator In ingress from ports port endPort ipBlock cidr except 1"
SPECS = st.recursive(
    st.sampled_from(WORDS.split()),
    lambda inner: (
        inner.map("[{}]".format) | st.tuples(st.sampled_from(WORDS.split()), inner).map("{{{0[0]}: {0[1]}}}".format)
    ),
)


@given(st.binary().map(b"kind: Pod\n".__add__) | SPECS.map(policy).map(str.encode))
def test_no_bytes_raise_anything_else(data):
    try:
        assert len(manifests.read(data, "a.yaml", "default").policies) <= 1
    except Unreadable as error:
        assert error.path == "a.yaml"


def needing(dependency):
    return CHART | {"Chart.yaml": CHART["Chart.yaml"] + f"dependencies: [{dependency}]\n"}


@pytest.mark.parametrize("version", ["1.2.3", "~1.2", "2.x.x", "'>=1.0.0 <2'", "'*'"])
@pytest.mark.parametrize("is_on", [True, False])
def test_a_dependency_that_is_not_vendored_is_named_if_it_is_on(tmp_path, version, is_on):
    chart = needing(f"{{name: cache, version: {version}, repository: 'https://example.invalid', condition: cached}}")
    report = judged(tmp_path, chart | {"values.yaml": f"port: 8080\ncached: {is_on}"}, ["cart web 9000"])
    assert [each.rule for each in report.findings] == ["flow-blocked"]
    assert ["dependency cache" in each.reason for each in report.not_checked] == [True] * is_on


def test_a_dependency_in_another_folder_is_rendered_too(tmp_path):
    outer = needing("{name: rules, version: 1.0.0, repository: 'file://../rules'}")
    inner = {"Chart.yaml": "apiVersion: v2\nname: rules\nversion: 1.0.0\n", "templates/a.yaml": PORT.replace("80", "9")}
    files = {f"shop/{path}": text for path, text in outer.items()}
    files |= {f"rules/{path}": text for path, text in inner.items()}
    expected = {"cart web 99": True, "cart web 1": False}
    assert verdicts(tmp_path, files, expected, source="shop") == expected


def test_a_library_chart_is_passed_over(tmp_path):
    library = {"common/Chart.yaml": "apiVersion: v2\nname: common\nversion: 1.0.0\ntype: library\n"}
    assert verdicts(tmp_path, library | {"a.yaml": PORT}, ["cart till 1"]) == {"cart till 1": False}


def test_a_file_with_an_at_sign_is_not_remote(tmp_path):
    kustomization = "resources: [a.yaml]\nconfigMapGenerator: [{name: a, files: [logo@2x.png]}]"
    files = {"kustomization.yaml": kustomization, "a.yaml": PORT, "logo@2x.png": "png"}
    assert verdicts(tmp_path, files, ["cart till 1"]) == {"cart till 1": False}


def test_a_folder_that_rewrites_the_settings_of_plugins_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    files = {"kustomization.yaml": "transformers: [t]", "t/kustomization.yaml": "patches: [patch: '[]']"}
    with pytest.raises(CarrycheckError, match="rewrites a plugin's settings"):
        judged(tmp_path, files, ["cart dns"])


@pytest.mark.parametrize(
    ("old", "new"), [("selector:", "type: ExternalName, selector:"), ("port: 443,", "port: 443, protocol: UDP,")]
)
def test_a_service_that_leads_to_no_pod(tmp_path, old, new):
    files = {"a.yaml": PORT + workload("web") + service("web").replace(old, new)}
    assert verdicts(tmp_path, files, ["cart service/web 443"]) == {"cart service/web 443": None}


def test_a_port_name_that_two_containers_give_means_the_first(tmp_path):
    twice = workload("web").replace("8080}]}", "8080}]}, {name: side, ports: [{name: http, containerPort: 9100}]}")
    files = {"a.yaml": twice + service("web") + PORT}
    assert verdicts(tmp_path, files, ["cart service/web"]) == {"cart service/web": True}


@pytest.mark.parametrize(("settings", "expected"), [("{}", None), ("{policy-cidr-match-mode: nodes}", True)])
def test_under_cilium_an_address_block_may_miss_the_api_server(tmp_path, settings, expected):
    files = {
        "a.yaml": policy("{podSelector: {}, egress: [to: [ipBlock: {cidr: 0.0.0.0/0}]]}"),
        "b.yaml": f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: cilium-config}}\ndata: {settings}\n",
    }
    flows = {"cart kube-api": expected, "cart internet": True}
    assert verdicts(tmp_path, files, flows) == flows
