import pytest
import yaml as pyyaml
from hypothesis import given
from hypothesis import strategies as st

from carrycheck.languages.data import yaml, yaml_text

KEYS = st.sampled_from(["a", "b", "a b", "on", "-x"])
VALUES = st.sampled_from(["a: b", "- a", "first\nb: second\n", 1])
TREES = st.recursive(VALUES, lambda inner: st.lists(inner, min_size=1) | st.dictionaries(KEYS, inner, min_size=1))


def paths(node, keys=()):
    for key, child in node.mapping.items() or enumerate(node.sequence):
        yield (*keys, key), child.line
        yield from paths(child, (*keys, key))


@given(st.dictionaries(KEYS, TREES, min_size=1), st.sampled_from([2, 4]), st.sampled_from([False, None, True]))
def test_the_locator_agrees_with_the_parser(data, indent, flow):
    text = "--- # start\n" + pyyaml.safe_dump(data, indent=indent, default_flow_style=flow)
    expected = dict(paths(yaml.parse(text.encode())[0]))
    locator = yaml_text.Locator(text)
    assert {keys: locator.line(keys) for keys in expected} == expected


@pytest.mark.parametrize(
    ("template", "plain"),
    [
        ("{{- if .A }}\na: {{ .B | quote }}\n{{- end }}\n", "\na: <templated>\n\n"),
        ("{{/* one\ntwo */}}\na: b\n", "\n\na: b\n"),
        ('a: x {{ "{{" }} y }}\n', "a: x {{ y }}\n"),
    ],
)
def test_a_template_keeps_its_lines(template, plain):
    assert yaml_text.without_template(template) == plain
