from carrycheck.engine.evidence.normalise import pairs
from carrycheck.model.facts import Fact, Kind


def test_a_table_of_look_alikes_is_not_compared_each_with_each():
    old, new = ([Fact(Kind.VALUE, f"{word}{n}", n, "alike") for n in range(2000)] for word in ("old", "new"))
    asked = []
    assert pairs(old, new, lambda fact: fact.shape, allowed=lambda *pair: asked.append(pair)) == []
    assert len(old) <= len(asked) < len(old) * len(new) / 20
