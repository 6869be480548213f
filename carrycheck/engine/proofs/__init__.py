"""Losses that leave every count right, or that an explanation would excuse. A proof opens those facts again."""

from carrycheck.engine.proofs import disabled, order

PROOFS = (disabled.commented_out, order.reordered)
