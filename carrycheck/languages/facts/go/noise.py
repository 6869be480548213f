"""Go calls that say little about what the code is for."""

from __future__ import annotations

import re
from functools import lru_cache

from carrycheck.model.facts import Noise

_LOGGING = re.compile(r"(?i)([\w.]*log(ger)?\.\w+|(Log|Info|Debug|Warn|Warning|Error)[fS]?|level\.[A-Z]\w+)$")
_IDLE = re.compile(r"make|len|cap|\(?(u?int|float)\d*\)?|\w+\.Helper")
_PLUMBING = re.compile(r"(fmt|errors|strings|strconv)\.\w+|append|string|byte|\[\]byte")
# A command line or a query has fewer plain words.
_WORDS_OF_A_SENTENCE = 8


@lru_cache(maxsize=50_000)
def of_call(name: str) -> Noise | None:
    if _LOGGING.match(name):
        return Noise.LOG
    if name in ("fmt.Errorf", "errors.New"):
        return Noise.TEXT
    return Noise.IDLE if _IDLE.fullmatch(name) else Noise.PLUMBING if _PLUMBING.fullmatch(name) else None


def of_argument(name: str, said: str) -> Noise | None:
    is_sentence = name == "fmt.Sprintf" and len(re.findall(r" [a-z]+(?= )", said)) >= _WORDS_OF_A_SENTENCE
    return Noise.TEXT if is_sentence else of_call(name)
