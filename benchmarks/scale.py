"""Shows how time and memory grow: with ten times the carried files, and with ten times the untouched ones.

    python -m benchmarks.scale [--carried N] [--untouched N]
    python -m benchmarks.scale --real REPOSITORY OLD_UPSTREAM BASE UPSTREAM HEAD

The first builds syncs as real repositories. The second times a given sync beside `git range-diff`: with an empty
cache, and again after a push. Neither touches the user's cache or the given repository.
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
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE
from typing import NamedTuple
from unittest import mock

from tests.support import IDENTITY, ROOT, Fork

FLAGS = ("--old-upstream", "--base", "--upstream", "--head")
LOST_EVERY = 11  # Not ten, so that every language has losses.
MOST_FOR_CARRIED = 10
MOST_FOR_UNTOUCHED = 2
PEER, COLD, WARM, RESTORE = "git range-diff", "verify, cold", "verify, after a push", "restore, cold"
GOALS = ((COLD, PEER, 0.7), (WARM, PEER, 0.4), (RESTORE, COLD, 2.5))


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float  # Of all processes, git's included.
    megabytes: float  # The peak of the largest one.

    def row(self, label: str) -> str:
        return f"{label:<34}{self.seconds:>7.2f} s{self.cpu_seconds:>7.2f} s CPU{self.megabytes:>7.0f} MB"


def measure(*command: str | Path) -> tuple[Cost, bytes]:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=PIPE, cwd=ROOT) as process:
        output = process.stdout.read() if process.stdout else b""
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"{' '.join(map(str, command))} failed.")
    megabytes = usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes), output


def verify(*flags: str | Path) -> tuple[Cost, bytes]:
    return measure(sys.executable, "-m", "carrycheck", "verify", "--format", "json", *flags)


@contextmanager
def empty_cache() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, XDG_CACHE_HOME=folder):
        yield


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
            runs = [empty_cache()(verify)(*flags) for _ in range(rounds)]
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


def pushed(repository: Path, revisions: list[str], scratch: Path) -> tuple[Path, str]:
    """A clone that borrows the objects, and in it the head after a commit that edits three carried files."""

    def git(*args: str | Path, stdin: bytes = b"", folder: Path = scratch / "clone") -> bytes:
        env = os.environ | IDENTITY | {"GIT_INDEX_FILE": str(scratch / "index")}
        return subprocess.run(["git", "-C", folder, *args], input=stdin, env=env, check=True, stdout=PIPE).stdout

    git("clone", "--quiet", "--mirror", "--shared", repository, scratch / "clone", folder=scratch)
    upstream, head = revisions[2:]
    carried = git("diff", "--name-only", "-z", "--diff-filter=M", upstream, head).decode().split("\0")
    git("read-tree", head)
    for path in [path for path in carried if path.endswith((".go", ".py", ".ts", ".yaml"))][-3:]:
        comment = b"// Reviewed.\n" if path.endswith((".go", ".ts")) else b"# Reviewed.\n"
        blob = git("hash-object", "-w", "--stdin", stdin=git("show", f"{head}:{path}") + comment).decode().strip()
        git("update-index", "--cacheinfo", "100644", blob, path)
    tree = git("write-tree", "--missing-ok").decode().strip()
    return scratch / "clone", git("commit-tree", tree, "-p", head, "-m", "Address the review").decode().strip()


def real(repository: str, revisions: list[str], rounds: int) -> bool:
    ranges = ("..".join(revisions[:2]), "..".join(revisions[2:]))
    runs: defaultdict[str, list[Cost]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        clone, later = pushed(Path(repository).absolute(), revisions, Path(scratch))
        flags = ["--repo", clone, *(word for pair in zip(FLAGS, revisions, strict=True) for word in pair)]
        after_push = [*flags[:-1], later]
        expected = verify(*after_push, "--no-cache")[1]
        for _ in range(rounds):
            with empty_cache():
                runs[COLD].append(verify(*flags)[0])
                runs[PEER].append(measure("git", "-C", clone, "range-diff", *ranges)[0])
                cost, report = verify(*after_push)
                runs[WARM].append(cost)
            if report != expected:
                sys.exit("The cache changed the report.")
            with empty_cache():
                runs[RESTORE].append(measure(sys.executable, "-m", "carrycheck", "restore", *flags)[0])
    for label, costs in runs.items():
        print(median(costs).row(label))
    holds = True
    for label, other, most in GOALS:
        ratio = statistics.median(a.seconds / b.seconds for a, b in zip(runs[label], runs[other], strict=True))
        print(f"{label}: {ratio:.2f} of {other}; the goal is at most {most}")
        holds = holds and ratio <= most
    return holds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--carried", type=int, default=200)
    parser.add_argument("--untouched", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=3, help="each figure is the median of so many runs")
    parser.add_argument("--real", nargs=5, metavar=("REPOSITORY", "OLD_UPSTREAM", "BASE", "UPSTREAM", "HEAD"))
    options = parser.parse_args()
    print(f"{len(os.sched_getaffinity(0)) if hasattr(os, 'sched_getaffinity') else os.cpu_count()} cores", flush=True)
    if options.real:
        return 0 if real(options.real[0], options.real[1:], options.rounds) else 1
    return 0 if synthetic(options.carried, options.untouched, options.rounds) else 1


if __name__ == "__main__":
    sys.exit(main())
