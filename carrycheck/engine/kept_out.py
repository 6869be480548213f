"""Files of upstream's that the fork does not want. What upstream adds to them is not missed."""

from __future__ import annotations

from posixpath import dirname

from carrycheck.conventions.roles import is_governance
from carrycheck.languages.registry import bare_name
from carrycheck.matching.trees import Trees


class KeptOut:
    def __init__(self, trees: Trees) -> None:
        self._trees = trees

    def __contains__(self, path: str) -> bool:
        """The fork deleted the file, or deletes its sort: those of its folder, or every `OWNERS`."""
        trees = self._trees
        if path in trees.head or path in trees.base:
            return False
        if path in trees.old:
            return not self._was_moved(path)
        folder = dirname(path)
        while folder not in trees.old.folders:
            folder = dirname(folder)
        theirs = trees.folder(trees.old, folder)
        emptied = folder not in trees.base.folders or (bool(theirs) and not any(each in trees.base for each in theirs))
        return emptied or is_governance(path)

    def _was_moved(self, path: str) -> bool:
        """The fork has a new file with its content, or with most of the names that it declares."""
        trees = self._trees
        if trees.moves(trees.old, trees.base).copy_of(path):
            return True
        units = trees.units(trees.old, [path])
        named = [
            each for each in units if each.unit.name not in (*each.language.anonymous, *each.language.entry_points)
        ]
        homes = [trees.declaring(bare_name(each.unit.name), each, trees.old, trees.base, True) for each in named]
        return 2 * sum(any(home not in trees.old for home in each) for each in homes) > len(named)
