import json

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from carrycheck import config
from carrycheck.config import schema
from carrycheck.config.carries import CONFIG
from carrycheck.config.flows import FLOW_FILE
from carrycheck.config.shapes import document
from tests.support import ROOT, carrycheck

EXAMPLE = (ROOT / "carries.yaml").read_text()
SCHEMA = json.loads((schema.FOLDER / "carries.schema.json").read_text())
CARRY = "carries:\n  - id: a\n    why: b\n    require:\n"

REFUSED = [
    ("carrys: []", "1: unknown key `carrys`. Did you mean `carries`?"),
    ("carries: a", "1: `carries` must be a list, but is `a`."),
    ("- a", "1: the file must be a mapping, but is a list."),
    (CARRY + "      []", "4: `require` is empty"),
    (CARRY, "4: `require` must be a list, but is empty."),
    (CARRY + "      - cal: f", "5: unknown key `cal`. Did you mean `call`?"),
    (
        CARRY + "      - call: f\n        reachable_from: g",
        "6: unknown key `reachable_from`. Did you mean `reachable-from`?",
    ),
    (CARRY + "      - call: f\n        test: g", "6: `call` and `test` cannot share an item."),
    (CARRY + "      - call: f()", "5: `call` must be a name"),
    (CARRY + "      - gate: f", "5: this `gate` lacks `in`."),
    (CARRY + "      - absent: {gate: f, in: g}", "5: unknown key `gate`"),
    ("waivers: [{rule: a, match: b}]", "1: an item of `waivers` lacks `reason`."),
    ("waivers: [{rule: a, reason: b}]", "1: a waiver needs a finding's `id`"),
    ("rules: {a: warn}", "Did you mean `warning`?"),
]
# What a schema cannot say.
ALSO_REFUSED = [
    ("version: 2", "1: `version` must be 1: version 2 is newer than this carrycheck"),
    ("ignore: []\nignore: []", "2: the key `ignore` is already given on line 1."),
    ("carries:\n" + "  - {id: a, why: b, require: [file: c]}\n" * 2, "3: the id `a` is already used on line 2."),
    ("waivers: [{id: a, reason: b, until: 2027-02-30}]", "1: `until` must be a date"),
    (CARRY + "      - pattern: if {{", "5: `pattern` must be Go code"),
    (CARRY + "      - {yaml: 'a[', in: b}", "the path `a[` cannot be read"),
    (CARRY + "      - {policy: f, allows-egress: [dsn]}", "`dsn` is not dns"),
    ("network: {flows: [{from: a, to: dns}]}", "has flows but no `sources`"),
    ("a: [", "not valid YAML"),
    ("version: 1\n---\nversion: 1", "3: a second YAML document"),
]


@pytest.mark.parametrize(("text", "said"), REFUSED + ALSO_REFUSED)
def test_bad_input_is_refused_with_its_line_and_cause(text, said):
    with pytest.raises(config.ConfigError) as error:
        config.parse("carries.yaml", text.encode())
    assert str(error.value).startswith("carries.yaml:")
    assert said in str(error.value)


@pytest.mark.parametrize("text", [text for text, _ in REFUSED])
def test_the_schema_refuses_it_too(text):
    assert not jsonschema.Draft7Validator(SCHEMA).is_valid(yaml.safe_load(text))


def test_the_schema_is_current_and_accepts_the_example():
    assert {name: (schema.FOLDER / name).read_text() for name in schema.schemas()} == schema.schemas()
    jsonschema.validate(yaml.safe_load(EXAMPLE), SCHEMA)


@pytest.mark.parametrize(
    "data",
    [
        EXAMPLE.encode("utf-8-sig"),
        EXAMPLE.encode("utf-16"),
        EXAMPLE.replace("\n", "\r\n").encode(),
        f"---\n{EXAMPLE}waivers:\n---\n".encode(),
        (
            "x-in: &in {in: RayClusterReconciler.buildHeadPod}\n"
            + EXAMPLE.replace("  in: RayClusterReconciler.buildHeadPod", "  <<: *in")
        ).encode(),
        json.dumps(yaml.safe_load(EXAMPLE), indent="\t").encode(),
    ],
)
def test_other_spellings_read_alike(data):
    assert config.parse("a", data) == config.parse("a", EXAMPLE.encode())


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (
            {"carries.yml": "carrys: 1\nversion: x"},
            "carries.yml:1: unknown key `carrys`. Did you mean `carries`?\ncarries.yml:2:",
        ),
        ({"carries.yml": "", "carries.yaml": ""}, "Both carries.yaml and carries.yml exist"),
    ],
)
def test_the_command_exits_with_2(fork, files, said):
    done = carrycheck("verify", *fork.release(files).flags)
    assert (done.returncode, said in done.stderr, "Traceback" in done.stderr) == (2, True, False), done.stderr


def keys_of(part):
    inner = part.values() if isinstance(part, dict) else part if isinstance(part, list) else ()
    return {
        *(part.get("properties", ()) if isinstance(part, dict) else ()),
        *(key for each in inner for key in keys_of(each)),
    }


DATA = st.recursive(
    st.none() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(sorted(keys_of(SCHEMA))), inner, max_size=3)
    ),
)


@given(
    st.binary() | DATA.map(lambda data: yaml.safe_dump({"carries": [{"require": [data]}], "network": data}).encode())
)
def test_no_bytes_raise_anything_else(data):
    for shape in (CONFIG, FLOW_FILE):
        try:
            assert document("a", data, shape) is not None
        except config.ConfigError as error:
            assert str(error).startswith("a:")


def test_explain():
    assert "What to do: Delete it" in carrycheck("explain", "waiver-unused").stdout
    assert "declared-broken" in carrycheck("explain").stdout
    assert json.loads(carrycheck("explain", "--schema", "carries").stdout) == SCHEMA
    done = carrycheck("explain", "waiver-unsued")
    assert (done.returncode, "Did you mean `waiver-unused`?" in done.stderr) == (2, True)
