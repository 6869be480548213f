"""Builds real git repositories from a few strings, and runs the real program."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

from carrycheck import audit

ROOT = Path(__file__).parents[1]
IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "Fork maintainers"), ("EMAIL", "maintainers@example.com"))
}


@dataclass(frozen=True)
class Mode:
    """A file that is not a plain one: 100755 to run, 120000 for a symlink, 160000 for a submodule."""

    mode: str
    content: str


def carrycheck(*args, cwd=None, env=None):
    """Runs the command line in a process of its own."""
    return subprocess.run(
        [sys.executable, "-m", "carrycheck", *map(str, args)],
        capture_output=True,
        text=True,
        cwd=cwd,
        env={**os.environ, "PYTHONPATH": str(ROOT), **(env or {})},
        check=False,
    )


def shown(report):
    """The errors and warnings of a report, as rows that a test can compare whole."""
    return [(f.severity.value, f.rule, f.path, f.symbol) for f in report.findings if f.severity != "note"]


class Fork:
    """Files are a dict of path to text (dedented), bytes, a `Mode`, or None for "deleted"."""

    def __init__(self, path):
        self.path = path
        self.files = {}  # Each commit's whole tree.
        self.revisions = {}
        path.mkdir(parents=True)
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *args, stdin=b"", check=True):
        done = subprocess.run(
            ["git", *map(str, args)], cwd=self.path, input=stdin, capture_output=True, env=os.environ | IDENTITY
        )
        assert not check or done.returncode == 0, done.stderr.decode()
        return done.stdout.decode(errors="surrogateescape").strip()

    def commit(self, message, changes, *parents, tree_of=None, ref=None, by="Fork maintainers"):
        """A commit whose tree is that of `tree_of` (by default the first parent) with the changes applied."""
        start = tree_of or (parents[0] if parents else None)
        files = {path: file for path, file in (self.files.get(start, {}) | changes).items() if file is not None}
        stamp = f"{1_700_000_000 + 60 * len(self.files)} +0000"
        script = [
            b"commit refs/building\nmark :1\n",
            f"committer {by} <maintainers@example.com> {stamp}\n".encode(),
            _data(message.encode()),
            *(f"{'merge' if n else 'from'} {parent}\n".encode() for n, parent in enumerate(parents)),
            b"deleteall\n",
            *(_entry(path, file) for path, file in files.items()),
            b"\nget-mark :1\n",
            b"reset refs/building\n" + b"from " + b"0" * 40 + b"\n\n",
            f"reset {ref}\nfrom :1\n\n".encode() if ref else b"",
        ]
        sha = self.git("fast-import", "--quiet", "--force", stdin=b"".join(script))
        self.files[sha] = files
        return sha

    def sync(self, old, base=None, upstream=None, head=None):
        """Four trees and a merge. `base` and `upstream` change `old`; `head` changes `upstream`."""
        first = self.commit("Release 1.0", old, ref="refs/tags/v1.0.0")
        carried = self.commit("Add the carry", base or {}, first, ref="refs/heads/main")
        second = self.commit("Release 1.1", upstream or {}, first, ref="refs/tags/v1.1.0")
        merged = self.commit(
            "Merge upstream v1.1.0", head or {}, carried, second, tree_of=second, ref="refs/heads/sync"
        )
        self.revisions = {"old_upstream": first, "base": carried, "upstream": second, "head": merged}
        return self

    def merged(self, old, base, upstream, take=None, then=None):
        """The same with the head that `git merge` makes, which `then` edits.

        `take` is the side that wins conflicts, or "both" to leave their markers.
        """
        revisions = self.sync(old, base, upstream).revisions
        self.git("checkout", "--quiet", "--force", "-B", "sync", "main")
        strategy = ["-X", take] * (take not in (None, "both"))
        self.git("merge", "--quiet", "--no-ff", "--no-commit", *strategy, "v1.1.0", check=take != "both")
        for path, text in (then or {}).items():
            (self.path / path).unlink() if text is None else (self.path / path).write_text(text)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", "Merge upstream v1.1.0")
        revisions["head"] = self.git("rev-parse", "HEAD")
        return self

    def release(self, files):
        """One tree, with no sync in sight."""
        self.revisions = {"head": self.commit("Release", files, ref="refs/heads/main")}
        return self

    def verify(self, *only, **options):
        """Audits the last `sync` or `release`, with the named checks or with all."""
        report = audit.verify(self.path, **{**self.revisions, **({"only": only} if only else {}), **options})
        assert not report.crashes, report.crashes
        return report

    @property
    def flags(self):
        pairs = ((f"--{tree.replace('_', '-')}", sha) for tree, sha in self.revisions.items())
        return ["--repo", self.path, *(word for pair in pairs for word in pair)]


def _data(content):
    return b"data %d\n%s\n" % (len(content), content)


def _entry(path, file):
    quoted = b'"' + b"".join(b"\\%03o" % byte for byte in os.fsencode(path)) + b'"'
    mode, content = (file.mode, file.content) if isinstance(file, Mode) else ("100644", file)
    if mode == "160000":
        return b"M 160000 %s %s\n" % (content.encode(), quoted)
    content = content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode()
    return b"M %s inline %s\n%s" % (mode.encode(), quoted, _data(content))
