"""Follows each job of a tree through the scripts, make targets and Dockerfiles that it calls, and lists its facts."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from carrycheck.checks.references import commands, images, makefiles, sources
from carrycheck.checks.references.commands import Action, MakeCall, Probe, ScriptCall
from carrycheck.checks.references.facts import (
    Builder,
    Compiles,
    DeadFilter,
    Excused,
    Fact,
    Missing,
    MissingTarget,
    Site,
)
from carrycheck.checks.references.gitlab_pipelines import GitLabPipelines
from carrycheck.checks.references.go_calls import go_facts, module_at, version_in
from carrycheck.checks.references.go_commands import GoCall
from carrycheck.checks.references.makefiles import Makefile
from carrycheck.checks.references.paths import Paths, imagined
from carrycheck.checks.references.sources import Kind
from carrycheck.conventions.paths import joined
from carrycheck.errors import ParseError, Unreadable
from carrycheck.languages import layout
from carrycheck.languages.ci.jobs import (
    ROOT,
    SOME_FOLDER,
    SOMEWHERE,
    UNKNOWN,
    ImageBuild,
    Job,
    NamedPath,
    Need,
    Output,
    Script,
    Settings,
    Step,
    Toolchain,
    absolute,
    fixed_part,
    may_download,
)

# Calls with ever new arguments would never end.
_DEEPEST_CALL = 12
_MOST_CALLS = 20_000
_BUILDS = re.compile(r"(?:all|build|binaries|install|test)$|test-unit")
_TARGET_NAME = re.compile(f"[\\w.{ROOT}+-]+")
_NO_PATH = re.compile(r"[\s:@$<>|;,=\\\"'`!^()]|^[-~]")
_LIKE_A_PATH = re.compile(r"/|\.|[A-Z]\w+file")
_PLAIN_JOB = Job("", ())  # In the repository as it is checked out.


@dataclass(frozen=True)
class Observation:
    """A fact, with the job and line of the surveyed file that lead to it."""

    fact: Fact
    job: str
    line: int


def _actions(script: Script, job: Job) -> list[Action]:
    root = next((mount for mount, source in job.mounts if source == ""), UNKNOWN)
    return _read_actions(script.text, script.lines, script.cwd, tuple(script.env.items()), root)


@lru_cache(maxsize=_MOST_CALLS)  # Most steps are the same in each tree and row of a matrix, and in each call of make.
def _read_actions(text: str, lines: tuple[int, ...], cwd: str, env: Settings, root: str) -> list[Action]:
    return list(dict.fromkeys(commands.script_actions(Script(text, lines, cwd, dict(env)), root)))


class Survey:
    def __init__(self, paths: Paths) -> None:
        self.paths = paths
        self.unreadable: dict[str, Unreadable] = {}
        self._observed: dict[str, list[Observation]] = {}
        self._called: dict[Hashable, list[Fact]] = {}
        self._makefiles: dict[Hashable, Makefile] = {}
        self._depth = 0
        self._gitlab = GitLabPipelines(paths.tree)

    @cached_property
    def files(self) -> list[str]:
        tree = self.paths.tree
        return layout.without_old_releases(p for p in tree.entries if not p.endswith(".go") and self._kind(p))

    def _kind(self, path: str) -> Kind | None:
        return Kind.PIPELINE if path in self._gitlab else sources.kind_in(self.paths.tree, path)

    def is_pipeline(self, path: str) -> bool:
        return self._kind(path) is Kind.PIPELINE

    @contextmanager
    def reading(self, file: str) -> Iterator[None]:
        """Notes what cannot be read, and goes on."""
        try:
            yield
        except Unreadable as error:
            self.unreadable[error.path] = error
        except ParseError as error:
            self.unreadable[file] = Unreadable(file, error.cause, error.line)

    def observe(self, file: str) -> list[Observation]:
        if file not in self._observed:
            self._observed[file] = []
            with self.reading(file):
                self._observed[file] = list(dict.fromkeys(self._observe(file)))
        return self._observed[file]

    def _observe(self, file: str) -> Iterator[Observation]:
        kind = self._kind(file)
        if kind is Kind.MAKEFILE:
            makefile = self.makefile(file, posixpath.dirname(file))
            for origin, step in makefile.on_reading:
                if not self._belongs_elsewhere(origin, file):
                    yield from self.follow(origin, [Job("", (step,))])
            for name, target in makefile.targets.items():
                if any(self._belongs_elsewhere(origin, file) for origin, _ in target.recipes):
                    continue
                lines = [rule.line for origin, rule in target.recipes if origin == file]
                yield from (Observation(fact, name, min(lines, default=1)) for fact in self._target(makefile, name))
        elif kind is Kind.DOCKERFILE:
            yield from self.follow(file, images.jobs(self.paths, file, None, {}))
        elif file in self._gitlab:
            yield from self.follow(file, self._gitlab.jobs(file))
        elif kind:
            yield from self.follow(file, sources.jobs(kind, file, self.paths.tree.read(file)))

    def _belongs_elsewhere(self, included: str, file: str) -> bool:
        """An included Makefile that is also run by itself is judged from its own folder."""
        return included != file and self._kind(included) is Kind.MAKEFILE

    def follow(self, file: str, jobs: Iterable[Job]) -> Iterator[Observation]:
        for job in jobs:
            toolchain = None
            for step in job.steps:
                if isinstance(step, Toolchain):
                    named = self._resolve("/", step.version_file, file, job) if step.version_file else None
                    toolchain = replace(step, version=step.version or version_in(self.paths.tree, named), builds=())
                for fact, line in self._step(step, file, job):
                    if isinstance(fact, Compiles) and toolchain:
                        used = replace(toolchain, may_download=True) if fact.may_download else toolchain
                        fact = Builder(Site(file, toolchain.line), used, fact.go_mod)
                        line = line if min(line, toolchain.line) > 0 else toolchain.line
                    if line > 0:
                        yield Observation(fact, job.name, line)

    def _facts_of(self, file: str, jobs: Iterable[Job]) -> Iterator[Fact]:
        return (seen.fact for seen in self.follow(file, jobs))

    def _step(self, step: Step, file: str, job: Job) -> Iterator[tuple[Fact, int]]:
        if isinstance(step, Toolchain):
            modules = (module_at(self.paths, folder, job.mounts, file) for folder in step.builds)
            yield from ((Compiles(module[0]), step.line) for module in modules if module)
            return
        for action in _actions(step, job) if isinstance(step, Script) else [step]:
            for fact in self._facts(action, file, job):
                yield fact, 1 if isinstance(action, Output | Probe) else action.line

    def _facts(self, action: Action, file: str, job: Job) -> Iterable[Fact]:
        if isinstance(action, NamedPath):
            return self._dead(action, file) or self._missing(action, file, job)
        if isinstance(action, Output | Probe):
            path = self._resolve(action.cwd, fixed_part(action.word.replace(UNKNOWN, "*")) or UNKNOWN, file, job)
            # An image prepares the folder that it copies into, which does not create what it copies.
            is_mount = any(mount == absolute(action.cwd, action.word) for mount, _ in job.mounts)
            return [Excused(path, isinstance(action, Output))] if path and not is_mount else []
        if isinstance(action, GoCall):
            return go_facts(self.paths, action, file, job)
        if isinstance(action, MakeCall):
            return self._make(action, file, job)
        if isinstance(action, ScriptCall):
            return self._script(action, file, job)
        return self._build(action, file, job)

    def _resolve(self, cwd: str, word: str, file: str, job: Job) -> str | None:
        return self.paths.resolve(absolute(cwd, word), job.mounts, file)

    def _dead(self, named: NamedPath, file: str) -> list[Fact]:
        site, pattern = Site(file, named.line), named.word
        if not named.is_trigger or UNKNOWN in pattern or pattern.startswith(ROOT):
            return []
        plain = re.sub(r"^\.?/+", "", pattern)
        is_folder = plain.rstrip("/") in self.paths.tree.folders
        meant = joined(plain.rstrip("/"), "**") if is_folder else plain
        cause = "it names a folder" if plain == pattern else f"no path begins with {pattern.removesuffix(plain)}"
        return [DeadFilter(site, pattern, cause, meant)] if meant != pattern else []

    def _missing(self, named: NamedPath, file: str, job: Job) -> list[Fact]:
        word = fixed_part(named.word).removesuffix("...")
        # A bare word is more often a subcommand or a name than a folder.
        bare = named.need is Need.ARGUMENT and not _LIKE_A_PATH.search(word)
        if not word or bare or _NO_PATH.search(word):
            return []
        path = self._resolve(named.cwd, word, file, job)
        if path is None or self.paths.exists(path):
            return []
        if named.fragment and any(map(re.compile(named.fragment).search, self.paths.tree.entries)):
            return []
        guessed = job.in_image or SOME_FOLDER in named.cwd + word
        need = min(named.need, Need.ARGUMENT) if guessed else named.need
        return [Missing(Site(file, named.line), path, word, need, named.cause)]

    def _call(self, key: Hashable, file: str, facts: Callable[[], Iterable[Fact]]) -> list[Fact]:
        """Follows a call once. One that leads back to itself adds nothing."""
        if key not in self._called and len(self._called) >= _MOST_CALLS:
            self.unreadable[file] = Unreadable(file, f"the tree's jobs make more than {_MOST_CALLS:,} calls")
        elif key not in self._called and self._depth < _DEEPEST_CALL:
            self._called[key] = []
            self._depth += 1
            with self.reading(file):
                self._called[key] = list(dict.fromkeys(facts()))
            self._depth -= 1
        return self._called.get(key, [])

    def _script(self, call: ScriptCall, file: str, job: Job) -> list[Fact]:
        path = self._resolve(call.cwd, call.word, file, job)
        if path is None or self._kind(path) is not Kind.SCRIPT:
            return []
        folder = None if SOME_FOLDER in call.cwd else self._resolve(call.cwd, ".", file, job)
        cwd = SOMEWHERE if folder is None else imagined(folder)
        if job.in_image and absolute(cwd, call.word) != imagined(path):
            cwd = SOMEWHERE  # The image lays the files out otherwise than the repository does.

        def facts() -> Iterator[Fact]:
            script = sources.shell_script(path, self.paths.tree.read(path), cwd, call.arguments, call.env)
            return self._facts_of(path, [Job("", (script,))] if script else [])

        return self._call((path, cwd, call.arguments, call.env), path, facts)

    def _build(self, build: ImageBuild, file: str, job: Job) -> Iterator[Fact]:
        words = (
            [f"{build.context}/{build.dockerfile}", build.dockerfile] if build.file_in_context else [build.dockerfile]
        )
        resolved = [(word, self._resolve(build.cwd, word, file, job)) for word in words]
        present = (pair for pair in resolved if pair[1] and pair[1] in self.paths.tree)
        former = (pair for pair in resolved if pair[1] and self.paths.former_holder(pair[1]))
        word, path = next(present, next(former, resolved[-1]))
        exact = SOME_FOLDER not in absolute(build.cwd, build.context)
        context = self._resolve(build.cwd, build.context, file, job) if exact else None
        if context is not None and not self.paths.exists(context):
            yield from self._missing(NamedPath(build.context, build.line, Need.INPUT, build.cwd), file, job)
        elif path is None or path not in self.paths.tree:
            yield from self._missing(NamedPath(word, build.line, Need.INPUT, build.cwd), file, job)
        else:
            jobs = images.jobs(self.paths, path, context, dict(build.arguments))
            yield from self._call((path, context, build.arguments), path, lambda: self._facts_of(path, jobs))

    def makefile(self, file: str, folder: str, overrides: Settings = (), env: Settings = ()) -> Makefile:
        """Raises `Unreadable`."""
        if (key := (file, folder, overrides, env)) not in self._makefiles:
            self._makefiles[key] = Makefile(self.paths, *key)
        return self._makefiles[key]

    def _make(self, call: MakeCall, file: str, job: Job) -> Iterator[Fact]:
        names = [call.file] if call.file else makefiles.NAMES
        candidates = (self._resolve(call.cwd, name, file, job) for name in names)
        path = next((path for path in candidates if path and path in self.paths.tree), None)
        if path is None:
            if not call.file:  # One that `-f` names is an action of its own.
                yield from self._missing(NamedPath("Makefile", call.line, cwd=call.cwd), file, job)
            return
        folder = self._resolve(call.cwd, ".", file, job) if "/" in call.file else None
        try:
            makefile = self.makefile(
                path, posixpath.dirname(path) if folder is None else folder, call.overrides, call.env
            )
        except Unreadable as error:
            self.unreadable[error.path] = error
            return
        go_mod = joined(posixpath.dirname(path), "go.mod")
        sure = SOME_FOLDER not in call.cwd and not job.in_image
        for name in call.targets or [makefile.default_target]:
            facts = self._goal(makefile, name, Site(file, call.line), certain=sure)
            yield from facts
            # Shared make libraries build through macros, which are not expanded here.
            opaque = makefile.has_macros and not any(isinstance(fact, Compiles) for fact in facts)
            if opaque and _BUILDS.match(name) and go_mod in self.paths.tree:
                yield Compiles(go_mod, may_download(dict(call.env)))

    def _goal(self, makefile: Makefile, name: str, site: Site, *, certain: bool) -> list[Fact]:
        if name in makefile.targets:
            return self._target(makefile, name)
        if not _TARGET_NAME.fullmatch(name) or makefile.has_pattern_for(name):
            return []
        if re.search(r"[./]", name):
            return self._missing(NamedPath(name, site.line, cwd=makefile.cwd), site.file, _PLAIN_JOB)
        path = self._resolve(makefile.cwd, name, site.file, _PLAIN_JOB)
        phony = name in makefile.phony
        if path is not None and self.paths.exists(path) and not phony:
            return []
        return [MissingTarget(site, makefile.file, name, certain and not makefile.is_open and not phony)]

    def _target(self, makefile: Makefile, name: str) -> list[Fact]:
        def facts() -> Iterator[Fact]:
            if name.startswith(".") and name[1:].isupper():  # `.PHONY` and the like need nothing.
                return
            yield from self._facts(Output(name, makefile.cwd), makefile.file, _PLAIN_JOB)
            for word, site in makefile.targets[name].prerequisites:
                yield from self._goal(makefile, word, site, certain=True)
            for file, script in makefile.scripts(name):
                yield from self._facts_of(file, [Job(name, (script,))])

        return self._call((makefile, name), makefile.file, facts)
