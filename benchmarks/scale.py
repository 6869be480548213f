"""Time and memory: how they grow on built syncs, and what each command takes on a real one.

    python -m benchmarks.scale [--carried N] [--untouched N] [--commits N]
    python -m benchmarks.scale --real REPOSITORY OLD_UPSTREAM BASE UPSTREAM HEAD

Memory is the peak of the proportional set size, summed over all processes, git's included. That needs Linux.
"""

from __future__ import annotations

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.support import ROOT, Fork

COMMAND = (sys.executable, "-m", "carrycheck")
LOST_EVERY = 11  # Not ten, so that every language has losses.
MOST_GROWTH = {"carried files": 10, "untouched files": 2, "history": 1.5}
MOST_OF_PEER = 0.7
MOST_MEGABYTES = 500


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float  # Of all processes, git's included.

    def row(self, label: str) -> str:
        return f"{label:<50}{self.seconds:>7.2f} s{self.cpu_seconds:>7.2f} s CPU"


def measure(*command: str | Path) -> tuple[Cost, bytes]:
    before, start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    done = subprocess.run(command, capture_output=True, cwd=ROOT)
    if done.returncode not in (0, 1):
        sys.exit(f"{' '.join(map(str, command))} failed: {done.stderr.decode()}")
    return Cost(
        time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    ), done.stdout


def megabytes(*command: str | Path) -> float:
    """In a run of its own, since to look slows it down."""
    peak, process = 0, psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, cwd=ROOT)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_full_info().pss for each in (process, *process.children(recursive=True))))
        time.sleep(0.02)
    return peak / 2**20


def median(costs: list[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def file(area: str, number: int, *, carried: bool = False, updated: bool = False) -> tuple[str, str]:
    """Of ten files seven are Go, two are manifests and one is a script. Twenty share a folder."""
    name, folder = f"{area}{number}", f"{area}/p{number // 20}"
    if number % 10 < 7:
        ours, theirs = f"\tauthenticate{name}(ctx)\n" * carried, f"\tobserve{name}(ctx)\n" * updated
        functions = (
            f"func {name}Step{step}(ctx Context) error {{\n{ours * (step == 0)}"
            f'\tif err := apply(ctx, "{name}-{step}"); err != nil {{\n\t\treturn err\n\t}}\n'
            f"{theirs * (step < 2)}\treturn nil\n}}\n"
            for step in range(12)
        )
        return f"{folder}/{name}.go", "\n".join([f"package p{number // 20}\n", *functions])
    if number % 10 < 9:
        keys = [*(f"key{key}" for key in range(30)), *["proxy"] * carried, *["metrics"] * updated]
        data = "".join(f"  {key}: {name}-{key}\n" for key in keys)
        return f"{folder}/{name}.yaml", f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n{data}"
    steps = [*(f"step{step}" for step in range(15)), *["login"] * carried, *["report"] * updated]
    return f"{folder}/{name}.sh", "".join(f"{step} --name {name}\n" for step in steps)


def build(folder: Path, carried: int, untouched: int, commits: int) -> tuple[list[str | Path], set[str]]:
    """The flags of a sync in which both sides changed every carried file, and the files whose carry it loses."""
    fork, numbers = Fork(folder), range(carried)
    lost = {number for number in numbers if number % LOST_EVERY == 0}

    def line(subject: str, final: dict[str, str], *parents: str) -> str:
        """So many commits that each edit one file, and then the final text."""
        start, paths = fork.commit(subject, final, *parents), [file("core", number)[0] for number in numbers]
        script = []
        for step in range(commits):
            path, stamp = paths[step // 2 % carried], 1_700_000_000 + 60 * len(fork.files)
            text = fork.files[start][path] + "\n" * (1 + step) * (step % 2 == 0 and step + 1 < commits)
            script += [f"commit refs/steps\ncommitter Maintainers <maintainers@example.com> {stamp} +0000"]
            script += [f"data <<END\n{subject}, step {step}\nEND", *[f"from {start}"] * (step == 0)]
            script += [f"M 100644 inline {path}\ndata {len(text)}\n{text}"]
        fork.git("fast-import", "--quiet", "--force", stdin="\n".join(script).encode())
        fork.files[tip := fork.git("rev-parse", "refs/steps")] = fork.files[start]
        return tip

    files = [*(file("core", n) for n in numbers), *(file("rest", n) for n in range(untouched))]
    old = line("Release 1.0", dict(files))
    base = line("Add the carry", dict(file("core", n, carried=True) for n in numbers), old)
    upstream = line("Release 1.1", dict(file("core", n, updated=True) for n in numbers), old)
    merged = dict(file("core", n, carried=n not in lost, updated=True) for n in numbers)
    head = fork.commit("Merge upstream", merged, base, upstream, tree_of=upstream)
    fork.revisions = {"old_upstream": old, "base": base, "upstream": upstream, "head": head}
    return fork.flags, {file("core", number)[0] for number in lost}


def synthetic(sizes: list[int], rounds: int) -> bool:
    def cost(*sizes: int) -> tuple[float, float]:
        with tempfile.TemporaryDirectory() as folder:
            flags, lost = build(Path(folder, "fork"), *sizes)
            command = (*COMMAND, "verify", "--format", "json", *flags)
            runs, memory = [measure(*command) for _ in range(rounds)], megabytes(*command)
        found = {each["path"] for each in json.loads(runs[0][1])["findings"] if each["rule"] == "carry-lost"}
        if found != lost:  # A run that skips the work is fast too.
            sys.exit(f"These losses were missed or invented: {sorted(found ^ lost)}")
        usual = median([each for each, _ in runs])
        print(usual.row("{:,} carried, {:,} untouched, {:,} commits".format(*sizes)), f"{memory:6.0f} MB", flush=True)
        return usual.seconds, memory

    first, holds = cost(*sizes), True
    for at, (label, most) in enumerate(MOST_GROWTH.items()):
        grown = cost(*sizes[:at], 10 * sizes[at], *sizes[at + 1 :])
        wall, memory = (large / small for large, small in zip(grown, first, strict=True))
        print(f"Ten times the {label}: {wall:.1f}x time, {memory:.1f}x memory; at most {most}x")
        holds = holds and max(wall, memory) <= most
    return holds


def real(repository: Path, revisions: list[str], rounds: int) -> bool:
    """In a clone that borrows the objects, since `init` and `sync` write."""
    old, base, upstream, head = revisions
    with tempfile.TemporaryDirectory() as clone:
        measure("git", "clone", "--quiet", "--no-checkout", "--shared", repository.absolute(), clone)
        before = ("--repo", clone, "--old-upstream", old, "--base", base)
        sync, release = (*before, "--upstream", upstream, "--head", head), ("--repo", clone, "--head", head)
        commands = {
            "git range-diff": ("git", "-C", clone, "range-diff", f"{old}..{base}", f"{upstream}..{head}"),
            "verify": (*COMMAND, "verify", *sync),
            "plan": (*COMMAND, "plan", upstream, *before),
            "sync": (*COMMAND, "sync", upstream, "--dry-run", *before),
            "restore": (*COMMAND, "restore", *sync),
            "list": (*COMMAND, "list", *release, "--upstream", upstream),
            "init": (*COMMAND, "init", *release, "--upstream", upstream, "--output", "-"),
            "crd": (*COMMAND, "verify", "--check", "crd", *sync),
            "network": (*COMMAND, "verify", "--check", "network", *sync),
        }
        runs = [{label: measure(*command)[0] for label, command in commands.items()} for _ in range(rounds)]
        memory = {label: megabytes(*command) for label, command in commands.items()}
    for label in commands:
        print(median([run[label] for run in runs]).row(label), f"{memory[label]:6.0f} MB")
    ratio = statistics.median(run["verify"].seconds / run["git range-diff"].seconds for run in runs)
    print(f"verify: {ratio:.2f} of git range-diff; at most {MOST_OF_PEER}")
    return ratio <= MOST_OF_PEER and max(list(memory.values())[1:]) <= MOST_MEGABYTES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--carried", type=int, default=200)
    parser.add_argument("--untouched", type=int, default=2000)
    parser.add_argument("--commits", type=int, default=200, help="before the old upstream, and on each side")
    parser.add_argument("--rounds", type=int, default=3, help="each figure is the median of so many runs")
    parser.add_argument("--real", nargs=5, metavar=("REPOSITORY", "OLD_UPSTREAM", "BASE", "UPSTREAM", "HEAD"))
    options = parser.parse_args()
    print(f"{len(os.sched_getaffinity(0))} cores", flush=True)
    if options.real:
        return 0 if real(Path(options.real[0]), options.real[1:], options.rounds) else 1
    return 0 if synthetic([options.carried, options.untouched, options.commits], options.rounds) else 1


if __name__ == "__main__":
    sys.exit(main())
