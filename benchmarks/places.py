"""Prints the candidate places of a sync for labelling, with no verdict in sight.

    python -m benchmarks.places REPO OLD_UPSTREAM BASE UPSTREAM HEAD [--report FILE] [--count N] [--tip REV]

Candidates are the places of the `carries` findings in a JSON report, whatever their level, and places found by plain
lines: a line that one side added is not in the head's file, or one that it removed is back. With more than N of them,
a seeded sample takes about 40% errors, 35% warnings or notes and 25% that only lines found. The order is shuffled.
"""

import argparse
import difflib
import json
import random
import re
from collections import defaultdict
from functools import cache
from pathlib import Path

import tree_sitter_go
import tree_sitter_python
import tree_sitter_typescript
from tree_sitter import Language, Parser

from benchmarks.corpus import TREES, git

GRAMMARS = {
    ".go": tree_sitter_go.language,
    ".py": tree_sitter_python.language,
    ".ts": tree_sitter_typescript.language_typescript,
    ".tsx": tree_sitter_typescript.language_tsx,
}
BUILD = re.compile(r"\.(ya?ml|toml|sh|mk|cfg|env)$|Dockerfile|Makefile|go\.mod$|package\.json$|requirements.*\.txt$")
LEFT_OUT = re.compile(
    r"(^|/)(vendor|node_modules|docs?|Documentation|testdata|locales|examples?|autogen|third_party)/"
    r"|lock\.|zz_generated|\.pb\.|_pb2|(^|/)gen_|\.gen\.|generated|\.(md|sum)$"
)
TEST = re.compile(r"_test\.(go|py)$|(^|/)(tests?|e2e|__tests__|cypress)/|(^|/)test_|\.(test|spec|cy)\.tsx?$")
COMMENT = re.compile(r"//|#|/\*|\*")
UNTOLD = ("absorbed", "hotspot", "pending", "divergence")
SHARES = {"error": 0.4, "milder": 0.35, "lines": 0.25}
SHORTEST_LINE = 12


def plain(line):
    return " ".join(line.split())


def telling(lines):
    return {line for line in map(plain, lines) if len(line) >= SHORTEST_LINE and not COMMENT.match(line)}


def declarations(node, owner=""):
    """Each declaration's symbol and node, a class before its methods."""
    for child in node.named_children:
        name = child.child_by_field_name("name")
        if child.type.startswith("import_") or child.type in ("expression_statement", "decorator", "call_expression"):
            continue
        if child.type == "export_statement" and (value := child.child_by_field_name("value")):
            yield "default", child
            if value.type == "class":
                yield from declarations(value.child_by_field_name("body"), "default.")
        elif name is None:
            yield from declarations(child, owner)
        elif "field_definition" not in child.type or b"=>" in child.text:
            receiver = child.child_by_field_name("receiver")
            prefix = re.findall(r"(\w+)(?:\[.*\])?\s*,?\s*\)", receiver.text.decode())[-1] + "." if receiver else owner
            symbol = prefix + name.text.decode()
            yield symbol, node if node.type == "decorated_definition" else child
            if "class" in child.type:
                yield from declarations(child.child_by_field_name("body"), symbol + ".")


class Sync:
    def __init__(self, repo, revisions, tip="HEAD"):
        self.repo, self.revisions, self.tip = repo, revisions, tip
        self.lines = cache(lambda revision, path: git(repo, "show", f"{revision}:{path}").split("\n"))
        self.symbols = cache(self.read_symbols)
        self.missing = cache(self.find_missing)

    def read_symbols(self, revision, path):
        """The symbol that each line belongs to."""
        lines = self.lines(revision, path)
        symbols = [""] * len(lines)
        if (grammar := GRAMMARS.get(Path(path).suffix)) and not TEST.search(path):
            tree = Parser(Language(grammar())).parse("\n".join(lines).encode())
            for symbol, node in declarations(tree.root_node):
                for row in range(node.start_point[0], node.end_point[0] + 1):
                    symbols[row] = symbol
        return symbols

    def text(self, revision, path, symbol):
        lines = self.lines(revision, path)
        if symbol:
            lines = [line for line, owner in zip(lines, self.symbols(revision, path), strict=True) if owner == symbol]
        return [line for line in map(plain, lines) if line and not COMMENT.match(line)]

    def changed(self, one, other):
        return set(git(self.repo, "diff-tree", "-r", "-z", "--name-only", one, other).split("\0")) - {""}

    def find_missing(self, path):
        """For each symbol, the changed lines that the head does not follow, each as (kind, line)."""
        old, base, upstream, head = (telling(self.lines(revision, path)) for revision in self.revisions)
        kinds = (
            ("fork added", self.revisions[1], base - old - head),
            ("fork removed", self.revisions[3], (old - base) & head),
            ("upstream added", self.revisions[2], upstream - old - head),
        )
        found = defaultdict(list)
        for kind, revision, wanted in kinds:
            if wanted:
                for line, symbol in zip(self.lines(revision, path), self.symbols(revision, path), strict=True):
                    if plain(line) in wanted:
                        found[symbol].append((kind, plain(line)))
        return found

    def by_lines(self):
        old, base, upstream, head = self.revisions
        paths = self.changed(old, base) & self.changed(base, head)
        paths |= self.changed(old, upstream) & self.changed(upstream, head)
        for path in sorted(paths):
            if (Path(path).suffix in GRAMMARS or BUILD.search(path)) and not LEFT_OUT.search(path):
                yield from ((path, symbol) for symbol in self.missing(path))

    def candidates(self, findings):
        """Each place and its stratum. A finding about a whole file takes in the file's other places."""
        told = [
            finding
            for finding in findings
            if finding["check"] == "carries" and finding["path"] and not LEFT_OUT.search(finding["path"])
            if not any(word in finding["rule"] for word in UNTOLD)
        ]
        whole = {
            path
            for path, symbol in ((finding["path"], finding["symbol"]) for finding in told)
            if not symbol or Path(path).suffix not in GRAMMARS or TEST.search(path)
        }
        found = {}
        for finding in sorted(told, key=lambda finding: finding["severity"] == "error"):
            place = finding["path"], "" if finding["path"] in whole else finding["symbol"]
            found[place] = "error" if finding["severity"] == "error" else "milder"
        for path, symbol in sorted(self.by_lines(), key=lambda place: not place[1]):
            if path not in whole and (symbol or all(path != other for other, _ in found)):
                found.setdefault((path, symbol), "lines")
        return found

    def elsewhere(self, path, symbol, lines):
        """Where the head has the longest identifiers of the missing lines that its own text there lacks."""
        there = "\n".join(self.text(self.revisions[3], path, symbol))
        words = {word for line in lines for word in re.findall(r"[A-Za-z_]\w{6,}", line) if word not in there}
        scope = "*" + (Path(path).suffix or Path(path).name)
        for word in sorted(words, key=lambda word: (-len(word), word))[:2]:
            hits = git(self.repo, "grep", "-cwF", word, self.revisions[3], "--", scope, ":!vendor").splitlines()
            files = ["/".join(hit.partition(":")[2].split("/")[-2:]) for hit in hits]
            yield f"{word[:40]} in head: {' '.join(files[:3]) or 'nowhere'}" + (" ..." if files[3:] else "")

    def history(self, path, missing):
        _, base, upstream, head = self.revisions
        tip = telling(self.lines(self.tip, path))
        added = [line for kind, line in missing if kind != "fork removed"]
        yield f"missing {len(added)}, of them in the tip {sum(line in tip for line in added)}"
        if back := [line for kind, line in missing if kind == "fork removed"]:
            yield f"back {len(back)}, of them in the tip {sum(line in tip for line in back)}"
        longest = max(added or back, key=len)
        needle = "-G" + "[[:space:]]+".join(re.sub(r"[][\\.*+?(){}|^$]", ".", word) for word in longest.split())
        for title, tip, bounds in (("in the sync", head, (base, upstream)), ("later", self.tip, (head,))):
            log = ("log", "--no-merges", "--no-renames", "--reverse", "--format=%as %<(70,trunc)%s", needle)
            if subjects := git(self.repo, *log, tip, "--not", *bounds, "--", path).splitlines():
                yield f"{title}: {' | '.join(map(plain, subjects[:2]))}"

    def describe(self, path, symbol, most=12):
        texts = old, base, upstream, head = [self.text(revision, path, symbol) for revision in self.revisions]
        if symbol and not any(texts):
            yield f"{symbol}, shown by its whole file:"
            yield from self.describe(path, "", most)
            return
        missing = [each for owner, lines in self.missing(path).items() if symbol in ("", owner) for each in lines]
        marked = {line for _, line in missing}
        same = [name for name, text in zip(TREES[:3], texts, strict=False) if text == head]
        yield f"{path} {symbol} (lines {'/'.join(str(len(text)) for text in texts)}; head = {', '.join(same) or 'own'})"
        yield from hunks("FORK", old, base, marked, most)
        yield from hunks("UPSTREAM", old, upstream, marked, most * 2 // 3, near=set(old) - set(base))
        if not same:
            theirs = missing and all(kind == "upstream added" for kind, _ in missing)
            title, side = ("HEAD against upstream", upstream) if theirs else ("HEAD against base", base)
            yield from hunks(title, side, head, marked, most)
        if missing:
            yield "; ".join([*self.elsewhere(path, symbol, marked), *self.history(path, missing)])


def hunks(title, before, after, marked, most, near=frozenset()):
    """A clipped diff, first the hunks with a marked line. `!` marks a line that the head does not follow."""
    found = []
    for tag, start, end, new_start, new_end in difflib.SequenceMatcher(None, before, after).get_opcodes():
        if tag != "equal":
            sides = (("-", before[start:end]), ("+", after[new_start:new_end]))
            touched = {*sides[0][1], *sides[1][1]}
            room = most // 2 if all(lines for _, lines in sides) else most
            shown = []
            for sign, lines in sides:
                first = min(next((i for i, line in enumerate(lines) if line in marked), 0), max(len(lines) - room, 0))
                shown += [f"{sign}{'!' * (line in marked)}{line[:130]}" for line in lines[first : first + room]]
                if len(lines) > room:
                    shown[-1] += f" [{len(lines) - room} more]"
            found.append((not touched & marked, not telling(touched) & near, shown))
    if any(not unmarked for unmarked, _, _ in found):
        found = [hunk for hunk in found if not hunk[0]]
    lines = [line for *_, shown in sorted(found, key=lambda hunk: hunk[:2]) for line in shown]
    if lines:
        yield f"{title}: " + "\n".join(lines[:most]) + (f" [and {len(lines) - most}]" if lines[most:] else "")


def sample(candidates, count, seed=0):
    """About one place in eight is a test, at most."""
    chance = random.Random(seed)
    places = sorted(candidates)
    chance.shuffle(places)
    if len(places) <= count:
        return places
    tests = [place for place in places if TEST.search(place[0])]
    places = [place for place in places if place not in tests[count // 8 :]]
    chosen = []
    for stratum, share in SHARES.items():
        chosen += [place for place in places if candidates[place] == stratum][: round(count * share)]
    rest = sorted((place for place in places if place not in chosen), key=lambda place: candidates[place] != "error")
    chosen += rest[: max(count - len(chosen), 0)]
    chance.shuffle(chosen)
    return chosen


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repo")
    parser.add_argument("revisions", nargs=4)
    parser.add_argument("--report", type=Path, help="the JSON report of `verify` on this sync")
    parser.add_argument("--count", type=int, default=10)
    parser.add_argument("--tip", default="HEAD", help="the fork's branch today")
    args = parser.parse_args()
    sync = Sync(args.repo, args.revisions, args.tip)
    findings = json.loads(args.report.read_text())["findings"] if args.report else []
    for place in sample(sync.candidates(findings), args.count):
        print("##", "\n".join(sync.describe(*place)))


if __name__ == "__main__":
    main()
