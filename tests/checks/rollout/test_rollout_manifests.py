import json

import pytest

from carrycheck.checks import rollout
from carrycheck.git.repository import Repository

ROLE = "config/rbac/role.yaml"


def role(*rules, kind="ClusterRole", name="operator"):
    """A rule is `verbs resources [group]`, with commas."""
    text = f"kind: {kind}\nmetadata:\n  name: {name}\nrules:\n"
    for verbs, resources, group, *_ in ([*rule.split(), ""] for rule in rules):
        text += f"- apiGroups: {json.dumps([group])}\n  resources: {json.dumps(resources.split(','))}\n"
        text += f"  verbs: {json.dumps(verbs.split(','))}\n"
    return text


def binding(role, subject, kind="ClusterRoleBinding"):
    return f"kind: {kind}\nroleRef:\n  name: {role}\nsubjects:\n- kind: Group\n  name: {subject}\n"


def webhooks(*names, policy=None, operations="CREATE"):
    entries = (
        f"- name: {name}.example.com\n  clientConfig: {{}}\n"
        + (f"  failurePolicy: {policy}\n" if policy else "")
        + f"  rules:\n  - operations: [{operations}]\n    resources: [{name}]\n"
        for name in names
    )
    return {"config/webhook.yaml": "kind: ValidatingWebhookConfiguration\nwebhooks:\n" + "".join(entries)}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (role("get pods"), role("get,list pods", "create secrets"), "may now create secrets; list pods."),
        (role("get pods"), role("* pods"), "may now do anything to pods."),
        (role("get pods", kind="Role"), role("get pods"), "was a Role, and may now in every namespace get pods."),
        (role("get pods") + "  resourceNames: [one]\n", role("get pods"), "may now get pods."),
    ],
)
def test_a_wider_role(news, old, new, expected):
    assert news({ROLE: old}, {ROLE: new}) == [("warning", "rbac-widened", f"The ClusterRole operator {expected}")]


def test_a_narrower_role_is_a_note(news):
    assert news({ROLE: role("get,list pods")}, {ROLE: role("get pods")}) == [
        ("note", "rbac-narrowed", "The ClusterRole operator may no longer list pods.")
    ]


@pytest.mark.parametrize(
    "change",
    [
        {ROLE: role("list,get pods", "get,list services", "* jobs batch")},
        {ROLE: role("get,list pods,services", "* jobs batch", "delete jobs batch")},
        {ROLE: None, "deploy/role.yaml": role("get,list pods,services", "* jobs batch")},
        {"bundle/role.yaml": role("get,list pods,services", "* jobs batch")},
        {"test/e2e/role.yaml": role("* secrets", name="tester")},
        {ROLE: role("get,list pods,services", "* jobs batch").replace("\n", "\r\n").encode("utf-16")},
    ],
    ids=["regrouped", "within a wildcard", "moved", "copied", "for tests", "saved otherwise"],
)
def test_the_same_permissions_are_no_news(news, change):
    assert news({ROLE: role("get,list pods,services", "* jobs batch")}, change) == []


def test_secrets_rank_first_and_a_long_list_names_every_resource(fork):
    many = [f"get,{verb} {verb}things some.long.group.example.com" for verb in ("list", "watch", "patch", "a", "b")]
    old = {"a.yaml": role("get pods", name="a"), "b.yaml": role("get nodes", name="b")}
    new = {"a.yaml": role("get pods", *many, name="a"), "b.yaml": role("get nodes,secrets", name="b")}
    first, second = fork.sync(old, upstream=new, head={}).verify("rollout").findings
    assert (first.symbol, first.new) == ("b", ["get secrets"])
    assert all(rule.split()[1] in second.message for rule in many)


def test_a_chart_repeats_a_role_and_another_role_does_not(fork):
    def files(*more):
        chart = (
            "{{- if .Values.rbac }}\n" + role("get,list pods", *more, name='{{ include "name" . }}') + "{{- end }}\n"
        )
        other = role("get,list,watch nodes", *more, name="agent")
        return {ROLE: role("get,list pods", *more), "chart/templates/role.yaml": chart, "config/agent.yaml": other}

    found = fork.sync(files(), upstream=files("get secrets")).verify("rollout").findings
    assert [(each.symbol, [place.path for place in each.places]) for each in found] == [
        ("agent", []),
        ("operator", ["chart/templates/role.yaml"]),
    ]


def test_a_new_holder_of_a_role(news):
    assert news({ROLE: role("get pods")}, {"config/all.yaml": binding("cluster-admin", "staff")}) == [
        ("warning", "rbac-widened", "The Group staff now holds the role cluster-admin in every namespace.")
    ]


def test_a_binding_that_shrinks_to_one_namespace_is_no_news(news):
    assert news({"b.yaml": binding("view", "staff")}, {"b.yaml": binding("view", "staff", "RoleBinding")}) == []


def test_a_broken_role_is_not_checked(fork):
    report = fork.sync({ROLE: role("get pods")}, upstream={ROLE: "rules:\n- verbs: [get\n"}).verify("rollout")
    assert ([each.path for each in report.not_checked], report.findings) == ([ROLE], ())


@pytest.mark.parametrize(
    ("new", "severity", "words"),
    [
        (webhooks("pods", "jobs", "sets"), "warning", "sets.example.com are new, for CREATE of jobs and sets"),
        (webhooks("pods", policy="Ignore"), "warning", "had the failure policy Fail. It is now Ignore"),
        (webhooks("pods", operations="CREATE, DELETE"), "warning", "now also asked about DELETE of pods"),
        ({"config/webhook.yaml": None}, "warning", "for CREATE of pods is gone"),
        ({"config/more.yaml": webhooks("jobs", policy="Ignore")["config/webhook.yaml"]}, "note", "is Ignore"),
    ],
)
def test_webhooks(news, new, severity, words):
    ((found, rule, message),) = news(webhooks("pods"), new)
    assert (found, rule) == (severity, "webhook-changed") and words in message


VALUES = "image:\n  registry: {}\n  repository: acme/app\n  tag: v1\n"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("image: acme/app:v1\n", "image: docker.io/acme/app:v2\n", None),
        ("image: acme/app:v1\n", "image: quay.io/acme/app:v1\n", ("warning", "acme/app is now quay.io/acme/app")),
        ("image: acme/app:v1\n", "image: acme/app:v1\ninitImage: acme/init:v1\n", ("note", "the image acme/init.")),
        ("image: acme/app:v1\n", "image: acme/app:v1\ninitImage: ghcr.io/a/b:v1\n", ("warning", "from ghcr.io")),
        (VALUES.format("ghcr.io"), VALUES.format("quay.io"), ("warning", "ghcr.io/acme/app is now quay.io/acme/app")),
    ],
)
def test_images(news, old, new, expected):
    found = news({"chart/values.yaml": old}, {"chart/values.yaml": new})
    assert [(severity, expected[1] in message) for severity, _, message in found] == (
        [(expected[0], True)] if expected else []
    )


def test_any_two_trees_compare(fork):
    fork.sync({ROLE: role("get pods")}, upstream={ROLE: role("get pods,secrets")})
    with Repository(fork.path) as repository:
        old, new = (repository.snapshot(fork.revisions[tree]) for tree in ("old_upstream", "upstream"))
        assert [each.rule for each in rollout.compare(old, new)] == ["rbac-widened"]
        assert [each.rule for each in rollout.compare(new, old)] == ["rbac-narrowed"]


def test_urls_and_resources_cover_only_their_own_kind(news):
    old = role("get pods") + "- {nonResourceURLs: ['*'], verbs: [get]}\n- {nonResourceURLs: [/a/*], verbs: [put]}\n"
    new = old + "- {nonResourceURLs: [/a/b, /c], verbs: [put]}\n- {apiGroups: [''], resources: [secrets], verbs: [get]}"
    assert [each[2] for each in news({ROLE: old}, {ROLE: new})] == [
        "The ClusterRole operator may now get secrets; put /c."
    ]


@pytest.mark.parametrize(
    ("was", "now", "told"),
    [
        ("kind: Role,", "kind: ClusterRole,", "a now holds the ClusterRole admin, and not the Role of that name,"),
        ("namespace: shop", "namespace: other", "a of the namespace other now holds the role admin"),
    ],
)
def test_a_binding_of_the_same_names_to_other_objects(news, was, now, told):
    old = "kind: RoleBinding\nroleRef: {kind: Role, name: admin}\n"
    old += "subjects: [{kind: ServiceAccount, name: a, namespace: shop}]"
    assert news({ROLE: old}, {ROLE: old.replace(was, now)}) == [
        ("warning", "rbac-widened", f"The ServiceAccount {told} in one namespace.")
    ]


GUARD = """
    apiVersion: admissionregistration.k8s.io/v1beta1
    kind: ValidatingWebhookConfiguration
    webhooks:
      - name: guard
        clientConfig: {}
        matchPolicy: Equivalent
        namespaceSelector: {matchExpressions: [{key: name, operator: NotIn, values: [a, b]}]}
        rules: [{apiGroups: [shop], operations: [CREATE], resources: ['*']}]
"""


@pytest.mark.parametrize(
    ("was", "now", "told"),
    [
        ("[shop]", "['*']", "CREATE of * in any API group"),
        ("['*']", "['*', pods/exec]", "CREATE of pods/exec"),
        ("['*']", "[pods]", None),
        ("[a, b]", "[a]", "by another namespaceSelector"),
        ("[a, b]", "[a, b, c]", None),
        ("v1beta1", "v1", "had the failure policy Ignore. It is now Fail"),
    ],
)
def test_what_a_webhook_sees(news, was, now, told):
    found = news({"config/hook.yaml": GUARD}, {"config/hook.yaml": GUARD.replace(was, now)})
    assert [told in message for _, _, message in found] == [True] * bool(told)


def test_a_webhook_of_a_cluster_service_version(news):
    old = "kind: ClusterServiceVersion\nspec:\n  displayName: Shop\n"
    hook = "{type: MutatingAdmissionWebhook, generateName: guard, rules: [{operations: [CREATE], resources: [pods]}]}"
    [(_, _, message)] = news({"bundle/csv.yaml": old}, {"bundle/csv.yaml": f"{old}  webhookdefinitions: [{hook}]"})
    assert message.startswith("The mutating webhook guard is new, for CREATE of pods.")
