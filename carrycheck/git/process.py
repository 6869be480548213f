"""Runs git so that no repository or user setting can run code, reach the network or change the output."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path
from subprocess import PIPE

from carrycheck.errors import CarrycheckError

# An older git ignores GIT_CONFIG_COUNT, which switches the repository's filters off.
_OLDEST_VERSION = (2, 31)
SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "color.ui=false",
    "core.packedGitWindowSize=8m",  # Several gits run at once, and each would keep all that it has read.
    "core.packedGitLimit=32m",
    "core.deltaBaseCacheLimit=32m",
    "gc.auto=0",
    "maintenance.auto=false",
    "i18n.logOutputEncoding=UTF-8",
    "log.showSignature=false",
)
_ENVIRONMENT = {
    "LANGUAGE": "C",
    "LC_ALL": "C",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_TERMINAL_PROMPT": "0",
}
# A partial clone would fetch what it lacks. Older gits know only the second switch.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
# For `--fetch`. A URL may come from a stranger, and `ext::` would run a command. A stalled transfer ends.
ONLINE = {
    "GIT_NO_LAZY_FETCH": "0",
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
    "GIT_HTTP_LOW_SPEED_LIMIT": "1000",
    "GIT_HTTP_LOW_SPEED_TIME": "60",
}
# A hook inherits these. They would point every command at the hook's repository.
_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_IMPLICIT_WORK_TREE", "GIT_PREFIX", "GIT_COMMON_DIR")
_NOT_INHERITED = (*_OF_A_HOOK, "GIT_DIFF_OPTS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS")


class GitError(CarrycheckError):
    """git refused a command."""


def check_version(folder: Path) -> None:
    said = run(folder, "version").decode(errors="replace").strip()
    if (found := re.search(r"(\d+)\.(\d+)", said)) and (int(found[1]), int(found[2])) < _OLDEST_VERSION:
        raise CarrycheckError(f"This is {said}, and carrycheck needs {'.'.join(map(str, _OLDEST_VERSION))} or later.")


def start(folder: Path, *args: str, env: Mapping[str, str] | None = None) -> subprocess.Popen[bytes]:
    """A running git with all three streams piped. The caller ends it."""
    command = ["git", *(word for setting in SETTINGS for word in ("-c", setting)), *args]
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    environment = inherited | _ENVIRONMENT | _OFFLINE | dict(env or {})
    try:
        return subprocess.Popen(command, cwd=folder, env=environment, stdin=PIPE, stdout=PIPE, stderr=PIPE)
    except OSError as error:
        if error.filename == "git":
            raise CarrycheckError("git is not installed, or not on PATH.") from error
        raise CarrycheckError(f"Cannot run git in {folder}: {error.strerror}.") from error


def run(
    folder: Path,
    *args: str,
    stdin: bytes = b"",
    ok: tuple[int, ...] = (0,),
    env: Mapping[str, str] | None = None,
) -> bytes:
    with start(folder, *args, env=env) as process:
        try:
            output, errors = process.communicate(stdin)
        except BaseException:
            process.kill()
            raise
    if process.returncode not in ok:
        raise GitError(f"git {args[0]} failed: {errors.decode(errors='replace').strip()}")
    return output
