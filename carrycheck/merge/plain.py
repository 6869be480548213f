"""git's own merge of three trees: which versions belong together, and what a merge by lines makes of them."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from carrycheck.errors import ParseError
from carrycheck.files import is_binary
from carrycheck.git import merging
from carrycheck.git.repository import Repository
from carrycheck.git.snapshot import Entry, Snapshot
from carrycheck.git.worktree import object_id
from carrycheck.matching.trees import Trees


@dataclass
class Versions:
    """One file of the result. `origin` is where the old tree has it."""

    path: str
    origin: str
    old: Entry | None
    ours: Entry | None
    theirs: Entry | None
    result: Entry | None = None
    conflict: str = ""  # Why git stops at it.
    is_text: bool = False  # Both sides changed its lines.

    @property
    def stages(self) -> tuple[Entry | None, Entry | None, Entry | None]:
        return self.old, self.ours, self.theirs


def stored(repo: Repository, data: bytes, like: Entry) -> Entry:
    """A blob that exists in memory until it is written."""
    oid = object_id(data, len(like.oid))
    if oid != like.oid:
        repo.objects.add(oid, lambda: data)
    return Entry(like.mode, oid)


def content(repo: Repository, entry: Entry | None) -> bytes:
    """What is absent, is no file or cannot be read holds nothing."""
    try:
        return repo.objects.read(entry.oid) if entry and entry.is_file else b""
    except ParseError:
        return b""


def by_git(repo: Repository, old: Snapshot, ours: Snapshot, theirs: Snapshot) -> dict[str, Versions]:
    """Each path at which the result may differ from their tree."""
    found = {each.path: each for each in _versions(repo, old, ours, theirs)}
    running: dict[str, Future[tuple[bytes, bool]]] = {}
    with ThreadPoolExecutor(2) as threads:
        for each in found.values():
            if not each.conflict and (texts := _settle(repo, each)):
                running[each.path] = threads.submit(merging.by_lines, repo, *texts)
    for path, future in running.items():
        each, (text, has_conflicts) = found[path], future.result()
        assert each.result
        each.result, each.is_text = stored(repo, text, each.result), True
        each.conflict = f"Both sides {'changed the same lines' if each.old else 'added it'}." * has_conflicts
    return found


def at_merge_base(trees: Trees, known: dict[str, Versions]) -> dict[str, Versions]:
    """What `git merge` itself does. After a squashed or a reverted sync, it does not start from the old upstream."""
    repo, (old, ours, theirs, _) = trees.repo, trees.all
    shared = repo.merge_base(ours.commit, theirs.commit)
    return (
        known if shared in (None, old.commit) or repo.mount else by_git(repo, repo.snapshot(shared or ""), ours, theirs)
    )


def _versions(repo: Repository, old: Snapshot, ours: Snapshot, theirs: Snapshot) -> Iterator[Versions]:
    carried = ours.differs_from(old)
    their_renames = merging.renames(repo, old, theirs, {path for path in carried if path in old and path not in theirs})
    gone = {path for path in carried if path not in ours and theirs.entries.get(path) != old.entries[path]}
    our_renames = merging.renames(repo, old, ours, gone)
    # A name that the other side has given to another file is a matter of its own.
    their_renames = {was: now for was, now in their_renames.items() if now not in ours or our_renames.get(was) == now}
    our_renames = {was: now for was, now in our_renames.items() if now not in theirs or their_renames.get(was) == now}
    arrived = set(our_renames.values())
    for path in (path for path in carried if path not in arrived):
        our_path, their_path = our_renames.get(path, path), their_renames.get(path, path)
        was, mine, other = old.entries.get(path), ours.entries.get(our_path), theirs.entries.get(their_path)
        if path != our_path != their_path != path:
            conflict = f"The fork renamed {path} to {our_path}, and upstream to {their_path}."
            yield Versions(our_path, path, was, mine, None, mine, conflict)
            yield Versions(their_path, path, was, None, other, other, conflict)
            continue
        if (place := their_path if our_path == path else our_path) != path:
            yield Versions(path, path, was, None, None)
        is_torn = place != path and not (mine and other)
        yield Versions(
            place,
            path,
            was,
            mine,
            other,
            mine or other,
            f"One side deleted {path}, and the other renamed it." * is_torn,
        )


def _settle(repo: Repository, file: Versions) -> tuple[bytes, bytes, bytes] | None:
    """By ids and modes. For a file whose lines must be merged, its texts."""
    old, ours, theirs = file.stages
    if ours in (old, theirs) or theirs == old:
        file.result = theirs if ours == old else ours
    elif not (ours and theirs):
        file.conflict = (
            "Upstream deleted it, and the fork changed it." if ours else "The fork deleted it, and upstream changed it."
        )
    elif not (ours.is_file and theirs.is_file and (old is None or old.is_file)):
        file.conflict = "Both sides changed it, and it is a link or a submodule."
    else:
        mode = theirs.mode if old and ours.mode == old.mode else ours.mode
        was = old.oid if old else None
        file.result = Entry(mode, theirs.oid if ours.oid == was else ours.oid)
        if len({was, ours.oid, theirs.oid}) < len(file.stages):
            file.conflict = "Both sides added it, with different modes." * (not old)
            return None
        try:
            texts = (repo.objects.read(was) if was else b"", repo.objects.read(ours.oid), repo.objects.read(theirs.oid))
        except ParseError as error:
            file.conflict = f"Both sides changed it, and it cannot be read: {error}."
            return None
        if not any(map(is_binary, texts)):
            return texts
        file.conflict = "Both sides changed it, and it is binary."
    return None
