"""What every pipeline and build file comes down to: jobs that run scripts, name paths and build images.

Paths are absolute in an imagined file system. The repository is at `ROOT` unless a job mounts it elsewhere.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Mapping, Sized
from dataclasses import dataclass, field
from enum import IntEnum

from carrycheck.errors import ParseError

# Private-use characters, which a shell takes as letters.
UNKNOWN = "\ue000"  # Stands for text that is only known at run time.
SOME_FOLDER = "\ue001"
ROOT = "/\ue002"
# A working directory that is probably in the repository. It is deep, so that `..` does not leave it.
SOMEWHERE = f"/{SOME_FOLDER}" * 6
# The line of what stands in another file of the pipeline. It is judged there, so any line below zero is passed over.
ELSEWHERE = -(10**9)
# Values that feed on each other can double with every line. No path or list of packages is this long.
LONGEST_VALUE = 4000
# The variables that change what the go command builds. They alone are handed down to scripts and Makefiles.
GO_SETTINGS = ("GOFLAGS", "GOTOOLCHAIN", "GOOS", "GOARCH")

_WILDCARD = re.compile(r"[*?\[{]")

Settings = tuple[tuple[str, str], ...]


def settings(words: Iterable[str]) -> Settings:
    """The name and value of each `NAME=value` among the words."""
    return tuple((name, value) for name, equals, value in (word.partition("=") for word in words) if equals)


def go_settings(env: Mapping[str, str]) -> dict[str, str]:
    return {name: env[name] for name in GO_SETTINGS if name in env}


def may_download(env: Mapping[str, str], *, by_default: bool = False) -> bool:
    """Whether GOTOOLCHAIN lets the go command run another Go than its own."""
    return env["GOTOOLCHAIN"] not in ("local", "path") if "GOTOOLCHAIN" in env else by_default


def check_size(script: Sized, limit: int) -> None:
    """Raises `ParseError`."""
    if len(script) > limit:
        raise ParseError(f"it has {len(script):,} bytes of script, and the limit is {limit:,}")


def absolute(cwd: str, word: str) -> str:
    """`..` never cancels an unknown part, which may stand for several folders."""
    path = word if word.startswith(("/", UNKNOWN)) else f"{cwd}/{word}"
    before, unknown, after = path.rpartition(UNKNOWN)
    if unknown:
        return before + unknown + (posixpath.normpath(after) if after else "")
    return "/" + posixpath.normpath(path).lstrip("/")


def fixed_part(word: str) -> str:
    """The folder before the first wildcard, or the whole word if it has none."""
    wildcard = _WILDCARD.search(word)
    return word[: wildcard.start()].rpartition("/")[0] if wildcard else word


class Need(IntEnum):
    """How surely a word is a path that must exist."""

    FILTER = 0  # It selects files, and nothing fails when there are none.
    ARGUMENT = 1  # It may be a path.
    INPUT = 2  # It is read, but an earlier step may have made it.
    DECLARED = 3  # It is read from the tree as committed.


@dataclass(frozen=True)
class Script:
    text: str
    lines: tuple[int, ...]  # The file's line for each line of the text. The last one serves for the rest.
    cwd: str = ROOT
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class NamedPath:
    word: str
    line: int
    need: Need = Need.ARGUMENT
    cwd: str = ROOT
    cause: str = ""  # Why it may be missing, where that is known.
    is_trigger: bool = False  # It is matched, as text, against the whole path of each changed file.
    fragment: str = ""  # A plain regular expression. Any path that it finds serves as well as the word.


def trigger(pattern: str, line: int) -> NamedPath:
    return NamedPath(pattern, line, Need.FILTER, is_trigger=True)


@dataclass(frozen=True)
class Output:
    """A path that a step creates."""

    word: str
    cwd: str = ROOT


@dataclass(frozen=True)
class ImageBuild:
    dockerfile: str
    context: str
    line: int
    cwd: str = ROOT
    arguments: Settings = ()
    file_in_context: bool = False  # The Dockerfile is looked for in the context first.


@dataclass(frozen=True)
class Toolchain:
    """Where the Go of the steps after it comes from: an image, or else a version that an installer is given."""

    line: int
    image: str = ""
    version: str = ""
    version_file: str = ""
    may_download: bool = False  # GOTOOLCHAIN lets it fetch a newer Go.
    builds: tuple[str, ...] = ()  # Folders that it is known to build, whatever the steps show.


Step = Script | NamedPath | Output | ImageBuild | Toolchain
# A folder or file of the imagined file system, and the repository's path that it holds. None: something else.
Mounts = tuple[tuple[str, str | None], ...]
CHECKED_OUT: Mounts = ((ROOT, ""),)


@dataclass(frozen=True)
class Job:
    name: str
    steps: tuple[Step, ...]
    mounts: Mounts = CHECKED_OUT
    in_image: bool = False  # Much of its file system comes from the base image, not from the repository.


def script_of(pieces: Iterable[tuple[str, int]], cwd: str, env: Mapping[str, str]) -> Script:
    """Commands that share one shell, each with its first line."""
    texts: list[str] = []
    lines: list[int] = []
    for text, line in pieces:
        texts.append(text.rstrip("\n"))
        lines += range(line, line + texts[-1].count("\n") + 1)
    return Script("\n".join(texts), tuple(lines) or (1,), cwd, env)
