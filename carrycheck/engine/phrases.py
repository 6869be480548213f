"""Names a handful of facts, as a reader would."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence

from carrycheck.model.facts import NAME, PACKAGE_NAME, SIGNATURE, Fact, Kind, readable, telling
from carrycheck.prose import count, listed, plural

_WIDEST_NAME = 70
_OUTPUT = re.compile(r"@?(?:echo|printf|info|log|die)\b")
_BLAND = re.compile(r"append|make|len|new|a function literal|(?:[A-Z]\w*)?(?:Error|Exception)")  # Any code calls these.
_NAMED = (Kind.DECORATOR, Kind.CALL, Kind.BRANCH, Kind.FIELD, Kind.ASSIGNMENT, Kind.ENTRY)
# The most telling kind first, with its words for one and for several.
_NOUNS = {
    Kind.DECORATOR: ("the decorator", "the decorators"),
    Kind.CALL: ("the call to", "the calls to"),
    Kind.ORDER: ("the place of the call to", "the order of the calls to"),
    Kind.SEQUENCE: ("the place of", "the order of"),
    Kind.POSITION: ("the order of the arguments of", "the order of the arguments of"),
    Kind.BRANCH: ("the condition", "the conditions"),
    Kind.FIELD: ("the field", "the fields"),
    Kind.ASSIGNMENT: ("the assignment to", "the assignments to"),
    Kind.ENTRY: ("the entry", "the entries"),
    Kind.PERMISSION: ("the permission to", "the permissions to"),
    Kind.MARKER: ("the marker", "the markers"),
    Kind.KEYWORD: ("the keyword", "the keywords"),
    Kind.ARGUMENT: ("an argument of", "arguments of"),
    Kind.EXIT: ("an early", "an early"),
    Kind.IMPORT: ("the import of", "the imports of"),
    Kind.REQUIREMENT: ("the directive", "the directives"),
    Kind.VALUE: ("the setting", "the settings"),
    Kind.LINE: ("the line", "the lines"),
    Kind.DECLARATION: ("the name", "the names"),
}


def listing(names: Iterable[str], most: int = 3, widest: int = _WIDEST_NAME) -> str:
    third = widest // 3  # The end of a path or of a line tells as much as its start.
    return listed((name if len(name) <= widest else f"{name[:third]}…{name[third - widest :]}" for name in names), most)


def _lines(texts: list[str]) -> str:
    if len(texts) <= 2:
        return f"the {plural(len(texts), 'line')} " + " and ".join(f'"{listing([text])}"' for text in texts)
    # The one with the most words of its own is likeliest to say what they are for.
    main = max(texts, key=lambda text: (not _OUTPUT.match(text), len(set(NAME.findall(text[:_WIDEST_NAME])))))
    return f'"{listing([main])}" and {len(texts) - 1} more lines'


def describe(facts: Sequence[Fact], leading: Collection[str] = ()) -> str:
    """By the most telling kind of those that have a `leading` name, or else of all."""

    def is_led(fact: Fact) -> bool:
        return any(name in leading for name in NAME.findall(fact.name))

    chosen = [fact for fact in telling(facts) or facts if not fact.noise] or facts
    chosen = [fact for fact in chosen if not (fact.kind is Kind.CALL and _BLAND.fullmatch(fact.name))] or chosen
    led = {fact.kind for fact in chosen if is_led(fact)} & {*_NAMED}
    for kind, nouns in sorted(_NOUNS.items(), key=lambda each: each[0] not in led):
        alike = sorted((fact for fact in chosen if fact.kind is kind), key=lambda fact: not is_led(fact))
        if kind is Kind.ARGUMENT and alike and all(fact.name == SIGNATURE for fact in alike):
            return "a part of the signature"
        if kind is Kind.EXIT and alike and all(fact.key.rstrip().endswith(" when") for fact in alike):
            return f'the statement "{listing([readable(alike[0].key).rstrip().removesuffix(" when")])}"'
        if kind is Kind.FIELD and alike and all(fact.slot == "type" for fact in alike):
            return "the declared type"
        if kind is Kind.CALL and alike and all(fact.key.startswith("call <") for fact in alike):
            nouns = ("the element", "the elements")
        if kind is Kind.KEYWORD and alike and all(fact.slot.startswith("export ") for fact in alike):
            return f"the export of {listing(dict.fromkeys(fact.slot.removeprefix('export ') for fact in alike))}"
        if kind is Kind.REQUIREMENT and all(fact.read_as == PACKAGE_NAME for fact in alike):
            nouns = ("the dependency", "the dependencies")
        if names := list(dict.fromkeys(fact.name for fact in alike)):
            if kind is Kind.LINE:
                return _lines(names)
            exits = sum(fact.kind is Kind.EXIT and " when " in fact.key.rstrip() for fact in facts)
            extra = f", with {count(exits, 'early exit')}" if exits and kind is not Kind.EXIT else ""
            return f"{nouns[len(names) > 1]} {listing(names, 2 if kind in (Kind.VALUE, Kind.BRANCH) else 3)}{extra}"
    if moved := next((fact for fact in chosen if fact.kind in (Kind.UNGUARDED, Kind.CONFINED)), None):
        names = [fact.name for fact in chosen if (fact.kind, fact.slot) == (moved.kind, moved.slot)]
        side = "under" if moved.kind is Kind.UNGUARDED else "outside"
        return f"the place of {listing(dict.fromkeys(names))} {side} the condition {listing([moved.slot])}"
    return "the fork's version of it" if any(fact.kind is Kind.CONTENT for fact in facts) else "a comment"
