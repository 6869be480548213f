"""Upstream's new uses of what the fork changed, where only types would tell for sure what a name means."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import islice, takewhile
from posixpath import splitext

from carrycheck.engine.misfits.model import Misfit, Mismatch
from carrycheck.engine.scope import patched_programs
from carrycheck.engine.verdicts import Audit
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.registry import bare_name
from carrycheck.matching.tracks import Located, facts_of
from carrycheck.matching.trees import Trees
from carrycheck.model.facts import NAME, Fact, Kind
from carrycheck.prose import open_brackets

# Libraries and other types have shorter names too.
_DISTINCT = 6
_BODY = re.compile(r"(?<=[{:])(?<![(,] \{)(?<!\(\{) *\n")  # The end of a function's heading.
_NEXT_LINE = re.compile(r"\n.*")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


def misfits(audit: Audit) -> Iterator[Misfit]:
    trees = audit.trees
    for path in patched_programs(trees):
        for was in trees.units(trees.old, [path]):
            ours = trees.find(trees.base, *was.address)
            if was.unit.name in was.language.anonymous or (ours and ours.unit.source == was.unit.source):
                continue
            if ours and was.unit.is_function:
                yield from _with_other_parameters(audit, was, ours)
            elif not ours or any(_is_gone(name, audit) for name in was.unit.words - ours.unit.words):
                fields = [
                    {x.name for x in facts_of(each) if x.slot.startswith("field ")} for each in (was, ours) if ours
                ]
                for name in sorted(fields[0] - fields[1]) if ours else [bare_name(was.unit.name)]:
                    yield from _without_declaration(audit, was, name)


def _with_other_parameters(audit: Audit, was: Located, ours: Located) -> Iterator[Misfit]:
    trees, name, required = audit.trees, bare_name(ours.unit.name), ours.language.required_parameters
    heading = [_BODY.split(each.language.code_of(each.unit.source), 1)[0] for each in (was, ours)]
    if heading[0].split() == heading[1].split() or not (now := trees.find(trees.head, *ours.address)):
        return
    paths = (path for path in _synced_files(audit, name) if _has_new_call(trees, path, name))
    if not (users := [user for user in _new_users(trees, paths, name) if _may_call(user, now, audit)]):
        return
    before, after = required(was.unit), required(now.unit)
    is_lenient = ours.language.nests_declarations or "..." in heading[1]  # It takes more than it requires.
    if before == after or after != required(ours.unit) or (is_lenient and before > after):
        return
    before -= "self" in ours.unit.source.partition(")")[0] and ours.language.nests_declarations
    is_unique = cache(partial(_is_unique, now, audit))
    uses = [
        (user, call.line)
        for user in users
        for call, number in _calls(user, name)
        if number == before and _is_call_of(call, user, now, audit, is_unique) and not _was_there(call, user, audit)
    ]
    yield from [Misfit(Mismatch.PARAMETERS, name, now, tuple(uses))] * bool(uses)


def _synced_files(audit: Audit, name: str) -> Iterator[str]:
    """The head's files that name it, and that the sync has changed."""
    trees = audit.trees
    paths = (path for path in audit.index.files(trees.head, name) if path not in trees.conflicts)
    return (path for path in paths if trees.head.oid(path) != trees.base.oid(path))


def _has_new_call(trees: Trees, path: str, name: str) -> bool:
    """A call that the base has to the letter is the fork's own, and its file need not be parsed for it."""
    text, known = trees.text(trees.head, path), trees.text(trees.base, path)
    for call in re.finditer(rf"{re.escape(name)}\(.*", text):
        end, depth = call.end(), open_brackets(call[0])
        while depth > 0 and (line := _NEXT_LINE.match(text, end)):
            end, depth = line.end(), depth + open_brackets(line[0])
        if text[text.rfind("\n", 0, call.start()) + 1 : end] not in known:
            return True
    return False


def _new_users(trees: Trees, paths: Iterable[str], name: str) -> Iterator[Located]:
    for each in trees.units(trees.head, paths):
        ours = name in each.unit.source and trees.find(trees.base, *each.address)
        if name in each.unit.source and not (ours and ours.unit.source == each.unit.source):
            yield each


def _calls(user: Located | None, name: str) -> Iterator[tuple[Fact, int]]:
    """Each call of that name whose number of arguments is known."""
    facts = facts_of(user)
    for at, call in enumerate(facts):
        if call.kind is Kind.CALL and bare_name(call.name) == name:
            passed = list(takewhile(lambda fact: fact.kind is Kind.ARGUMENT, islice(facts, at + 1, None)))
            is_spread = any("..." in fact.key or "(*" in fact.key for fact in passed)
            if not is_spread and not (len(passed) == 1 and passed[0].key.endswith("())")):
                yield call, len(passed)


def _may_call(user: Located, function: Located, audit: Audit) -> bool:
    """A short method is known only by the fork's own edits to calls of it in the same file."""
    name = bare_name(function.unit.name)
    is_distinct = name == function.unit.name or len(name) >= 2 * _DISTINCT
    return (
        f"{name}(" in user.unit.source
        and not name.startswith("__")
        and (is_distinct or audit.trees.is_carried(user.path))
    )


def _is_unique(function: Located, audit: Audit) -> bool:
    return len(audit.index.declarations(audit.trees.head, bare_name(function.unit.name))) == 1


def _is_call_of(call: Fact, user: Located, function: Located, audit: Audit, is_unique: Callable[[], bool]) -> bool:
    """There are no types, so a method must have no namesake, or the fork's calls of it must be spelt the same."""
    trees, language, (qualifier, _, name) = audit.trees, function.language, call.name.rpartition(".")
    if name == function.unit.name:
        if qualifier:
            return qualifier in splitext(function.path)[0].split("/")[-2:]
        is_beside = language.namespace(user.path) == language.namespace(function.path)
        return is_beside or (language.nests_declarations and is_unique())

    def numbers(tree: Snapshot) -> set[int]:
        callers = (each for each in trees.units(tree, [user.path]) if f"{name}(" in each.unit.source)
        return {number for each in callers for other, number in _calls(each, name) if other.shape == call.shape}

    if ours := numbers(trees.base):
        return bool(before := numbers(trees.old)) and before.isdisjoint(ours)
    return bool(qualifier) and len(name) >= 2 * _DISTINCT and is_unique()


def _was_there(call: Fact, user: Located, audit: Audit) -> bool:
    """Then the fork had given it the argument, and that loss has a finding of its own."""
    old = audit.trees.find(audit.trees.old, *user.address)
    return bool(old and old.unit.counts[call.key] >= user.unit.counts[call.key])


def _is_gone(name: str, audit: Audit) -> bool:
    """From the fork, and yet the head has it."""
    trees, has = audit.trees, audit.index.has
    return len(name) >= _DISTINCT and not has(trees.base, name) and has(trees.head, name)


def _without_declaration(audit: Audit, was: Located, name: str) -> Iterator[Misfit]:
    trees, index = audit.trees, audit.index
    if name == was.unit.name and was.language.nests_declarations:
        return  # Only an import leads to it.
    if not _is_gone(name, audit) or not index.is_mentioned(trees.head, name, 1):
        return
    if index.is_declared(trees.head, name) or not index.is_declared(trees.upstream, name):
        return
    uses = [
        (user, fact.line)
        for user in _new_users(trees, _synced_files(audit, name), name)
        if user.language is was.language and name not in user.unit.locals
        for fact in user.unit.facts
        if fact.kind not in (Kind.COMMENT, Kind.IMPORT) and name in NAME.findall(_STRING.sub("", fact.key))
    ]
    unchanged = (path for path in index.reach(was) if len({tree.oid(path) for tree in trees.all}) == 1)
    if uses and not any(name.encode() in trees.read(trees.head, path) for path in unchanged):
        yield Misfit(Mismatch.NAME, name, was, tuple(dict.fromkeys(uses)), trees.old)
