"""`call` and `pattern`: the code is there and can run, in the named function or a helper of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from posixpath import dirname

from tree_sitter import Node

from carrycheck.config.requirements import Call, Pattern
from carrycheck.config.shapes import nearest
from carrycheck.languages.go import patterns
from carrycheck.languages.go.calls import Chain, call_of, is_reference
from carrycheck.languages.go.names import Name, last_name
from carrycheck.languages.go.program import Declaration, Kind
from carrycheck.languages.go.syntax import line, text, walk
from carrycheck.prover.arguments import has_arguments
from carrycheck.prover.code import LISTED, Code, proved
from carrycheck.prover.verdict import State, Verdict

# Code that lies more calls deep than this is no helper of the function any more, but merely reachable from it.
HELPER_DEPTH = 4
_LONGEST_QUOTE = 200


def prove(code: Code, requirement: Call | Pattern) -> Verdict:
    """A package may have several `init` functions, and any of them will do."""
    where = requirement.within or requirement.reachable_from
    verdicts = [
        _prove_call(code, requirement, start)
        if isinstance(requirement, Call)
        else _prove_pattern(code, requirement, start)
        for start in (code.functions(where) if where else [None])
    ]
    return max(verdicts, key=lambda verdict: verdict.holds)


def _prove_call(code: Code, requirement: Call, start: Declaration | None) -> Verdict:
    name = Name.of(requirement.call)
    meant = code.meant(name, start)
    mismatches = []
    for function, chain in _searched(code, requirement, start, [name.last]):
        for node, dispatch in sites(code, function, name, meant):
            if not has_arguments(code, requirement.arguments, function, node, chain):
                mismatches.append(f"{function.unit.path}:{line(node)} has `{_brief(call_of(node) or node)}`")
                continue
            lead = code.chain(requirement.reachable_from, start) if requirement.within and start else ()
            last = [] if dispatch else [f"{function.symbol} calls {name} ({function.unit.path}:{line(node)})"]
            return proved(f"{(start or function).symbol} calls {name}", function, node, lead + chain + dispatch, *last)
    if mismatches:
        message = f"{name} is not called with ({', '.join(requirement.arguments or ())})."
        return _broken(message, start, mismatches[:LISTED])
    message = f"{start.symbol} does not call {name}." if start else f"Nothing in the product calls {name}."
    evidence = list(_near_misses(code, name, meant, start))[: 2 * LISTED] if code.explains else []
    if code.explains and not meant and not evidence:
        evidence = list(code.whereabouts(name)) or _similar_calls(code, name, start)
    return _broken(message, start, evidence)


def _prove_pattern(code: Code, requirement: Pattern, start: Declaration | None) -> Verdict:
    pattern, shown = patterns.parse(requirement.pattern), f"`{' '.join(requirement.pattern.split())}`"
    for function, chain in _searched(code, requirement, start, pattern.words, declarations=True):
        synonym = code.synonym(function.unit)
        whole = function.node if function.kind in (Kind.FUNCTION, Kind.METHOD) else function.node.parent
        outer = [] if chain or whole is None else [whole, *(walk(function.node) if not function.code else ())]
        for node in (*code.flow.of(function).nodes, *outer):
            if pattern.matches(node, synonym):
                lead = code.chain(requirement.reachable_from, start) if requirement.within and start else ()
                return proved(f"{function.symbol} has {shown}", function, node, lead + chain)
    evidence = []
    if start and start.code:
        for node in walk(start.code):
            if (cause := code.flow.of(start).cause(node)) and pattern.matches(node, code.synonym(start.unit)):
                evidence.append(f"{start.unit.path}:{line(node)} matches, but {cause}")
    subject = start.symbol if start else "The product"
    return _broken(f"{subject} has no code that matches {shown}.", start, list(dict.fromkeys(evidence)))


def sites(code: Code, function: Declaration, name: Name, meant: list[Declaration]) -> Iterator[tuple[Node, Chain]]:
    """Where the function's live code uses the name, each with the uncertain link that it rests on, if any."""
    nodes = [node for node in code.flow.of(function).nodes if is_reference(node) and last_name(node) == name.last]
    yield from ((node, ()) for node in nodes if code.names.refers(node, function.unit, name, meant))
    if meant:
        guesses = code.graph.links(function, guessed=True)
        yield from ((link.node, (link,)) for link in guesses if link.callee in meant and call_of(link.node))


def _searched(
    code: Code,
    requirement: Call | Pattern,
    start: Declaration | None,
    words: Sequence[str],
    *,
    declarations: bool = False,
) -> Iterator[tuple[Declaration, Chain]]:
    """The functions in which the code counts, each with the chain that leads there."""
    if start:
        yield start, ()
        if any(code.program.holding(*words)):
            helpers = code.graph.reach(start, depth=HELPER_DEPTH) if requirement.within else code.reach(start)
            yield from islice(helpers, 1, None)
        return
    for unit in code.program.holding(*words):
        for function in unit.declarations:
            holds_words = (function.code or declarations) and all(word in text(function.node) for word in words)
            if holds_words and _may_be_used(code, function, {function}):
                yield function, ()


def _may_be_used(code: Code, function: Declaration, seen: set[Declaration]) -> bool:
    """False for a function that only dead code names. Other modules may call an exported method."""
    is_function = function.kind in (Kind.FUNCTION, Kind.METHOD)
    if not is_function or function.name in ("main", "init") or (function.owner and function.name[:1].isupper()):
        return True
    for caller, node in code.graph.mentions(function):
        if caller not in seen and not code.flow.of(caller).cause(node):
            seen.add(caller)
            if _may_be_used(code, caller, seen):
                return True
    return False


def _near_misses(code: Code, name: Name, meant: list[Declaration], start: Declaration | None) -> Iterator[str]:
    """Where a text search would still find the call, and why that does not count."""
    home = start.unit.path if start else ""
    nearest_first = sorted(
        code.sources.containing(name.last), key=lambda path: (path != home, not path.startswith(dirname(home)))
    )
    units = islice(code.program.holding(name.last, among=nearest_first, compiled=False), 4 * LISTED)
    for unit in units:
        for function in unit.declarations:
            if function in meant or not function.code or name.last not in text(function.code):
                continue
            for node in walk(function.code):
                place = f"{unit.path}:{line(node)}"
                if node.type == "comment" and function == start and name.last in text(node):
                    yield f"{place} names it, but in a comment"
                elif is_reference(node) and code.names.refers(node, unit, name, meant):
                    if cause := code.program.exclusion(unit.path) or code.flow.of(function).cause(node):
                        yield f"{place} has it, but {cause}"
                    else:
                        user = start.symbol if start else "the product"
                        yield f"{function.symbol} calls it ({place}), but {user} does not lead there"
                    break
    yield from (f"it is still declared at {each.place}" for each in meant)


def _similar_calls(code: Code, name: Name, start: Declaration | None) -> list[str]:
    nodes = code.flow.of(start).nodes if start else ()
    called = {text(node) for node in nodes if is_reference(node) and call_of(node)}
    return [f"did you mean {spelling}?"] if (spelling := nearest(str(name), called)) else []


def _brief(node: Node) -> str:
    return " ".join(text(node).split())[:_LONGEST_QUOTE]


def _broken(message: str, start: Declaration | None, evidence: Sequence[str]) -> Verdict:
    if start is None:
        return Verdict(State.BROKEN, message, evidence=tuple(evidence))
    if start.node.has_error:
        evidence = [*evidence, f"{start.symbol} has a syntax error, so part of it may not have been read"]
    return Verdict(State.BROKEN, message, start.unit.path, start.line, tuple(evidence))
