"""Deletes each of a fork's production carries in turn, and asks whether a pin that `init` drafted breaks.

    python -m benchmarks.pins --clones DIR CASE...

A CASE is part of a name in benchmarks/corpus/; its base is the fork. So that the tool does not choose its own test, a
carry here is all that `git blame` gives to one commit in the product's code and manifests. Deleting it puts
upstream's lines back in those hunks, and removes the files that the commit added.
"""

import argparse
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks import corpus
from carrycheck import config, starter
from carrycheck.conventions import roles
from carrycheck.findings import Impact
from carrycheck.git.repository import Repository
from carrycheck.prover import Prover

HUNK = re.compile(r"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
BLAMED = re.compile(r"(?m)^([0-9a-f]{40}) \d+ (\d+)")
SAYS_NOTHING = re.compile(r"\s*(?://|#|$)")


def git(repo, *args, stdin=""):
    command = ["git", "-C", repo, "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", *args]
    done = subprocess.run(command, input=stdin.encode(errors="surrogateescape"), capture_output=True)
    return done.stdout.decode(errors="surrogateescape")


def carries(repo, old, fork):
    """By commit and then by path, the hunks to undo, or None for a file to remove."""
    found = defaultdict(lambda: defaultdict(list))
    own = set(git(repo, "rev-list", fork, f"^{old}").split())
    fields = git(repo, "diff", "--name-status", "--no-renames", "-z", old, fork).split("\0")
    for status, path in zip(fields[::2], fields[1::2], strict=False):
        if status not in "AM" or roles.impact_of(path) > Impact.DEPLOYMENT or roles.is_derived(path):
            continue
        ours = git(repo, "show", f"{fork}:{path}")
        if roles.is_generated(ours.encode(errors="replace"), path) or "\nkind: CustomResourceDefinition" in ours:
            continue
        if status == "A":
            added = git(
                repo,
                "log",
                "--no-merges",
                "--no-renames",
                "--diff-filter=A",
                "-1",
                "--format=%H",
                fork,
                f"^{old}",
                "--",
                path,
            )
            found[added.strip() or path][path] = None
            continue
        blamed = {int(n): sha for sha, n in BLAMED.findall(git(repo, "blame", "-p", f"{old}..{fork}", "--", path))}
        before, after = git(repo, "show", f"{old}:{path}").split("\n"), ours.split("\n")
        for numbers in HUNK.findall(git(repo, "diff", "-U0", old, fork, "--", path)):
            was, gone, now, new = (int(each or 1) for each in numbers)
            start, theirs = now - bool(new), before[was - 1 : was - 1 + gone] if gone else []
            lines = [*after[start : start + new], *theirs]
            is_layout = "".join(after[start : start + new]).split() == "".join(theirs).split()
            if not is_layout and not all(map(SAYS_NOTHING.match, lines)):
                # Blame knows nothing of deleted lines, so they go with the fork's nearest line in the file.
                near = sorted((n for n in blamed if blamed[n] in own), key=lambda n: abs(n - now))[:1]
                commits = Counter(blamed.get(number, path) for number in range(now, now + new) or near)
                found[next(iter(commits.most_common(1)), [path])[0]][path].append((start, new, theirs))
    return found


def without(repo, fork, files):
    git(repo, "read-tree", fork)
    for path, hunks in files.items():
        lines = git(repo, "show", f"{fork}:{path}").split("\n")
        for start, length, theirs in reversed(hunks or ()):
            lines[start : start + length] = theirs
        blob = git(repo, "hash-object", "-w", "--stdin", stdin="\n".join(lines)).strip()
        git(repo, "update-index", "--index-info", stdin=f"{100644 if hunks else 0} {blob}\t{path}\n")
    return git(repo, "commit-tree", git(repo, "write-tree", "--missing-ok").strip(), "-m", "Delete a carry").strip()


def measure(repo, old, fork):
    settings = config.parse("draft", starter.draft(repo, head=fork, upstream=old).text.encode())
    pins, caught = [each for carry in settings.carries for each in carry.require], Counter()
    with Repository(repo) as repository:
        whole = Prover(repository.snapshot(fork), settings, quick=True)
        homes = {id(pin): whole.prove(pin).path or pin.absent.__dict__.get("within") for pin in pins}
        for commit, files in carries(repo, old, fork).items():
            prover = Prover(repository.snapshot(without(repo, fork, files)), settings, like=whole, quick=True)
            breaks = any(not prover.prove(pin).holds for pin in pins if homes[id(pin)] in files)
            caught[breaks] += 1
            if not breaks:
                print(f"  missed {commit[:9]} in {', '.join(list(files)[:3])}")
    return caught, len(settings.carries), len(pins)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--clones", type=Path, required=True)
    parser.add_argument("cases", nargs="+")
    args, total = parser.parse_args(), Counter()
    for name in args.cases:
        case = next(case for case in corpus.load() if name in case["name"])
        with tempfile.TemporaryDirectory() as repo:
            corpus.borrow(args.clones, case, repo)
            caught, entries, pins = measure(repo, case["old_upstream"], case["base"])
        print(f"{case['name']}: {caught[True]} of {caught.total()}, with {pins} pins in {entries} entries", flush=True)
        total += caught
    print(f"All: {total[True]} of {total.total()}")


if __name__ == "__main__":
    main()
