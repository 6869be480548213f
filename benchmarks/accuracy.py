"""Seeds losses and harmless edits into the head of a real sync, and counts what carrycheck makes of them.

    python -m benchmarks.accuracy REPO OLD_UPSTREAM BASE UPSTREAM HEAD [--count N] [--seed N] [--only ENDING]...

The repository is left as it is: the seeded commits go into a temporary one that borrows its objects.
Seeds in Python and TypeScript need black, ruff and prettier on PATH.
"""

import argparse
import os
import random
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks import script_seeds, seeds
from carrycheck import audit
from carrycheck.conventions import roles
from carrycheck.conventions.roles import vendored_root
from carrycheck.errors import Unreadable
from carrycheck.findings import TREES, Impact
from carrycheck.git.repository import Repository

# Seeds share a run, each in a file of its own.
PER_RUN = 10
LARGEST_FILE = 150_000
IDENTITY = {
    f"GIT_{role}_{key}": "benchmark@example.com" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")
}


class Sync:
    def __init__(self, source, revisions, folder):
        self.folder = folder
        with Repository(source) as repo:
            self.revisions = {tree: repo.find(name) for tree, name in zip(TREES, revisions, strict=True)}
            objects = repo.git("rev-parse", "--path-format=absolute", "--git-path", "objects")
            self.git("init", "--quiet", "--bare")
            (folder / "objects/info/alternates").write_text(objects)
            self.files = list(self.carried_files(*(repo.snapshot(sha) for sha in self.revisions.values())))
        self.baseline = self.findings({})

    def git(self, *args, stdin=None):
        done = subprocess.run(
            ["git", *args], cwd=self.folder, input=stdin, capture_output=True, env=os.environ | IDENTITY, check=True
        )
        return done.stdout.decode()

    def carried_files(self, old, base, upstream, head):
        """Vendored, lock and generated files are not compared, by design."""
        for path in sorted(set(base.differs_from(old)) & set(head.differs_from(upstream))):
            if path not in base or path not in head or vendored_root(path) or roles.is_lock_file(path):
                continue
            try:
                data = head.read(path)
                if (
                    len(data) > LARGEST_FILE
                    or roles.is_generated(data, path)
                    or b"\r" in data
                    or not head.entries[path].is_file
                ):
                    continue
                texts = [tree.read(path).decode() if path in tree else None for tree in (old, base, upstream, head)]
            except (Unreadable, UnicodeDecodeError):
                continue
            patch = (
                self.git("diff-tree", "-p", "-U0", upstream.commit, head.commit, "--", path) if path in upstream else ""
            )
            yield seeds.File(path, texts[0] or "", *texts[1:], patch)

    def merged(self, changes):
        """With the changes made in a merge, so that they count as the sync's and not as a choice."""
        ours = {path: text for path, text in changes.items() if isinstance(path, str)}
        theirs = {key[1]: text for key, text in changes.items() if key not in ours}
        upstream = self.commit(theirs, self.revisions["upstream"]) if theirs else self.revisions["upstream"]
        return self.revisions | {"upstream": upstream, "head": self.commit(ours, self.revisions["head"], upstream)}

    def commit(self, changes, *parents):
        self.git("read-tree", parents[0])
        modes = dict(line.split("\t")[::-1] for line in self.git("ls-files", "--stage", "-z").split("\0")[:-1])
        rows = []
        for path, text in changes.items():
            oid = "0" * 40 if text is None else self.git("hash-object", "-w", "--stdin", stdin=text.encode()).strip()
            rows.append(f"{'0' if text is None else modes.get(path, '100644')[:6]} {oid}\t{path}\0")
        self.git("update-index", "-z", "--index-info", stdin="".join(rows).encode())
        tree = self.git("write-tree", "--missing-ok").strip()
        return self.git("commit-tree", tree, *(word for each in parents for word in ("-p", each)), "-m", "Sync").strip()

    def findings(self, changes):
        report = audit.verify(self.folder, **self.merged(changes), only=["carries"])
        assert not report.crashes, report.crashes
        return [finding for finding in report.findings if finding.severity != "note"]

    def news(self, changes, is_loss):
        """A loss may add to a finding that was there. A harmless edit may shift one, but must not make an error."""

        def identity(finding):
            said = finding.facts, len(finding.places)
            return (
                (finding.id, finding.severity, finding.message, said)
                if is_loss
                else (finding.rule, finding.severity, finding.path.replace("moved_", ""))
            )

        before = set(map(identity, self.baseline))
        return [finding for finding in self.findings(changes) if identity(finding) not in before]


def batches(sync, kinds, count, rng):
    """No seed is used twice, so a small fork gives fewer than were asked for."""
    used = set()
    while len(used) < count:
        batch = {}
        for file in rng.sample(sync.files, len(sync.files)) * 3:
            kind = kinds[(len(used) + rng.randrange(2)) % len(kinds)] if rng.random() < 0.7 else rng.choice(kinds)
            if len(batch) == PER_RUN or len(used) == count:
                break
            edit = file.path not in batch and kind(file, rng)
            if edit and edit[file.path] != file.head and (key := hash(tuple(edit.items()))) not in used:
                used.add(key)
                batch[file.path] = (kind.__name__, edit)
        if not batch:
            return
        yield batch


def names(finding, paths):
    places = {finding.path, *(place.path for place in finding.places)}
    return any(path in places for path in paths)


def measure(sync, kinds, count, rng, keep):
    tried, flagged, is_loss = Counter(), Counter(), kinds is seeds.LOSSES
    for batch in batches(sync, kinds, count, rng):
        news = sync.news({path: text for _, edit in batch.values() for path, text in edit.items()}, is_loss)
        for path, (kind, edit) in batch.items():
            is_product = roles.impact_of(path) <= Impact.DEPLOYMENT
            # A warning exits with 0, so it does not count as finding a loss in the product.
            counted = ("error", "warning") if is_loss and not is_product else ("error",)
            about = [each for each in news if names(each, edit) and each.severity in counted]
            if bool(about) != is_loss:  # One seed can hide or explain another, so a surprise is tried alone.
                about = [each for each in sync.news(edit, is_loss) if each.severity in counted]
            kind += " in the product" * (is_loss and is_product)
            tried[kind] += 1
            flagged[kind] += bool(about)
            if bool(about) != is_loss:
                print(
                    f"{'missed' if is_loss else 'false alarm'}: {kind} {path} {about[0].message if about else ''}",
                    flush=True,
                )
                if keep:
                    file = next(each for each in sync.files if each.path == path)
                    stem = keep / f"{path.replace('/', '_')}.{tried.total()}"
                    Path(f"{stem}.before").write_text(file.head)
                    Path(f"{stem}.after").write_text(edit[path] or "")
    for kind in sorted(tried):
        print(f"{kind}: {flagged[kind]} of {tried[kind]} {'found' if is_loss else 'reported as errors'}")


def measure_formatters(sync):
    """Each formatter runs over every file that differs from the old upstream. All others are upstream's alone."""
    with Repository(sync.folder) as repo:
        old, base, upstream, head = (repo.snapshot(sync.revisions[tree]) for tree in TREES)
        paths = {*base.differs_from(old), *upstream.differs_from(old)}
        paths = [path for path in head.files(*script_seeds.ENDINGS) if path in paths and not vendored_root(path)]
        files = {path: head.text(path) for path in paths if len(head.read(path)) <= LARGEST_FILE}
    for formatter in script_seeds.FORMATTERS:
        if changes := script_seeds.formatted(files, formatter):
            errors = [each for each in sync.news(changes, is_loss=False) if each.severity == "error"]
            print(f"{formatter} changed {len(changes)} files: {len(errors)} new errors")
            print(*(f"false alarm: {each.path} {each.message}\n" for each in errors), sep="", end="")


def command_line(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repo")
    parser.add_argument("revisions", nargs=4, metavar="REV")
    parser.add_argument("--count", type=int, default=130, help="seeds of each sort")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for the files of each surprise")
    parser.add_argument("--only", action="append", metavar="ENDING", help="seed only files with this ending")
    return parser.parse_args()


def main():
    args = command_line(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        sync = Sync(args.repo, args.revisions, Path(folder))
        sync.files = [file for file in sync.files if file.path.endswith(tuple(args.only or [""]))]
        for kinds in (seeds.LOSSES, seeds.HARMLESS):
            measure(sync, kinds, args.count, random.Random(args.seed), args.keep)
        if set(args.only or ()) & set(script_seeds.ENDINGS):
            measure_formatters(sync)


if __name__ == "__main__":
    main()
