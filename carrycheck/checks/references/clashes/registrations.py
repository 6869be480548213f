"""Names that a program registers as it starts: flags, metrics and routes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from carrycheck.checks.references.clashes.claims import Claim, Kind, Reach, code, with_lines

_FLAG = Kind("flag", "so the program stops as it starts", is_named=False)
_GLOBAL_FLAG = replace(_FLAG, reach=Reach.FOLDER)
_METRIC = Kind("metric", "and a registry refuses the second", Reach.TREE, is_named=False)
_ROUTE = Kind("route", "so one of the two handlers is never reached", is_named=False)


class _Form(NamedTuple):
    kind: Kind
    hints: tuple[bytes, ...]  # A file that has none of these is not searched.
    pattern: str  # The groups `key`, `also` and `how` make up what is claimed, and `on` names the set.


_GO_TYPE = r"(?:(?:Bool|String|U?[iI]nt|Float|Duration|IP|Bytes|Count|Text|Func)\w*|Var)"
_GO_NAME = r"""\(\s*(?:[^,"\n]+,\s*)?"(?P<key>[\w.-]+)"(?:,\s*"(?P<also>\w)")?"""
_VERB = "(?i:get|post|put|patch|delete|head|options)"
_FORMS = {
    "go": (
        _Form(_GLOBAL_FLAG, (b'flag"',), rf"\b(?P<on>p?flag)(?:\.CommandLine)?\.{_GO_TYPE}{_GO_NAME}"),
        _Form(
            _FLAG,
            (b"FlagSet", b"Flags()", b"kingpin"),
            rf"(?m)^[ \t]*+(?:[\w.]+ :?= )?(?!p?flag\.|zap\.|s?log\.|attribute\.)(?P<on>[\w.]+(?:\(\))?)"
            rf"\.(?:{_GO_TYPE}|Flag){_GO_NAME}(?=,)",
        ),
        _Form(
            _METRIC,
            (b"Opts{",),
            r"""(?:Counter|Gauge|Histogram|Summary)Opts\{(?![^{}]*ConstLabels)"""
            r"""(?=(?:[^{}]*?Namespace:\s*(?P<on>[^,]+))?)(?=(?:[^{}]*?Subsystem:\s*(?P<how>[^,]+))?)"""
            r"""[^{}]*?\bName:\s*"(?P<key>\w+)"[,}]""",
        ),
        _Form(
            _ROUTE,
            (b'("/', b'("GET /', b'("POST /', b'("PUT /', b'("PATCH /', b'("DELETE /'),
            rf"""(?m)^[ \t]*+(?P<on>[\w.]+)\.(?:Handle(?:Func)?|(?P<how>{_VERB}))\("(?P<key>(?:[A-Z]+ )?/[^"]*)","""
            r"""(?!.*\)\.(?:$|Host|Queries|Headers))(?:.*\.Methods\((?P<methods>[^)]*))?""",
        ),
    ),
    "python": (
        _Form(
            _FLAG,
            (b".add_argument(",),
            r"""\b(?P<on>\w+)\.add_argument\(\s*(?:["']-(?P<also>\w)["'],\s*)?["']--(?P<key>[\w.-]+)["']""",
        ),
        _Form(
            _METRIC,
            (b"prometheus_client",),
            r"""\b(?:Counter|Gauge|Histogram|Summary)\(\s*(?:name=)?["'](?P<key>[\w:]+)["'],"""
            r"""(?![^)]{0,500}(?:registry|namespace|subsystem)=)""",
        ),
        _Form(
            _ROUTE,
            (b'("/', b"('/"),
            rf"""@(?P<on>\w+)\.(?:route|(?P<how>{_VERB}))\(\s*["'](?P<key>/[^"']*)["']"""
            r"""(?:[^)]{0,300}methods=[\[(](?P<methods>[^])]*))?""",
        ),
    ),
    "script": (
        _Form(
            _METRIC,
            (b"prom-client",),
            r"""\bnew [\w.]*(?:Counter|Gauge|Histogram|Summary)\(\{\s*name:\s*["'](?P<key>[\w:]+)["']""",
        ),
        # With `next`, a handler may pass the request on.
        _Form(
            _ROUTE,
            (b'("/', b"('/"),
            rf"""(?m)^[ \t]*+(?P<on>app|server|fastify|\w*[rR]outer)\.(?P<how>{_VERB})"""
            r"""\(["'](?P<key>/[^"']*)["'],(?!.*\bnext\b)""",
        ),
    ),
    "java": (_Form(_ROUTE, (b"Mapping(",), rf"""@(?P<how>{_VERB})Mapping\((?:\w+ = )?"(?P<key>[^"]*)"\)"""),),
}
METRICS = [hint for forms in _FORMS.values() for form in forms if form.kind is _METRIC for hint in form.hints]
_LONGEST_LINE = 300
_FUNCTION = re.compile(r"(?:func (?:\([^)]*\) )?|def |function |class )(\w+)")


def of(language: str, data: bytes) -> Iterator[Claim]:
    if not (forms := [form for form in _FORMS[language] if any(hint in data for hint in form.hints)]):
        return
    source = code(data.replace(b"//", b"") if language == "python" else data)
    lines = [line[:_LONGEST_LINE] for line in source.split("\n")]
    blocks: list[str] = []
    for kind, _, pattern in forms:
        for found, line in with_lines(source, re.finditer(pattern, source)):
            parts = {name: text or "" for name, text in found.groupdict().items()}
            blocks = blocks or _blocks(lines)
            last = line + found[0].strip().count("\n") + found[0].startswith("@")  # A decorator, with its function.
            group, member = parts.get("on", ""), " ".join(" ".join(lines[line - 1 : last]).split())
            group += f" {blocks[line - 1]}" if kind.reach is Reach.FILE else ""
            group += f" {parts.get('how', '')}" if kind is _METRIC else ""
            has_letter = parts.get("also") and (language != "go" or "P(" in found[0])
            for key in (_key(kind, parts), *([f"-{parts['also']}"] if has_letter else [])):
                yield Claim(kind, group, key, member, line)


def _key(kind: Kind, parts: dict[str, str]) -> str:
    if kind is not _ROUTE:
        return parts["key"] if kind is _METRIC else f"--{parts['key']}"
    methods = re.findall(r"\w+", (parts["how"] or parts.get("methods", "")).replace("http.Method", "").upper())
    return f"{'/'.join(sorted(methods))} {parts['key']}".strip()


def _blocks(lines: list[str]) -> list[str]:
    """For each line, the heads of the blocks around it. A function goes by its name alone."""
    found, around = [], list[tuple[int, str]]()
    for line in lines:
        if (text := line.strip()) and not text.startswith(")"):
            indent = len(line) - len(line.lstrip())
            while around and around[-1][0] >= indent:
                around.pop()
            found.append(around[-1][1] if around else "")
            named = _FUNCTION.search(text)
            around.append((indent, f"{found[-1][-200:]}/{named[1] if named else text}"))
        else:
            found.append("")
    return found
