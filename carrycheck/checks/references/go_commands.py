"""Command lines of `go`, `ginkgo` and `gotestsum`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from carrycheck.checks.references.options import Options
from carrycheck.languages.build.shell import Command
from carrycheck.languages.ci.jobs import UNKNOWN, NamedPath, Need, Output, absolute, may_download

_BUILD_FLAGS = {
    *("C", "o", "p", "tags", "ldflags", "gcflags", "asmflags", "gccgoflags", "mod", "modfile", "buildmode", "exec"),
    *("overlay", "pkgdir", "toolexec", "installsuffix", "compiler", "pgo", "covermode", "coverpkg"),
}
_TEST_FLAGS = _BUILD_FLAGS | {
    *("run", "skip", "bench", "benchtime", "count", "cpu", "fuzz", "fuzztime", "list", "parallel", "timeout", "vet"),
    *("coverprofile", "cpuprofile", "memprofile", "blockprofile", "mutexprofile", "outputdir", "trace", "shuffle"),
    *("blockprofilerate", "memprofilerate", "mutexprofilefraction", "fuzzminimizetime"),
}
_TEST_SWITCHES = {
    *("a", "n", "v", "x", "c", "i", "race", "msan", "asan", "cover", "work", "buildvcs", "json", "linkshared"),
    *("modcacherw", "trimpath", "artifacts", "benchmem", "failfast", "fullpath", "short"),
}
_SANITIZERS = ("race", "msan", "asan")  # Each also sets the build tag of its name.
_GINKGO_FLAGS = _TEST_FLAGS - {"p", "trace"} | {
    *("focus", "focus-file", "skip-file", "label-filter", "skip-package", "skipPackage", "procs", "nodes", "seed"),
    *("junit-report", "json-report", "output-dir", "flake-attempts", "poll-progress-after", "compilers"),
}
_GOTESTSUM_FLAGS = {"format", "f", "junitfile", "jsonfile", "packages", "post-run-command", "max-fails"}
_TEST_RUNNER = re.compile(r"(ginkgo|gotestsum)(?:[-_]v?[\d.]+)?")
_IN_MODULE = ("build", "run", "install", "test", "vet", "generate", "mod", "list", "fmt", "get", "tool")
# Patterns by which people ask for no test at all, so that only benchmarks run or the package only compiles.
_NONE_ON_PURPOSE = re.compile(r"(?i)\^?(?:x+|none|nothing|nope|no_?tests?|-|_+|)\$?|\$\^")


@dataclass(frozen=True)
class GoCall:
    """The go command works on the module at `cwd`."""

    cwd: str
    line: int
    verb: str = ""
    packages: tuple[str, ...] = ()
    tags: tuple[str, ...] | None = ()
    pattern: str = ""
    may_download: bool = False  # GOTOOLCHAIN is set for this very command.


GoAction = GoCall | NamedPath | Output


def actions(command: Command) -> Iterator[GoAction] | None:
    """None for other programs."""
    program, words = command.words[0].rpartition("/")[2], command.words[1:]
    if program == UNKNOWN and words[:1] in (("test",), ("vet",)) and any(w.startswith("./") for w in words):
        program = "go"
    if program == "go":
        found = _go(command, words)
    elif runner := _TEST_RUNNER.fullmatch(program):
        found = _ginkgo(command, words) if runner[1] == "ginkgo" else _gotestsum(command, words)
    else:
        return None
    if not may_download(command.env):
        return found
    return (replace(action, may_download=True) if isinstance(action, GoCall) else action for action in found)


def _go(command: Command, words: tuple[str, ...]) -> Iterator[GoAction]:
    if "-C" in words[:2] and len(words) > 2:
        at = words.index("-C")
        yield NamedPath(words[at + 1], command.line, Need.INPUT, command.cwd)
        command, words = replace(command, cwd=absolute(command.cwd, words[at + 1])), words[:at] + words[at + 2 :]
    verb, rest = "".join(words[:1]), words[1:]
    if verb == "test":
        yield from _test(command, rest)
    elif verb in _IN_MODULE:
        options = Options(rest, _BUILD_FLAGS)
        operands = options.operands
        if verb in ("run", "tool") and operands:  # What follows the program is its own.
            program = list(takewhile(lambda word: word.endswith(".go"), operands)) or operands[:1]
            own = rest[rest.index(program[-1]) + 1 :]
            inner = actions(replace(command, words=(program[0].partition("@")[0], *own)))
            yield from inner or (NamedPath(word.rpartition("=")[2], command.line, cwd=command.cwd) for word in own)
            operands = program
        yield from (Output(word, command.cwd) for word in options.all("o"))
        local = [word for word in operands if word.startswith((".", "/")) or word.endswith(".go")]
        yield from (NamedPath(word.removesuffix("..."), command.line, Need.INPUT, command.cwd) for word in local)
        if local or not any("@" in word or UNKNOWN in word for word in operands):  # `go install x@v1` ignores go.mod.
            yield GoCall(command.cwd, command.line, verb, tuple(operands) or (".",), _tags(command, options))


def _tags(command: Command, options: Options) -> tuple[str, ...] | None:
    inherited = Options(command.env.get("GOFLAGS", "").split(), ())
    given = options.last("tags") or inherited.last("tags")
    # A cross build is judged for its own target. The default one goes without saying.
    target = [value for value in map(command.env.get, ("GOOS", "GOARCH")) if value and value.isalnum()]
    target = [value for value in target if value not in ("linux", "amd64")]
    if UNKNOWN in given or UNKNOWN in options.operands or (not given and UNKNOWN in inherited.operands):
        return None
    return (*re.findall(r"[\w.]+", given), *(name for name in _SANITIZERS if name in options), *target)


def _packages(operands: list[str]) -> tuple[str, ...]:
    """An unknown flag's value may be among the operands, so only words that look like packages count."""
    named = [word for word in operands if word.startswith((".", "/")) or "/" in word]
    return tuple(named) if named or any(UNKNOWN in word or word.endswith(".go") for word in operands) else (".",)


def _without_foreign_flags(words: tuple[str, ...]) -> Iterator[str]:
    """What `go test` does not know goes to the test binary, and so does the word after it, which may be a path."""
    after_foreign = has_packages = False
    for word in takewhile(lambda word: word not in ("-args", "--args", "--"), words):
        if word.startswith("-"):
            flag = word.lstrip("-").removeprefix("test.")
            name = flag.partition("=")[0]
            is_own = name in _TEST_FLAGS or name in _TEST_SWITCHES
            after_foreign = not is_own and "=" not in flag
            if is_own:
                yield f"-{flag}"
            continue
        # With no package before the flag, this is the package that was meant.
        if not after_foreign or (word.startswith(".") and not has_packages):
            has_packages |= word.startswith(".")
            yield word
        after_foreign = False


def _test(command: Command, words: tuple[str, ...], packages: tuple[str, ...] = ()) -> Iterator[GoAction]:
    options = Options(_without_foreign_flags(words), _TEST_FLAGS)
    yield from (Output(word, command.cwd) for word in options.all("o", "coverprofile"))
    yield from (NamedPath(w, command.line, Need.INPUT, command.cwd) for w in options.operands if w.endswith(".go"))
    pattern = options.last("run")
    # Beside `-bench` or `-fuzz`, people give `-run` any word that matches no test.
    if pattern and ("bench" in options or "fuzz" in options or _NONE_ON_PURPOSE.fullmatch(pattern)):
        yield GoCall(command.cwd, command.line)
        return
    named = tuple(word for word in packages or _packages(options.operands) if not word.endswith(".go"))
    yield GoCall(
        command.cwd, command.line, "test", named, _tags(command, options), "" if UNKNOWN in pattern else pattern
    )


def _ginkgo(command: Command, words: tuple[str, ...]) -> Iterator[GoAction]:
    if words[:1] in (("version",), ("help",), ("bootstrap",), ("generate",), ("outline",), ("unfocus",)):
        return
    options = Options(takewhile(lambda word: word != "--", words), _GINKGO_FLAGS)
    named = [word for word in _packages(options.operands) if not word.endswith(".test")]
    if "r" in options:
        named = [word if word.endswith("...") else f"{word.rstrip('/')}/..." for word in named]
    relative = tuple(word if word.startswith((".", "/", UNKNOWN)) else f"./{word}" for word in named)
    yield GoCall(command.cwd, command.line, "test", relative, _tags(command, options))


def _gotestsum(command: Command, words: tuple[str, ...]) -> Iterator[GoAction]:
    own = tuple(takewhile(lambda word: word != "--", words))
    options = Options(own, _GOTESTSUM_FLAGS)
    if "raw-command" not in options and "version" not in options and own[:1] != ("tool",):
        passed = words[len(own) + 1 :]
        packages = tuple(options.last("packages").split()) or (
            () if passed else _packages(options.operands or ["./..."])
        )
        yield from _test(command, passed, packages)
