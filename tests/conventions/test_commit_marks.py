import pytest

from carrycheck.conventions import commit_marks


@pytest.mark.parametrize(
    ("test", "held", "not_held"),
    [
        (commit_marks.is_undoing, 'Revert "Add a sidecar"', "Handle a reverted job"),
        (commit_marks.is_marked_to_drop, "UPSTREAM: <drop>: Pin a tool", "drop: upstream's usage reporting"),
    ],
)
def test_subjects(test, held, not_held):
    assert test(held) and not test(not_held)
