import pytest

from carrycheck.languages.data.packages import manifest_of, requirements
from carrycheck.languages.go.gomod_facts import GOMOD


@pytest.mark.parametrize(
    ("lower", "higher"),
    [
        ("^1.0.5", "^1.2.0 || ^2.0.0"),
        ("^2.0.0 || >=0.9 <1", "^1.0.5"),
        ("1.0.0 - 3.0.0", "1.2.x || 2.x"),
        ("2.0.0-1", "2.0.0"),
        (">=2.0.0-1", ">=2.0.0"),
        ("2.0.0-9", "2.0.0-10"),
        ("2.0.0-10", "2.0.0-alpha"),
        (">=2.0.0-beta.2", "^2.0.0-beta.11"),
        ("2.0.0-next.1", "2.0.0"),
        ("npm:@a/b@1.2.0", "npm:@a/b@^1.4.2"),
        ("*", "0.1.0"),
    ],
)
def test_the_order_of_npms_ranges(lower, higher):
    low, high = (requirements.of_pair("a", each, "", 1)[-1] for each in (lower, higher))
    npm = manifest_of("package.json")
    assert npm.sets_version(low) and npm.sets_version(high)
    assert (npm.is_downgrade(high, low), npm.is_downgrade(low, high)) == (True, False)


def test_another_package_behind_an_alias_is_no_upgrade():
    ours, theirs = (requirements.of_pair("a", each, "", 1)[-1] for each in ("npm:patched@1.0.0", "2.0.0"))
    assert manifest_of("package.json").is_downgrade(ours, theirs)


@pytest.mark.parametrize(("pinned", "has_lapsed"), [("v1.5.1", True), ("v1.2.0", False), ("v1.7.0", False)])
def test_a_replace_lapses_only_if_it_held_a_module_ahead(pinned, has_lapsed):
    before, after = "require a.example/b v1.5.0\n", "require a.example/b v1.6.0\n"
    texts = (before, f"{before}replace a.example/b => a.example/b {pinned}\n", after, after)
    trees = [list(GOMOD.read(each.encode()).units[""].facts) for each in texts]
    assert GOMOD.has_lapsed(trees[1][-1], trees) is has_lapsed
