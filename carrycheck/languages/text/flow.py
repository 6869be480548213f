"""The conditions and loops of a shell script or a Makefile, and what follows its last `exit`."""

from __future__ import annotations

import re

from carrycheck.model.facts import Fact, Kind, comment

_OPENS = re.compile(r"(?:if|while|until|for|case|ifn?eq|ifn?def)\b(?!.*\b(?:fi|done|esac)\W*$)")
_TURNS, _CLOSES = re.compile(r"(?:else|elif)\b"), re.compile(r"(?:fi|done|esac|endif)\b")
_ENDS = re.compile(r"exit(?: \S+)?$|exec [^\d<>]")


def with_flow(facts: list[Fact], margins: set[int]) -> list[Fact]:
    """`margins` are the lines that are not indented."""
    blocks: list[tuple[int, int]] = []  # For each open one, its fact and the line of its `else`.
    has_ended = False
    for index, fact in enumerate(facts):
        if fact.kind is not Kind.LINE:
            continue
        if has_ended:
            facts[index] = comment(fact.name, fact.line)
        elif _OPENS.match(fact.name):
            blocks.append((index, 0))
        elif blocks and _TURNS.match(fact.name):
            blocks[-1] = blocks[-1][0], blocks[-1][1] or fact.line
        elif blocks and _CLOSES.match(fact.name):
            first, turn = blocks.pop()
            start = facts[first].line
            facts[first] = facts[first]._replace(reach=(1, (turn or fact.line) - start - 1, fact.line - start - 1))
        else:
            has_ended = not blocks and fact.line in margins and bool(_ENDS.match(fact.name))
    return facts
