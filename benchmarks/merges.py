"""Scores `sync` on the real syncs in benchmarks/corpus/, beside the merge that each fork's people made.

    python -m benchmarks.merges --clones DIR [--only TEXT] [--timed] [-v]

It counts the text files that both sides edited in place and `git merge-file` leaves in conflict, without lock files,
vendored files and prose. A resolved file is alike if it has the same choice as the people's among the lines that git
contests and the lines that `sync` wrote anew. Layout, comments and very short lines do not count.

`rewritten` are the other files in which `sync` wrote a line that neither side has, as when it follows a move. The
people have all those lines in the ones that count as alike.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks import corpus
from benchmarks.scale import measure, megabytes
from carrycheck.conventions.roles import is_derived
from carrycheck.git.merging import by_lines
from carrycheck.git.repository import Repository
from carrycheck.merge.conflicts import conflicts_in, unmarked
from carrycheck.merge.plain import content

COMMAND = (sys.executable, "-m", "carrycheck")


def said(*texts):
    squeezed = {b"".join(line.split()) for text in texts for line in text.splitlines()}
    return {line for line in squeezed if len(line) >= 8 and line[:1] not in b"/#*"}


def score(folder, case, result, is_verbose):
    counts, left = Counter(), {each["path"] for each in result["files"] if each["status"] != "resolved"}
    with Repository(folder) as repo:
        trees = [repo.snapshot(each) for each in (*(case[tree] for tree in corpus.TREES), result["tree"])]
        contested = set()
        for path in sorted({*trees[1].differs_from(trees[0])} & {*trees[2].differs_from(trees[0])}):
            old, ours, theirs, people, merged = (content(repo, tree.entries.get(path)) for tree in trees)
            if is_derived(path) or path.endswith(".md") or not all(x and b"\0" not in x for x in (old, ours, theirs)):
                continue
            if conflicts := conflicts_in(unmarked(by_lines(repo, old, ours, theirs)[0])):
                judged = said(*(each.ours + each.theirs for each in conflicts)) | said(merged) - said(ours, theirs)
                differences = judged & (said(merged) ^ said(people))
                contested.add(path)
                counts.update(files=1, resolved=path not in left, alike=path not in left and not differences)
                if is_verbose and differences and path not in left:
                    print(f"  {path}: ours alone {sorted(differences - said(people))[:2]}", end=" ")
                    print(f"theirs alone {sorted(differences & said(people))[:2]}")
        for path in sorted({each["path"] for each in result["files"]} - left - contested):
            _, ours, theirs, people, merged = (content(repo, tree.entries.get(path)) for tree in trees)
            if people and (new := said(merged) - said(ours, theirs)):
                counts.update(rewritten=1, rewritten_alike=new <= said(people))
                if is_verbose and not new <= said(people):
                    print(f"  {path}: rewritten to {sorted(new - said(people))[:2]}")
    return counts


def run(args, case):
    with tempfile.TemporaryDirectory() as folder:
        corpus.borrow(args.clones, case, folder)
        flags = ["--repo", folder, "--old-upstream", case["old_upstream"], "--base", case["base"]]
        sync = (*COMMAND, "sync", case["upstream"], *flags, "--dry-run", "--format", "json")
        cost, output = measure(*sync)
        counts, times = score(folder, case, json.loads(output), args.verbose), ""
        if args.timed:
            audit = measure(*COMMAND, "verify", *flags, "--upstream", case["upstream"], "--head", case["head"])[0]
            times = f"  {cost.seconds / audit.seconds:.2f} of verify's time, {megabytes(*sync):.0f} MB"
    print(row(case["name"], counts), cost.row("").strip(), times, flush=True)
    return counts


def row(name, counts):
    shares = corpus.share(counts["resolved"], counts["files"]), corpus.share(counts["alike"], counts["resolved"])
    rewritten = corpus.share(counts["rewritten_alike"], counts["rewritten"])
    return f"{name:48} resolved {shares[0]}  alike {shares[1]}  rewritten alike {rewritten}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--clones", type=Path, required=True)
    parser.add_argument("--only", default="", help="only cases with this text in their name")
    parser.add_argument("--timed", action="store_true", help="also compare the time with verify, and take the memory")
    parser.add_argument("-v", "--verbose", action="store_true", help="show where a resolved file is not alike")
    args, total = parser.parse_args(), Counter()
    for case in (each for each in corpus.load() if args.only in each["name"] and each["kind"] != "rebase"):
        try:
            total += run(args, case)
        except (subprocess.SubprocessError, ValueError, SystemExit) as error:
            print(f"{case['name']}: {error}", file=sys.stderr)
    print(row("all", total))


if __name__ == "__main__":
    main()
