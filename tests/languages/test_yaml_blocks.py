import pytest
import yaml as pyyaml
from hypothesis import given, settings
from hypothesis import strategies as st

from carrycheck.errors import ParseError
from carrycheck.languages.data import yaml
from carrycheck.languages.data.yaml_blocks import Loader

KEYS = st.sampled_from(["a", "b", "on", "a b", "$ref", 1])
VALUES = st.sampled_from(["a: b", "- a", "one\n\n# two\n b: c\n", "word " * 40, "it's: " * 30, "yes", 1.5, None, {}])
TREES = st.recursive(VALUES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner))
LINES = [
    "a:",
    "b: 1",
    "- c",
    "- d:",
    "- - e",
    "-",
    "# c",
    "",
    "f: |",
    "g: 'x",
    "y'",
    "z",
    "h: &x 1",
    "i: *x",
    "---",
    "j: [",
]
GARBLED = st.lists(st.tuples(st.sampled_from([0, 0, 2, 4]), st.sampled_from(LINES)), max_size=7)


def outcome(load, text):
    try:
        return load(text.encode())
    except ParseError as error:
        return str(error)


@given(st.lists(st.dictionaries(KEYS, TREES), max_size=3), st.sampled_from([2, 4]), st.sampled_from([None, "|"]))
def test_it_agrees_with_the_parser_across_documents(documents, indent, style):
    loader = Loader(from_bytes=0)
    for data in documents:
        text = pyyaml.safe_dump({"root": data}, indent=indent, default_style=style, sort_keys=False)
        assert loader.load(text.encode()) == yaml.load(text.encode())


@settings(max_examples=500)
@given(GARBLED)
def test_it_agrees_with_the_parser_on_garbled_text(lines):
    text = "".join(f"{' ' * indent}{line}\n" for indent, line in lines)
    assert outcome(Loader(from_bytes=0).load, text) == outcome(yaml.load, text)


@settings(max_examples=300)
@given(
    st.sampled_from(["a: |-", "- a: |-", "b:\n  a: |-"]),
    st.lists(st.tuples(st.sampled_from([0, 2, 4, 4, 6]), st.sampled_from(["x ", "", "# c", "- d", "e: f", "é"]))),
)
def test_it_agrees_with_the_parser_on_literal_blocks(opening, lines):
    text = opening + "\n" + "".join(f"{' ' * indent}{line}\n" for indent, line in lines)
    assert outcome(Loader(from_bytes=0).load, text) == outcome(yaml.load, text)


def test_a_repeated_block_is_one_object():
    [data] = Loader(from_bytes=0).load(b"a:\n  x: 1\n  y: 2\nb:\n- c:\n    x: 1\n    y: 2\n")
    assert data["a"] is data["b"][0]["c"]


def test_deep_nesting_is_refused():
    with pytest.raises(ParseError, match="nests deeper"):
        Loader(from_bytes=0).load("".join(f"{' ' * n}a:\n" for n in range(125)).encode())
