"""An import only follows the code that uses it, unless its name means something else without it."""

from __future__ import annotations

from carrycheck.engine.comparison import Comparison, Side
from carrycheck.engine.word_index import WordIndex
from carrycheck.git.snapshot import Snapshot
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import Fact


def is_missed(imported: Fact, side: Side, unit: Comparison, trees: Trees, index: WordIndex) -> bool:
    """In the head its name means something else, or nothing."""
    if not (head := unit.track.head):
        return False
    now = next((each for each in head.unit.facts if each.slot and each.slot == imported.slot), None)
    if now is None:
        data = trees.read(trees.head, head.path)
        return head.path not in trees.conflicts and head.language.needs_import(head.path, data, imported)
    own, other = (trees.base, trees.upstream) if side.is_forks else (trees.upstream, trees.base)
    if now.key == imported.key or unit.other(side).counts[imported.key]:
        return False
    if not side.is_forks and not (unit.old.counts[now.key] and unit.ours.counts[now.key]):
        return False  # The fork has a module of its own there.
    if _names_folder(imported, trees.old, other) and _names_folder(now, other, trees.old):
        return False  # It follows a package that the other side moved.
    ours, theirs = (head.language.homes(each.name, head.path, trees.head.entries)[:1] for each in (imported, now))
    if not theirs:
        return bool(ours) or not _is_one_asset(imported, now, trees.head)
    was = head.language.homes(imported.name, unit.home(side).path, own.entries)
    is_upstreams = all(path in trees.old for path, _ in was) if was else imported.name.startswith(".")
    return not (ours == theirs or (is_upstreams and not ours) or _is_one_thing([*ours, *theirs], trees, index))


def _is_one_thing(homes: list[tuple[str, str]], trees: Trees, index: WordIndex) -> bool:
    """Two modules give a member that is declared only once, so one of them passes it on."""
    if len(homes) < 2 or (member := homes[0][1]) != homes[1][1] or not member:
        return False
    declaring = {each.path for each in index.declarations(trees.head, member)}
    return len(declaring | {path for path, _ in homes if trees.find(trees.head, path, member)}) == 1


def _names_folder(imported: Fact, tree: Snapshot, unlike: Snapshot) -> bool:
    """Its path ends in a folder that only the first tree has."""
    endings = (imported.name.split("/", at)[-1] for at in range(1, imported.name.count("/") + 1))
    return any(each in tree.folders and each not in unlike.folders for each in endings)


def _is_one_asset(one: Fact, other: Fact, tree: Snapshot) -> bool:
    """Both end in the folder and name of one file of the repository, and only the alias before that differs."""
    first, second = ("/" + "/".join(each.name.partition("?")[0].split("/")[-2:]) for each in (one, other))
    return first == second and sum(f"/{path}".endswith(first) for path in tree.entries) == 1
