"""Losses that leave every count right, or that an explanation would excuse. A proof opens those facts again."""

from carrycheck.engine.proofs import arguments, disabled, hunks, imports, nesting, order, ownership, retyped, spelling

PROOFS = (
    disabled.commented_out,
    order.reordered,
    order.restacked,
    arguments.undone,
    nesting.regrouped,
    nesting.inverted,
    retyped.retyped,
    retyped.recounted,
    imports.unbound,
    imports.unset,
    ownership.rehomed,
    spelling.respelt,
    hunks.closed_up,
)
