import codecs
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from carrycheck.config.editing import Document
from carrycheck.config.model import Waiver
from carrycheck.errors import CarrycheckError
from carrycheck.waivers.binding import written

NEW = Waiver("Agreed: see #1.", facts=("0123456789", "12e4567890"))
ONE, TWO = "{id: one, reason: a}", "{id: two, reason: b}"
TEXTS = [
    "",
    "# Only a comment.",
    "---\n",
    "version: 1  # Why not.",
    "version: 1\n...\n",
    "  version: 1\n  ignore: [a]\n",
    "waivers:  # None yet.\nignore: [a]\n",
    "waivers: []  # None yet.\n",
    "waivers: ~\n",
    f"waivers:\n- {ONE}  # Old.\n# Between.\n- {TWO}\n\n# Next.\nignore: [a]\n",
    f"waivers:\n    -\n      id: one\n      reason: |\n        - a\n\n    - {TWO}",
    "waivers:\n  - id: one\n    reason: >\n      Caf\u00e9 \U0001f600",
    f"waivers: [{ONE}, {TWO}]  # Both.\n",
    f"waivers: [\n  {ONE},  # One, of two.\n  {TWO},\n]\n",
    f"x-common: &why {{reason: a}}\nwaivers:\n  - <<: *why\n    id: one\n  - {TWO}\n",
    "{}",
    '{\n\t"version": 1\n}\n',
    '{"waivers": null}',
]
SAVED = {
    "plain": str.encode,
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("text", TEXTS)
def test_an_added_waiver_leaves_the_rest_as_it_was(text, save):
    document = Document("carries.yaml", save(text))
    before = document.config.waivers
    document.append("waivers", [written(NEW)])
    assert document.config.waivers == (*before, NEW)
    if not any(empty in text for empty in ("[]", "~", "null")):
        edited = iter(document.data)
        assert all(byte in edited for byte in save(text))
    if b"\r" in save(text):
        assert document.data.count(b"\r\n") == document.data.count(b"\n")


@pytest.mark.parametrize("gone", [{0}, {1}, {0, 1}])
@pytest.mark.parametrize("text", [each for each in TEXTS if TWO in each])
def test_a_removed_waiver_takes_no_other_line_with_it(text, gone):
    document = Document("carries.yaml", text.encode())
    before = document.config.waivers
    document.remove("waivers", gone)
    assert document.config.waivers == tuple(each for at, each in enumerate(before) if at not in gone)
    assert all(line.encode() in document.data for line in text.split("\n") if line.startswith("#"))


def test_json_stays_json():
    document = Document("carries.yaml", b'{"waivers": [{"id": "a", "reason": "b"}, {"id": "c", "reason": "d"}]}')
    document.remove("waivers", {1})
    document.append("waivers", [written(NEW)])
    assert [each["reason"] for each in json.loads(document.data)["waivers"]] == ["b", NEW.reason]


@given(st.text(st.characters(codec="utf-8")).map(str.strip).filter(bool), st.sampled_from(["", "{}"]))
def test_any_reason_reads_back(reason, text):
    document = Document("carries.yaml", text.encode())
    document.append("waivers", [written(Waiver(reason, id="a"))])
    assert document.config.waivers[0].reason == reason


def test_a_list_that_is_shared_is_refused():
    data = f"waivers: &all\n  - {ONE}\nx-copy: *all\n".encode()
    document = Document("carries.yaml", data)
    with pytest.raises(CarrycheckError, match="shares an anchor"):
        document.append("waivers", [written(NEW)])
    assert document.data == data
