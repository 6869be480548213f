"""`file`, `line`, `order` and `yaml`: what a file outside the Go code must hold."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

from carrycheck import files
from carrycheck.config.requirements import UNSET, File, Line, Order, YamlValue
from carrycheck.config.shapes import nearest
from carrycheck.conventions import versions
from carrycheck.conventions.roles import is_vendored
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.data import templates, yaml, yaml_path
from carrycheck.prover.verdict import Settled, State, Verdict

_LISTED = 10


class Files:
    """Where only the verdict matters, `explains=False` saves the search for near misses."""

    def __init__(self, tree: Snapshot, *, explains: bool) -> None:
        self._tree = tree
        self._explains = explains

    def prove_file(self, requirement: File) -> Verdict:
        found = self._files(requirement.file, several=True)
        return Verdict(State.HOLDS, f"{found[0]} exists.", found[0])

    def prove_line(self, requirement: Line) -> Verdict:
        """White space does not count. A line that is commented out is another line."""
        paths, wanted = self._files(requirement.within), " ".join(requirement.text.split())
        seen: dict[str, str] = {}
        for path in sorted(paths, key=lambda path: files.is_binary(self._tree.read(path))):  # Text may settle it.
            for number, line in enumerate(self._tree.parsed(path, _lines), 1):
                if _says(line, wanted, requirement.allows_newer):
                    return Verdict(State.HOLDS, f"{path} has the line `{wanted}`.", path, number)
                seen.setdefault(line, f"{path}:{number}")
        near = nearest(wanted, seen) if self._explains else None
        evidence = (f"nearest: {seen[near]} has `{near}`",) if near else ()
        message = f"{requirement.within} has no line `{wanted}`{' or newer' * requirement.allows_newer}."
        return Verdict(State.BROKEN, message, paths[0], evidence=evidence)

    def prove_order(self, requirement: Order) -> Verdict:
        verdicts = [self._order_in(path, requirement) for path in self._files(requirement.within)]
        return max(verdicts, key=lambda verdict: verdict.holds)

    def _order_in(self, path: str, requirement: Order) -> Verdict:
        """Other lines may stand between them."""
        lines, reached, above = self._tree.parsed(path, _lines), 0, ""
        for wanted in (" ".join(text.split()) for text in requirement.lines):
            numbers = [number for number, line in enumerate(lines, 1) if _says(line, wanted)]
            if not numbers:
                return Verdict(State.BROKEN, f"{path} has no line `{wanted}`.", path)
            if numbers[-1] <= reached:
                return Verdict(State.BROKEN, f"In {path}, `{wanted}` must come after `{above}`.", path, numbers[-1])
            reached, above = next(number for number in numbers if number > reached), wanted
        return Verdict(State.HOLDS, f"{path} has these {len(requirement.lines)} lines in order.", path, reached)

    def prove_yaml(self, requirement: YamlValue) -> Verdict:
        paths = self._files(requirement.within)
        found = [
            (path, node)
            for path in paths
            for document in self._tree.parsed(path, templates.documents)
            if all(_has(document, where, value) for where, value in requirement.where.items())
            for node in yaml_path.select(document, requirement.path)
        ]
        fits = _is_at_least if requirement.allows_newer else _same
        for path, node in found:
            value = node.text if requirement.allows_newer and node.text else node.plain()  # `1.20` is no `1.2`.
            equals = requirement.equals is UNSET or fits(value, requirement.equals)
            if equals and (requirement.contains is UNSET or _contains(value, requirement.contains, fits)):
                return Verdict(State.HOLDS, f"{requirement.path} in {path} is {_brief(node.plain())}.", path, node.line)
        if not found:
            where = f" in a document with {_brief(requirement.where)}" if requirement.where else ""
            return Verdict(State.BROKEN, f"{requirement.within} has no {requirement.path}{where}.", paths[0])
        tests = (("be", requirement.equals), ("contain", requirement.contains))
        wanted = " and ".join(f"{verb} {_brief(value)}" for verb, value in tests if value is not UNSET)
        wanted += " or newer" * requirement.allows_newer
        path, node = found[0]
        message = f"{requirement.path} in {path} must {wanted}, but is {_brief(node.plain())}."
        others = tuple(f"{path}:{node.line} has {_brief(node.plain())}" for path, node in found[1:_LISTED])
        return Verdict(State.BROKEN, message, path, node.line, others)

    def _files(self, pattern: str, *, several: bool = False) -> list[str]:
        found = _matching(self._tree, pattern)
        if not found:
            evidence = tuple(f"did you mean {offer}?" for offer in self._offers(pattern)) if self._explains else ()
            raise Settled(Verdict(State.BROKEN, f"There is no file {pattern}.", evidence=evidence))
        if len(found) > 1 and not several and not re.search(r"[*?\[]|/$", pattern):
            message = f"{pattern} has {len(found)} candidates: give its path, or a pattern with `*` for any of them."
            raise Settled(Verdict(State.UNRESOLVED, message, evidence=tuple(found[:_LISTED])))
        return found

    def _offers(self, pattern: str) -> list[str]:
        """Files of that name elsewhere, or else the nearest spelling in its folder."""
        folder, _, name = pattern.lstrip("/").rpartition("/")
        if namesakes := [path for path in self._tree.entries if path.endswith(f"/{name}") and not is_vendored(path)]:
            return namesakes[:_LISTED]
        spelling = nearest(pattern, (path for path in self._tree.entries if path.rpartition("/")[0] == folder))
        return [spelling] if spelling else []


def _matching(tree: Snapshot, pattern: str) -> list[str]:
    """A path that exists means that file. Anything else is a gitignore pattern, so a bare name is found anywhere."""
    pattern = pattern.removeprefix("./")
    if pattern in tree:
        return [pattern]
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines([pattern])
    except ValueError as error:
        raise Settled(Verdict(State.UNRESOLVED, f"{pattern} is no valid pattern.")) from error
    literal = _longest_literal(pattern)  # pathspec takes seconds for the paths of a large tree.
    paths = (path for path in tree.entries if literal in path and ("vendor" in pattern or not is_vendored(path)))
    return sorted(spec.match_files(paths))


def _longest_literal(pattern: str) -> str:
    """Text that every path which matches must hold."""
    plain = re.split(r"[\[\\]", pattern, maxsplit=1)[0]
    return max((part.strip("/ ") for part in re.split(r"[*?]", plain)), key=len)


def _lines(data: bytes) -> list[str]:
    return [" ".join(line.split()) for line in files.text(data).split("\n")]


def _says(line: str, wanted: str, allows_newer: bool = False) -> bool:
    if line == wanted or line.startswith((f"{wanted} #", f"{wanted} //")):
        return True
    return allows_newer and any(versions.is_at_least(each, wanted) for each in (line, re.split(" #| //", line)[0]))


def _has(document: yaml.Node, path: str, value: Any) -> bool:
    return any(_same(value, node.plain()) for node in yaml_path.select(document, path))


def _same(one: Any, other: Any) -> bool:
    """Python holds that `True == 1`, and Kubernetes does not."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


def _is_at_least(value: Any, wanted: Any) -> bool:
    is_text = isinstance(value, str | float) and isinstance(wanted, str | float)
    return versions.is_at_least(str(value), str(wanted)) if is_text else _same(value, wanted)


def _contains(whole: Any, part: Any, fits: Callable[[Any, Any], bool]) -> bool:
    if isinstance(whole, list):
        parts = part if isinstance(part, list) else [part]
        return all(any(_covers(item, each, fits) for item in whole) for each in parts)
    if isinstance(whole, dict):
        return _covers(whole, part, fits) if isinstance(part, dict) else str(part) in whole
    return isinstance(whole, str) and (str(part) in whole or fits(whole, part))


def _covers(whole: Any, part: Any, fits: Callable[[Any, Any], bool]) -> bool:
    """Equal, except that the mappings and lists of `whole` may hold more."""
    if isinstance(whole, dict) and isinstance(part, dict):
        return all(key in whole and _covers(whole[key], value, fits) for key, value in part.items())
    return _contains(whole, part, fits) if isinstance(whole, list) and isinstance(part, list) else fits(whole, part)


def _brief(value: Any) -> str:
    shown = json.dumps(value, ensure_ascii=False)
    return shown if len(shown) <= 120 else f"{shown[:117]}..."
