"""One Makefile of a tree, with what it includes: its targets, and the scripts that each runs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property

from carrycheck.checks.references.facts import Site
from carrycheck.checks.references.paths import Paths, imagined
from carrycheck.errors import Unreadable
from carrycheck.languages.build import make
from carrycheck.languages.ci.jobs import (
    CHECKED_OUT,
    GO_SETTINGS,
    ROOT,
    UNKNOWN,
    NamedPath,
    Need,
    Script,
    Settings,
    absolute,
    script_of,
)

NAMES = ("GNUmakefile", "makefile", "Makefile")
# A rule is followed once for each of its targets, which would multiply the work without bound.
_MOST_REPEATS = 10_000
_MOST_INCLUDES = 100  # Each nests the reading deeper.
_MOST_SUGGESTIONS = 20  # Each compares a name with every target.
_ONLY_PRINTS = re.compile(r"#.*|echo [^;&|>`(]*|")
_WILDCARD = re.compile(f"[%{UNKNOWN}]")


@dataclass
class Target:
    prerequisites: list[tuple[str, Site]] = field(default_factory=list)
    recipes: list[tuple[str, make.Rule]] = field(default_factory=list)  # Each with its file.
    settings: list[make.Assignment] = field(default_factory=list)


class Makefile:
    """Raises `Unreadable`. `folder` is where make runs."""

    def __init__(self, paths: Paths, file: str, folder: str, overrides: Settings, env: Settings) -> None:
        self.file = file
        self.cwd = imagined(folder)
        self.targets: dict[str, Target] = {}
        self.on_reading: list[tuple[str, NamedPath | Script]] = []  # Includes and `$(shell ...)`, each with its file.
        self.is_open = False  # Something that was not read may define further targets.
        self.has_macros = False
        self._paths = paths
        self._repeats = 0
        self._closest: dict[str, str] = {}
        self._read: set[str] = set()
        self._variables = make.Variables(self.cwd, ROOT, dict(overrides), dict(env))
        self._include(file)
        self.has_macros |= self.is_open

    def _include(self, file: str) -> None:
        self._read.add(file)
        self._variables.assign(make.Assignment("MAKEFILE_LIST", "+=", imagined(file)))
        for statement in self._paths.tree.parsed(file, make.parse):
            if isinstance(statement, make.Assignment):
                self.has_macros |= statement.value == UNKNOWN
                self._note_shell_calls(file, statement)
                self._variables.assign(statement)
            elif isinstance(statement, make.Rule):
                self._add(file, statement)
            elif isinstance(statement, make.Generator):
                self.is_open = True
            elif isinstance(statement, make.Export):
                self._variables.export(statement.names or GO_SETTINGS)
            else:
                self._follow(file, statement)

    def _note_shell_calls(self, file: str, assignment: make.Assignment) -> None:
        for call in make.shell_calls(assignment.value):
            self.on_reading.append((file, Script(self._variables.expand(call), (assignment.line,), self.cwd)))

    def _follow(self, file: str, include: make.Include) -> None:
        for word in self._variables.expand(include.words).split():
            need = Need.FILTER if include.optional else Need.INPUT
            self.on_reading.append((file, NamedPath(word, include.line, need, self.cwd)))
            pattern = self._paths.resolve(absolute(self.cwd, word), CHECKED_OUT, file)
            found = [path for path in self._paths.matching(pattern or "") if path in self._paths.tree]
            self.is_open |= not found
            for path in found:
                if path not in self._read and len(self._read) < _MOST_INCLUDES:
                    self._include(path)

    def _add(self, file: str, rule: make.Rule) -> None:
        if rule.setting:
            self._note_shell_calls(file, rule.setting)
        site = Site(file, rule.line)
        needed = [word for word in self._variables.expand(rule.prerequisites).split() if word != "|"]
        names = self._variables.expand(rule.targets).split()
        self._repeats += len(names[1:]) * (len(needed) + len(rule.recipe))
        if self._repeats > _MOST_REPEATS:
            raise Unreadable(
                file, f"its rules unroll to more than {_MOST_REPEATS:,} lines and prerequisites", rule.line
            )
        for name in names:
            self.is_open |= name in (UNKNOWN, ".DEFAULT")
            target = self.targets.setdefault(name, Target())
            target.prerequisites += [(word, site) for word in needed]
            if rule.recipe:
                target.recipes.append((file, rule))
            if rule.setting:
                target.settings.append(rule.setting)

    @property
    def default_target(self) -> str:
        goal = self._variables.expand("$(.DEFAULT_GOAL)").strip()
        ordinary = (name for name in self.targets if not name.startswith(".") and "%" not in name)
        return goal if goal in self.targets else next(ordinary, "")

    def has_pattern_for(self, name: str) -> bool:
        """Whether a pattern rule, or a target whose name is partly computed, may make it."""
        return any(name.startswith(parts[0]) and name.endswith(parts[-1]) for parts in self._patterns)

    @cached_property
    def _patterns(self) -> list[list[str]]:
        return [parts for name in self.targets if name != UNKNOWN and len(parts := _WILDCARD.split(name)) > 1]

    @cached_property
    def phony(self) -> set[str]:
        return {word for word, _ in self.targets.get(".PHONY", Target()).prerequisites}

    def closest_to(self, name: str) -> str:
        if name not in self._closest and len(self._closest) < _MOST_SUGGESTIONS:
            self._closest[name] = "".join(get_close_matches(name, self.targets, n=1))
        return self._closest.get(name, "")

    def scripts(self, name: str) -> Iterator[tuple[str, Script]]:
        """Each line of a recipe has a shell of its own, unless `.ONESHELL` says otherwise."""
        target = self.targets[name]
        if not target.recipes:
            return
        first = target.prerequisites[0][0] if target.prerequisites else ""
        automatic = [make.Assignment("@", "=", name.replace("%", UNKNOWN)), make.Assignment("<", "=", first)]
        variables = self._variables.scoped([*target.settings, *automatic])
        env = variables.go_settings()
        for file, rule in target.recipes:
            for text, line in rule.recipe:
                for call in make.shell_calls(text):
                    yield file, Script(variables.expand(call), (line,), self.cwd)
            lines = variables.recipe(rule)
            for group in [lines] if ".ONESHELL" in self.targets else [[line] for line in lines]:
                if len(group) > 1 or not _ONLY_PRINTS.fullmatch(group[0][0]):
                    yield file, script_of(group, self.cwd, env)
