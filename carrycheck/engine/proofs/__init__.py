"""Losses that leave every count right, or that an explanation would excuse. A proof opens those facts again."""

from carrycheck.engine.proofs import arguments, disabled, nesting, order, retyped

PROOFS = (disabled.commented_out, order.reordered, arguments.undone, nesting.regrouped, retyped.retyped)
