"""The head's Go code as the proofs see it: finds the declared names, and says why one is not there."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice

from tree_sitter import Node

from carrycheck.config.requirements import Symbol
from carrycheck.config.shapes import nearest
from carrycheck.languages.go import patterns, testing
from carrycheck.languages.go.calls import Chain, Graph
from carrycheck.languages.go.constants import Constants, literal
from carrycheck.languages.go.liveness import Flow
from carrycheck.languages.go.names import Name, Names, last_name
from carrycheck.languages.go.program import Declaration, Program, Unit
from carrycheck.languages.go.resolve import Resolver
from carrycheck.languages.go.scopes import How, Local
from carrycheck.languages.go.sources import Sources
from carrycheck.languages.go.syntax import line, text
from carrycheck.prover.verdict import Settled, State, Verdict

LISTED = 5
# A controller reaches some hundreds of functions. The bound keeps a search of a vast program to seconds.
_REACHED = 4_000
_MISTYPED_LETTERS = 8


class Code:
    """Where only the verdict matters, `explains=False` saves the search for near misses."""

    def __init__(self, sources: Sources, tags: Iterable[str], *, explains: bool = True) -> None:
        self.explains = explains
        self.sources = sources
        self.program = Program(sources, tags)
        self.resolver = Resolver(self.program)
        self.constants = Constants(self.resolver)
        self.flow = Flow(self.constants)
        self.graph = Graph(self.resolver, self.flow)
        self.names = Names(self.resolver)
        self._whereabouts: dict[Name, tuple[str, ...]] = {}
        self.specs = cache(testing.specs)

    def function(self, written: str) -> Declaration:
        """Raises `Settled` unless exactly one function has the name."""
        return self.only(written, self.functions(written))

    def functions(self, written: str) -> list[Declaration]:
        """The one function of that name, or the `init` functions of one package."""
        name = Name.of(written)
        found = self.names.find(name, functions=True) or [each for each in self.names.find(name) if each.code]
        if not found:
            message = f"The product has no function {written}."
            raise Settled(Verdict(State.UNRESOLVED, message, evidence=self.whereabouts(name)))
        is_init = name.last == "init" and len({each.unit.folder for each in found}) == 1
        return found if is_init else [self.only(written, found)]

    def only(self, written: str, found: list[Declaration]) -> Declaration:
        if len(found) > 1:
            candidates = [f"{self.names.shortest(each) or each.symbol} ({each.place})" for each in found[: 2 * LISTED]]
            message = f"{written} has {len(found)} candidates: name one of them."
            raise Settled(Verdict(State.UNRESOLVED, message, evidence=tuple(candidates)))
        return found[0]

    def meant(self, name: Name, user: Declaration | None) -> list[Declaration]:
        """The one declaration of a symbol that `user` is to use, or none if it is from outside the tree."""
        found = self.names.find(name, folders=self._visible(user, name)) if user else []
        # A bare name that the function cannot see is matched as written, wherever it is declared.
        if not found and (name.qualifier or not user):
            found = self.names.find(name)
        is_imported = user is not None and name.qualifier in user.unit.file.imports
        may_be_renamed = not found and not is_imported and name.qualifier.isalnum() and name.qualifier.islower()
        if may_be_renamed and not self._is_in_use(name.qualifier):
            found = [each for each in self.names.find(Name("", name.last)) if not each.owner]
        return [self.only(str(name), found)] if found else []

    def whereabouts(self, name: Name) -> tuple[str, ...]:
        """For a name that nothing compiled declares: where it does occur, or the nearest spelling."""
        if self.explains and name not in self._whereabouts:
            self._whereabouts[name] = self._hints(name)
        return self._whereabouts.get(name, ())

    def _hints(self, name: Name) -> tuple[str, ...]:
        namesakes = self._some_declared(name.last)
        excluded = [
            each for each in namesakes if self.names.fits(name, each) and self.program.exclusion(each.unit.path)
        ]
        if excluded:
            causes = ((each.place, self.program.exclusion(each.unit.path)) for each in excluded[:LISTED])
            return tuple(f"{place} declares it, but {cause}" for place, cause in causes)
        if not namesakes and (spelling := nearest(name.last, self._vocabulary(name))):
            namesakes = self._some_declared(spelling)
        namesakes.sort(key=lambda each: each.owner != name.qualifier)
        offers = ((each.owner or each.unit.file.package, each) for each in namesakes[:LISTED])
        return tuple(f"did you mean {qualifier}.{each.name} ({each.place})?" for qualifier, each in offers)

    def reach(self, entry: Declaration) -> Iterator[tuple[Declaration, Chain]]:
        """All that an entry point leads to. Raises `Settled` where that is too much to search."""
        for count, found in enumerate(self.graph.reach(entry, callbacks=True)):
            if count > _REACHED:
                message = f"{entry.symbol} leads to more than {_REACHED:,} functions: name an entry point nearer by."
                raise Settled(Verdict(State.UNDECIDED, message, entry.unit.path, entry.line))
            yield found

    def chain(self, entry: str | None, function: Declaration) -> Chain:
        """Raises `Settled` with the broken link if the entry point does not lead to the function."""
        if entry is None:
            return ()
        start = self.function(entry)
        reached: set[Declaration] = set()
        is_named = function == start or function.name[:1].isupper() or any(self.graph.mentions(function))
        for found, chain in self.reach(start) if is_named else ():
            if found == function:
                return chain
            reached.add(found)
        message = f"No chain of calls leads from {start.symbol} to {function.symbol}."
        evidence = tuple(self._broken_links(function, reached)) if self.explains else ()
        raise Settled(Verdict(State.BROKEN, message, function.unit.path, function.line, evidence))

    def synonym(self, unit: Unit) -> patterns.Synonym:
        """A name matches under any import alias, and a name or literal matches a variable or constant that holds it."""

        def same(wanted: Node, found: Node) -> bool:
            if (value := literal(wanted)) is not None:
                held = self.constants.value(found, unit)
                return type(held) is type(value) and held == value
            if wanted.type not in ("selector_expression", "qualified_type", "identifier"):
                return False
            if isinstance(local := unit.scopes(found).of(found), Local):
                values = [each.value for each in local.reaching(found) if each.how is How.WHOLE]
                if len(values) != 1 or values[0] is None or len(local.assignments) != 1:
                    return False
                return text(values[0]) == text(wanted) or same(wanted, values[0])
            meaning = self.resolver.meaning(found, unit) if last_name(found) == last_name(wanted) else None
            if meaning is None or isinstance(meaning, Local) or meaning.owner:
                return False
            return self.names.fits(Name.of(text(wanted)), meaning)

        return same

    def _visible(self, user: Declaration, name: Name) -> set[str | None]:
        imports = user.unit.file.imports
        paths = [imports[name.qualifier]] if name.qualifier in imports else imports.values()
        return {user.unit.folder, *(self.program.folder_of(path, user.unit.folder) for path in paths)}

    def _is_in_use(self, qualifier: str) -> bool:
        """False for a package or import alias that has been renamed all through the tree."""
        word = qualifier.encode()
        use = re.compile(word + rb"(?<![\w/.]" + word + rb")\.\w")  # A pattern that begins with text is searched fast.
        return any(use.search(self.sources.read(path)) for path in self.sources.paths)

    def _some_declared(self, word: str) -> list[Declaration]:
        """Enough of them for a hint, compiled or not."""
        paths = self.sources.declaring_function(word) or None
        units = islice(self.program.holding(word, among=paths, compiled=False), 10 * LISTED)
        return [each for unit in units for each in unit.by_name.get(word, ())]

    def _vocabulary(self, name: Name) -> set[str]:
        """Function names, and the words of the files that hold the qualifier."""
        words = self.sources.function_names()
        qualifier = re.split(r"[./]", name.qualifier)[-1]
        start = re.compile(rb"\b" + re.escape(name.last[:2].encode(errors="replace")) + rb"\w+")
        for path in self.sources.containing(qualifier):
            words.update(word.decode(errors="replace") for word in start.findall(self.sources.read(path)))
        return {word for word in words if _may_be_mistyped(name.last, word)} - {name.last}

    def _broken_links(self, function: Declaration, reached: set[Declaration]) -> Iterator[str]:
        """Climbs from the function through its callers, up to where the chain ends."""
        seen, climbing = {function}, [function]
        for current in climbing:
            mentions = list(self.graph.mentions(current))
            if not mentions:
                yield f"broken link: nothing calls {current.symbol} ({current.place})"
            for caller, node in mentions:
                place = f"{caller.unit.path}:{line(node)}"
                if cause := self.flow.of(caller).cause(node):
                    yield f"broken link: {caller.symbol} names {current.symbol} ({place}), but {cause}"
                elif caller not in seen and caller not in reached and len(seen) < 3 * LISTED:
                    yield f"{current.symbol} is called by {caller.symbol} ({place})"
                    seen.add(caller)
                    climbing.append(caller)


def _may_be_mistyped(written: str, word: str) -> bool:
    """Of about its length, and with its start or its end. To compare with every name of a tree takes seconds."""
    one, other = written.lower(), word.lower()
    return abs(len(one) - len(other)) <= _MISTYPED_LETTERS and (one[:4] == other[:4] or one[-3:] == other[-3:])


def proved(message: str, function: Declaration, node: Node, chain: Chain, *more: str) -> Verdict:
    evidence = (*map(str, chain), *more)
    if guess := next((link for link in chain if not link.certain), None):
        doubt = f"if {guess.caller.symbol} really reaches {guess.callee.symbol}, which syntax cannot prove"
        return Verdict(State.UNCERTAIN, f"{message}, {doubt}.", function.unit.path, line(node), evidence)
    return Verdict(State.HOLDS, f"{message}.", function.unit.path, line(node), evidence)


def prove_symbol(code: Code, requirement: Symbol) -> Verdict:
    name = Name.of(requirement.symbol)
    if not (found := code.names.find(name)):
        return Verdict(State.BROKEN, f"The product does not declare {name}.", evidence=code.whereabouts(name))
    one = code.only(requirement.symbol, found)
    return Verdict(State.HOLDS, f"The {one.kind} {one.symbol} exists.", one.unit.path, one.line)
