"""`call` and `symbol` in Python and TypeScript. Their facts hold only code that can run."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from carrycheck.config import requirements as kinds
from carrycheck.languages.registry import bare_name
from carrycheck.model.facts import LOCAL, Fact, Kind
from carrycheck.prover import script_tests
from carrycheck.prover.calls import HELPER_DEPTH
from carrycheck.prover.code import LISTED
from carrycheck.prover.script_code import Member, ScriptCode, Use, Words, ends_in, words_of
from carrycheck.prover.verdict import Settled, State, Verdict

_KEYWORD = re.compile(r"(\w+)=(?!=)(.*)", re.DOTALL)


def prove(code: ScriptCode, requirement: kinds.Requirement) -> Verdict | None:
    """None where these languages have nothing of what it names."""
    try:
        match requirement:
            case kinds.Call():
                return _prove_call(code, requirement)
            case kinds.Symbol():
                return _prove_symbol(code, requirement.symbol)
            case kinds.GoTest():
                return script_tests.prove(code, requirement)
            case kinds.Gate(within=written) | kinds.Pattern(within=str(written)) if found := code.find(written):
                message = (
                    f"The {requirement} can be proved only in Go. Declare a `call` or a `line` for {found[0].path}."
                )
                return Verdict(State.UNRESOLVED, message)
    except Settled as settled:
        return settled.verdict
    return None


def _only(code: ScriptCode, written: str) -> Member | None:
    found = code.find(written)
    if len(found) > 1:
        candidates = tuple(f"{'.'.join(each.words)} ({each.path}:{each.unit.line})" for each in found[: 2 * LISTED])
        message = f"{written} has {len(found)} candidates: name one of them."
        raise Settled(Verdict(State.UNRESOLVED, message, evidence=candidates))
    for path, unit in found:
        if line := dict(code.outline(path).doubled).get(unit.name):
            raise Settled(Verdict(State.UNRESOLVED, f"{written} is defined twice, so one hides the other.", path, line))
    return found[0] if found else None


def _prove_symbol(code: ScriptCode, written: str) -> Verdict | None:
    if found := _only(code, written):
        return Verdict(State.HOLDS, f"{written} is declared.", found.path, found.unit.line)
    wanted = words_of(written)
    for member in code.members(wanted[-1]) if len(wanted) > 1 else ():
        for fact in member.unit.facts if wanted[-1] in member.unit.words else ():
            is_attribute = fact.kind is Kind.ASSIGNMENT and words_of(fact.name)[:1] in (("self",), ("this",))
            own = (*member.words[:-1], *words_of(fact.name)[1:]) if is_attribute else (*member.words, fact.name)
            if (is_attribute or fact.slot.startswith("field ")) and ends_in(own, wanted):
                return Verdict(State.HOLDS, f"{written} is declared.", member.path, fact.line)
    return None


def _prove_call(code: ScriptCode, requirement: kinds.Call) -> Verdict | None:
    where, wanted = requirement.within or requirement.reachable_from, words_of(requirement.call)
    start = _only(code, where) if where else None
    if (where and not start) or not wanted:
        return None
    searched = (
        code.reach(start, HELPER_DEPTH if requirement.within else None)
        if start
        else ((each, ()) for each in code.members(wanted[-1]))
    )
    uses = [(use, chain) for each, chain in searched for use in code.uses(each) if use.written[-1:] == wanted[-1:]]
    certain = [(use, chain) for use, chain in uses if any(ends_in(each, wanted) for each in use.meanings)]
    likely = certain or [(use, chain) for use, chain in uses if _may_be_method(code, use, wanted)]
    for use, chain in likely:
        if requirement.arguments is None or _fits(requirement.arguments, _arguments(code, use)):
            lead, doubt = _lead(code, requirement, start), "" if certain else ", if that object is one"
            message = f"{start or use.user} calls {requirement.call}{doubt}."
            evidence = tuple(map(str, (*lead, *chain, use)))
            return Verdict(State.HOLDS if certain else State.UNCERTAIN, message, use.user.path, use.fact.line, evidence)
    path, line = (start.path, start.unit.line) if start else ("", None)
    if likely:
        message = f"{requirement.call} is not called with ({', '.join(requirement.arguments or ())})."
        return Verdict(State.BROKEN, message, path, line, tuple(str(use) for use, _ in likely[:LISTED]))
    if not start:
        return None
    evidence = (*(str(use) for use, _ in uses[:LISTED]), *_mentions(code, start, wanted[-1], uses))
    return Verdict(State.BROKEN, f"{start} does not call {requirement.call}.", path, line, evidence)


def _may_be_method(code: ScriptCode, use: Use, wanted: Words) -> bool:
    """It is called on a value whose class syntax does not tell, and the named class has such a method."""
    is_on_value = use.fact.key.startswith((f"call {LOCAL}", "call .", "call this.")) or len(use.written) > 1
    methods = (each for each in code.find(".".join(wanted)) if "." in each.unit.name)
    return is_on_value and "." in use.fact.key and not use.targets and any(methods)


def _lead(code: ScriptCode, requirement: kinds.Call, start: Member | None) -> tuple[Use, ...]:
    """The chain from the entry point to the named function."""
    if not (start and requirement.within and requirement.reachable_from):
        return ()
    if not (entry := _only(code, requirement.reachable_from)):
        raise Settled(Verdict(State.UNRESOLVED, f"The product has no function {requirement.reachable_from}."))
    reached = dict(code.reach(entry))
    if start in reached:
        return reached[start]
    for each, chain in reached.items():
        for use in code.uses(each):
            if use.written[-1] == bare_name(start.unit.name) and _may_be_method(code, use, start.words):
                message = f"{entry} leads to {start}, if that object is one."
                raise Settled(
                    Verdict(State.UNCERTAIN, message, each.path, use.fact.line, tuple(map(str, (*chain, use))))
                )
    message = f"No chain of calls leads from {entry} to {start}."
    raise Settled(Verdict(State.BROKEN, message, start.path, start.unit.line))


def _mentions(code: ScriptCode, start: Member, name: str, uses: Sequence[tuple[Use, object]]) -> Iterator[str]:
    live = {use.fact.line for use, _ in uses if use.user == start}
    own = {line.strip() for line in start.unit.source.split("\n") if name in line}
    for number, line in enumerate(code.tree.text(start.path).split("\n"), 1) if own else ():
        if line.strip() in own and number not in live and number >= start.unit.line:
            yield f"{start.path}:{number} names it, but in no call that can run: `{line.strip()[:120]}`"
            return


def _arguments(code: ScriptCode, use: Use) -> list[str]:
    facts, data = use.user.unit.facts, code.tree.read(use.user.path)
    found: list[Fact] = []
    for fact in facts[facts.index(use.fact) + 1 :] if use.fact.kind is not Kind.ARGUMENT else ():
        if (fact.kind, fact.name) != (Kind.ARGUMENT, use.fact.name.lstrip("@")):
            break
        found.append(fact)
    return [data[fact.span.bytes_in(data)].decode(errors="replace") for fact in found]


def _fits(patterns: Sequence[str], arguments: Sequence[str]) -> bool:
    """Keywords come last and in any order."""

    def plain(texts: Sequence[str]) -> list[str]:
        said = [re.sub(r"\s+|,(?=\s*[)\]}])", "", each).replace("'", '"') for each in texts]
        return sorted(said, key=lambda each: found[1] if (found := _KEYWORD.match(each)) else "")

    def match(wanted: list[str], given: list[str]) -> bool:
        if not wanted:
            return not given
        if wanted[0] == "$$$":
            return any(match(wanted[1:], given[skipped:]) for skipped in range(len(given) + 1))
        pattern = re.sub(r"(?:\\\$){3}|\\\$\w+", ".*", re.escape(wanted[0]))
        return bool(given and re.fullmatch(pattern, given[0])) and match(wanted[1:], given[1:])

    wanted, given = plain(patterns), plain(arguments)
    named = {found[1] for each in wanted if (found := _KEYWORD.match(each))}
    if "$$$" in wanted:  # It also stands for any keyword that is not named.
        given = [each for each in given if not (found := _KEYWORD.match(each)) or found[1] in named]
    return match(wanted, given)
