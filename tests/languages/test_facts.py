from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from carrycheck.errors import ParseError
from carrycheck.languages import registry as facts

NAMES = ("a.go", "go.mod", "a.yaml", "Makefile", "Dockerfile", "a.sh", "a.py", "a.tsx", "a.toml", "a.c", "a.md")
PIECES = st.sampled_from(
    [*"(){}[]`\"'\n\t:=,.#-&*", "func ", "f", "var ", "const ", "type ", "if ", "for ", "switch ", "case ", "return ",
     "go ", "defer ", ":= ", "/*", "//", "require ", "=> ", "verbs: ", "- ", "import ", "struct", "<-", "range ",
     "def ", "class ", "@", "<", ">", "=>", "lambda ", "with ", "export ", "    ", "f\"", "else", "try", "?"]
)  # fmt: skip


def outline(name, data):
    return facts.language_of(name).outline(data)


@pytest.mark.parametrize("name", NAMES)
@given(data=st.binary() | st.lists(PIECES, max_size=40).map(lambda pieces: "".join(pieces).encode()))
def test_any_bytes_are_read_or_refused(name, data):
    for language in filter(None, (facts.language_of(name), facts.language_of(name).fallback)):
        with suppress(ParseError):
            assert all(fact.line >= 1 for unit in language.outline(data).units.values() for fact in unit.facts)


def test_go_is_cut_only_at_real_declarations():
    source = b"package a\n\nconst t = `\nfunc fake() {}\n`\n\n/*\nfunc gone() {}\n*/\n"
    source += b"func (r *R[T]) real() {\nvar x int\n}\n"
    assert {name: unit.line for name, unit in outline("a.go", source).units.items()} == {"": 1, "t": 3, "R.real": 10}


def test_go_nested_past_the_limit_is_refused():
    source = b"package a\nfunc f() { g(" + b"(" * 5000 + b"x" + b")" * 5000 + b") }\n"
    assert "nests" in str(outline("a.go", source).units["f"].error)


def test_a_recalled_statement_has_its_own_lines():
    body = b"func f(x int) {\n\tg(x)\n}\n"
    first, second = (outline("a.go", b"package a\n" + gap + body).units["f"].facts for gap in (b"", b"\n\n"))
    assert [(fact.key, fact.line + 2) for fact in first] == [(fact.key, fact.line) for fact in second]


@pytest.mark.parametrize(
    "source",
    ["<p>a & b</p>", "<p>\nQ&A\n</p>", '<a href="x?a=1&b=1" />', "<T>value", 'load<typeof import("a")>()'],
)
def test_sound_typescript_that_the_first_grammar_refuses(source):
    assert outline("a.ts", f"const a = {source};".encode()).units["a"].facts


@pytest.mark.parametrize(("name", "start"), [("a.py", "def f():\n    g("), ("a.ts", "function f() { g(")])
def test_a_script_nested_too_deeply_is_refused(name, start):
    source = start + "[" * 3000 + "]" * 3000 + (")\n" if name == "a.py" else ") }\n")
    assert "nests" in str(outline(name, source.encode()).units["f"].error)
