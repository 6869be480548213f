"""Proves each carry of `carries.yaml` against the head, and that the head still declares what the base does."""

from __future__ import annotations

from collections.abc import Iterator

from carrycheck.checks import Context
from carrycheck.checks.declared.rules import RULES
from carrycheck.config import history
from carrycheck.findings import Result

__all__ = ["RULES", "run"]


def run(context: Context) -> Iterator[Result]:
    change = history.change(context.sync, context.config)
    if change and change.gap:
        yield change.gap
    if change and change.seen != change.head:
        from carrycheck.checks.declared.tampering import Comparison

        yield from Comparison(context.sync, change).findings()
    if context.config.carries:
        from carrycheck.checks.declared.proofs import proofs

        yield from proofs(context)
