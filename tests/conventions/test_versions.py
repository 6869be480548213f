from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from carrycheck.conventions import versions

RISING = [
    "v0.0.0-20200101000000-ffffffffffff",
    "v0.0.0-20210101000000-000000000000",
    "v1.1.9",
    "v1.2.0-0.20240101000000-abcdefabcdef",
    "v1.2.0-alpha.1",
    "v1.2.0-beta2",
    "v1.2.0-rc.9",
    "v1.2.0-rc.9.0.20250101000000-abcdefabcdef",
    "v1.2.0-rc10",
    "v1.2.0",
    "1.10.0",
    "go1.25rc1",
    "1.25.0",
    "v2.0.0+incompatible",
    "v2.0.1-acme.9",
    "v2.0.1-acme.10",
]


def test_the_order():
    for older, newer in combinations(RISING, 2):
        assert (versions.compare(older, newer), versions.compare(newer, older)) == (-1, 1), (older, newer)


@pytest.mark.parametrize(("one", "other"), [("1.25", "1.25.3"), ("v1.2.3", "1.2.3-alpine"), ("1.2-alpine", "1.2-slim")])
def test_neither_is_older(one, other):
    assert versions.compare(one, other) == versions.compare(other, one) == 0


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("tag = v1.2.0", "tag = v1.2.0-rc.1", True),
        ("tag = v1.2.0-rc.1", "tag = v1.2.0", False),
        ("go 1.25.0", "go 1.25rc2", True),
        ("golang:1.25.3", "golang:1.25", False),
        ("a 2.0 b 1.0", "a 2.0 b 0.9", True),
        ("at 2025-06-01T00:00:00", "at 2025-05-01T00:00:00", True),
        ("version: 2023_07_05_000613", "version: 2023_07_02_151753", True),
        (f"a@sha256:{'9' * 64}", f"a@sha256:{'1' * 64}", False),
    ],
)
def test_a_downgrade_in_a_text(old, new, expected):
    assert versions.without_versions(old) == versions.without_versions(new)
    assert versions.is_downgrade(old, new) is expected


@settings(derandomize=True, max_examples=500)
@given(st.lists(st.sampled_from([*"1.-+_abé", "rc", "dev", "pre", "-20200101000000-abcdefabcdef"])).map("".join))
def test_any_tail_has_a_place(tail):
    assert versions.key(f"1.2{tail}") < versions.key("2")


def test_names_of_tags_and_branches():
    assert [*map(versions.release_named, ("app/v1.6.2", "v1.7.0-rc.0", "x"))] == [
        ("1.6.2", True),
        ("1.7.0", False),
        None,
    ]
    assert [*map(versions.series_of, ("acme-1.4", "acme-1.5.x", "main"))] == ["acme-", "acme-", None]
