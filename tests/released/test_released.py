"""Each folder holds what a user could store with that release, and what a program could call. None is ever edited."""

import json
from pathlib import Path

import pytest

from tests.released import interface
from tests.support import carrycheck

pytestmark = pytest.mark.parametrize(
    "release", sorted(Path(__file__).parent.glob("*.*.*/")), ids=lambda path: path.name
)
WITHDRAWN = {"argument verify cache"}  # The changelog has the upgrade step for each.


def holds(new, old):
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items() if key != "tool_version")
    return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old


def test_the_interface_only_grows(release):
    assert set((release / "interface.txt").read_text().splitlines()) - set(interface.items()) <= WITHDRAWN


def test_its_report_opens_whole(release):
    done = carrycheck("report", release / "report.json", "--format", "json")
    assert holds(json.loads(done.stdout), json.loads((release / "report.json").read_text()))


def test_its_carries_file_opens_whole(release, fork):
    fork.release({"config/manager.yaml": "kind: Pod\n", "main.go": "package main\n\nfunc main() {}\n"})
    report = fork.verify("declared", "network", config=release / "carries.yaml")
    symbols = [finding.symbol for finding in report.findings]
    assert (symbols.count("every-kind"), symbols.count("names")) == (11, 1)


def test_its_flow_file_opens_whole(release, tmp_path):
    (tmp_path / "empty.yaml").write_text("apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n")
    done = carrycheck("network", tmp_path, "--flows", release / "flows.yaml", "--format", "json")
    rules = {finding["symbol"]: finding["severity"] for finding in json.loads(done.stdout)["findings"]}
    assert rules == {"query": "error", "shut": "error"}
