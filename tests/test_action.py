"""The composite action, run step by step as a runner would."""

import json
import os
import re
import shutil
import subprocess

import yaml

from fixtures import build_sample
from fixtures.build_sample import git
from tests.forge.server import TOKEN
from tests.support import ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


def run_step(step, inputs, env, cwd):
    values = {name: spec["default"] for name, spec in ACTION["inputs"].items()} | inputs
    own = {
        key: re.sub(r"\$\{\{ inputs\.(\S+) }}", lambda m: values[m[1]], text)
        for key, text in step.get("env", {}).items()
    }
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
    return subprocess.run(command, cwd=cwd, env=os.environ | env | own, capture_output=True, text=True)


def check_out_pull_request(origin, checkout, event):
    """As actions/checkout does: only the merge that GitHub made of the pull request, at depth 1."""
    base, head = git(origin, "rev-parse", "main", "HEAD").split()
    merge = git(origin, "commit-tree", "HEAD^{tree}", "-p", base, "-p", head, "-m", "Merge pull request")
    git(origin, "update-ref", "refs/pull/7/merge", merge)
    shutil.rmtree(checkout, ignore_errors=True)
    checkout.mkdir()
    git(checkout, "init", "--quiet")
    git(checkout, "remote", "add", "origin", origin.as_uri())
    git(checkout, "fetch", "--quiet", "--depth=1", "--no-tags", "origin", "refs/pull/7/merge")
    git(checkout, "checkout", "--quiet", "FETCH_HEAD")
    sides = {"base": {"sha": base, "ref": "main"}, "head": {"sha": head, "ref": build_sample.SYNC_BRANCH}}
    event.write_text(json.dumps({"pull_request": {"number": 7, "title": "Sync v1.1.0", "body": None, **sides}}))


def test_from_a_shallow_checkout_to_a_failed_gate_and_on_to_a_green_one(forge, tmp_path):
    origin, checkout, action = tmp_path / "origin", tmp_path / "checkout", tmp_path / "action"
    inputs = {"upstream": str(build_sample.build(origin)), "token": TOKEN}
    shutil.copytree(ROOT / "carrycheck", action / "carrycheck")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, action)
    files = {"EVENT_PATH": "event.json", "OUTPUT": "output", "STEP_SUMMARY": "summary.md", "ACTION_PATH": "action"}
    env = {f"GITHUB_{name}": str(tmp_path / file) for name, file in files.items()}
    env |= {"RUNNER_TEMP": str(tmp_path), "GITHUB_EVENT_NAME": "pull_request", "GITHUB_REPOSITORY": "o/r"}
    env |= {"GITHUB_API_URL": forge.url, "PIP_NO_CACHE_DIR": "1"}
    install, verify = ACTION["runs"]["steps"]

    check_out_pull_request(origin, checkout, tmp_path / "event.json")
    assert (done := run_step(install, inputs, env, checkout)).returncode == 0, done.stderr
    assert (done := run_step(verify, inputs, env, checkout)).returncode == 1, done.stderr
    assert "::error file=controllers/cluster.go," in done.stdout
    (comment,) = forge.comments
    assert "carrycheck: failed" in comment["body"] and "utils.InjectAuthSidecar" in comment["body"]
    assert "carrycheck: failed" in (tmp_path / "summary.md").read_text()
    outputs = dict(line.split("=") for line in (tmp_path / "output").read_text().splitlines())
    assert json.loads((tmp_path / outputs["report"]).read_text())["revisions"]["head"] == git(
        origin, "rev-parse", "HEAD"
    )

    build_sample.fix(origin)
    check_out_pull_request(origin, checkout, tmp_path / "event.json")
    assert (done := run_step(verify, inputs, env, checkout)).returncode == 0, done.stdout
    (comment,) = forge.comments
    assert "carrycheck: passed" in comment["body"]


def test_the_action_and_the_documented_workflows_pass_the_linters(tmp_path):
    """actionlint reads an action through a workflow that uses it."""
    workflows = tmp_path / ".github/workflows"
    workflows.mkdir(parents=True)
    git(tmp_path, "init", "--quiet")
    shutil.copy(ROOT / "action.yml", tmp_path)
    docs = (ROOT / "README.md").read_text() + (ROOT / "docs/ci.md").read_text()
    recipes = [block for block in re.findall(r"(?s)```yaml\n(.*?)```", docs) if "runs-on:" in block]
    assert len(recipes) >= 3
    for number, recipe in enumerate(recipes):
        (workflows / f"{number}.yml").write_text(re.sub(r"uses: \S+/carrycheck@\S+", "uses: ./", recipe))
    for command in (["actionlint"], ["zizmor", "--offline", "--persona=pedantic", "action.yml"]):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
