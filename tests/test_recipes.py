"""The recipes of the CI page, each run in a checkout that is made the way its system makes one."""

import json
import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest
import yaml

from fixtures import build_sample
from fixtures.build_sample import git
from tests.forge.server import TOKEN
from tests.support import ROOT

RECIPES = re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text())
LOSS = "lost the call to utils.InjectAuthSidecar"


def recipe(word):
    return yaml.safe_load(next(block for block in RECIPES if word in block))


class Job:
    def __init__(self, folder):
        self.origin, self.checkout, self.home = folder / "origin", folder / "checkout", folder
        self.upstream = str(build_sample.build(self.origin))
        self.base, self.head = git(self.origin, "rev-parse", "main", "HEAD").split()
        self.checkout.mkdir()
        git(self.checkout, "init", "--quiet")

    def clone(self, depth):
        git(self.checkout, "remote", "add", "origin", self.origin.as_uri())
        git(self.checkout, "fetch", "--quiet", f"--depth={depth}", "--no-tags", "origin", self.head)
        git(self.checkout, "checkout", "--quiet", self.head)

    def run(self, script, **env):
        """Installing has a test of its own."""
        script = re.sub(r"(?m)^pip install .*", "", script).replace("https://github.com/OWNER/PROJECT", self.upstream)
        env = os.environ | {"GIT_CONFIG_GLOBAL": str(self.home / "gitconfig")} | env
        done = subprocess.run(["sh", "-ec", script], cwd=self.checkout, env=env, capture_output=True, text=True)
        assert (done.returncode, LOSS in done.stdout) == (1, True), done.stdout + done.stderr


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path)


def test_the_repair_as_an_artifact(job, tmp_path):
    job.clone(depth=1)
    (tmp_path / "carrycheck").symlink_to(sys.prefix)
    script = recipe("restore.patch")[0]["run"].replace("https://github.com/OWNER/PROJECT", job.upstream)
    env = os.environ | {"RUNNER_TEMP": str(tmp_path)}
    subprocess.run(["sh", "-ec", script], cwd=job.checkout, env=env, check=True)
    git(job.checkout, "apply", "restore.patch")
    assert "utils.InjectAuthSidecar(" in git(job.checkout, "diff")


def test_gitlab(job):
    job.clone(depth=1)
    script = "\n".join(recipe("merge_request_event")["carrycheck"]["script"])
    job.run(script, CI_MERGE_REQUEST_IID="7", CI_COMMIT_SHA=job.head, CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main")
    assert any(LOSS in each["description"] for each in json.loads((job.checkout / "quality.json").read_text()))


def test_a_merge_queue(job):
    job.clone(depth=1)
    assert "merge_group" in recipe("pull-requests: write")[True]  # YAML 1.1 reads `on` as true.
    event = job.home / "event.json"
    event.write_text(json.dumps({"merge_group": {"head_sha": job.head, "base_sha": job.base}}))
    job.run("carrycheck verify --fetch --upstream-url https://github.com/OWNER/PROJECT", GITHUB_EVENT_PATH=str(event))


def test_tekton(job):
    job.clone(depth=1)
    [step] = recipe("tekton.dev")["spec"]["steps"]
    values = {"params.upstream-url": job.upstream, "params.base": job.base, "workspaces.source.path": job.checkout}
    job.run(step["script"], **{each["name"]: str(values.get(each["value"][2:-1], "")) for each in step["env"]})


@pytest.mark.parametrize("kind", ["presubmit", "batch"])
def test_prow(job, kind):
    """Prow fetches by URL, so there is no remote, and merges the pull requests into the target branch itself."""
    git(job.checkout, "fetch", "--quiet", "--tags", job.origin.as_uri(), job.base, job.head)
    git(job.checkout, "checkout", "--quiet", "-B", "main", job.base)
    git(job.checkout, "merge", "--quiet", "--no-ff", "--no-edit", job.head)
    env = {"JOB_TYPE": kind, "PULL_BASE_REF": "main", "PULL_BASE_SHA": job.base, "ARTIFACTS": str(job.home)}
    if kind == "batch":
        other = git(job.checkout, "commit-tree", f"{job.base}^{{tree}}", "-p", job.base, "-m", "Another change")
        git(job.checkout, "merge", "--quiet", "--no-ff", "--no-edit", other)
    else:
        env |= {"PULL_PULL_SHA": job.head, "PULL_NUMBER": "7"}
    [container] = recipe("presubmits")["presubmits"]["OWNER/FORK"][0]["spec"]["containers"]
    job.run(container["args"][0], **env)
    assert ElementTree.parse(job.home / "junit_carrycheck.xml").findall(".//failure")


def scheduled_plan(job, commit):
    git(job.checkout, "fetch", "--quiet", "--no-tags", job.origin.as_uri(), commit)
    git(job.checkout, "checkout", "--quiet", commit)
    git(job.checkout, "tag", "v1.1.0")  # The fork's own, of the name of upstream's.
    step = next(each for each in recipe("schedule")["jobs"]["plan"]["steps"] if each.get("id") == "plan")
    script, output = step["run"].replace("https://github.com/OWNER/PROJECT", job.upstream), job.home / "output"
    output.touch()
    env = os.environ | {"GITHUB_OUTPUT": str(output)}
    subprocess.run(["bash", "-ec", script], cwd=job.checkout, env=env, check=True)
    return output.read_text()


def test_the_scheduled_plan(job):
    assert scheduled_plan(job, job.base) == "title=Sync upstream v1.1.0\n"
    assert re.search(r"- \[ \] .*InjectAuthSidecar", (job.checkout / "plan.md").read_text())


def test_it_opens_no_issue_after_a_squashed_sync(job):
    squashed = git(job.origin, "commit-tree", "HEAD^{tree}", "-p", job.base, "-m", "Sync with upstream")
    git(job.origin, "branch", "squashed", squashed)
    assert scheduled_plan(job, squashed) == ""


@pytest.mark.parametrize(("theirs", "is_draft"), [("a: 1\nnew: 1\n", False), ("a: 1\ntls: false\n", True)])
def test_the_scheduled_sync(fork, forge, tmp_path, theirs, is_draft):
    fork.sync({"deploy/a.yaml": "a: 1\n"}, {"deploy/a.yaml": "a: 1\ntls: true\n"}, {"deploy/a.yaml": theirs})
    fork.git("branch", "--delete", "--force", "sync")
    fork.git("clone", "--quiet", "--bare", "--single-branch", "--branch=v1.1.0", ".", upstream := tmp_path / "upstream")
    script = recipe("SYNC_TOKEN")["jobs"]["sync"]["steps"][-1]["run"]
    env = {"TOKEN": TOKEN, "GITHUB_API_URL": forge.url, "GITHUB_REPOSITORY": "o/r", "GITHUB_REF_NAME": "main"}
    env |= {"RUNNER_TEMP": str(tmp_path), "no_proxy": "127.0.0.1"}
    for day in ("first", "second"):
        fork.git("clone", "--quiet", ".", tmp_path / day)
        command = ["bash", "-ec", script.replace("https://github.com/OWNER/PROJECT", str(upstream))]
        subprocess.run(command, cwd=tmp_path / day, env=os.environ | env, check=True)
    [pull] = forge.pulls
    assert (pull["head"], pull["draft"], "- [ ] <code>deploy/a.yaml" in pull["body"]) == (
        "sync/v1.1.0",
        is_draft,
        is_draft,
    )
    assert "tls: true" in fork.git("show", "sync/v1.1.0:deploy/a.yaml")
