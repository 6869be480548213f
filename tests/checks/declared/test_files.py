import pytest

from tests.checks.declared.support import judge, words

FILES = {
    ".gitignore": b"bin/\r\n  scripts/tool   # built\r\n# dist/\r\n",
    "config/manager.yaml": """
        kind: Service
        spec: {replicas: 9}
        ---
        kind: Deployment
        metadata: {labels: {a.example/b: "1"}}
        spec:
          replicas: 1
          containers:
            - {name: proxy, args: [--quiet]}
            - {name: manager, args: [--leader, --secure]}
        """,
    "plugin.cfg": "log\nours\nerrors\ncache\n",
    "go.mod": "require (\n\ta.example/b v1.10.0 // indirect\n)\n",
    "pod.yaml.tmpl": "a: {{.A}}-x\n{{if .On}}\ncontainers:\n- {name: proxy, image: r.example/proxy:4.12}\n{{end}}\n",
    "a/twice.yaml": "a: 1",
    "b/twice.yaml": "a: [",
}
IN = {"in": "manager.yaml"}
NEWER = {"versions": "at-least"}
IMAGE = {"yaml": ".containers[name=proxy].image", "in": "pod.yaml.tmpl", **NEWER}


@pytest.mark.parametrize(
    ("requirement", "said"),
    [
        ({"line": "scripts/tool", "in": ".gitignore"}, "holds"),
        ({"line": "dist/", "in": ".gitignore"}, "nearest: .gitignore:3 has `# dist/`"),
        ({"absent": {"line": "dist/", "in": ".gitignore"}}, "holds"),
        ({"order": ["ours", "cache"], "in": "plugin.cfg"}, "holds"),
        ({"order": ["cache", "ours"], "in": "plugin.cfg"}, "`ours` must come after `cache`"),
        ({"order": ["theirs", "cache"], "in": "plugin.cfg"}, "has no line `theirs`"),
        ({"line": "a.example/b v1.9.0", "in": "go.mod", **NEWER}, "holds"),
        ({"line": "a.example/b v1.9.0", "in": "go.mod"}, "has no line"),
        ({"line": "a.example/b v1.11.0", "in": "go.mod", **NEWER}, "v1.11.0` or newer"),
        ({"equals": "r.example/proxy:4.9", **IMAGE}, "holds"),
        ({"equals": "r.example/proxy:4.13", **IMAGE}, "or newer, but is"),
        ({"equals": "r.example/other:4.9", **IMAGE}, "or newer, but is"),
        ({"file": "config/*.yaml"}, "holds"),
        ({"file": "deploy/manager.yaml"}, "did you mean config/manager.yaml?"),
        ({"absent": {"file": "manager.yaml"}}, "must stay absent"),
        ({"yaml": ".spec.replicas", "equals": 1, **IN}, "holds"),
        ({"yaml": ".spec.replicas", "equals": True, **IN}, "must be true"),
        ({"yaml": ".spec.replicas", "equals": 9, "where": {"kind": "Deployment"}, **IN}, "must be 9, but is 1"),
        ({"yaml": '.metadata.labels["a.example/b"]', "equals": "1", **IN}, "holds"),
        ({"yaml": ".spec.containers[name=manager].args", "contains": "--secure", **IN}, "holds"),
        ({"yaml": ".spec.containers[0].args", "contains": "--secure", **IN}, "must contain"),
        ({"yaml": ".spec.containers", "contains": {"args": ["--secure"]}, **IN}, "holds"),
        ({"yaml": ".spec.containers[*].image", **IN}, "has no .spec.containers[*].image"),
        ({"yaml": "a", "in": "twice.yaml"}, "2 candidates"),
        ({"absent": {"yaml": "a", "in": "b/twice.yaml"}}, "not valid YAML"),
    ],
)
def test_what_a_file_holds(fork, requirement, said):
    finding = judge(fork, requirement, FILES)
    assert said in words(finding)
    assert finding.severity == ("note" if said == "holds" else "error")
