"""The values of enums and typed constants, and the numbers of protobuf's fields."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from carrycheck.checks.references.clashes.claims import Claim, Kind, Reach, code, integer, with_lines
from carrycheck.errors import ParseError
from carrycheck.files import decode

VALUE = Kind("value", "so one stored value means two things", is_by_habit=True)
_TYPED = replace(VALUE, reach=Reach.FOLDER)
_IN_A_ROW = replace(VALUE, is_row=True)
_FIELD = Kind("number", "which protoc refuses")

_ENUM = re.compile(
    r"enum(?<!\wenum)(?:(?: class| struct)?\s+(\w+))?(?:\s*:[\w :]+|\s+implements[\w ,<>]+)?\s*"
    r"\{((?:[^{}]|\{[^{}]*\})*+)\} *(\w*)"
)
_ENUM_MEMBER = re.compile(
    r"""(?:@\w+\s+)*([A-Za-z_]\w*)\s*(?:=\s*([^,]*)|\(\s*([^,()]*)(?:[^()]|\([^()]*\))*+\)[^,]*)?"""
)
_PYTHON_ENUM = re.compile(r"(?m)^( *)class (\w+)\([^)]*(?:Enum|Flag|Choices)\b[^)]*\):.*\n((?:\1[ \t].*\n|\n)*+)")
_PYTHON_MEMBER = re.compile(r"(?m)^[ \t]+([A-Za-z]\w*) = (auto|enum\.auto|[^,#\n]*)")
_GO_BLOCK = re.compile(r"\nconst (?:\(\n((?:[^)\n].*\n|\n)*+)|(.*))")
_GO_MEMBER = re.compile(r"(?m)^\t?(\w+)(?: +([\w.]+))?(?: *= (.*\S))? *$")
_GO_BUILT_IN = re.compile(r"u?int\d*|uintptr|byte|rune|string|bool|float\d+|time\.Duration|\w+\.FileMode")
_IOTA = re.compile(r"(?:(\w+) ?\+ ?)?iota(?: ?([-+]) ?(\w+))?")
# `#define MSG_PING 3`, `static final int MSG_PING = 3;`, and the same in Go, Python and TypeScript.
_PLAIN = re.compile(
    r"(?m)^(?:#define +|[ \t]*(?:\w+ ){0,5}?)(([A-Z][A-Z\d]*_|[A-Za-z][a-z]+(?=[A-Z]))\w+)(?: *= |[ \t]+)(\w+);? *$"
)
_MAY_NUMBER = re.compile(rb"enum\b|#define|[A-Z]\w* = \d")
_PROTO = re.compile(
    r"\b(?P<block>message|enum|oneof|extend|service)\s+(?P<name>[\w.]+)\s*\{|(?P<brace>[{}])"
    r"|\boption\b[^;{]*|\[[^][]*+\]|\breserved\s(?P<reserved>[^;]*)|\b(?P<field>\w+)\s*=\s*(?P<number>\d{1,10})\b"
)
_LONGEST_RANGE = 30  # Of reserved numbers. A fork takes the next that is free.
_DEEPEST = 100


def _members(kind: Kind, group: str, members: Iterable[tuple[str, str | None, int]]) -> Iterator[Claim]:
    """One with no value follows the one before it. A text twice is mostly two names for one thing."""
    following: int | None = 0
    for name, written, line in members:
        value = following if written is None else integer(written)
        following = None if value is None else value + 1
        if value is not None:
            yield Claim(kind, group, str(value), name, line, is_counted=written is None)
        elif written and re.fullmatch(r"""(["'])[^"']+\1""", written):
            yield Claim(replace(kind, is_sure=False), group, f'"{written[1:-1]}"', name, line)


def of_braces(data: bytes, is_counted: bool = True) -> Iterator[Claim]:
    """C and its heirs. Java gives a value through the constructor."""
    if not _MAY_NUMBER.search(data):
        return
    source = re.sub(r"(?m)^[ \t]*#(?!define).*", "", code(data))
    for enum, first in with_lines(source, _ENUM.finditer(source)):
        body, first = enum[2].partition(";")[0], first + source.count("\n", enum.start(), enum.start(2))
        members = [
            (each[1], value and value.strip(), first + line - 1)
            for each, line in with_lines(body, _ENUM_MEMBER.finditer(body))
            if (value := each[2] or each[3]) or is_counted
        ]
        yield from _members(VALUE, enum[1] or enum[3] or "".join(each[0] for each in members[:1]), members)
    yield from _plain(re.sub(_ENUM, lambda enum: "\n" * enum[0].count("\n"), source))


def of_java(data: bytes) -> Iterator[Claim]:
    return of_braces(data, is_counted=False)


def of_python(data: bytes) -> Iterator[Claim]:
    source = code(data.replace(b"//", b"")) + "\n"
    for enum, first in with_lines(source, _PYTHON_ENUM.finditer(source)):
        body = re.split(r"\n\s*(?:def |@|class )", enum[3])[0]
        members = with_lines(body, _PYTHON_MEMBER.finditer(body))
        yield from _members(VALUE, enum[2], ((each[1], each[2].strip(), first + line) for each, line in members))
    yield from _plain(re.sub(r"(?m)^[ \t].*|#.*", "", source))


def of_go(data: bytes) -> Iterator[Claim]:
    source = decode(data) if b"\nconst " in data else ""
    for block, first in with_lines(source, _GO_BLOCK.finditer(source)):
        body, group, formula = code((block[1] or block[2] or "").encode()), "", ""
        for position, (each, line) in enumerate(with_lines(body, _GO_MEMBER.finditer(body))):
            if each[3]:
                converted = re.fullmatch(r"(\w+)\((.*)\)", each[3])
                named, formula = (converted[1], converted[2]) if converted else (each[2] or "", each[3])
                group = "" if _GO_BUILT_IN.fullmatch(named) else named
            value, line = _iota(formula, position), first + line + bool(block[1])
            if each[1] != "_" and value is not None:
                group = group or each[1]
                yield Claim(_TYPED, group, str(value), each[1], line, is_counted=True)
            elif group and each[1] != "_":
                yield from _members(_TYPED, group, [(each[1], formula, line)])
            elif each[3]:
                yield from (claim._replace(line=line) for claim in _plain(f"{each[1]} = {formula}"))


def _iota(formula: str, position: int) -> int | None:
    if re.fullmatch(r"1 ?<< ?iota", formula):
        return 1 << min(position, 64)
    if not (found := _IOTA.fullmatch(formula)) or (offset := integer(found[1] or found[3] or "0")) is None:
        return None
    return position + (-offset if found[2] == "-" else offset)


def _plain(source: str) -> Iterator[Claim]:
    for each, line in with_lines(source, _PLAIN.finditer(source)):
        if (value := integer(each[3])) is not None:
            yield Claim(_IN_A_ROW, f"{each[2]}*", str(value), each[1], line)


def of_proto(data: bytes) -> Iterator[Claim]:
    source, blocks = code(data), list[str]()
    for each, line in with_lines(source, _PROTO.finditer(source)):
        if len(blocks) > _DEEPEST:
            raise ParseError(f"it nests deeper than {_DEEPEST} levels", line)
        group = ".".join(filter(None, blocks))
        if each["brace"] == "}":
            del blocks[-1:]
        elif each["block"] or each["brace"]:
            has_aliases = each["block"] == "enum" and "allow_alias" in source[each.end() : source.find("}", each.end())]
            blocks.append("?" if has_aliases else "" if each["block"] in ("oneof", None) else each["name"])
        elif each["field"] and group and "?" not in blocks:
            yield Claim(_FIELD, group, each["number"], each["field"], line)
        for low, high in re.findall(r"(?<![\w\"])(\d{1,10})(?:\s+to\s+(\d{1,10}))?", each["reserved"] or ""):
            numbers = range(int(low), int(high or low) + 1)[:_LONGEST_RANGE]
            yield from (Claim(_FIELD, group, str(number), "reserved", line) for number in numbers)
