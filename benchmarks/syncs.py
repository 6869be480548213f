"""Lists a fork's latest syncs, by a rule that reads no report.

    python -m benchmarks.syncs REPO [--branch REV] [--count N]

A sync is a merge on the branch's own line that brings at least ten commits of the remote `upstream`. That takes in a
rebase that is joined to the old branch by a merge. Each line has the base, the head and the subject.
"""

import argparse

from carrycheck.git.repository import Repository

FEWEST_COMMITS = 10


def syncs(repo, branch):
    """The newest first."""
    tip = repo.find(branch)
    theirs = set(repo.git("rev-list", "--remotes=upstream").split())
    commits = {each.sha: each for each in repo.commits(tip)}
    seen, found = set(), []
    for commit in reversed(repo.commits("--first-parent", tip)):
        brought, pending = 0, [commit.sha]
        while pending:
            if (sha := pending.pop()) not in seen and sha in commits:
                seen.add(sha)
                brought += sha in theirs
                pending += commits[sha].parents
        if brought >= FEWEST_COMMITS and not {commit.sha, *commit.parents[:1]} & theirs:
            found.append(commit)
    return found[::-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repo")
    parser.add_argument("--branch", default="HEAD")
    parser.add_argument("--count", type=int, default=4)
    args = parser.parse_args()
    with Repository(args.repo) as repo:
        for commit in syncs(repo, args.branch)[: args.count]:
            print(commit.parents[0][:10], commit.sha[:10], commit.subject)


if __name__ == "__main__":
    main()
