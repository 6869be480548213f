"""Scores `verify` on the model-labelled places of real syncs in benchmarks/corpus/.

    python -m benchmarks.corpus --clones DIR [--only TEXT] [--part NAME] [--reports DIR [--reuse]] [-v] [--rows]

DIR holds a clone of each fork as OWNER+NAME or OWNER+NAME/repo. A place is a declaration, or a whole file when its
symbol is empty. Its label is `lost` (the behaviour is gone, and nothing shows that it was meant), `dropped` (gone, and
meant) or `harmless`. An error is sound on a lost or dropped place, and a lost place is found only by an error. Write
rules from the tuning forks, and judge them on those marked `held_out`. Take the mark off a fork once you have read its
wrong verdicts.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter, defaultdict
from pathlib import Path

CORPUS = Path(__file__).with_suffix("")
TREES = ("old_upstream", "base", "upstream", "head")
LABELS = ("lost", "dropped", "harmless")
LEVELS = ("error", "warning", "note", "none")
PARTS = ("tuning", "held out")


def load(folder=CORPUS):
    return [case for file in sorted(folder.glob("*.toml")) for case in tomllib.loads(file.read_text())["case"]]


def part(case):
    return PARTS[case.get("held_out", False)]


def git(repo, *args):
    """Clones may lack large blobs, so a failure gives what was printed."""
    command = ["git", "-C", str(repo), "-c", "core.quotePath=false", *args]
    return subprocess.run(command, capture_output=True).stdout.decode(errors="replace")


def clone(clones, name):
    folder = Path(clones, name.replace("/", "+"))
    if not folder.is_dir():
        sys.exit(f"no clone of {name} in {clones}")
    return folder / "repo" if (folder / "repo").is_dir() else folder


def borrow(clones, case, folder):
    """Makes `folder` a bare repository with the clones' objects and none of their refs, which tell the future."""
    git(folder, "init", "--quiet", "--bare")
    names = filter(None, (case["fork"], case.get("upstream_repo")))
    stores = (
        git(clone(clones, name), "rev-parse", "--path-format=absolute", "--git-path", "objects") for name in names
    )
    Path(folder, "objects/info/alternates").write_text("".join(stores))


def verify(tool, clones, case):
    with tempfile.TemporaryDirectory() as folder:
        borrow(clones, case, folder)
        revisions = [f"--{tree.replace('_', '-')}={case[tree]}" for tree in TREES]
        command = [tool, "verify", "--repo", folder, "--check", "carries", "--format", "json", *revisions]
        done = subprocess.run([*command, "--explain-all"], capture_output=True, text=True)
    if done.returncode not in (0, 1) or not done.stdout:
        raise RuntimeError(f"exit {done.returncode}: {done.stderr.strip()[-300:]}")
    return done.stdout


def report_of(args, case):
    kept = args.reports and args.reports / f"{case['name']}.json"
    text = kept.read_text() if kept and args.reuse and kept.exists() else verify(args.tool, args.clones, case)
    if kept:
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(text)
    report = json.loads(text)
    return [finding for finding in report["findings"] if finding["check"] == "carries"], report.get("ledger", [])


def is_at(finding, place):
    return finding["path"] == place["path"] and place["symbol"] in ("", finding["symbol"])


def score(case, found, ledger):
    """The counts, and a line for each place that was judged wrongly."""
    counts, wrong = Counter(), []
    for place in case["places"]:
        # A helper is told of with the call that it went with, and a method with its file.
        hosts = {line["finding"] for line in ledger if is_at(line, place) and not line["explanation"]}
        here = [finding for finding in found if is_at(finding, place) or finding["id"] in hosts]
        is_error = any(finding["severity"] == "error" for finding in here)
        is_harmless = place["label"] == "harmless"
        must_find = place["label"] == "lost" and not place.get("test")
        counts.update(
            places=1,
            errors=int(is_error),
            sound=int(is_error and not is_harmless),
            lost=int(must_find),
            found=int(must_find and is_error),
        )
        if is_harmless if is_error else must_find:
            said = ", ".join(sorted({f"{finding['severity']} {finding['rule']}" for finding in here})) or "nothing"
            where = f"{case['name']} {place['path']} {place['symbol']}".strip()
            wrong.append(f"  {where}: {place['label']} ({place['reason']}); reported: {said}")
    errors = [finding for finding in found if finding["severity"] == "error"]
    counts["unlabelled"] = sum(not any(is_at(error, place) for place in case["places"]) for error in errors)
    return counts, wrong


def rows(case, found, ledger):
    """For each place outside tests: its worst level, the row of the table that gave it, and its label."""
    by_id = {finding["id"]: finding for finding in found}

    def level(line):
        told = by_id.get(line["finding"], {}).get("severity", "none")
        return "warning" if told == "error" and line["explanation"] else told

    for place in (each for each in case["places"] if not each.get("test")):
        lines = (each for each in ledger if is_at(each, place) or is_at(by_id.get(each["finding"], each), place))
        counts = Counter(
            (level(each), each.get("row") or each["explanation"]) for each in lines if each["side"] != "fresh"
        )
        worst = min(counts, key=lambda key: (LEVELS.index(key[0]), key[1] == "incidental", -counts[key]), default=None)
        yield *(worst or ("none", "nothing differs")), place["label"]


def print_rows(counts):
    print(f"{'':30}", *(f"{label:>9}" for label in LABELS))
    for level, name in sorted({key[:2] for key in counts}, key=lambda key: (LEVELS.index(key[0]), key[1])):
        print(f"{level:8} {name:21}", *(f"{counts[level, name, label]:9}" for label in LABELS))
    print()


def share(some, whole):
    return f"{some:3}/{whole:<3} {f'{some / whole:.0%}' if whole else '-':>4}"


def row(name, counts):
    sound, found = share(counts["sound"], counts["errors"]), share(counts["found"], counts["lost"])
    return f"{name:42} {counts['places']:6}  {sound}  {found}  {counts['unlabelled']:10}"


def report_options(description):
    """Those of a benchmark that reads the reports of `verify` on the corpus."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--clones", type=Path, required=True)
    parser.add_argument("--tool", default="carrycheck")
    parser.add_argument("--only", default="", help="only cases with this text in their name")
    parser.add_argument("--reports", type=Path, help="keep the JSON reports here")
    parser.add_argument("--reuse", action="store_true", help="read a kept report in place of running the tool")
    return parser


def main():
    parser = report_options(__doc__)
    parser.add_argument("--part", choices=PARTS, help="only the forks of this part")
    parser.add_argument("-v", "--verbose", action="store_true", help="list each place that was judged wrongly")
    parser.add_argument("--rows", action="store_true", help="count the labels for each row of the table of levels")
    args = parser.parse_args()
    forks = defaultdict(list)
    for case in load():
        if args.only in f"{case['name']} {case['fork']}":
            forks[case["fork"]].append(case)
    totals, failed = defaultdict(Counter), False
    print(f"{'':42} places  sound errors  lost, found   unlabelled")
    for name in [args.part] if args.part else PARTS:
        by_row = Counter()
        for fork in (fork for fork in forks if part(forks[fork][0]) == name):
            counts, lines = Counter(), []
            for case in forks[fork]:
                try:
                    found, ledger = report_of(args, case)
                except RuntimeError as error:
                    print(f"{case['name']}: {error}", file=sys.stderr)
                    found, ledger, failed = [], [], True
                more, wrong = score(case, found, ledger)
                counts += more
                by_row.update(rows(case, found, ledger))
                lines += wrong
            print(row(fork, counts), *(lines if args.verbose else ()), sep="\n", flush=True)
            totals[name] += counts
        print(row(f"== {name}", totals[name]), end="\n\n")
        if args.rows:
            print_rows(by_row)
    print(row("== all", sum(totals.values(), Counter())))
    sys.exit(2 if failed else 0)


if __name__ == "__main__":
    main()
