"""Two additions that merge as text, and do not hold together. `sync` and `restore` leave them to do by hand."""

import pytest

from carrycheck import audit
from tests.support import shown

POD = "kind: Pod\nmetadata:\n  name: a\nspec:\n  containers:\n  - name: app\n"
# The path, the old text with a mark for the place, what the fork and upstream add there, and the rule for both.
BOTH = {
    "one value": (
        "a.go",
        "package a\n\nconst (\n\tTypeA Kind = 1\n\tTypeB Kind = 2\n@)\n",
        "\tTypeX Kind = 3\n",
        "\tTypeC Kind = 3\n",
        "claimed-by-both",
    ),
    "one port": (
        "a.yaml",
        "kind: Service\nmetadata:\n  name: a\nspec:\n  ports:\n  - name: http\n    port: 80\n@",
        "  - name: proxy\n    port: 8443\n",
        "  - name: metrics\n    port: 8443\n",
        "claimed-by-both",
    ),
    "a value and its source": (
        "a.yaml",
        POD + "    env:\n    - name: TOKEN\n@",
        "      value: abc\n",
        "      valueFrom:\n        secretKeyRef: {name: s, key: k}\n",
        "carry-doubled",
    ),
    "two handlers of a probe": (
        "a.yaml",
        POD + "    livenessProbe:\n      periodSeconds: 5\n@",
        "      tcpSocket: {port: 1}\n",
        "      httpGet: {port: 2}\n",
        "carry-doubled",
    ),
}


def synced(fork, path, frame, ours, theirs):
    return fork.sync(*({path: frame.replace("@", each)} for each in ("", ours, theirs)))


def statuses(fork):
    merged = audit.sync(audit.Scope(fork.path, fork.revisions | {"head": None}), dry_run=True)
    return [each.status for each in merged.files]


@pytest.mark.parametrize("name", BOTH)
def test_neither_command_writes_both(fork, name):
    assert statuses(synced(fork, *BOTH[name][:-1])) == ["conflict"]
    losses = [each.id for each in fork.verify("carries").findings]
    mended = audit.restore(audit.Scope(fork.path, fork.revisions), only=losses)
    assert [each.status for each in mended.repairs] == ["manual"]


@pytest.mark.parametrize("name", BOTH)
def test_both_are_not_committed(fork, name):
    path, frame, ours, theirs, rule = BOTH[name]
    synced(fork, path, frame, ours, theirs).git("checkout", "--quiet", "--force", "main")
    audit.sync(audit.Scope(fork.path, fork.revisions | {"head": None}))
    (fork.path / path).write_text(frame.replace("@", theirs + ours))
    fork.git("add", path)
    report, obstacle = audit.continue_sync(audit.Scope(fork.path))
    assert ([each[:3] for each in shown(report)], bool(obstacle)) == ([("error", rule, path)], True)


def test_a_patch_may_unset_the_other_form(fork):
    path, frame, _, theirs, _ = BOTH["a value and its source"]
    assert statuses(synced(fork, path, frame, "      value: null\n", theirs)) == ["resolved"]


@pytest.mark.parametrize(("ours", "status"), [("corp", "conflict"), ("alpha corp", "resolved")])
def test_a_new_entry_does_not_join_a_list_that_was_replaced(fork, ours, status):
    lists = ("".join(f"- {word}\n" for word in each.split()) for each in ("alpha beta", ours, "alpha beta gamma"))
    assert statuses(fork.sync(*({"a.yaml": f"allowed:\n{each}"} for each in lists))) == [status]
