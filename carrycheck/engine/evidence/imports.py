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
        is_written = head.language.nests_declarations and not (
            unit.old.counts[now.key] or unit.other(side).counts[now.key]
        )
        return not (is_written and not ours and _tail(imported) == _tail(now) != [])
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


def _tail(imported: Fact) -> list[str]:
    """Its folder and its file, which stay when only the alias before them changes."""
    return imported.name.split("/")[1:][-2:] * (imported.name.count("/") > 1)
