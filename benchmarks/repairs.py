"""Seeds losses into the head of a real sync, restores them, and compares each file with what it was before.

    python -m benchmarks.repairs REPO OLD_UPSTREAM BASE UPSTREAM HEAD [--count N] [--seed N]

A file that has a warning or an error before any seeding gets no seeds: restoring it would rightly give more. A seed
that takes a word which only the head had is left out: no tree is left to restore that from.
"""

import random
import re
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks import accuracy, seeds
from carrycheck import audit

WORD = re.compile(r"\w+(?:[.-]\d+)*")
TOKEN = re.compile(r"\w+|[^\w\s,]")


def lines(text):
    """The tokens of each line, without comments and the indirect requirements that `go mod tidy` writes."""
    code = (line for line in text.splitlines() if not seeds.COMMENT.match(line) and "// indirect" not in line)
    return [tuple(TOKEN.findall(re.sub(r"\s(//|#) .*", "", line))) for line in code]


def takes_new_work(file, seeded):
    known = {word for text in (file.base, file.upstream, seeded) for word in WORD.findall(text or "")}
    code = (line for line in file.head.splitlines() if not seeds.COMMENT.match(line))
    return any(word not in known for line in code for word in WORD.findall(line))


def outcome(before, after, repairs):
    if not repairs:
        return "not found"
    if any(each.status == "manual" for each in repairs):
        return "manual"
    if [word for line in lines(before) for word in line] == [word for line in lines(after) for word in line]:
        return "token for token"
    return "restored, in another order" if Counter(lines(before)) == Counter(lines(after)) else "restored, and differs"


def restore(sync, changes):
    """The repairs of what is new, and the files that result."""
    revisions = sync.merged(changes)
    news = [each for each in sync.news(changes, is_loss=True) if each.restorable or each.severity == "error"]
    if not news:
        return [], {}
    done = audit.restore(audit.Scope(sync.folder, revisions), [each.id for each in news])
    sync.git("read-tree", revisions["head"])
    sync.git("apply", "--cached", "--allow-empty", stdin=done.patch)
    about = {each.id: each for each in news}
    texts = {path: sync.git("cat-file", "blob", f":{path}") for path in changes if path in done.files}
    return [(about[each.finding], each) for each in done.repairs], texts


def main():
    args, totals = accuracy.command_line(__doc__), Counter()
    with tempfile.TemporaryDirectory() as folder:
        sync = accuracy.Sync(args.repo, args.revisions, Path(folder))
        sync.files = [each for each in sync.files if not any(accuracy.names(f, [each.path]) for f in sync.baseline)]
        files = {each.path: each for each in sync.files}
        for batch in accuracy.batches(sync, seeds.LOSSES, args.count, random.Random(args.seed)):
            batch = {path: seed for path, seed in batch.items() if not takes_new_work(files[path], seed[1][path])}
            together = restore(sync, {path: edit[path] for path, (_, edit) in batch.items()})
            for path, (kind, edit) in batch.items():
                for run in (lambda: together, lambda: restore(sync, edit)):  # noqa: B023
                    repairs, texts = run()  # One seed can get in another's way, so a surprise is tried alone.
                    about = [repair for finding, repair in repairs if accuracy.names(finding, [path])]
                    after = texts.get(path, edit[path] or "")
                    if (result := outcome(files[path].head, after, about)) == "token for token":
                        break
                totals[result] += 1
                if result != "token for token":
                    reasons = " ".join(each.reason for each in about if each.status == "manual")
                    print(f"{result}: {kind} {path} ({totals.total()}) {reasons}", flush=True)
                    for name, text in (("before", files[path].head), ("seeded", edit[path] or ""), ("after", after)):
                        if args.keep:
                            (args.keep / f"{totals.total()}.{Path(path).name}.{name}").write_text(text)
    print(*(f"{result}: {number}" for result, number in totals.most_common()), sep="\n")


if __name__ == "__main__":
    main()
