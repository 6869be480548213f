"""Shows how time and memory grow: with ten times the carried files, and with ten times the untouched ones.

    python -m benchmarks.scale [--carried N] [--untouched N]
    python -m benchmarks.scale --real REPOSITORY OLD_UPSTREAM BASE UPSTREAM HEAD

The first builds syncs as real repositories. The second times a given sync beside `git range-diff`.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from tests.support import ROOT, Fork

FLAGS = ("--old-upstream", "--base", "--upstream", "--head")
LOST_EVERY = 11  # Not ten, so that every language has losses.
# "About tenfold" and "little", with room for a busy machine.
MOST_FOR_CARRIED = 12
MOST_FOR_UNTOUCHED = 2


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float  # Of all processes, git's included.
    megabytes: float  # The peak of the largest one.

    def row(self, label: str) -> str:
        return f"{label:<34}{self.seconds:>7.2f} s{self.cpu_seconds:>7.2f} s CPU{self.megabytes:>7.0f} MB"


def measure(*command: str | Path) -> tuple[Cost, bytes]:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=ROOT) as process:
        output = process.stdout.read() if process.stdout else b""
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"{' '.join(map(str, command))} failed.")
    megabytes = usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes), output


def verify(*flags: str | Path) -> tuple[Cost, bytes]:
    return measure(sys.executable, "-m", "carrycheck", "verify", "--format", "json", *flags)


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


def build(folder: Path, carried: int, untouched: int) -> tuple[list[str | Path], set[str]]:
    """The flags of a sync in which both sides changed every carried file, and the files whose carry it loses."""
    numbers = range(carried)
    lost = {number for number in numbers if number % LOST_EVERY == 0}
    fork = Fork(folder).sync(
        dict([*(file("core", n) for n in numbers), *(file("rest", n) for n in range(untouched))]),
        base=dict(file("core", n, carried=True) for n in numbers),
        upstream=dict(file("core", n, updated=True) for n in numbers),
        head=dict(file("core", n, carried=n not in lost, updated=True) for n in numbers),
    )
    return fork.flags, {file("core", number)[0] for number in lost}


def synthetic(carried: int, untouched: int, rounds: int) -> bool:
    costs = []
    for sizes in ((carried, untouched), (10 * carried, untouched), (carried, 10 * untouched)):
        with tempfile.TemporaryDirectory() as folder:
            flags, lost = built_apart(Path(folder, "fork"), *sizes)
            runs = [verify(*flags) for _ in range(rounds)]
        found = {each["path"] for each in json.loads(runs[0][1])["findings"] if each["rule"] == "carry-lost"}
        if found != lost:  # A run that skips the work is fast too.
            sys.exit(f"These losses were missed or invented: {sorted(found ^ lost)}")
        costs.append(median([cost for cost, _ in runs]))
        print(costs[-1].row("{:,} carried, {:,} untouched".format(*sizes)), flush=True)
    holds = True
    for label, cost, most in (("carried", costs[1], MOST_FOR_CARRIED), ("untouched", costs[2], MOST_FOR_UNTOUCHED)):
        wall, cpu, memory = (large / small for large, small in zip(cost, costs[0], strict=True))
        print(f"Ten times the {label} files: {wall:.1f}x time, {cpu:.1f}x CPU, {memory:.1f}x memory; at most {most}x")
        holds = holds and max(wall, memory) <= most
    return holds


def built_apart(folder: Path, carried: int, untouched: int) -> tuple[list[str | Path], set[str]]:
    """In another process, since a program's peak memory starts at the size of the one that starts it."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(build, folder, carried, untouched).result()


def real(repository: str, revisions: list[str], rounds: int) -> bool:
    folder = Path(repository).absolute()
    flags = [word for pair in zip(FLAGS, revisions, strict=True) for word in pair]
    ranges = ("..".join(revisions[:2]), "..".join(revisions[2:]))
    pairs = [
        (verify("--repo", folder, *flags)[0], measure("git", "-C", folder, "range-diff", *ranges)[0])
        for _ in range(rounds)
    ]
    ours, theirs = (median(list(costs)) for costs in zip(*pairs, strict=True))
    print(ours.row("carrycheck verify"), theirs.row("git range-diff"), sep="\n")
    print(f"{ours.seconds / theirs.seconds:.2f} of git range-diff's time; at most 1")
    mending = median(
        [measure(sys.executable, "-m", "carrycheck", "restore", "--repo", folder, *flags)[0] for _ in pairs]
    )
    print(
        mending.row("carrycheck restore"),
        f"{mending.seconds / ours.seconds:.2f} of verify's time; at most 2.5",
        sep="\n",
    )
    return ours.seconds <= theirs.seconds and mending.seconds <= 2.5 * ours.seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--carried", type=int, default=200)
    parser.add_argument("--untouched", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=3, help="each figure is the median of so many runs")
    parser.add_argument("--real", nargs=5, metavar=("REPOSITORY", "OLD_UPSTREAM", "BASE", "UPSTREAM", "HEAD"))
    options = parser.parse_args()
    if options.real:
        return 0 if real(options.real[0], options.real[1:], options.rounds) else 1
    return 0 if synthetic(options.carried, options.untouched, options.rounds) else 1


if __name__ == "__main__":
    sys.exit(main())
