"""The rules of `carrycheck plan`. A warning is a carry at risk, and a note is what needs little care."""

from functools import partial

from carrycheck.model.findings import Rule, Severity

_risk = partial(Rule, check="plan", severity=Severity.WARNING)
_note = partial(Rule, check="plan", severity=Severity.NOTE)

CONFLICTED = _risk(
    id="plan-conflicted",
    summary="The merge or rebase under way has a conflict in a file that holds carries.",
    remedy="Resolve it hunk by hunk. To take upstream's side whole would drop these carries.",
)
MOVED = _risk(
    id="plan-moved",
    summary="Upstream moved or renamed the code that holds a carry, or changed code that the fork has moved.",
    remedy="Put the change into the code's new place.",
)
DELETED = _risk(
    id="plan-deleted",
    summary="Upstream deleted the function, object or file that holds a carry.",
    remedy="Find where upstream does that work now and carry it there, or retire the carry on purpose.",
)
NEED_CHANGED = _risk(
    id="plan-need-changed",
    summary="Upstream deleted, moved or renamed something that a carry uses, or changed its signature.",
    remedy="Adapt the carry. To delete it would also make the build pass.",
)
MISFIT = _risk(
    id="plan-misfit",
    summary="A script, manifest or build will merge cleanly, and then use a name, module or parameter that is gone.",
    remedy="Adapt that code after the merge. `carrycheck sync` leaves its file to resolve.",
)
UNUSED = _risk(
    id="plan-unused",
    summary="Upstream no longer calls the function, or loads the file, that holds a carry.",
    remedy="Move the carry to what upstream uses now.",
)
REWRITTEN = _risk(
    id="plan-rewritten",
    summary="Upstream changed the lines of a carry, the block around it, or most of its function.",
    remedy="Read upstream's new code, and fit the carry into it.",
)
COLLISION = _risk(
    id="plan-collision",
    summary="Upstream added a file or a declaration under a name that the fork uses.",
    remedy="Keep both, and give the fork's another name.",
)
COMES_BACK = _risk(
    id="plan-comes-back",
    summary="Upstream changed files that the fork deleted.",
    remedy="Keep them deleted, with `git rm`.",
)
BESIDE = _risk(
    id="plan-beside-conflict",
    summary="Carries that would merge by themselves are in a file that must be resolved by hand.",
    remedy="Resolve it hunk by hunk. To take upstream's side whole would drop these carries.",
)
OVERWRITTEN = _risk(
    id="plan-vendored-patch",
    summary="The fork patched a vendored file, and upstream changed the dependencies.",
    remedy="Apply the patch again after vendoring, unless the new version has it.",
)
NEARBY = _note(
    id="plan-nearby",
    summary="Both sides changed a function, and git will merge it.",
    remedy="Read the merged function once.",
)
ABSORBED = _note(
    id="plan-absorbed",
    summary="Upstream has a carry, or a newer version of what it pins.",
    remedy="Take upstream's side, and drop the carry.",
)
REGENERATE = _note(
    id="plan-regenerate",
    summary="Both sides changed a generated, lock or vendored file.",
    remedy="Take either side, and run its generator once the sources are merged.",
)
FREE = _note(
    id="plan-no-carry",
    summary="A file has a conflict, and no carry in it that upstream lacks.",
    remedy="Take upstream's side.",
)
UNTOUCHED = _note(
    id="plan-untouched",
    summary="How many carried places upstream's change leaves alone.",
    remedy="Run `carrycheck verify` after the merge all the same.",
)
RULES = (
    *(CONFLICTED, MOVED, DELETED, NEED_CHANGED, MISFIT, UNUSED, REWRITTEN, COLLISION, COMES_BACK, BESIDE),
    *(OVERWRITTEN, NEARBY, ABSORBED, REGENERATE, FREE, UNTOUCHED),
)
