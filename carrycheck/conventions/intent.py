"""What a commit's subject says that its author meant."""

import re

_REMOVAL = re.compile(r"(?i)\b(remov|drop|delet|retir|revert|replac|deprecat|disabl|no longer|unused|obsolet|dead)")
_TIDYING = re.compile(
    r"(?i)\b(lint\w*|\w*fmt|format\w*|vet|conflicts?|compil\w+|merg\w+|\w*sync\w*|rebas\w+|fixup|wip|typos?|pre-?commit"
    r"|fix\w* (the )?build)\b"
)
_SYNCING = re.compile(r"(?i)\b(merg|\w*sync|rebas|upstream|updat|upgrad|bump|v?\d+\.\d+)")
_BUMP = re.compile(r"(?i)\b(bump\w*|upgrad\w+|re-?vendor\w*)\b|\b(updat\w+|vendor\w*|import\w*)\b.*\bv?\d+\.\d")
_BACKPORT = re.compile(r"(?i)\bback-?port|\bcherry.?pick|\bbp #?\d|^UPSTREAM: #?\d+:")
_UNDOING = re.compile(r"(?i)(revert|reapply)\b")
_TO_DROP = re.compile(r"(?i)UPSTREAM:? *<drop>|DROP:|\[drop\]")
_CARRY = re.compile(r"UPSTREAM: |(?i:\[?(?:carry|patch|drop)\]?:? )")


def says_removal(subject: str) -> bool:
    return bool(_REMOVAL.search(subject))


def is_only_tidying(subject: str) -> bool:
    """It tidies up after a sync, so it did not mean to remove a carry, unless it also says that."""
    return bool(_TIDYING.search(subject)) and not says_removal(subject)


def is_a_choice(subject: str) -> bool:
    """It says that it takes something out, and not that it syncs, though files may end up as upstream's."""
    return (says_removal(subject) or is_undoing(subject)) and not _SYNCING.search(subject)


def is_bump(subject: str) -> bool:
    """It takes another version of a dependency."""
    return bool(_BUMP.search(subject))


def is_backport(subject: str) -> bool:
    return bool(_BACKPORT.search(subject))


def is_undoing(subject: str) -> bool:
    """A revert, or the revert of one."""
    return bool(_UNDOING.match(subject))


def undone_by(subject: str) -> str:
    """The subject of the commit that this one reverts, or nothing."""
    return _UNDOING.sub("", subject, count=1).strip(' :"') if is_undoing(subject) else ""


def is_meant_to_drop(subject: str) -> bool:
    """Marked as a carry that the next sync leaves out."""
    return bool(_TO_DROP.match(subject))


def is_marked_as_carry(subject: str) -> bool:
    return bool(_CARRY.match(subject))
