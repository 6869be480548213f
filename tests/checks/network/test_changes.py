import pytest
import yaml

from tests.netpol.support import policy, service, workload
from tests.netpol.test_go_policies import ADD, DNS, INGRESS_ONLY
from tests.netpol.test_go_policies import files as go_files
from tests.netpol.test_sources import CHART, OVERLAY
from tests.support import shown

APPS = (
    workload("web") + service("web") + workload("operator", 9443, "serviceAccountName: operator,") + service("operator")
)
DENY = policy("{podSelector: {}, policyTypes: [Ingress, Egress]}", "deny")
ALL_OUT = policy(
    "{podSelector: {matchExpressions: [{key: app, operator: Exists}]}, egress: [{}], ingress: [{}]}", "out"
)
FROM_OPERATOR = "{from: [podSelector: {matchLabels: {app: operator}}], ports: [port: 8080]}"
FROM_MONITORING = "{from: [namespaceSelector: {matchLabels: {team: monitoring}}], ports: [port: 8080]}"
HOOK = """---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: hook}
webhooks: [clientConfig: {service: {name: operator, namespace: shop}}]
"""
ROUTE = """---
apiVersion: route.openshift.io/v1
kind: Route
metadata: {name: site, namespace: shop}
spec: {to: {name: web}}
"""
INGRESS = """---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: site, namespace: shop}
spec: {defaultBackend: {service: {name: web, port: {number: 443}}}}
"""


def of(app, *rules, name=None, way="ingress"):
    spec = (
        f"{{podSelector: {{matchLabels: {{app: {app}}}}}, policyTypes: [{way.title()}], {way}: [{', '.join(rules)}]}}"
    )
    return policy(spec, name or app)


def synced(fork, old, base, head):
    """The texts are the policies that each tree has beside the workloads."""
    trees = [{"deploy/apps.yaml": APPS, "deploy/policies.yaml": text} for text in (old, base, head)]
    return fork.sync(trees[0], base=trees[1], upstream={"NEWS": "1.1"}, head=trees[2]).verify("network")


WEB = of("web", FROM_OPERATOR)
WIDER = of("web", FROM_OPERATOR, FROM_MONITORING)
SHOP = "---\n{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n"
PROXY = workload("proxy").replace("ports:", "args:")
CLIENT = workload("proxy").replace("name: main,", "name: main, args: [--to=web.shop.svc],")
PROXIED = of("web", FROM_OPERATOR.replace("operator", "proxy"), name="proxied")
CASES = {
    "nothing changes": (WEB, WIDER, WIDER + "# A comment.\n", []),
    "rules reordered": (WEB, WIDER, of("web", FROM_MONITORING, FROM_OPERATOR), []),
    "policy renamed": ("", WEB, of("web", FROM_OPERATOR, name="site"), []),
    "rule moved to another policy": (WEB, WIDER, WEB + of("web", FROM_MONITORING, name="more"), []),
    "rule widened": (WEB, WIDER, of("web", "{}"), []),
    "upstream narrows who may connect": ("", "", WEB, []),
    "upstream shuts its own workload out": (
        "",
        "",
        of("web", FROM_MONITORING) + SHOP,
        [("note", "connection-blocked", "let operator reach web")],
    ),
    "upstream shuts the fork's workload out": (
        "",
        PROXY,
        PROXY + WEB,
        [("warning", "connection-blocked", "let proxy reach web")],
    ),
    "a client that names the Service": (
        "",
        CLIENT,
        CLIENT + WEB,
        [("error", "connection-blocked", "let proxy reach web")],
    ),
    "a label drifts": (
        WEB + PROXIED + PROXY,
        WEB + PROXIED + PROXY,
        WEB + PROXIED + PROXY.replace("app: proxy", "app: edge"),
        [("error", "connection-blocked", "proxy to web")],
    ),
    "upstream drops its own policy": (WEB, WEB, "", []),
    "the fork's policy": ("", WEB, "", [("error", "policy-lost", "ingress of web is now open to all")]),
    "the fork's policy under a deny": (
        DENY,
        DENY + WEB,
        DENY,
        [("error", "policy-lost", "operator to web is now blocked")],
    ),
    "the fork's rule": (WEB, WIDER, WEB, [("error", "policy-lost", "team=monitoring")]),
    "upstream's rule between workloads": (
        WIDER,
        WIDER,
        of("web", FROM_MONITORING),
        [("warning", "connection-blocked", "operator to web")],
    ),
    "upstream's rule for strangers": (WIDER, WIDER, WEB, [("warning", "connection-blocked", "team=monitoring")]),
    "egress closed": (
        "",
        "",
        of("operator", way="egress"),
        [("error", "connection-blocked", "from DNS and the API server")],
    ),
    "egress left for either platform": ("", "", of("web", "{ports: [{port: 5353, protocol: UDP}]}", way="egress"), []),
    "port closed": (
        "",
        "",
        of("web", "{ports: [port: 1]}"),
        [("warning", "connection-blocked", "Nothing may reach web")],
    ),
    "default deny": (
        "",
        "",
        DENY + of("web", "{}") + of("operator", "{}"),
        [("error", "default-deny-added", "leaves web and operator without DNS")],
    ),
    "default deny with allowances": (
        "",
        "",
        DENY + ALL_OUT,
        [("warning", "default-deny-added", "created at run time")],
    ),
    "new webhook": (
        "",
        of("operator", "{ports: [port: 443]}"),
        of("operator", "{ports: [port: 443]}") + HOOK,
        [("error", "entrance-blocked", "operator on TCP 9443")],
    ),
    "new webhook that is allowed": (
        "",
        of("operator", "{ports: [port: http]}"),
        of("operator", "{ports: [port: http]}") + HOOK,
        [],
    ),
    "webhook shut off before": ("", of("operator") + HOOK, of("operator") + HOOK + WEB, []),
    "new route": ("", WEB, WEB + ROUTE, [("error", "entrance-blocked", "from the router")]),
    "new ingress": ("", of("web"), of("web") + INGRESS, [("error", "entrance-blocked", "from the ingress controller")]),
    "new ingress that may be allowed": ("", WIDER, WIDER + INGRESS, []),
}


@pytest.mark.parametrize(("old", "base", "head", "expected"), CASES.values(), ids=CASES)
def test_what_the_sync_changed(fork, old, base, head, expected):
    report = synced(fork, old, base, head)
    assert [(each.severity, each.rule) for each in report.findings] == [row[:2] for row in expected], report.findings
    assert all(row[2] in each.message for row, each in zip(expected, report.findings, strict=True)), report.findings
    assert not report.not_checked


def test_a_port_may_move_with_its_workload(fork):
    old = {"a.yaml": APPS + WEB}
    assert shown(fork.sync(old, head={"a.yaml": old["a.yaml"].replace("8080", "8443")}).verify("network")) == []


def test_a_policy_that_a_commit_of_the_fork_retires_is_a_warning(fork):
    files = {"deploy/web.yaml": WEB}
    fork.sync({"deploy/apps.yaml": APPS}, base=files, upstream={"NEWS": "1.1"}, head=files)
    fork.revisions["head"] = fork.commit("Retire the policy", {"deploy/web.yaml": None}, fork.revisions["head"])
    (finding,) = fork.verify("network").findings
    assert (finding.severity, finding.commits[0].subject) == ("warning", "Retire the policy")


def test_a_chart_that_gains_a_default_deny(fork):
    sends = of("web", "{ports: [{port: 53, protocol: UDP}, port: 50051]}", way="egress")
    report = fork.sync(CHART, head={"templates/deny.yaml": DENY + sends}).verify("network")
    assert shown(report) == [("warning", "default-deny-added", "templates/deny.yaml", "deny")]
    assert "web may send to TCP 50051, which no pod of shop may receive" in report.findings[0].evidence


@pytest.mark.parametrize(
    "template",
    [
        "{{- if .Values.policy.enabled }}\n%s{{- end }}\n",
        "{{- if (.Values.networkPolicy).enabled }}\n%s{{- end }}\n",
        "{{- if and .Values.policy .Values.policy.restrict (not .Values.open) }}\n%s{{- end }}\n",
        '{{- if eq .Values.mode "strict" }}\n%s{{- end }}\n',
        "{{- if .Values.open }}\n{{- else }}\n%s{{- end }}\n",
        "{{- with .Values.policy }}{{- if .enabled }}\n%s{{- end }}{{- end }}\n",
        "{{- $p := .Values.policy }}{{- if $p.enabled }}\n%s{{- end }}\n",
        DENY + "{{- if .Values.policy.enabled }}\n%s{{- end }}\n",
    ],
)
def test_a_chart_whose_policies_are_off_by_default(fork, template):
    values = "{policy: {enabled: false}, mode: lax, open: true}"
    chart = CHART | {"values.yaml": values, "templates/policy.yaml": template % WEB}
    report = fork.sync(chart, base={"templates/policy.yaml": template % WIDER}).verify("network")
    assert shown(report) == [("error", "policy-lost", "templates/policy.yaml", "web")]


def test_a_rule_that_is_off_by_default(fork):
    template = of("web", FROM_OPERATOR + "\n {{- if .Values.scraped }}%s{{- end }}\n ")
    chart = CHART | {"templates/policy.yaml": template % ""}
    report = fork.sync(chart, base={"templates/policy.yaml": template % f", {FROM_MONITORING}"}).verify("network")
    assert shown(report) == [("error", "policy-lost", "templates/policy.yaml", "web")]
    assert "as deployed from . with scraped=true" in report.findings[0].evidence


def moved_port(fork, policies):
    apps = {"deploy/apps.yaml": APPS.replace("8080", "8443")}
    old, base = {"deploy/apps.yaml": APPS}, {"deploy/policies.yaml": WEB}
    return fork.sync(old, base, apps, {"deploy/policies.yaml": policies}).verify("network", "carries")


def test_a_policy_that_stays_on_the_old_port_is_not_lost(fork):
    [finding] = [each for each in moved_port(fork, WEB).findings if each.severity != "note"]
    assert (finding.severity, finding.rule) == ("error", "connection-blocked")
    assert finding.message.startswith("web moved from port 8080 to 8443 and web still names the old one")


def test_a_policy_that_follows_the_port_has_lost_nothing(fork):
    assert [each[:2] for each in shown(moved_port(fork, WEB.replace("8080", "8443")))] == [("warning", "carry-changed")]


def test_a_policy_that_takes_a_port_of_its_own_has(fork):
    found = shown(moved_port(fork, WEB.replace("8080", "7000")))
    assert {rule for severity, rule, *_ in found if severity == "error"} == {"policy-lost"}


@pytest.mark.parametrize(
    ("kind", "endpoints", "rule", "expected"),
    [
        ("ServiceMonitor", "endpoints: [port: stats]", "{ports: [port: 1]}", "entrance-blocked"),
        ("ServiceMonitor", "endpoints: [targetPort: 9000]", FROM_MONITORING, "entrance-blocked"),
        ("ServiceMonitor", "endpoints: [port: stats]", FROM_MONITORING, None),
        ("ServiceMonitor", "endpoints: [port: metrics]", FROM_MONITORING, "port-gone"),
        ("PodMonitor", "podMetricsEndpoints: [port: http]", "{ports: [port: 1]}", "entrance-blocked"),
        ("PodMonitor", "podMetricsEndpoints: [port: http]", FROM_MONITORING, None),
        ("PodMonitor", "podMetricsEndpoints: [port: stats]", FROM_MONITORING, "port-gone"),
    ],
)
def test_a_new_monitor(fork, kind, endpoints, rule, expected):
    labelled = service("web").replace("shop\n", "shop\n  labels: {app: web}\n").replace("{port:", "{name: stats, port:")
    spec = f"spec: {{selector: {{matchLabels: {{app: web}}}}, {endpoints}}}"
    monitor = f"apiVersion: monitoring.coreos.com/v1\nkind: {kind}\nmetadata: {{name: m, namespace: shop}}\n{spec}\n"
    old = {"deploy/all.yaml": workload("web") + labelled + of("web", rule)}
    report = fork.sync(old, upstream={"deploy/m.yaml": monitor}).verify("network")
    assert shown(report) == [("warning", expected, "deploy/m.yaml", "m")] * bool(expected)


def test_an_ingress_whose_port_is_gone(fork):
    old = {"deploy/all.yaml": APPS + WIDER, "deploy/site.yaml": INGRESS}
    report = fork.sync(old, upstream={"deploy/all.yaml": APPS.replace("port: 443", "port: 80") + WIDER}).verify(
        "network"
    )
    assert shown(report) == [("warning", "port-gone", "deploy/site.yaml", "site")]


def test_a_subchart_whose_policies_are_off_by_default(fork):
    template = "{{- if and .Values.enabled (not .Values.mesh.enabled) .Values.policy.enabled }}\n%s{{- end }}\n"
    inner = {"Chart.yaml": CHART["Chart.yaml"].replace("shop", "web"), "templates/policy.yaml": template % WEB}
    inner["values.yaml"] = "{enabled: false, mesh: {enabled: false}, policy: {enabled: false}}"
    chart = {f"charts/web/{path}": text for path, text in inner.items()} | CHART | {"templates/policy.yaml": None}
    report = fork.sync(chart, base={"charts/web/templates/policy.yaml": template % WIDER}).verify("network")
    assert shown(report) == [("error", "policy-lost", "charts/web/templates/policy.yaml", "web")]


def test_a_policy_that_a_kustomization_no_longer_lists(fork):
    carry = {"base/web.yaml": WEB, "base/kustomization.yaml": "resources: [all.yaml, web.yaml]"}
    report = fork.sync(OVERLAY, base=carry, head={"base/web.yaml": WEB}).verify("network")
    assert shown(report) == [("error", "policy-lost", "base/web.yaml", "prod-web")]


@pytest.mark.parametrize(
    ("old", "base", "head", "expected"),
    [
        (DNS, DNS + ADD("on(1)"), DNS, [("error", "policy-lost")]),
        (DNS, DNS + ADD("on(1)"), ADD("on(ports.Main)") + DNS, []),
        (DNS, DNS + f"if shop.On {{ {ADD('on(1)')} }}", DNS, [("error", "policy-lost")]),
        (INGRESS_ONLY, INGRESS_ONLY, "", [("error", "connection-blocked")]),
    ],
)
def test_policies_in_go(fork, old, base, head, expected):
    selector = 'p.Spec.PodSelector.MatchLabels = map[string]string{"shop": shop.Name}\n'
    trees = [go_files(selector + body) for body in (old, base, head)]
    assert [row[:2] for row in shown(fork.sync(trees[0], base=trees[1], head=trees[2]).verify("network"))] == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [("first = 0", "first = 7", ["connection-blocked"]), ("first = 0", "first = 0\nOther = 7", [])],
)
def test_a_constant_of_another_package_changes(fork, old, new, expected):
    files = go_files(ADD("on(ports.Main)"))
    report = fork.sync(files, head={"ports/ports.go": files["ports/ports.go"].replace(old, new)}).verify("network")
    assert [each.rule for each in report.findings] == expected


@pytest.mark.parametrize(("change", "unchecked"), [("Other = 7", 0), ("", 1)])
def test_go_that_cannot_be_followed_is_named_only_if_it_changed(fork, change, unchecked):
    files = go_files(f"goto end\nend:\n{ADD('on(ports.Main)')}")
    edited = files["ports/ports.go"].replace("first = 0", f"first = 0\n{change}" if change else "first = 1")
    assert len(fork.sync(files, head={"ports/ports.go": edited}).verify("network").not_checked) == unchecked


def test_what_does_not_render_is_not_checked(fork):
    report = fork.sync(CHART, head={"templates/a.yaml": "{{ nonsense }}"}).verify("network")
    assert (report.findings, [each.path for each in report.not_checked]) == ((), ["Chart.yaml"])


def test_flows_of_carries_yaml_hold_on_any_branch(fork):
    flows = [{"id": name, "from": "internet", "to": name, "port": 8080} for name in ("web", "nobody")]
    network = {"sources": [{"path": ".", "values": ["prod.yaml"]}], "flows": flows}
    files = CHART | {"prod.yaml": "port: 9000", "carries.yaml": yaml.safe_dump({"network": network})}
    report = fork.release(files).verify("network")
    assert shown(report) == [("error", "flow-blocked", "templates/policy.yaml", "web")]
    assert "there is no pod `nobody`" in report.not_checked[0].reason


def test_a_policy_is_lost_in_one_of_two_namespaces(fork):
    other = WEB.replace("shop", "vault")
    (finding,) = synced(fork, other, other + WEB, other).findings
    assert (finding.severity, finding.rule, finding.symbol) == ("error", "policy-lost", "shop/web")


@pytest.mark.parametrize(("args", "severity"), [("--leader", "warning"), ("--to=https://example.com", "error")])
def test_a_controller_that_keeps_the_api_server_needs_dns_only_if_it_names_a_host(fork, args, severity):
    apps = APPS.replace("name: main,", f"name: main, args: ['{args}'],")
    head = {"a.yaml": apps + of("operator", "{ports: [port: 6443]}", way="egress")}
    (finding,) = fork.sync({"a.yaml": apps}, head=head).verify("network").findings
    assert (finding.severity, "off from DNS," in finding.message) == (severity, True)


@pytest.mark.parametrize("name", ["all.yaml", "all.yaml.tmpl"])
def test_manifests_that_an_operator_fills_in(fork, name):
    def template(policy):
        extra = of("web", "{ports: [port: {{.Port}}], from: [podSelector: {matchLabels: {app: other}}]}", name="more")
        text = APPS + "{{- if .Secure }}\n" + policy + "{{ end }}\n" + extra
        return {f"assets/{name}": text.replace("namespace: shop", "namespace: {{.Namespace}}")}

    report = fork.sync(template(WEB), base=template(WIDER)).verify("network")
    assert (shown(report), report.not_checked) == ([("error", "policy-lost", f"assets/{name}", "web")], ())


def test_a_template_that_writes_a_selector_is_not_checked(fork):
    text = policy("\n  podSelector:\n    {{ toYaml .Selector }}")
    report = fork.sync({"assets/apps.yaml": APPS}, head={"assets/policy.yaml": text}).verify("network")
    assert (report.findings, [each.path for each in report.not_checked]) == ((), ["assets/policy.yaml"])


def test_overlays_that_one_remote_base_stops_are_named_together(fork):
    files = OVERLAY | {"test-bed/kustomization.yaml": "resources: [../base]"}
    head = {"base/kustomization.yaml": "resources: [all.yaml, 'https://example.invalid/a.yaml']"}
    (note,) = fork.sync(files, head=head).verify("network").not_checked
    assert note.reason.startswith("The NetworkPolicies of prod and test-bed were not compared")


def test_an_apply_configuration_is_named(fork):
    text = 'package a\nimport n "k8s.io/client-go/applyconfigurations/networking/v1"\nvar p = n.NetworkPolicy("a", "b")'
    report = fork.sync({"README": "a"}, head={"a.go": text}).verify("network")
    assert [each.path for each in report.not_checked] == ["a.go"]
