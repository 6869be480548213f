"""Carries beside code that upstream has reshaped. `sync` and `restore` put each right, or leave it open."""

import pytest

from carrycheck import audit

GATE = "if !allowed(r) {\n\treturn errDenied\n}"
CHECKED = "if err := {}; err != nil {{\n\treturn err\n}}".format


def block(heading, *statements, end="}"):
    lines = (line for each in statements for line in each.split("\n"))
    return "\n".join((f"{heading} {{", *(f"\t{line}" for line in lines), end))


def file(*statements, name="Run", **helpers):
    bodies = {name: statements, **helpers}
    return (
        "package app\n\n"
        + "\n\n".join(block(f"func {k}(r R) error", *v, "return nil") for k, v in bodies.items())
        + "\n"
    )


def retried(*statements):
    return block("if err := retry(func() error", *statements, "return nil", end="}); err != nil {\n\treturn err\n}")


STEPS = "openStore(r)", "setLimit(r, 20)", "sendReply(r)"
LOCK = "mu.Lock()", "defer mu.Unlock()"
SKIP = "if r.Empty {\n\treturn nil\n}"
# The old upstream, the base and upstream.
OPEN = {
    "a local that upstream inlined": (
        file("spec := loadSpec(r)", "send(spec, r)"),
        file("spec := loadSpec(r)", GATE, "send(spec, r)"),
        file("send(loadSpec(r), r)"),
    ),
    "a condition that each side changed, and one turned round": (
        file(block("if isEmpty(r)", "return nil"), *STEPS),
        file(block("if isEmpty(r) && isOwn(r)", "return nil"), *STEPS),
        file(block("if !isEmpty(r)", *STEPS)),
    ),
    "a defer in a new loop": (
        file(*STEPS),
        file(STEPS[0], *LOCK, *STEPS[1:]),
        file(block("for _, r := range r.Parts", *STEPS)),
    ),
    "a defer in a new closure": (
        file(*STEPS, "finish(r)"),
        file(STEPS[0], *LOCK, *STEPS[1:], "finish(r)"),
        file(retried(*STEPS), "finish(r)"),
    ),
    "a return in a new closure": (
        file(*STEPS),
        file(STEPS[0], SKIP, *STEPS[1:]),
        file(retried(*STEPS), "finish(r)"),
    ),
    "a last step, where one of two exits is now in a closure": (
        file(STEPS[0], SKIP, *STEPS[1:], SKIP.replace("Empty", "Done"), "finish(r)"),
        file(STEPS[0], SKIP, *STEPS[1:], "audit(r)", SKIP.replace("Empty", "Done"), "finish(r)"),
        file(retried(STEPS[0], SKIP, *STEPS[1:]), SKIP.replace("Empty", "Done"), "finish(r)"),
    ),
    "a return whose closure is gone": (
        file(retried(*STEPS), "finish(r)"),
        file(retried(STEPS[0], SKIP, *STEPS[1:]), "finish(r)"),
        file(*STEPS, "finish(r)"),
    ),
    "a last step, where an exit became a block": (
        file("start(r)", SKIP, *STEPS),
        file("start(r)", SKIP, *STEPS, "audit(r)"),
        file("start(r)", "isFull := !r.Empty", block("if isFull", *STEPS)),
    ),
    "an argument of a call that is now in another file": (
        file("send(r, limit)", "count(r)"),
        file("send(strip(r), limit)", "count(r)"),
        {"a.go": file("answer(r, limit)"), "b.go": file("send(r, limit)", "count(r)", name="answer")},
    ),
}


def results(fork, *trees):
    """What `sync` calls resolved and what `restore` calls restored, or None."""
    fork.sync(*(each if isinstance(each, dict) else {"a.go": each} for each in trees))
    merged = audit.sync(audit.Scope(fork.path, fork.revisions | {"head": None}), dry_run=True)
    mended = audit.restore(audit.Scope(fork.path, fork.revisions), branch="mended")
    assert mended.repairs
    is_resolved = all(each.status == "resolved" for each in merged.files)
    done = ((merged.tree, is_resolved), ("mended", bool(mended.patch)))
    return [fork.git("show", f"{tree}:a.go") + "\n" if is_done else None for tree, is_done in done]


@pytest.mark.parametrize("trees", OPEN.values(), ids=OPEN)
def test_it_is_left_to_do_by_hand(fork, trees):
    assert results(fork, *trees) == [None, None]


@pytest.mark.parametrize("carried", ["setLimit(r, 500)", block("if r.Shared", "setLimit(r, 20)")])
def test_a_carry_goes_into_the_helper_that_upstream_cut_out(fork, carried):
    steps = [(STEPS[0], each, STEPS[2], "closeStore(r)") for each in (STEPS[1], carried)]
    upstream, right = (file(CHECKED("answer(r)"), "finish(r)", answer=each) for each in steps)
    assert results(fork, *(file(*each, "finish(r)") for each in steps), upstream) == [right, right]


def test_a_carry_does_not_go_into_a_helper_that_cannot_see_its_local(fork):
    def run(*middle, **helpers):
        return file("spec := loadSpec(r)", "check(spec)", *middle, "finish(spec)", **helpers)

    old, base = ((*STEPS[:2], *each, STEPS[2], "closeStore(r)") for each in ((), ["audit(spec)"]))
    assert results(fork, run(*old), run(*base), run("answer(r)", answer=old))[1] is None


def test_a_last_step_does_not_come_behind_the_exit_of_an_inlined_helper(fork):
    body = "    load(r)\n    if r.empty:\n        return\n    send(r)\n"
    old = {"a.py": "from b import answer\n\n\ndef run(r):\n    answer(r)\n", "b.py": f"def answer(r):\n{body}"}
    fork.sync(old, {"a.py": old["a.py"] + "    audit(r)\n"}, {"a.py": f"def run(r):\n{body}", "b.py": None})
    merged = audit.sync(audit.Scope(fork.path, fork.revisions | {"head": None}), dry_run=True)
    assert [(x.status, "would be skipped by the `return`" in x.how) for x in merged.files] == [("conflict", True)]


def test_a_call_in_the_place_of_an_old_one_follows_it_into_a_goroutine(fork):
    def served(call):
        return f"err = {call}", "if err != nil {\n\tos.Exit(1)\n}"

    start = "err := load(r)", "if err != nil {\n\treturn err\n}"
    plain, secure = served("server.Serve()"), served("server.ServeSecurely(key)")
    upstream, right = (file(*start, block("go func()", *each, end="}()"), "wait(r)") for each in (plain, secure))
    assert results(fork, file(*start, *plain), file(*start, *secure), upstream) == [right, right]
