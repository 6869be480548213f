"""`go.mod` and `go.work`, by meaning."""

from __future__ import annotations

from dataclasses import dataclass

from carrycheck.files import decode


@dataclass(frozen=True)
class Directive:
    """One line, with its block's verb: `require`, ("a.example/b", "v1.2.0")."""

    verb: str
    words: tuple[str, ...]
    line: int
    indirect: bool = False


@dataclass(frozen=True)
class GoMod:
    directives: tuple[Directive, ...]

    def first(self, verb: str) -> Directive | None:
        return next((directive for directive in self.directives if directive.verb == verb), None)

    def value(self, verb: str) -> str:
        """The argument of `module`, `go` or `toolchain`, or ""."""
        directive = self.first(verb)
        return directive.words[0] if directive else ""


def parse(data: bytes) -> GoMod:
    directives = []
    block = ""
    for number, line in enumerate(decode(data).split("\n"), 1):
        code, _, comment = line.partition("//")
        words = [word.strip('"`') for word in code.replace("(", " ( ").replace("=>", " => ").split()]
        if words == [")"]:
            block = ""
        elif words[1:] == ["("]:
            block = words[0]
        elif words:
            verb, *rest = [block, *words] if block else words
            if rest:
                directives.append(Directive(verb, tuple(rest), number, comment.strip().startswith("indirect")))
    return GoMod(tuple(directives))
