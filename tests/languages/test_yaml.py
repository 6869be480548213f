from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from carrycheck.errors import ParseError
from carrycheck.languages.data import yaml


def test_values_are_typed_as_kubernetes_types_them_and_keys_stay_text():
    (document,) = yaml.parse(b"on: yes\ngo: 1.20\nmode: 0644\nquoted: 'no'\nempty:\nday: 2027-06-30\n")
    assert document.plain() == {"on": True, "go": 1.2, "mode": 420, "quoted": "no", "empty": None, "day": "2027-06-30"}
    assert document.get("go").text == "1.20"


def test_lines_doubled_keys_and_merges():
    (document,) = yaml.parse(b"a: &x {b: 1}\nc:\n  <<: *x\n  d: |\n    text\na: 2\n")
    assert document.plain() == {"a": 2, "c": {"b": 1, "d": "text\n"}}
    assert (document.get("c", "d").line, document.get("c", "d").text_line) == (4, 5)
    assert [(key, node.line) for key, node in document.doubled] == [("a", 1)]


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_encodings_and_line_ends(codec):
    assert yaml.load("a: é\r\n---\r\nb: 1\r\n".encode(codec)) == [{"a": "é"}, {"b": 1}]


@pytest.mark.parametrize(
    ("escaped", "value"),
    [(r"\ud83d\uDE00", "\U0001f600"), (r"\ud83d!", "\ufffd!"), (r"\\ud83d", r"\ud83d"), (r"\u00e9", "é")],
)
def test_json_may_escape_surrogates_and_indent_with_tabs(escaped, value):
    data = f'{{\n\t"a": "{escaped}"\n}}'.encode()
    assert yaml.load(data) == [document.plain() for document in yaml.parse(data)] == [{"a": value}]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: [1\nb: 2", "not valid YAML"),
        ("a:\n\tb: 1", "not tabs"),
        ("a:\u00a01\nb: 2", "no-break space"),
        ("```yaml\na: 1\n```", "Markdown fence"),
        ("a: {{ .Values.b }}", "template"),
        ("[" * 100_000, "nests deeper"),
        ("a:\n" + "- " * 100_000 + "b", "nests deeper"),
        ("a: &a [*a]", "no finished anchor"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)), "aliases expand"),
    ],
    ids=range(9),
)
def test_refusals_name_the_cause_and_the_line(text, cause, capfd):
    with pytest.raises(ParseError, match=cause) as refusal:
        yaml.load(text.encode())
    assert refusal.value.line
    assert capfd.readouterr().err == ""


@given(st.binary() | st.text("ab:-[]{}&*!|>'\"#\n 0.").map(str.encode))
def test_any_bytes_are_read_or_refused(data):
    with suppress(ParseError):
        assert isinstance(yaml.load(data), list)


def test_text_that_is_not_unicode_is_refused_with_its_line():
    with pytest.raises(ParseError, match="line 2: it is not Unicode; save it as UTF-8"):
        yaml.parse(b"a: 1\nb: caf\xe9\n")
