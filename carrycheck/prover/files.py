"""`file`, `line` and `yaml`: what a file outside the Go code must hold."""

from __future__ import annotations

import json
import re
from typing import Any

from carrycheck import files
from carrycheck.config.requirements import UNSET, File, Line, YamlValue
from carrycheck.config.shapes import nearest
from carrycheck.conventions.roles import is_vendored
from carrycheck.git.snapshot import Snapshot
from carrycheck.languages.data import yaml, yaml_path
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
            for number, written in enumerate(self._tree.parsed(path, files.text).split("\n"), 1):
                if (line := " ".join(written.split())) == wanted or line.startswith((f"{wanted} #", f"{wanted} //")):
                    return Verdict(State.HOLDS, f"{path} has the line `{wanted}`.", path, number)
                seen.setdefault(line, f"{path}:{number}")
        near = nearest(wanted, seen) if self._explains else None
        evidence = (f"nearest: {seen[near]} has `{near}`",) if near else ()
        return Verdict(State.BROKEN, f"{requirement.within} has no line `{wanted}`.", paths[0], evidence=evidence)

    def prove_yaml(self, requirement: YamlValue) -> Verdict:
        paths = self._files(requirement.within)
        found = [
            (path, node)
            for path in paths
            for document in self._tree.parsed(path, yaml.parse)
            if all(_has(document, where, value) for where, value in requirement.where.items())
            for node in yaml_path.select(document, requirement.path)
        ]
        for path, node in found:
            equals = requirement.equals is UNSET or _same(requirement.equals, node.plain())
            if equals and (requirement.contains is UNSET or _contains(node.plain(), requirement.contains)):
                return Verdict(State.HOLDS, f"{requirement.path} in {path} is {_brief(node.plain())}.", path, node.line)
        if not found:
            where = f" in a document with {_brief(requirement.where)}" if requirement.where else ""
            return Verdict(State.BROKEN, f"{requirement.within} has no {requirement.path}{where}.", paths[0])
        tests = (("be", requirement.equals), ("contain", requirement.contains))
        wanted = " and ".join(f"{verb} {_brief(value)}" for verb, value in tests if value is not UNSET)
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


def _has(document: yaml.Node, path: str, value: Any) -> bool:
    return any(_same(value, node.plain()) for node in yaml_path.select(document, path))


def _same(one: Any, other: Any) -> bool:
    """Python holds that `True == 1`, and Kubernetes does not."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


def _contains(whole: Any, part: Any) -> bool:
    if isinstance(whole, list):
        return all(any(_covers(item, each) for item in whole) for each in (part if isinstance(part, list) else [part]))
    if isinstance(whole, dict):
        return _covers(whole, part) if isinstance(part, dict) else str(part) in whole
    return isinstance(whole, str) and str(part) in whole


def _covers(whole: Any, part: Any) -> bool:
    """Equal, except that the mappings and lists of `whole` may hold more."""
    if isinstance(whole, dict) and isinstance(part, dict):
        return all(key in whole and _covers(whole[key], value) for key, value in part.items())
    return _contains(whole, part) if isinstance(whole, list) and isinstance(part, list) else _same(whole, part)


def _brief(value: Any) -> str:
    shown = json.dumps(value, ensure_ascii=False)
    return shown if len(shown) <= 120 else f"{shown[:117]}..."
