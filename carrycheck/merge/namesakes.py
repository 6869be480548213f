"""Declarations that both sides added under one name, in one file or in two of one namespace."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from carrycheck.languages.registry import bare_name, language_of
from carrycheck.languages.structures import structure_of
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.merge.pairing import likeness

_ONE_TEST = 0.8  # So alike, they are one test that one side took from the other.


class Namesakes(NamedTuple):
    ours: Located
    theirs: Located

    @property
    def likeness(self) -> float:
        tokens = structure_of(self.ours.path).tokens
        return likeness(*(tokens(each.unit.source.encode("utf-8", "replace")) for each in self))

    @property
    def are_two_tests(self) -> bool:
        language = self.ours.language
        return (
            language.is_test_file(self.ours.path)
            and language.is_test(self.ours.unit.name)
            and self.likeness < _ONE_TEST
        )

    def renamed(self, data: bytes) -> bytes:
        """Our file, with another name for our test."""
        name, source = (
            each.encode("utf-8", "replace") for each in (bare_name(self.ours.unit.name), self.ours.unit.source)
        )
        word = name.strip(b'"') if name.endswith(b'"') else name.partition(b" ")[2] or name
        ending = b" (fork)" if word != name else b"_fork" if name[:1].islower() else b"Fork"
        pattern = rb"(?<!\w)%s(?!\w)" % re.escape(word)
        return data.replace(source, re.sub(pattern, lambda found: found[0] + ending, source, count=word != name), 1)


def namesakes(trees: Trees) -> Iterator[Namesakes]:
    old, ours, theirs, _ = trees.all
    changed = defaultdict(list)
    for path in (path for path in trees.changed(old, theirs) if path in theirs and language_of(path).is_code):
        changed[language_of(path), language_of(path).namespace(path)].append(path)
    added: dict[tuple[object, str], set[str]] = {}

    def new_names(is_ours: bool, path: str) -> set[str]:
        if (is_ours, path) not in added:
            language, tree = language_of(path), ours if is_ours else theirs
            lines = {*trees.read(tree, path).split(b"\n")} - {*trees.read(old, path).split(b"\n")}
            found = (language.declared_names(b"\n" + b"\n".join(lines), kind) for kind in (True, False))
            added[is_ours, path] = set().union(*found)
        return added[is_ours, path]

    for path in (path for path in trees.changed(old, ours) if path in ours and ours.oid(path) != theirs.oid(path)):
        language = language_of(path)
        for other in changed.get((language, language.namespace(path)), ()):
            for name in sorted(new_names(True, path) & new_names(False, other)):
                for own in trees.units(ours, [path], name):
                    twin, name = trees.find(theirs, other, own.unit.name), own.unit.name
                    is_known = any(trees.find(old, each, name) for each in changed[language, language.namespace(path)])
                    is_apart = other != path and (trees.find(ours, other, name) or trees.find(theirs, path, name))
                    if twin and not is_known and not is_apart and name not in language.anonymous:
                        both = {path: trees.read(ours, path), other: trees.read(theirs, other)}
                        yield from [Namesakes(own, twin)] * language.build_together(both)
