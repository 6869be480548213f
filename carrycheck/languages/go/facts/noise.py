"""Go calls that say little about what the code is for."""

from __future__ import annotations

import re
from functools import lru_cache

from tree_sitter import Node

from carrycheck.conventions.logs import is_logger
from carrycheck.languages.go.syntax import children, text
from carrycheck.model.facts import DEFINES_FLAG, Noise

_LEVEL = re.compile(r"(?i:trace|debug|info|warn|warning)(?:f|S|ln|w|Context|Depth)?")
_WRITES = re.compile(
    rf"{_LEVEL.pattern}|(?:Error|Print|[Ll]og|Msg)(?:f|S|ln|w|Context|Attrs)?|[A-Z]\w*(?:Debug|Trace)f?"
)
_PREPARES = re.compile(r"V|With\w*|FromContext\w*|Named|Sugar|Enabled|KObj\w*|KRef")
_ENDS = re.compile(r"(?:Fatal|Panic|Exit)(?:f|S|ln|w)?")
_SHORTHAND = 3  # A name this short, such as `l`, says nothing against being a logger.
_FIELD_MAKERS = ("zap", "slog")
_READS = re.compile(r"(?:Get|Is|Has)[A-Z]\w*|String|Error|Name|Len|Since|Now|Seconds|Format|Hex|ObjectKeyFromObject")
_IDLE = re.compile(r"make|len|cap|\(?(u?int|float)\d*\)?|\w+\.Helper")
_PLUMBING = re.compile(r"(fmt|errors|strings|strconv)\.\w+|append|string|byte|\[\]byte")
_HELP = re.compile(r'["`][A-Za-z]\S*(?: [A-Za-z]\S*)+')
# A command line or a query has fewer plain words.
_WORDS_OF_A_SENTENCE = 8


def of_call(call: Node, name: str, is_logged: bool) -> Noise | None:
    """`is_logged` says that its result is only passed to a logger."""
    if _is_logging(call, name):
        return Noise.LOG
    sort = None if name == "make" and text(call).startswith("make(chan") else _by_name(name)  # A buffer may unblock.
    return Noise.LOG if is_logged and (sort or _READS.fullmatch(name.rpartition(".")[2])) else sort


def of_argument(call: Noise | None, name: str, said: str) -> Noise | None:
    """A call that ends the program does work, but its arguments are only its last words."""
    is_sentence = name == "fmt.Sprintf" and len(re.findall(r" [a-z]+(?= )", said)) >= _WORDS_OF_A_SENTENCE
    is_sentence = is_sentence or (name.startswith("fmt.Print") and said.startswith('"'))
    is_sentence = is_sentence or bool(DEFINES_FLAG.search(name) and _HELP.match(said))
    return Noise.TEXT if call is not Noise.LOG and (is_sentence or _has_last_words(name)) else call


@lru_cache(maxsize=50_000)
def _has_last_words(name: str) -> bool:
    owner, _, verb = name.rpartition(".")
    return bool(_ENDS.fullmatch(verb)) and is_logger(owner.rpartition(".")[2])


@lru_cache(maxsize=50_000)
def _by_name(name: str) -> Noise | None:
    if name in ("fmt.Errorf", "errors.New"):
        return Noise.TEXT
    return Noise.IDLE if _IDLE.fullmatch(name) else Noise.PLUMBING if _PLUMBING.fullmatch(name) else None


def _is_logging(call: Node, name: str) -> bool:
    """By the whole chain, as in `klog.V(2).InfoS(...)`: a logger's name, and a verb that writes or prepares a line."""
    if "." in name and "(" not in name and not _may_log(name):
        return False
    *owners, verb = _chain(call)
    if any(map(_ENDS.fullmatch, owners)) or (not owners and not _WRITES.fullmatch(verb)):
        return False
    if not owners or owners[-1] in ("t", "T", "b", "tb"):
        return bool(_LEVEL.fullmatch(verb)) or verb.lower() in ("log", "logf")
    if owners[0] in _FIELD_MAKERS and len(owners) == 1 and not verb.startswith(("New", "Set", "Replace")):
        return True
    if any(map(is_logger, owners)) or owners[0] == "level":
        return bool(_WRITES.fullmatch(verb) or _PREPARES.fullmatch(verb) or any(map(_WRITES.fullmatch, owners[1:])))
    first = next(iter(children(call.child_by_field_name("arguments"))), None)
    is_worded = len(owners[-1]) <= _SHORTHAND and first and first.type.endswith("string_literal")
    return verb == "LoggerFrom" or bool(is_worded and _LEVEL.fullmatch(verb))


@lru_cache(maxsize=50_000)
def _may_log(name: str) -> bool:
    return bool(re.search(r"(?i)log|zap\.|level\.", name) or _LEVEL.fullmatch(name.rpartition(".")[2]))


def _chain(node: Node | None) -> list[str]:
    names = []
    while node and node.type in ("call_expression", "selector_expression"):
        if field := node.child_by_field_name("field"):
            names.append(text(field))
        node = node.child_by_field_name("function") or node.child_by_field_name("operand")
    return [text(node) if node and node.type == "identifier" else "", *reversed(names)]
