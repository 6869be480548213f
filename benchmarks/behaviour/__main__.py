"""Scores `verify`, `sync` and `restore` by running the code, with no labels.

    python -m benchmarks.behaviour [--language NAME]... [--count N] [--seed N] [--show REGEX]

In each case a fork changes what a random program does, and upstream refactors it. So a head is right if it does just
what the fork's did. A head's manifests are right if they give the objects that both sides' edits give.
It needs `go` and `node`.
"""

import argparse
import re
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import unified_diff
from itertools import count, islice
from pathlib import Path
from random import Random

from benchmarks.behaviour import manifests
from benchmarks.behaviour.edits import CARRIES, REFACTORINGS
from benchmarks.behaviour.programs import Writer
from benchmarks.behaviour.running import behaviours
from benchmarks.behaviour.writing import LANGUAGES
from carrycheck import audit
from tests.support import Fork

_KINDS = (*LANGUAGES, "yaml")
_GIVEN = ("old", "base", "upstream", "ported")


@dataclass
class Case:
    name: str
    versions: dict  # Their files.
    right: str = "base"  # The version that a head must behave as.
    does: dict = field(default_factory=dict)
    said: dict = field(default_factory=dict)  # By head, the findings of `verify`.
    left: dict = field(default_factory=dict)  # By command, why it left something to do by hand.


def drawn_manifests(seed):
    """Upstream's edits may change the meaning too. What is right is then the fork's edit with upstream's after it."""
    old = manifests.objects(random := Random(seed))
    kinds = [random.choice(manifests.CARRIES), *random.choices(manifests.REFACTORINGS, k=random.randint(1, 3))]
    carry, *edits = (each(random, old) for each in kinds)
    versions = (manifests.edited(old, *each) for each in ((), [carry], edits, [carry, *edits]))
    name = " ".join(["yaml", str(seed), *(each.__name__ for each in kinds)])
    return Case(name, dict(zip(_GIVEN, map(manifests.files, versions), strict=True)), right="ported")


def drawn(language, seed):
    if language == "yaml":
        return drawn_manifests(seed)
    writer = Writer(Random(seed))
    old, carry = writer.program(), writer.random.choice(CARRIES)
    base, upstream, names = carry(writer, old), old, [carry.__name__]
    ported = base
    for _ in range(writer.random.randint(1, 3)):
        with suppress(IndexError):  # The program has nothing that it fits.
            refactored = (refactoring := writer.random.choice(REFACTORINGS))(writer, upstream)
            if refactored(ported) == ported and refactored(upstream) != upstream:
                raise ValueError("The carry has taken away what the refactoring is about.")
            upstream, ported, names = refactored(upstream), refactored(ported), [*names, refactoring.__name__]
    if seed % 3 == 0:  # Each refactoring has its reverse, such as to inline a helper.
        old, base, upstream, ported, names = upstream, ported, old, base, [*names, "reversed"]
    files = map(LANGUAGES[language].files, (old, base, upstream, ported))
    return Case(f"{language} {seed} {' '.join(names)}", dict(zip(_GIVEN, files, strict=True)))


def diff(case, before, after, context):
    texts = ("".join(case.versions[name].values()).splitlines() for name in (before, after))
    return [line for line in list(unified_diff(*texts, n=context))[2:] if not line.startswith("@@")]


def overlapping(language, start):
    """Cases in which the refactoring reaches the carry, or a line beside it."""
    for seed in count(start):
        with suppress(IndexError, TypeError, ValueError):  # The program has nothing that an edit fits.
            case = drawn(language, seed)
            yield from [case] * (diff(case, "old", "base", 1) != diff(case, "upstream", "ported", 1))


def run(language, cases):
    wanted = [(case, name) for case in cases for name in case.versions if name not in case.does]
    found = behaviours(language, [case.versions[name] for case, name in wanted])
    for (case, name), does in zip(wanted, found, strict=True):
        case.does[name] = does


def is_fair(case):
    """Upstream's version works and lacks the carry, and a program's refactoring has not changed what it does."""
    old, base, upstream, _ = map(case.does.get, _GIVEN)
    is_kept = case.right == "ported" or old == upstream
    return is_kept and None not in (base, upstream) and case.does[case.right] != upstream


def tried(case):
    """With the heads that git, `sync` and `restore` make, and what `verify` says of each."""

    def files(tree):
        return {
            x: fork.git("show", f"{tree}:{x}") + "\n" for x in fork.git("ls-tree", "-r", "--name-only", tree).split()
        }

    def committed(name):
        changes = dict.fromkeys(versions["upstream"]) | versions[name]
        return fork.commit("Merge upstream", changes, given["base"], given["upstream"], tree_of=given["upstream"])

    with tempfile.TemporaryDirectory() as folder:
        versions, gone = case.versions, dict.fromkeys(case.versions["old"])
        fork = Fork(Path(folder, "fork")).sync(versions["old"], gone | versions["base"], gone | versions["upstream"])
        given = fork.revisions
        tree, *conflicts = fork.git("merge-tree", "--write-tree", given["base"], given["upstream"], check=False).split()
        if not conflicts:
            versions["git"] = files(tree)
        merged = audit.sync(audit.Scope(fork.path, {**given, "head": None}), dry_run=True)
        case.left["sync"] = [each.how for each in merged.files if each.status != "resolved"]
        if conflicts and not case.left["sync"]:
            versions["sync"] = files(merged.tree)
        if (mended := audit.restore(audit.Scope(fork.path, given), branch="mended")).patch and not mended.manual:
            versions["restore"] = files("mended")
        case.left["restore"] = [each.reason for each in mended.manual]
        for name in versions.keys() - {"old", "base", "restore"}:
            report = fork.verify("carries", head=committed(name))
            case.said[name] = [f"{each.severity} {each.rule}: {each.message}" for each in report.findings]
    return case


def outcomes(case):
    """Each measure that it counts for, and whether it went well."""
    for name, said in case.said.items():
        is_right, is_error = case.does[name] == case.does[case.right], any(x.startswith("error") for x in said)
        if is_right:
            yield name, f"a right head of {name} has no error", not is_error
        elif name == "upstream" or (name == "git" and case.does[name]):
            yield name, f"a wrong head of {name} has an error", is_error
    if "git" not in case.versions:
        yield "sync", "sync resolves what git does not", "sync" in case.versions
    yield "restore", "restore mends it", "restore" in case.versions
    for name in case.versions.keys() & {"sync", "restore"}:
        yield name, f"what {name} writes is right", case.does[name] == case.does[case.right]


def show(case, name, measure):
    print(f"\n### {case.name}: not so: {measure}", *case.said.get(name, ()), *case.left.get(name, ()), sep="\n")
    for before, after in (("old", "base"), ("old", "upstream"), ("upstream", name)):
        if after in case.versions:
            print(f"== {after}", *diff(case, before, after, 2), sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--language", action="append", choices=_KINDS)
    parser.add_argument("--count", type=int, default=200, help="programs to draw in each language")
    parser.add_argument("--seed", type=int, default=0, help="of the first")
    parser.add_argument("--show", help="print each failure whose case and measure match")
    options = parser.parse_args()
    for language in options.language or _KINDS:
        cases, counts = list(islice(overlapping(language, options.seed), options.count)), Counter()
        run(language, cases)
        cases = list(filter(is_fair, cases))
        with ProcessPoolExecutor() as pool:
            cases = list(pool.map(tried, cases))
        run(language, cases)
        for case, name, measure, is_well in [(each, *outcome) for each in cases for outcome in outcomes(each)]:
            counts[measure, is_well] += 1
            if not is_well and options.show and re.search(options.show, f"{case.name} {measure}"):
                show(case, name, measure)
        for measure in sorted({each for each, _ in counts}):
            print(f"{language}: {measure}: {counts[measure, True]} of {counts[measure, True] + counts[measure, False]}")


if __name__ == "__main__":
    main()
