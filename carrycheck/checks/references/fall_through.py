"""A `case` that ended on each side and runs on in the head, as when two new ones were left with one `break`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from carrycheck.checks.references import rules
from carrycheck.checks.references.clashes.claims import code, with_lines
from carrycheck.conventions import roles
from carrycheck.findings import Finding
from carrycheck.git.snapshot import Snapshot

ENDINGS = (".c", ".h", ".cc", ".cpp", ".hpp", ".m", ".java", ".js", ".jsx", ".mjs", ".ts", ".tsx", ".php")
_LABEL = re.compile(r"(?m)^([ \t]*)(case\b(?:'.'|::|[^:;{}\n])+|default *):")
_ENDS = re.compile(r"(?i)\s*(?:(?:break|return|continue|throw|goto|yield|exit|abort)\b|\W*\w*fall_?thr)")
_SAYS_SO = re.compile(rb"(?i)(?://|/\*)[^\n]{0,40}falls?[ -]?thr.*")


def _falling(data: bytes) -> dict[tuple[str, str], int]:
    """Each label that has statements and runs on, with the next label."""
    source, found = code(_SAYS_SO.sub(b"break;", data)), {}
    for (label, line), (following, _) in pairwise(with_lines(source, _LABEL.finditer(source))):
        body = re.sub(r"(?m)^[ \t]*#.*", "", source[label.end() : following.start()])
        if label[1] != following[1] or body.count("{") != body.count("}") or re.search(r"\bswitch\b", body):
            continue
        # Of the statements at the depth of its first, the last.
        lines = [each for each in body.split("\n") if each.strip(" \t{});")]
        depth = min((len(each) - len(each.lstrip()) for each in lines), default=0)
        last = [each for each in lines if not each[depth].isspace()][-1:]
        if last and not any(map(_ENDS.match, last[0].split(";"))):
            found[" ".join(label[2].split()), " ".join(following[2].split())] = line
    return found


def findings(path: str, base: Snapshot, upstream: Snapshot, head: Snapshot) -> Iterator[Finding]:
    """Raises `Unreadable`."""
    falling = head.parsed(path, _falling) if b"case" in head.read(path) else {}
    sides = (base, upstream) if falling else ()
    before = {label for tree in sides for label, _ in tree.parsed(path, _falling)}
    known = {" ".join(each[2].split()) for tree in sides for each in _LABEL.finditer(tree.text(path))}
    for (label, following), line in falling.items():
        if label in known - before:
            message = f"`{label}` now runs on into `{following}`, which it did on neither side."
            yield rules.FALLS_THROUGH.finding(path, message, symbol=label, line=line, impact=roles.impact_of(path))
