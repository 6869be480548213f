"""Times `plan` against `verify`, and `list --across` against one `list`.

    python -m benchmarks.ahead plan REPOSITORY OLD_UPSTREAM BASE UPSTREAM HEAD
    python -m benchmarks.ahead across REPOSITORY REVISION...

`plan` also says how many of the head's losses it foresaw. The one `list` is of the last revision.
"""

from __future__ import annotations

import argparse
import json
import sys

from benchmarks.scale import COMMAND, measure, median

LOSSES = ("carry-lost", "carry-unwired", "carry-resurrected")


def race(ours: list[str], other: list[str], limit: float, rounds: int) -> tuple[bool, bytes, bytes]:
    runs = [[measure(*COMMAND, *each, "--format", "json") for each in (ours, other)] for _ in range(rounds)]
    mine, theirs = (median([run[side][0] for run in runs]) for side in (0, 1))
    print(mine.row(" ".join(ours[:1] + ["--across"] * ("--across" in ours))), theirs.row(other[0]), sep="\n")
    print(f"{mine.seconds / theirs.seconds:.2f} of its time; at most {limit:g}")
    return mine.seconds <= limit * theirs.seconds, runs[0][0][1], runs[0][1][1]


def plan(repository: str, revisions: list[str], rounds: int) -> bool:
    old, base, upstream, head = revisions
    flags = ["--repo", repository, "--old-upstream", old, "--base", base]
    holds, *outputs = race(
        ["plan", upstream, *flags], ["verify", *flags, "--upstream", upstream, "--head", head], 1, rounds
    )
    planned, verified = (json.loads(output)["findings"] for output in outputs)
    risks = [each for each in planned if each["check"] == "plan" and each["severity"] == "warning"]
    losses = [each for each in verified if each["rule"] in LOSSES and each["severity"] == "error"]
    texts = [json.dumps(each) for each in risks]
    foreseen = sum(any(loss["path"] in text and loss["symbol"] in text for text in texts) for loss in losses)
    print(
        f"{foreseen} of {len(losses)} losses foreseen, with warnings in {len({each['path'] for each in risks})} files"
    )
    return holds


def across(repository: str, revisions: list[str], rounds: int) -> bool:
    command = ["list", "--repo", repository]
    return race(
        [*command, *(word for each in revisions for word in ("--across", each))],
        [*command, "--head", revisions[-1]],
        3,
        rounds,
    )[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("plan", "across"))
    parser.add_argument("repository")
    parser.add_argument("revisions", nargs="+")
    parser.add_argument("--rounds", type=int, default=5, help="each figure is the median of so many runs")
    given = parser.parse_args()
    if given.what == "plan" and len(given.revisions) != 4:
        parser.error("plan takes OLD_UPSTREAM BASE UPSTREAM HEAD")
    return int(not (plan if given.what == "plan" else across)(given.repository, given.revisions, given.rounds))


if __name__ == "__main__":
    sys.exit(main())
