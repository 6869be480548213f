"""Carries in a function that upstream has refactored. A port of one is no error, and its loss is."""

import pytest

from tests.merge.test_flow import STEPS, block, file
from tests.support import shown

QUOTA = "charge(r.Quota)"
LONG = "openStore(r)", "readHeader(r)", "setLimit(r, 20)", "sendReply(r)", "closeStore(r)"
CHARGED = (*LONG[:2], QUOTA, *LONG[2:])
GUARDED = (*LONG[:2], block("if r.Empty", LONG[2]), *LONG[3:])
CONDITIONS = "isShared(r)", "isShared(r) && isSigned(r)"
# The old upstream, the base, upstream, and upstream with the carry.
REFACTORED = {
    "a helper whose name has the carry's words": (
        file(*LONG, "finish(r)"),
        file(*CHARGED, "finish(r)"),
        file("storeQuotaAndCharge(r)", "finish(r)", storeQuotaAndCharge=LONG),
        file("storeQuotaAndCharge(r)", "finish(r)", storeQuotaAndCharge=CHARGED),
    ),
    "a helper in another file": (
        *(file("start(r)", *each, "finish(r)") for each in (LONG, GUARDED)),
        *(
            {"a.go": file("start(r)", "answer(r)", "finish(r)"), "b.go": file(*x, name="answer")}
            for x in (LONG, GUARDED)
        ),
    ),
    "a helper that is inlined": (
        *(file("start(r)", "answer(r)", "finish(r)", answer=each) for each in (LONG, GUARDED)),
        *(file("start(r)", *each, "finish(r)") for each in (LONG, GUARDED)),
    ),
    "a function whose code went into another": (
        *(file("start(r)", "finish(r)", init=each) for each in (STEPS[:1], (STEPS[0], QUOTA))),
        *(file("start(r)", *each, "finish(r)") for each in (STEPS[:1], (STEPS[0], QUOTA))),
    ),
    "like calls that are now one": (
        file(block("if r.Local", "useDisk(r)", "send(r)", end="} else {\n\tuseNet(r)\n\tsend(r)\n}")),
        file(block("if r.Local", "useDisk(r)", "send(r, signed)", end="} else {\n\tuseNet(r)\n\tsend(r, signed)\n}")),
        file(block("if r.Local", "useDisk(r)", end="} else {\n\tuseNet(r)\n}"), "send(r)"),
        file(block("if r.Local", "useDisk(r)", end="} else {\n\tuseNet(r)\n}"), "send(r, signed)"),
    ),
    "a condition that is now in a local": (
        *(file(block(f"if {each}", *STEPS), "finish(r)") for each in CONDITIONS),
        *(file(f"shared := {each}", block("if shared", *STEPS), "finish(r)") for each in CONDITIONS),
    ),
    "a block that is now behind an exit": (
        *(file("start(r)", block(f"if {each}", *STEPS)) for each in CONDITIONS),
        *(file("start(r)", block(f"if !({each})", "return nil"), *STEPS) for each in CONDITIONS),
    ),
}


@pytest.mark.parametrize("trees", REFACTORED.values(), ids=REFACTORED)
@pytest.mark.parametrize("is_ported", [True, False])
def test_only_the_loss_is_an_error(fork, trees, is_ported):
    *parents, ported = (each if isinstance(each, dict) else {"a.go": each} for each in trees)
    report = fork.sync(*parents, ported if is_ported else {}).verify("carries")
    assert [rule for level, rule, *_ in shown(report) if level == "error"] == ["carry-lost"] * (not is_ported)


def test_a_deleted_argument_is_back_in_a_call_on_a_renamed_local(fork):
    arguments = "debugHandler, recovery", "recovery"
    old, base = (file("mux := newRouter(r)", f"mux.Use({each})") for each in arguments)
    report = fork.sync(*({"a.go": each} for each in (old, base, old.replace("mux", "router")))).verify("carries")
    assert shown(report) == [("error", "carry-resurrected", "a.go", "Run")]


def test_one_of_like_calls_that_the_fork_deleted_is_back_in_a_helper(fork):
    flags = 'fs.String("address")', 'fs.Bool("metrics")', 'fs.Bool("profiling")'
    texts = file(*flags, "parse(r)"), file(*flags[:2], "parse(r)"), file("addFlags(r)", "parse(r)", addFlags=flags)
    report = fork.sync(*({"a.go": each} for each in texts)).verify("carries")
    assert shown(report) == [("error", "carry-resurrected", "a.go", "addFlags")]
