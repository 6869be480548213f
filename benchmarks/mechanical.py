"""Scores `verify` on git's own merges of the syncs in benchmarks/corpus/, which need no labels.

    python -m benchmarks.mechanical --clones DIR [--only TEXT] [--part NAME] [-v]

With its conflict markers still in it, a file has lost nothing, so another error there is `early`. With upstream's side
of each conflict, a file of the product has lost the fork's lines, and its worst level counts. It needs git 2.38.
"""

import argparse
import re
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks import corpus
from benchmarks.mending import git, report
from benchmarks.merges import said
from carrycheck.conventions.roles import impact_of, is_derived
from carrycheck.model.findings import Impact

CONFLICT = re.compile(r"(?ms)^<{7} [^\n]*\n(.*?)^\|{7} [^\n]*\n(.*?)^={7}\r?\n(.*?)^>{7} [^\n]*\n")


def levels(repo, case, tree):
    """By file, those of the findings that name it."""
    head = git(repo, "commit-tree", tree, "-p", case["base"], "-p", case["upstream"], "-m", "Merge upstream")
    found = defaultdict(set)
    for each in report("verify", repo, case | {"head": head}, "--check", "carries")["findings"]:
        for place in (each, *each.get("places", ())) if each["rule"] != "conflict-unresolved" else ():
            found[place["path"]].add(each["severity"])
    return found


def encoded(text):
    return text.encode(errors="surrogateescape")


def score(repo, case, is_verbose):
    merge = ("-c", "merge.conflictStyle=diff3", "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z")
    tree, *paths = git(repo, *merge, case["base"], case["upstream"], check=False).rstrip("\0").split("\0")
    texts = {path: git(repo, "cat-file", "blob", f"{tree}:{path}", check=False) + "\n" for path in paths}
    if not (texts := {path: text for path, text in texts.items() if CONFLICT.search(text)}):
        return Counter()
    open_levels, losing = levels(repo, case, tree), []
    git(repo, "read-tree", tree)
    for path, text in texts.items():
        taken = CONFLICT.sub(lambda conflict: conflict[3], text)
        blob = git(repo, "hash-object", "-w", "--stdin", stdin=encoded(taken))
        git(repo, "update-index", "--cacheinfo", git(repo, "ls-tree", tree, path)[:6], blob, path)
        gone = {x for ours, old, _ in CONFLICT.findall(text) for x in said(encoded(ours)) - said(encoded(old))}
        if gone - said(encoded(taken)) and impact_of(path) <= Impact.DEPLOYMENT and not is_derived(path):
            losing.append(path)
    counts = Counter(marked=len(texts), early=sum("error" in open_levels[path] for path in texts), losing=len(losing))
    found = levels(repo, case, git(repo, "write-tree", "--missing-ok"))
    for path in losing:
        counts[worst := next((each for each in corpus.LEVELS if each in found[path]), "none")] += 1
        if is_verbose and worst != "error":
            print(f"  {case['name']} {path}: {worst}")
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--clones", type=Path, required=True)
    parser.add_argument("--only", default="", help="only cases with this text in their name")
    parser.add_argument("--part", choices=corpus.PARTS, help="only the forks of this part")
    parser.add_argument("-v", "--verbose", action="store_true", help="list each loss that is no error")
    args, totals = parser.parse_args(), defaultdict(Counter)
    for case in corpus.load():
        if args.only in case["name"] and args.part in (None, corpus.part(case)) and case["kind"] == "merge":
            with tempfile.TemporaryDirectory() as repo:
                corpus.borrow(args.clones, case, repo)
                if git(repo, "merge-base", case["base"], case["upstream"], check=False) == case["old_upstream"]:
                    totals[corpus.part(case)].update(score(repo, case, args.verbose))
    for name, counts in totals.items():
        worst = ", ".join(f"{level} {corpus.share(counts[level], counts['losing'])}" for level in corpus.LEVELS)
        print(f"{name:9} early {corpus.share(counts['early'], counts['marked'])}  upstream's side: {worst}")


if __name__ == "__main__":
    main()
