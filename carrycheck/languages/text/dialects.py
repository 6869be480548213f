"""Any text, by lines in their context: a make target, a shell or Python function, a build stage, a section."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from carrycheck.errors import ParseError
from carrycheck.files import decode
from carrycheck.languages.language import Language, Outline
from carrycheck.languages.text import flow as text_flow
from carrycheck.languages.units import Unit
from carrycheck.model.facts import Fact, Kind, comment

EMPTY = "(an empty file)"


@dataclass(eq=False)
class Dialect(Language):
    name: str
    comment: tuple[str, ...] = ("#",)
    opens: re.Pattern[str] | None = None  # A line that starts a unit; its last group is the name.
    closes: re.Pattern[str] | None = None  # A line that is no longer part of it.
    block_comment: re.Pattern[str] | None = None
    declares: re.Pattern[bytes] | None = None
    endings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.has_commands = self.name in ("make", "shell", "dockerfile")

    def read(self, data: bytes) -> Outline:
        return _outline(data, self)

    def declared_names(self, data: bytes, functions: bool) -> set[str]:
        return {name.decode().lower() for name in self.declares.findall(data)} if self.declares else set()

    def has_place(self, fact: Fact) -> bool:
        is_step = fact.kind is Kind.LINE and not (fact.slot or fact.weak or fact.name.startswith("-"))
        return is_step and self.name in ("shell", "dockerfile")

    def target(self, fact: Fact) -> str:
        if self.name == "dockerfile" and fact.key.startswith(("USER ", "CMD ", "ENTRYPOINT ")):
            return fact.key.partition(" ")[0]
        is_assignment = fact.key.removeprefix(fact.slot).startswith(("=", ":=", "?="))
        return fact.slot if is_assignment and self.has_commands else ""

    def wins_over(self, fact: Fact, other: Fact) -> bool:
        later = max(fact, other, key=lambda each: each.line)
        return (later is fact) != later.key.startswith(f"{later.slot}?=")

    def is_test(self, name: str) -> bool:
        return name.startswith(("test_", "Test"))


class _Shell(Dialect):
    is_lenient = True

    def fault(self, data: bytes) -> ParseError | None:
        from carrycheck.languages.build import shell

        return shell.fault(decode(data))


class _Patch(Dialect):
    """What it adds and removes. Its context, its numbers and its paths change whenever it is refreshed."""

    def read(self, data: bytes) -> Outline:
        if b"\n@@ " in data:
            data = b"\n".join(line if _CHANGED.match(line) else b"" for line in data.split(b"\n"))
        return _outline(data, self)


_CHANGED = re.compile(rb"(?!--- |\+\+\+ |---?\s*$)[-+]")
_UNINDENTED = re.compile(r"[^\s#)\]}]")
_DIALECTS = (
    Dialect(
        "make",
        opens=re.compile(r"(?!\.PHONY)([^\s:=#][^:=#]*?) *::?(?![:=])"),
        closes=re.compile(r"(?!ifn?eq|ifn?def|else|endif)[^\s#]"),
        declares=re.compile(rb"\n([\w./-]+) *:"),
        endings=(".mk", "Makefile"),
    ),
    _Shell("shell", opens=re.compile(r"(?:function +)?([\w:.-]+) *\(\)|function +([\w:.-]+)"), closes=_UNINDENTED),
    Dialect("python", opens=re.compile(r"(?:async +)?(?:def|class) +(\w+)"), closes=_UNINDENTED),
    Dialect("dockerfile", opens=re.compile(r"(?i)FROM\s.*\sAS\s+(\S+)"), closes=re.compile(r"(?i)FROM\s")),
    Dialect("sections", ("#", ";"), opens=re.compile(r"\[+([^\]]+)\]+\s*$")),
    Dialect("braces", ("//",), block_comment=re.compile(r"(?ms)^[ \t]*(?:/\*.*?(?:\*/|\Z)|<!--.*?(?:-->|\Z))")),
    _Patch("patch", ()),
    Dialect("prose", ()),
    Dialect("config"),
)
DIALECTS = {dialect.name: dialect for dialect in _DIALECTS}
_ENDINGS = {
    "make": (".mk", "makefile"),
    "shell": (".sh", ".bash"),
    "sections": (".ini", ".cfg"),
    "braces": (
        *(".c", ".h", ".cc", ".cpp", ".hpp", ".cu", ".cuh", ".java", ".kt", ".scala", ".cs", ".rs", ".proto", "sonnet"),
        *(".css", ".scss", ".pcss", ".less", ".vue", ".svelte", ".groovy", ".gradle", ".swift", ".sol", "jenkinsfile"),
    ),
    "patch": (".patch", ".diff"),
    "prose": (".md", ".rst", ".adoc", ".html"),
}
_SETTING = re.compile(r"(?:(?:export|override|readonly|ARG|ENV|LABEL) )?([\w.-]+) ?(?:[?:]?=|: )")
# Elsewhere in a line, `//` may start a Bazel label.
_TRAILING_COMMENT = re.compile(r"""(?:(?<!\s)\s++#++\s|(?<=[;{])\s++//)[^"']{0,2000}+$""")
# Where a long command is broken, and the spaces around `=`, are a matter of style.
_JOINTS = re.compile(r"^(?:&&|\|\|) | ?(?:&&|\|\||;|,)? ?\\$|[,;]$")
_EXEC_FORM = re.compile(r'(?:ENTRYPOINT|CMD|RUN|SHELL|VOLUME) \[ ?"')
_EXEC_SPACES = re.compile(r'(?<=[\[,]) (?=")|(?<=") (?=[\],])')
_SPACED_EQUALS = re.compile(r" ?([?:+]?=) ?")
# What only closes or joins, or a conflict's marker.
_FILLER = re.compile(r"\W*+(?:fi|done|else|then|do|esac|endif|end|pass|return)?\W*|[<>|]{7,} .*|# ?(?:endif|else)\b.*")


def dialect_of(file_name: str) -> Dialect:
    name = file_name.lower()
    found = next((dialect for dialect, endings in _ENDINGS.items() if name.endswith(endings)), None)
    if not found and ("dockerfile" in name or "containerfile" in name):
        return DIALECTS["dockerfile"]
    return DIALECTS[found or ("make" if name.startswith("makefile") else "config")]


def _outline(data: bytes, dialect: Dialect) -> Outline:
    source = decode(data)
    if dialect.block_comment:
        source = dialect.block_comment.sub(lambda block: re.sub(r"(?m)^", "// ", block[0]), source)
    parts: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
    result = Outline(dialect)
    with_recipe: set[str] = set()
    name, continued, has_recipe = "", False, False
    for number, line in enumerate(source.split("\n"), 1):
        if not continued:
            if opened := dialect.opens and dialect.opens.match(line):
                name = opened[opened.lastindex or 0]
                # Make lets a target gather prerequisites in several rules, but only one of them may have a recipe.
                has_recipe = "::" not in line and name in with_recipe
            elif dialect.closes and dialect.closes.match(line):
                name = ""
            elif dialect.name == "make" and name and has_recipe and line.startswith("\t"):
                result.doubled.append((f"the recipe of {name}", number))
                has_recipe = False
        continued = line.endswith("\\")
        if line.strip():
            if line.startswith("\t"):
                with_recipe.add(name)
            parts["" if line.startswith(dialect.comment) else name].append((number, line))
    for name, lines in (parts or {"": [(1, EMPTY)]}).items():
        result.add(_unit(name, lines, dialect))
    return result


def line_fact(text: str, number: int, prefix: str = "") -> Fact:
    """`prefix` says where the line is, for text that is embedded in another language."""
    said, shape, setting, is_filler = _reading(text)
    return Fact(Kind.LINE, prefix + shape, number, shape, setting and prefix + setting, said, weak=is_filler)


@lru_cache(maxsize=50_000)
def _reading(text: str) -> tuple[str, str, str, bool]:
    said = _JOINTS.sub("", " ".join(_TRAILING_COMMENT.sub("", text).split()))
    shape = _SPACED_EQUALS.sub(r"\1", said).replace("'", '"')
    shape = shape.replace(" as ", " AS ") if shape.startswith("FROM ") else shape
    shape = _EXEC_SPACES.sub("", shape) if _EXEC_FORM.match(shape) else shape
    setting = _SETTING.match(shape)
    return said, shape, setting[0].rstrip("?:= ") if setting else "", bool(_FILLER.fullmatch(said))


def _unit(name: str, lines: list[tuple[int, str]], dialect: Dialect) -> Unit:
    def read() -> Iterator[Fact]:
        for number, line in lines:
            text = line.strip()
            if text.startswith(dialect.comment) and not (number == 1 and text.startswith("#!")):
                yield comment(text.lstrip("#/; "), number)
            else:
                yield line_fact(text, number)

    def read_flow() -> list[Fact]:
        # A command that goes on in the next line has not ended anything yet.
        margins = {number for number, line in lines if not line[0].isspace() and not line.endswith("\\")}
        return text_flow.with_flow(list(read()), margins if dialect.name == "shell" else set())

    source = "\n".join(line for _, line in lines)
    return Unit(name, lines[0][0], source, read_flow if dialect.name in ("shell", "make") else read)
