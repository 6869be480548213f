"""`frozen` stands in for `dataclass(frozen=True)`."""

from dataclasses import field, replace

from carrycheck.values import frozen


@frozen
class Written:
    path: str
    line: int = field(default=0, compare=False, repr=False)


@frozen
class Read:
    path: str


def test_values_are_equal_by_their_class_and_compared_fields():
    assert {Written("a", 1), Written("a", 2), replace(Written("b"), path="a")} == {Written("a")}
    assert len({Written("a"), Written("b"), Read("a")}) == 3
    assert repr(Written("a", 1)) == "Written(path='a')"
