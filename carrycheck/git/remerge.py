"""git's own merge of one file, as a witness to what a merge would have been."""

from __future__ import annotations

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from carrycheck.files import decode
from carrycheck.git import process

_CONFLICT = re.compile(rb"(?ms)^<{31} .*?^>{31} ")  # Longer markers than any file has.


def contested_lines(old: bytes, ours: bytes, theirs: bytes) -> frozenset[str] | None:
    """The text of each line that git leaves between conflict markers, stripped. None if git cannot merge the file."""
    if old in (ours, theirs) or ours == theirs:
        return frozenset()
    with TemporaryDirectory() as folder:
        for name, data in (("ours", ours), ("old", old), ("theirs", theirs)):
            Path(folder, name).write_bytes(data)
        command = ("merge-file", "--stdout", "--diff3", "--marker-size=31", "ours", "old", "theirs")
        try:
            merged = process.run(Path(folder), *command, ok=tuple(range(128)))
        except process.GitError:
            return None
    return frozenset(line.strip() for hunk in _CONFLICT.findall(merged) for line in decode(hunk).split("\n"))
