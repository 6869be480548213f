"""Skips a check whose inputs are those of an earlier run."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from typing import Any

from carrycheck.cache import key_of
from carrycheck.git.snapshot import Entry, Snapshot
from carrycheck.git.sync import Sync
from carrycheck.model.findings import Credit, Finding, Impact, Place, Result, Severity


def unless_unchanged(
    sync: Sync, is_read: Callable[[str], bool], check: Callable[[Snapshot], Iterable[Result]]
) -> Iterator[Result]:
    """The results of a check that reads only some files of each tree, and the history of all but the head.

    It is given a head of those files alone and without its commit, so it cannot come to depend on more.
    """
    repo = sync.repo

    def files(tree: Snapshot) -> dict[str, Entry]:
        return {path: entry for path, entry in tree.entries.items() if is_read(path)}

    entries = files(sync.head)
    head = Snapshot(repo.objects, "", lambda: entries)
    is_fixed = repo.shelf.is_kept and all(repo.objects.is_committed(entry.oid) for entry in entries.values())
    if not (is_fixed and repo.has_plain_history) or repo.mount:
        yield from check(head)
        return
    others = [tree and (tree.commit, files(tree)) for tree in (sync.old_upstream, sync.seen_base, sync.upstream)]
    key = key_of("results", repr((entries, others)))
    if (known := repo.shelf.get(key)) is not None:
        yield from map(_finding, known)
        return
    results = []
    for result in check(head):
        results.append(result)
        yield result
    rows = [asdict(each) for each in results if isinstance(each, Finding)]
    # Only findings that come back as they were. A check that left something unchecked runs again.
    if repo.is_whole and list(map(_finding, json.loads(json.dumps(rows, default=str)))) == results:
        repo.shelf.put(key, rows)


def _finding(row: dict[str, Any]) -> Finding:
    tuples = (name for name, value in row.items() if isinstance(value, list) and name not in ("old", "new"))
    fields: dict[str, Any] = row | {name: tuple(row[name]) for name in tuples}
    fields["severity"], fields["impact"] = Severity(row["severity"]), Impact(row["impact"])
    fields["places"] = tuple(Place(**each) for each in row["places"])
    fields["commits"] = tuple(Credit(**each) for each in row["commits"])
    return Finding(**fields)
