"""Holds the upstream commits that are inferred from a fork's history alone against those that its remote gives.

    python -m benchmarks.inferring --clones DIR OWNER/FORK=OWNER/UPSTREAM... [--count N]

It needs no labels. Each of a fork's latest syncs is named by its base and its head, once in a clone with upstream's
branches and tags and once in a clone without. They agree if both upstream trees are the same.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks import corpus
from benchmarks.syncs import syncs
from carrycheck import audit
from carrycheck.git.repository import Repository

TREES = ("old_upstream", "upstream")


def inferred(folder, sync):
    revisions = audit.verify(folder, base=sync.parents[0], head=sync.sha, only=["hygiene"]).revisions
    return [corpus.git(folder, "rev-parse", f"{revisions[each].sha}^{{tree}}") for each in TREES if each in revisions]


def score(args, fork, upstream, folder):
    alone, both, counts = Path(folder, "alone"), Path(folder, "both"), Counter()
    source = corpus.clone(args.clones, upstream).resolve()
    for each in (alone, both):
        corpus.git(folder, "clone", "--bare", "--shared", corpus.clone(args.clones, fork).resolve(), each)
    with Path(both, "objects/info/alternates").open("a") as stores:
        stores.write(corpus.git(source, "rev-parse", "--path-format=absolute", "--git-path", "objects"))
    corpus.git(both, "remote", "add", "upstream", source)
    for line in corpus.git(source, "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads").splitlines():
        corpus.git(both, "update-ref", *line.replace("refs/heads/", "refs/remotes/upstream/").split())
    corpus.git(both, "fetch", "--force", "upstream", "refs/tags/*:refs/tags/*")
    with Repository(both) as repo:
        latest = syncs(repo, "HEAD")[: args.count]
    for sync in latest:
        if known := inferred(both, sync):
            guessed = inferred(alone, sync)
            counts[outcome := "agree" if guessed == known else "differ" if guessed else "unknown"] += 1
            print(fork, sync.sha[:9], outcome, flush=True)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--clones", type=Path, required=True)
    parser.add_argument("pairs", nargs="+")
    parser.add_argument("--count", type=int, default=6)
    args, total = parser.parse_args(), Counter()
    for pair in args.pairs:
        with tempfile.TemporaryDirectory() as folder:
            total += score(args, *pair.split("="), folder)
    print(dict(total))


if __name__ == "__main__":
    main()
