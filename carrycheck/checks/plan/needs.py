"""Declarations of upstream's that the fork's code uses, and that upstream has deleted, moved or changed."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial

from carrycheck.checks.plan import rules
from carrycheck.checks.plan.risks import Risk, Sign
from carrycheck.conventions.names import name_words
from carrycheck.conventions.roles import is_generated
from carrycheck.errors import Unreadable
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import Language, bare_name, language_of
from carrycheck.matching.tracks import Located
from carrycheck.matching.trees import Trees
from carrycheck.merge.renames import import_words, new_words, successor
from carrycheck.model.facts import END, LOCAL, NAME, PACKAGE, SIGNATURE, WORD, Fact, Kind, loosened

_TYPE_PARAMETERS = re.compile(r"\w(?:\[[^()]+\]|<[^()]+>)\(")


@dataclass(frozen=True)
class Need:
    name: str
    declaration: Located  # In the old upstream. For a field, its type.
    is_member: bool
    risk: Callable[[], Risk | None]  # To follow a declaration is slow, so that waits until a use is found.

    def is_used_by(self, fact: Fact, user: Located) -> bool:
        if self.name not in fact.key or fact.kind in (Kind.COMMENT, Kind.DECLARATION):
            return False
        namespace = self.declaration.language.namespace
        is_near = namespace(user.path) == namespace(self.declaration.path)
        home = import_words(self.declaration.path)
        for use in re.finditer(
            rf"(?:{PACKAGE}([^{END}]*){END}|(\w*[.{LOCAL}]))?\b{self.name}\b", _without_texts(fact.key)
        ):
            package, before = use.groups()
            if self.is_member:
                is_called = fact.kind is Kind.CALL or not self.declaration.unit.is_function
                if (before or "").endswith(".") and is_called and self._may_be_meant(user):
                    return True
            elif package is not None:
                named = WORD.findall(package)
                if named[-1:] == home[-1:] and (len(named) < 2 or len(home) < 2 or named[-2] == home[-2]):
                    return True
            elif before is None or before[:-1] == "".join(home[-1:]):
                # A language whose namespace is one file imports by name. In any other, a bare name is a neighbour's.
                return is_near or namespace(user.path) == user.path
        return False

    def _may_be_meant(self, user: Located) -> bool:
        """The type of what stands before a dot is not known. Many have a `Close`, and few an `InitClient`."""
        owner = self.declaration.unit.name.partition(".")[0]
        return owner in user.unit.words or len(name_words(self.name)) > 1


def changed(trees: Trees, carried: Iterable[str]) -> dict[str, list[Need]]:
    """For each of these files, what its carried lines may need. Only their words are read."""
    users = {
        path: words
        for path in carried
        if language_of(path).is_code
        and not is_generated(trees.read(trees.base, path))
        and (words := new_words(trees.read(trees.old, path), trees.read(trees.base, path)))
    }
    everything = {path: set(NAME.findall("\n".join(trees.lines(trees.base, path)))) for path in users}
    in_reach: dict[tuple[Language, str], list[str]] = {}
    found: dict[str, list[Need]] = {}
    for path in trees.changed(trees.old, trees.upstream) if users else ():
        if not (language := language_of(path)).is_code or path not in trees.old or path not in trees.base:
            continue
        if (key := (language, language.namespace(path))) not in in_reach:
            last = "".join(import_words(path)[-1:])
            alike = (each for each in users if language_of(each) is language)
            in_reach[key] = [each for each in alike if language.namespace(each) == key[1] or last in everything[each]]
        near = [each for each in in_reach[key] if language.is_test_file(each) or not language.is_test_file(path)]
        if not near or not all(is_readable(trees, tree, path) for tree in (trees.old, trees.upstream) if path in tree):
            continue
        for need in _needs(trees, path, set().union(*(users[each] for each in near))):
            for each in (each for each in near if need.name in users[each]):
                found.setdefault(each, []).append(need)
    return found


def is_readable(trees: Trees, tree: Snapshot, path: str) -> bool:
    """If not, the report says so."""
    try:
        tree.read(path)
    except Unreadable as error:
        trees.skip(path, error.reason)
        return False
    return True


def _without_texts(key: str) -> str:
    return re.sub(r'"(?:[^"\\]|\\.)*"', '""', key)


def _needs(trees: Trees, path: str, wanted: set[str]) -> Iterator[Need]:
    # A declaration that went or changed has a line that upstream no longer has, or has more lines in its heading.
    language, before, after = language_of(path), trees.lines(trees.old, path), trees.lines(trees.upstream, path)
    left = wanted.intersection(NAME.findall("\n".join({*before} - {*after})))
    functions = language.declared_names(trees.read(trees.old, path), functions=True)
    if is_generated(trees.read(trees.old, path)) or not (left or any(word.lower() in functions for word in wanted)):
        return
    for old in trees.units(trees.old, [path]):
        name, new = bare_name(old.unit.name), trees.find(trees.upstream, *old.address)
        if old.unit.name in (*language.anonymous, *language.entry_points) or (
            new and new.unit.source == old.unit.source
        ):
            continue
        if name in wanted and trees.find(trees.base, *old.address) and (not new or _heading(old) != _heading(new)):
            yield Need(name, old, name != old.unit.name, cache(partial(_risk, trees, old, new)))
        if new and not old.unit.is_function and (lost := left & old.unit.words - new.unit.words):
            for field in sorted(lost & {fact.name for fact in old.unit.facts if fact.kind is Kind.FIELD}):
                clause = f"It uses {name}.{field}, which upstream removed"
                yield Need(
                    field, old, True, partial(Risk, rules.NEED_CHANGED, clause, Sign.NONE, (path, new.unit.line))
                )


def _risk(trees: Trees, old: Located, new: Located | None) -> Risk | None:
    name, namespace = old.unit.name, old.language.namespace
    new = new or successor(trees, old, trees.upstream)
    if new is None:
        return Risk(rules.NEED_CHANGED, f"It uses {name}, which upstream deleted", Sign.NONE)
    if namespace(new.path) != namespace(old.path) and bare_name(name) == name:  # A method goes with its value.
        clause = f"It uses {name}, which upstream moved to {new.path}" + f", as {new.unit.name}" * (
            new.unit.name != name
        )
    elif bare_name(new.unit.name) != bare_name(name):
        clause = f"It uses {name}, which upstream renamed to {new.unit.name}"
    elif old.unit.is_function and _heading(old) != _heading(new) and not _takes_the_same(old, new):
        clause = f"It calls {name}, whose signature upstream changed"
    else:
        return None
    return Risk(rules.NEED_CHANGED, clause, Sign.NONE, (new.path, new.unit.line))


def _heading(function: Located) -> str:
    """Its first lines, up to where their brackets close. To compare those spares reading its facts."""
    heading = ""
    for line in function.language.code_of(function.unit.source).strip().split("\n"):
        heading += line
        if bare_name(function.unit.name) in heading and heading.count("(") <= heading.count(")"):
            break
    return heading


def _takes_the_same(old: Located, new: Located) -> bool:
    """A call that was right still is: it has only become generic, or gained parameters that may be left out."""
    before, after = ([loosened(f.key) for f in each.unit.facts if f.name == SIGNATURE] for each in (old, new))
    if old.language.required_parameters(old.unit) != new.language.required_parameters(new.unit):
        return False
    if (
        len(before) == len(after)
        and _TYPE_PARAMETERS.search(_heading(new))
        and not _TYPE_PARAMETERS.search(_heading(old))
    ):
        return True
    rest = iter(after)
    return all(key in rest for key in before) and all(
        key.startswith("param") for key in Counter(after) - Counter(before)
    )
