"""Scores `restore` on the real syncs in benchmarks/corpus/.

    python -m benchmarks.mending --clones DIR [--only TEXT]... [--part NAME] [--typecheck PROGRAM] [--keep DIR]

An error about carries is mended if `verify` gives none at its place once the patch is committed on the head. `real`
counts only those at places labelled `lost` or `dropped`. A new error is one at a place that had none.

`PROGRAM ROOT FOLDER...` prints the type errors of those Go packages as `FILE: MESSAGE`. One is new if neither the head
nor the base has it.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from posixpath import dirname

from benchmarks import corpus
from benchmarks.accuracy import IDENTITY
from benchmarks.merges import COMMAND

MOST_SECONDS = 300


def git(repo, *args, stdin=None, check=True):
    done = subprocess.run(
        ["git", *args], cwd=repo, input=stdin, capture_output=True, env=os.environ | IDENTITY, check=check
    )
    return done.stdout.decode(errors="surrogateescape").strip("\n")


def report(command, repo, case, *flags):
    revisions = [f"--{tree.replace('_', '-')}={case[tree]}" for tree in corpus.TREES]
    line = [*COMMAND, command, "--repo", repo, *revisions, "--format", "json", *flags]
    return json.loads(subprocess.run(line, capture_output=True, timeout=MOST_SECONDS).stdout)


def type_errors(program, repo, commit, folders):
    names = git(repo, "ls-tree", "-r", "-z", "--name-only", commit).split("\0")
    wanted = "\0".join(name for name in names if name.endswith((".go", "go.mod")) and "vendor/" not in name)
    with tempfile.TemporaryDirectory() as root:
        git(repo, "read-tree", commit)
        git(repo, "--work-tree", root, "checkout-index", "-z", "--stdin", stdin=os.fsencode(wanted), check=False)
        said = subprocess.run([program, root, *sorted(folders)], capture_output=True, text=True, check=True).stdout
    return Counter(line.partition(": ")[2] for line in said.splitlines())


def new_type_errors(program, repo, case, repaired, paths):
    """In the packages that the patch touches, and in those that import them."""
    folders = {dirname(path) or "." for path in paths if path.endswith(".go")}
    patterns = [f'-e/{each}"' for each in folders]
    users = git(repo, "grep", "-lzF", *patterns, repaired, "--", "*.go", ":!*vendor/*", check=False) if folders else ""
    folders |= {dirname(each.partition(":")[2]) or "." for each in users.split("\0") if each}
    found = type_errors(program, repo, repaired, folders) if folders else Counter()
    for commit in (case["head"], case["base"]):
        found -= type_errors(program, repo, commit, folders) if found else Counter()
    return list(found)


def score(args, case, repo):
    """The counts, and what is wrong with the patched head."""
    patch = Path(args.keep or repo, f"{case['name']}.patch").resolve()
    patch.parent.mkdir(parents=True, exist_ok=True)
    done, faults = report("restore", repo, case, f"--format=patch={patch}"), []
    before = left = {(each["path"], each["symbol"]) for each in done["repairs"]}
    if done["files"]:
        git(repo, "read-tree", case["head"])
        git(repo, "apply", "--cached", patch)
        head = git(repo, "commit-tree", git(repo, "write-tree", "--missing-ok"), "-p", case["head"], "-m", "Restore")
        after = report("verify", repo, case | {"head": head}, "--check", "carries")["findings"]
        left = {(each["path"], each["symbol"]) for each in after if each["severity"] == "error" and not each["waived"]}
        faults = [f"new error: {' '.join(place)}" for place in sorted(left - before)]
        left |= {(path, "") for path, _ in left - before}  # What is left of a file's error may now name a symbol.
        if args.typecheck:
            faults += (f"new type error: {e}" for e in new_type_errors(args.typecheck, repo, case, head, done["files"]))
    counts = Counter(each.partition(":")[0] for each in faults)
    for each in done["repairs"]:
        is_real = any(corpus.is_at(each, place) and place["label"] != "harmless" for place in case["places"])
        is_mended = (each["path"], each["symbol"]) not in left
        counts.update(errors=1, mended=is_mended, real=is_real, real_mended=is_real and is_mended)
    if args.keep:
        patch.with_suffix(".json").write_text(json.dumps(done["repairs"], indent=1))
    return counts, faults


def row(name, counts):
    shares = corpus.share(counts["mended"], counts["errors"]), corpus.share(counts["real_mended"], counts["real"])
    faults = f"new errors {counts['new error']}, of types {counts['new type error']}"
    return f"{name:48} mended {shares[0]}  real {shares[1]}  {faults}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--clones", type=Path, required=True)
    parser.add_argument("--only", action="append", default=[], help="only cases with this text in their name")
    parser.add_argument("--part", choices=corpus.PARTS, help="only the forks of this part")
    parser.add_argument("--typecheck", metavar="PROGRAM")
    parser.add_argument("--keep", type=Path, help="keep the patches and the repairs here")
    args, totals, failed = parser.parse_args(), defaultdict(Counter), False
    for case in corpus.load():
        if args.part in (None, corpus.part(case)) and any(each in case["name"] for each in args.only or [""]):
            with tempfile.TemporaryDirectory() as repo:
                corpus.borrow(args.clones, case, repo)
                try:
                    counts, faults = score(args, case, repo)
                except (subprocess.SubprocessError, ValueError) as error:
                    print(f"{case['name']}: {error}", file=sys.stderr)
                    failed = True
                    continue
            totals[corpus.part(case)].update(counts)
            print(row(case["name"], counts), *faults, sep="\n  ", flush=True)
    for name, counts in (*totals.items(), ("all", sum(totals.values(), Counter()))):
        print(row(f"== {name}", counts))
    sys.exit(2 * failed)


if __name__ == "__main__":
    main()
