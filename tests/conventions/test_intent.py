import pytest

from carrycheck.conventions import intent


@pytest.mark.parametrize(
    ("test", "held", "not_held"),
    [
        (intent.is_only_tidying, "Fix lint after the merge", "Fix lint: remove the unused sidecar"),
        (intent.is_undoing, 'Revert "Add a sidecar"', "Handle a reverted job"),
        (intent.is_meant_to_drop, "UPSTREAM: <drop>: Pin a tool", "Drop the sidecar"),
        (intent.is_marked_as_carry, "CARRY: Add a sidecar", "Add a sidecar"),
    ],
)
def test_subjects(test, held, not_held):
    assert test(held) and not test(not_held)
