"""The rules of the `carries` check."""

from carrycheck.model.carry import Fate
from carrycheck.model.findings import Rule, Severity

LOST = Rule(
    "carry-lost",
    "carries",
    Severity.ERROR,
    "The sync removed something that the fork had added or changed. Comments and docs are a warning.",
    "Put it back from the base, or remove it in a commit of its own that says why.",
)
UNWIRED = Rule(
    "carry-unwired",
    "carries",
    Severity.ERROR,
    "A function or a value that holds a carry is still defined, but the sync removed its last use.",
    "Use it again where upstream now does that work, or move the carry there.",
)
STRANDED = Rule(
    "carry-stranded",
    "carries",
    Severity.ERROR,
    "A file that holds a carry is still there, but nothing loads or builds it any more.",
    "Move the carry to where upstream now has that code.",
)
NARROWED = Rule(
    "carry-narrowed",
    "carries",
    Severity.ERROR,
    "A carry is whole, but upstream's new function or block around it lets some code run without it.",
    "Make its early exit or its value reach the caller too, or give the carry to each copy of that code.",
)
DISABLED = Rule(
    "carry-disabled",
    "carries",
    Severity.ERROR,
    "A carry is whole, but the sync switched it off: it skips the test or the step, or lets it fail.",
    "Take the switch out, and mend what made it fail.",
)
OVERTAKEN = Rule(
    "carry-overtaken",
    "carries",
    Severity.WARNING,
    "A check or a line that the fork added is still there, but in another place among upstream's steps.",
    "Move it back, unless the order does not matter.",
)
RESURRECTED = Rule(
    "carry-resurrected",
    "carries",
    Severity.ERROR,
    "The fork had deleted something and the sync brought it back. Outside code and manifests it is a warning.",
    "Delete it again.",
)
DOUBLED = Rule(
    "carry-doubled",
    "carries",
    Severity.ERROR,
    "The merge left a key, a keyed list entry or a declaration twice, so one copy hides the other.",
    "Merge the two copies into one.",
)
TWICE = Rule(
    "carry-applied-twice",
    "carries",
    Severity.ERROR,
    "Upstream has taken a patch of the fork's, and the head has it twice. Where that is not sure, it is a warning.",
    "Remove the fork's copy.",
)
MISFIT = Rule(
    "merge-misfit",
    "carries",
    Severity.ERROR,
    "Each side is whole, and the two no longer fit, as when code uses a name or parameters that the other has changed.",
    "Fit that code to the other side's change, or bring back what it needs.",
)
PATCH_STALE = Rule(
    "patch-stale",
    "carries",
    Severity.ERROR,
    "A patch file applied to the base, and its target has moved, is gone or no longer takes it.",
    "Refresh the patch against the head's files, or delete it.",
)
PATCH_ABSORBED = Rule(
    "patch-absorbed",
    "carries",
    Severity.NOTE,
    "The head's files have the change that a patch file made.",
    "Nothing to do: this patch can go.",
)
PENDING = Rule(
    "carry-pending",
    "carries",
    Severity.WARNING,
    "The target branch gained a change after the head branched off. Merging keeps it, but it is untested here.",
    "Merge the target branch into the sync branch.",
)
RETIRED = Rule(
    "carry-retired",
    "carries",
    Severity.NOTE,
    "A commit of the fork's own removed a carry. On the sync branch it is a warning, since it may cover up a loss.",
    "Check that the commit meant to remove it.",
)
CHANGED = Rule(
    "carry-changed",
    "carries",
    Severity.WARNING,
    "In a carry's place the head has other code: written in the sync, or upstream's own form of the same thing.",
    "Check that the new form does what the old one did.",
)
SUPERSEDED = Rule(
    "carry-superseded",
    "carries",
    Severity.NOTE,
    "The value that the fork had set was replaced, as a rule by a newer one. A downgrade is a warning.",
    "Check that the new value suits the fork.",
)
ABSORBED = Rule(
    "carry-absorbed",
    "carries",
    Severity.NOTE,
    "Upstream now has what the fork carried.",
    "Nothing to do: this carry can go.",
)
UPSTREAM_LOST = Rule(
    "upstream-change-lost",
    "carries",
    Severity.ERROR,
    "The head lacks a change of upstream's that no carry explains, though git counts it as merged.",
    "Take upstream's change, or undo it in a commit of its own that says why.",
)
DIVERGENCE = Rule(
    "new-divergence",
    "carries",
    Severity.WARNING,
    "The sync commit brought something that is in neither the base nor upstream.",
    "Remove it if it slipped in. If it is meant, give it a commit of its own.",
)
CONFLICT = Rule(
    "conflict-unresolved",
    "carries",
    Severity.ERROR,
    "A file still has conflict markers, or git still lists it as unmerged.",
    "Resolve the conflict.",
)
BROKEN = Rule(
    "syntax-broken",
    "carries",
    Severity.ERROR,
    "A file parses in the base and upstream, and does not parse in the head.",
    "Mend the file. Until then, what it may have lost is not checked.",
)

RULES = (
    LOST,
    UNWIRED,
    STRANDED,
    NARROWED,
    DISABLED,
    OVERTAKEN,
    RESURRECTED,
    DOUBLED,
    TWICE,
    MISFIT,
    PATCH_STALE,
    PATCH_ABSORBED,
    PENDING,
    RETIRED,
    CHANGED,
    SUPERSEDED,
    ABSORBED,
    UPSTREAM_LOST,
    DIVERGENCE,
    CONFLICT,
    BROKEN,
)

UNDOABLE = (LOST, RESURRECTED, UPSTREAM_LOST)  # By `restore`.

# By rule id. The other rules are about what is no carry.
FATES = {
    LOST.id: Fate.LOST,
    UNWIRED.id: Fate.UNWIRED,
    STRANDED.id: Fate.UNWIRED,
    NARROWED.id: Fate.UNWIRED,
    DISABLED.id: Fate.UNWIRED,
    RESURRECTED.id: Fate.RESURRECTED,
    DOUBLED.id: Fate.DOUBLED,
    TWICE.id: Fate.DOUBLED,
    PENDING.id: Fate.PENDING,
    RETIRED.id: Fate.RETIRED,
    CHANGED.id: Fate.SUPERSEDED,
    SUPERSEDED.id: Fate.SUPERSEDED,
    ABSORBED.id: Fate.ABSORBED,
}
