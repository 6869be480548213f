"""What a shell command does with its words: which it reads, writes, runs or builds."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from carrycheck.checks.references import go_commands
from carrycheck.checks.references.go_commands import GoCall
from carrycheck.checks.references.options import Options
from carrycheck.languages.build import shell
from carrycheck.languages.build.shell import Command
from carrycheck.languages.ci.jobs import (
    UNKNOWN,
    ImageBuild,
    NamedPath,
    Need,
    Output,
    Script,
    Settings,
    absolute,
    go_settings,
    settings,
)


@dataclass(frozen=True)
class MakeCall:
    cwd: str
    file: str
    targets: tuple[str, ...]
    overrides: Settings
    env: Settings
    line: int


@dataclass(frozen=True)
class ScriptCall:
    word: str
    cwd: str
    arguments: tuple[str, ...]
    env: Settings
    line: int


@dataclass(frozen=True)
class Probe:
    """The script asks whether a path exists, so it copes where it does not."""

    word: str
    cwd: str


Action = NamedPath | Output | ImageBuild | MakeCall | ScriptCall | Probe | GoCall

_WRAPPERS = {"sudo", "time", "env", "exec", "nohup", "command", "nice", "timeout", "retry", "runner.sh", "runner"}
_SHELLS = {"bash", "sh", "zsh", "dash", "source", "."}
# Their words are text, or paths on another machine or in another revision, or need not exist.
_NO_PATHS = {
    *("echo", "printf", "rm", "rmdir", "unlink", "ssh", "scp", "gh", "exit", "return", "set", "trap", "read", "which"),
    *("apt", "apt-get", "dnf", "microdnf", "yum", "apk", "brew", "npm", "sleep", "wait", "kill", "basename", "eval"),
    *("docker", "podman", "buildah", "nerdctl", "true", "false", "break", "continue", "uname", "date", "local"),
    *("dirname", "tr", "cut", "type", "hash", "unset", "shift", "getopts", "xargs", "popd", "gsutil", "aws", "gcloud"),
}
_LOGGER = re.compile(
    r"(?i)(?:.*[:_-])?(?:log|info|warn|warning|error|die|fail|fatal|debug|header|usage|print)(?:[:_-].*)?"
)
_CONTAINER_TOOLS = {"docker", "podman", "buildah", "nerdctl", "imagebuilder", UNKNOWN}
_BUILD_VALUE_FLAGS = {
    *("f", "file", "t", "tag", "build-arg", "platform", "target", "label", "cache-from", "cache-to", "o", "output"),
    *("secret", "ssh", "network", "progress", "builder", "arch", "os", "format", "iidfile", "manifest", "authfile"),
    *("build-context", "v", "volume", "add-host", "metadata-file", "annotation", "build-arg-file", "ulimit"),
}
_MANIFEST_FLAGS = ("f", "filename", "k", "kustomize")
_OUTPUT_FLAG = re.compile(
    r"(?i)--?(?:o|out|output.*|dest.*|.*[-_]?(?:profile|report|log|out|output)[-_]?(?:file|dir|path)?)"
)
_GO_TOOL = re.compile(r"(?:goreleaser|golangci-lint|ko|promu|staticcheck|govulncheck)(?:[-_]v?[\d.]+)?")
_SETTING = re.compile(r"[A-Za-z_][\w.]*=.*", re.DOTALL)
_WRAPPER_OPTION = re.compile(r"-.*|\d+[smh]?")
_PYTHON = re.compile(r"python[\d.]*")
_LEAVES_OUT = re.compile("exclude|ignore|skip")
_SCRIPT_FILES = (".sh", ".bash", ".py")


def script_actions(script: Script, root: str) -> Iterator[Action]:
    """`root` is where the repository is. Raises `ParseError`."""
    for command in shell.commands(script, root):
        for action in _actions(command):
            if not isinstance(action, Script):
                yield action
            elif len(action.text) < len(script.text):  # `sh -c` cannot then call itself for ever.
                yield from script_actions(action, root)


def _actions(command: Command) -> Iterator[Action | Script]:
    command = _unwrapped(command)
    if not (words := command.words):
        return
    program = words[0].rpartition("/")[2]
    if program not in _SHELLS and "/" in words[0]:
        yield from _run_file(command, words)
    for value in command.env.values():  # A name alone is mostly looked for in some folder of the program's choice.
        yield from _named(command, [word for word in value.split() if "/" in word])
    if _GO_TOOL.fullmatch(program) and not {"version", "--version"} & set(words):
        yield GoCall(command.cwd, command.line)
    if (go := go_commands.actions(command)) is not None:
        yield from go
    elif program in _SHELLS or _PYTHON.fullmatch(program):
        yield from _interpreter(command)
    elif program in ("make", "gmake"):
        yield from _make(command)
    elif program in _CONTAINER_TOOLS and {"build", "bud"} & set(words[1:3]):
        yield from _image_build(command)
    elif program not in _NO_PATHS and not _LOGGER.fullmatch(program):
        yield from _file_tool(command, program)


def _unwrapped(command: Command) -> Command:
    """Without `sudo`, `env A=b`, `timeout 5m` and the like."""
    words = command.words
    if words[0] == "command" and words[1:2] in (("-v",), ("-V",)):  # It asks for a program, and does not run it.
        return replace(command, words=("test", *words[2:]))
    start = 0
    for word in words:
        is_wrapper = word.rpartition("/")[2] in _WRAPPERS and not word.startswith(".")
        if not (is_wrapper or _SETTING.fullmatch(word) or (start and _WRAPPER_OPTION.fullmatch(word))):
            break
        start += 1
    # A variable before a known program mostly holds settings such as GOOS=linux.
    if words[start : start + 2] in ((UNKNOWN, "go"), (UNKNOWN, "make")):
        start += 1
    if not start:
        return command
    return replace(command, words=words[start:], env={**command.env, **go_settings(dict(settings(words[:start])))})


def _handed_down(command: Command) -> Settings:
    return tuple(go_settings(command.env).items())


def _run_file(command: Command, words: Sequence[str]) -> Iterator[Action]:
    need = Need.INPUT if words[0].endswith(_SCRIPT_FILES) else Need.ARGUMENT
    yield NamedPath(words[0], command.line, need, command.cwd)
    yield ScriptCall(words[0], command.cwd, tuple(words[1:]), _handed_down(command), command.line)


def _named(command: Command, words: Sequence[str], need: Need = Need.ARGUMENT) -> Iterator[NamedPath]:
    return (NamedPath(word, command.line, need, command.cwd) for word in words)


def _arguments(command: Command, words: Sequence[str]) -> Iterator[Action]:
    """The words of any program: each may be a path, also after `=`, unless its flag says that it is written."""
    for before, word in zip(("", *words), words, strict=False):
        flag, value = word.rsplit("=", 1) if "=" in word else ("" if "=" in before else before, word)
        if _OUTPUT_FLAG.fullmatch(flag) or flag.startswith("output:"):
            yield Output(value, command.cwd)
        elif not value.startswith("-") and not _LEAVES_OUT.search(flag):
            yield from _named(command, value.split() if "=" in word else [value])


def _interpreter(command: Command) -> Iterator[Action | Script]:
    _, *words = command.words
    flags = []
    while words and words[0].startswith(("-", "+")):
        flags.append(words.pop(0))
        words = words[1:] if flags[-1].endswith("o") else words  # As in `-euo pipefail`.
    if not words:
        return
    if any(re.fullmatch(r"-[a-z]*c", flag) for flag in flags):
        if "python" not in command.words[0]:
            yield Script(words[0], (command.line,), command.cwd, command.env)
        return
    if "-m" not in flags and "-s" not in flags:
        yield from _run_file(command, words)
    yield from _arguments(command, words[1:])


def _make(command: Command) -> Iterator[Action]:
    options = Options(command.words[1:], {"C", "directory", "f", "file", "makefile", "I", "o", "W"}, joined="Cf")
    if any(name in options for name in ("v", "version", "h", "help")):
        return
    cwd = command.cwd
    for folder in options.all("C", "directory"):
        yield NamedPath(folder, command.line, Need.INPUT, cwd)
        cwd = absolute(cwd, folder)
    if file := options.last("f", "file", "makefile"):
        yield NamedPath(file, command.line, Need.INPUT, cwd)
    targets = tuple(word for word in options.operands if "=" not in word and not word.isdigit())
    yield from _arguments(replace(command, cwd=cwd), [word for word in options.operands if "=" in word])
    yield MakeCall(cwd, file, targets, settings(options.operands), _handed_down(command), command.line)


def _image_build(command: Command) -> Iterator[Action]:
    words = command.words
    options = Options(words[words.index("build" if "build" in words else "bud") + 1 :], _BUILD_VALUE_FLAGS)
    contexts = [word for word in options.operands if UNKNOWN not in word]
    context = contexts[0] if len(contexts) == 1 else UNKNOWN
    arguments = settings(options.all("build-arg"))
    file = options.last("f", "file") or f"{context}/Dockerfile"
    if file != "-" and context != "-":
        # Podman and Buildah also look for the file in the context.
        yield ImageBuild(file, context, command.line, command.cwd, arguments, not words[0].endswith("docker"))


def _file_tool(command: Command, program: str) -> Iterator[Action]:
    words, cwd = command.words[1:], command.cwd
    operands = [word for word in words if not word.startswith("-")]
    if program in ("test", "[", "[[", "stat"):
        yield from (Probe(word, cwd) for word in operands)
    elif program in (">", "mkdir", "touch", "tee", "mktemp"):
        yield from (Output(word, cwd) for word in operands)
    elif program in ("cd", "pushd", "<"):
        yield from _named(command, operands[:1], Need.INPUT)
    elif program in ("cp", "mv", "ln", "install", "rsync") and operands:
        *sources, target = operands
        yield Output(target, cwd)
        yield from (Output(f"{target}/{posixpath.basename(source)}", cwd) for source in sources)
        # What a script moves it has just generated, and a link may point at nothing yet.
        yield from _named(command, [] if program in ("mv", "ln") else sources)
    elif program == "git":
        if "clone" in operands or "worktree" in operands:
            yield Output(posixpath.basename(operands[-1]).removesuffix(".git"), cwd)
            yield Output(operands[-1], cwd)
        elif operands[:1] in (["add"], ["diff"]):
            yield from _named(command, operands[1:], Need.FILTER)
    elif program in ("curl", "wget", "tar", "unzip", "zip"):
        yield from (Output(name, cwd) for word in operands for name in (word, posixpath.basename(word)))
    elif program in ("kubectl", "oc"):
        yield from _kubectl(command, operands)
    elif program in ("grep", "egrep", "rg", "sed", "gsed", "awk", "yq", "jq"):
        from_file = any(re.fullmatch(r"-[A-Za-z]*f", word) for word in words)
        yield from _named(command, operands if from_file else operands[1:])  # Else the first is a pattern or a program.
    elif program == "find":
        yield from _named(command, [word for word in words[:1] if not word.startswith("-")])
    elif program.startswith("kustomize") and operands[:1] == ["build"]:
        yield from _named(command, [word for word in operands[1:2] if "/" in word], Need.INPUT)
        yield from _arguments(command, words[1:])
    else:
        yield from _arguments(command, words)


def _kubectl(command: Command, operands: list[str]) -> Iterator[Action]:
    if {"logs", "exec", "cp", "run", "rsh"} & set(operands):  # There `-f` follows, and paths are the pod's.
        return
    words = list(takewhile(lambda word: word != "--", command.words[1:]))
    values = Options(words, _MANIFEST_FLAGS).all(*_MANIFEST_FLAGS)
    yield from _named(command, [file for value in values for file in value.split(",")], Need.INPUT)
    yield from _arguments(command, [word for word in words if word.startswith("--from-")])
    if operands[:1] == ["kustomize"]:
        yield from _named(command, operands[1:2])
