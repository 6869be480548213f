"""Calls that say little about what the code is for."""

from __future__ import annotations

import re
from functools import lru_cache

from carrycheck.conventions.logs import is_logger
from carrycheck.model.facts import Noise

_WRITES = frozenset({"trace", "debug", "verbose", "info", "log", "warn", "warning", "error", "exception", "critical"})
_PRINTS = ("print", "pprint", "warnings.warn", "traceback.print_exc")
_PLUMBING = re.compile(
    r"str|repr|int|float|bool|list|tuple|dict|set|type|isinstance|super|(?:typing\.)?cast|String|Number|Boolean"
    r"|json\.dumps|JSON\.stringify|.*\.(?:format|join|items|keys|values|toString)"
)
_FAILURE = re.compile(r"(?:Error|Exception|Warning)$")


@lru_cache(maxsize=50_000)
def of_call(name: str, is_logged: bool) -> Noise | None:
    """`is_logged` says that its result is only passed to a logger."""
    owner, _, verb = name.rpartition(".")
    if name in _PRINTS or (verb in _WRITES and is_logger(owner)):
        return Noise.LOG
    sort = Noise.IDLE if name == "len" else Noise.PLUMBING if _PLUMBING.fullmatch(name) else None
    return Noise.LOG if sort and is_logged else sort


def of_argument(call: Noise | None, name: str, said: str) -> Noise | None:
    """Which error is raised is behaviour, and its sentence is not."""
    return Noise.TEXT if not call and '"' in said and " " in said and _FAILURE.search(name) else call
